#pragma once

#include <algorithm>
#include <bit>
#include <lfm/detail/core/linalg/operations.hpp>
#include <lfm/detail/core/linalg/threads.hpp>
#include <vector>

namespace lfm::detail {

/// Calls `visit` on consecutive chunks of `range`, equal up to a multiple of `grain` and none
/// much longer than `max_size`.
template <class Visit>
void for_each_piece(Range range, Index max_size, const Visit& visit, Index grain = 48) {
  const Index chunk_count = std::max<Index>(range.size - 1, 0) / max_size + 1;
  const Index step = round_up((range.size + chunk_count - 1) / chunk_count, grain);
  for (Index first = range.first; first < range.end();) {
    const Index remaining = range.end() - first;
    const Index size = remaining < step + grain / 3 ? remaining : step;
    visit(Range{first, size});
    first += size;
  }
}

/// A division of `size` items among threads. It depends on the job alone, so that sums are added
/// in the same order, and round the same way, on any number of threads.
class Split {
 public:
  /// `cost` is the approximate number of multiplications per item. No part has fewer than
  /// `min_part_size` items.
  Split(Index size, Count cost, Index min_part_size = 1) : size_(size) {
    constexpr double min_part_cost = 1 << 18;
    const double by_work = static_cast<double>(size) * static_cast<double>(cost) / min_part_cost;
    const Index max_parts =
        std::min(size / min_part_size, static_cast<Index>(std::min(by_work, 64.0)));
    parts_ =
        static_cast<Index>(std::bit_floor(static_cast<std::size_t>(std::max<Index>(max_parts, 1))));
  }

  Index parts() const { return parts_; }
  Range operator[](Index part) const { return {start(part), start(part + 1) - start(part)}; }

 private:
  Index start(Index part) const {
    const Index exact = static_cast<Index>(Count{size_} * part / parts_);
    return part == parts_ || size_ < 256 * parts_ ? exact : exact / 16 * 16;
  }

  Index size_;
  Index parts_;
};

/// Calls `work(range)` on each part of `split`, on all threads.
[[gnu::noinline]] inline void parallel_for(const Split& split, FunctionRef<void(Range)> work) {
  if (split.parts() == 1) {
    work(split[0]);
    return;
  }
  run_parts(split.parts(), [&](Index part, Index /*thread*/) { work(split[part]); });
}

/// Calls `work(i)` for each of `size` items that take about `cost` multiplications each.
template <class Work>
void parallel_each(Index size, Count cost, const Work& work) {
  parallel_for(Split(size, cost), [&](Range range) {
    for (Index i = range.first; i < range.end(); ++i) {
      work(i);
    }
  });
}

/// Adds to the column-major `total` what `work(range, partial)` adds to `partial`, over all parts.
template <class Real>
void parallel_sum(const Split& split, View<Real> total,
                  std::type_identity_t<FunctionRef<void(Range, View<Real>)>> work) {
  if (split.parts() == 1) {
    work(split[0], total);
    return;
  }
  std::vector<AlignedMatrix<Real>> partials(static_cast<std::size_t>(available_threads()));
  run_parts(
      split.parts(),
      [&](Index part, Index thread) {
        AlignedMatrix<Real>& partial = partials[static_cast<std::size_t>(thread)];
        if (partial.rows() == 0) {
          partial = AlignedMatrix<Real>(total.rows, total.cols);
        } else {
          partial.set_zero();
        }
        work(split[part], partial.writable());
      },
      [&](Index thread) {
        add_scaled(total, 1, partials[static_cast<std::size_t>(thread)].view());
      });
}

}  // namespace lfm::detail
