#pragma once

#include <algorithm>
#include <cstdint>
#include <lfm/detail/core/linalg/threads.hpp>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace lfm::detail {

/// An uninitialised matrix. Linux is asked to back a large one with huge pages: faulting it in 4 kB
/// at a time takes longer than the arithmetic that fills it.
template <class Plain>
[[gnu::noinline]] Plain large_matrix(Index rows, Index cols) {
  Plain matrix(rows, cols);
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = std::size_t{1} << 21;
  const std::size_t bytes =
      sizeof(typename Plain::Scalar) * static_cast<std::size_t>(matrix.size());
  if (bytes >= 2 * page) {
    const std::size_t skipped = page - reinterpret_cast<std::uintptr_t>(matrix.data()) % page;
    madvise(reinterpret_cast<char*>(matrix.data()) + skipped, (bytes - skipped) / page * page,
            MADV_HUGEPAGE);
  }
#endif
  return matrix;
}

/// A matrix of zeros. A large one is cleared on all threads, which share its page faults.
template <class Plain>
[[gnu::noinline]] Plain zero_matrix(Index rows, Index cols) {
  auto matrix = large_matrix<Plain>(rows, cols);
  constexpr Index chunk_size = Index{1} << 18;
  const Index size = matrix.size();
  if (size < 2 * chunk_size) {
    std::fill_n(matrix.data(), size, typename Plain::Scalar(0));
    return matrix;
  }
  run_parts((size - 1) / chunk_size + 1, [&](Index part, Index /*thread*/) {
    std::fill_n(matrix.data() + part * chunk_size, std::min(chunk_size, size - part * chunk_size),
                typename Plain::Scalar(0));
  });
  return matrix;
}

}  // namespace lfm::detail
