#pragma once

#include <algorithm>
#include <exception>
#include <lfm/detail/core/function_ref.hpp>
#include <lfm/detail/core/types.hpp>

#ifdef _OPENMP
#include <omp.h>

#include <atomic>
#include <mutex>
#if __has_include(<pthread.h>)
#include <pthread.h>
#endif
#endif

// The only code that knows of OpenMP. A file built with it installs its scheduler as the program
// starts, and nothing else depends on the flag. So files built with and without it link together,
// and lfm::compiled has threads if the program does.
namespace lfm::detail {

using PartWork = FunctionRef<void(Index part, Index thread)>;
using PartFinish = FunctionRef<void(Index thread)>;

struct Scheduler {
  Index (*threads)() = [] { return Index{1}; };
  void (*run)(Index parts, int threads, PartWork, PartFinish) = nullptr;
};

inline constinit Scheduler scheduler;

inline Index available_threads() { return scheduler.threads(); }

/// Runs `work` on all parts, each followed by `finish` if given, in the order of the parts. The
/// exception of the lowest part that throws reaches the caller.
[[gnu::noinline]] inline void run_parts(Index parts, PartWork work, PartFinish finish = nullptr) {
  if (const Index threads = std::min(parts, available_threads()); threads > 1) {
    scheduler.run(parts, static_cast<int>(threads), work, finish);
    return;
  }
  for (Index part = 0; part < parts; ++part) {
    work(part, 0);
    if (finish) {
      finish(0);
    }
  }
}

#ifdef _OPENMP
inline Index openmp_threads() { return omp_in_parallel() != 0 ? 1 : omp_get_max_threads(); }

inline constinit std::atomic<bool> has_started_threads = false;

/// A forked child has none of its parent's threads, and libgomp would wait for them for ever. If
/// they were ours, Eigen's own parallel products must not wait for them either.
inline void disable_threads_in_child() {
  scheduler = {};
  if (has_started_threads) {
    omp_set_num_threads(1);
  }
}

inline void run_on_openmp(Index parts, int threads, PartWork work, PartFinish finish) {
  has_started_threads.store(true, std::memory_order_relaxed);
  std::mutex error_mutex;
  std::exception_ptr error;
  Index error_part = parts;
  const auto try_part = [&](Index part) {
    try {
      work(part, omp_get_thread_num());
      return true;
    } catch (...) {
      const std::scoped_lock lock(error_mutex);
      if (part < error_part) {
        error = std::current_exception();
        error_part = part;
      }
      return false;
    }
  };
  if (finish) {
#pragma omp parallel for ordered schedule(dynamic) num_threads(threads)
    for (Index part = 0; part < parts; ++part) {
      if (try_part(part)) {
#pragma omp ordered
        finish(omp_get_thread_num());
      }
    }
  } else {
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (Index part = 0; part < parts; ++part) {
      try_part(part);
    }
  }
  if (error) {
    std::rethrow_exception(error);
  }
}

inline bool install_openmp() noexcept {
  scheduler = {openmp_threads, run_on_openmp};
#if __has_include(<pthread.h>)
  pthread_atfork(nullptr, nullptr, disable_threads_in_child);
#endif
  return true;
}

inline const bool has_openmp = install_openmp();
#endif

}  // namespace lfm::detail
