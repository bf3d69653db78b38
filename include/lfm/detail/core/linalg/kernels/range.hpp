#pragma once

#include <lfm/detail/core/linalg/simd.hpp>
#include <lfm/detail/core/linalg/view.hpp>
#include <vector>

namespace lfm::detail {

/// The row and column of an entry.
struct EntryIndex {
  Index row;
  Index column;

  auto operator<=>(const EntryIndex&) const = default;
};

/// Appends to `outside` the finite entries of `x` that are below `lower` or above `upper` of their
/// column. The sign bits of the differences show which segments must be scanned.
template <class T>
struct RangeKernel {
  View<const T> x;
  const T* lower;
  const T* upper;
  std::vector<EntryIndex>* outside;

  template <int Lanes>
  LFM_INLINE void run() const {
    if constexpr (Lanes == 1) {
      scan({0, x.rows}, {0, x.cols});
    } else if (x.by_rows()) {
      run_lines<Lanes, true>(x);
    } else {
      run_lines<Lanes, false>(x.transposed());
    }
  }

  /// Each row of `lines` is contiguous, and has at least `Lanes` entries.
  template <int Lanes, bool ByRows>
  LFM_INLINE void run_lines(View<const T> lines) const {
    using S = Simd<T, Lanes>;
    constexpr Index segment = 256;
    // This is the first read of the rows, so it fetches about two segments ahead.
    const Index ahead =
        lines.cols > 4 * segment ? 2 * segment : (2 * segment / lines.cols + 1) * lines.row_stride;
    for (Index line = 0; line < lines.rows; ++line) {
      const T* values = &lines(line, 0);
      typename S::Vec low = typename S::Vec{} + lower[ByRows ? 0 : line];
      typename S::Vec high = typename S::Vec{} + upper[ByRows ? 0 : line];
      for (Index first = 0; first < lines.cols; first += segment) {
        const Index end = std::min(first + segment, lines.cols);
        typename S::Bits signs{};
        for (Index next = first; next < end; next += Lanes) {
          const Index offset = std::min(next, lines.cols - Lanes);
          typename S::Vec value;
          S::load(value, values + offset);
          prefetch(values + offset + ahead);
          if constexpr (ByRows) {
            S::load(low, lower + offset);
            S::load(high, upper + offset);
          }
          signs |= reinterpret_cast<typename S::Bits>(value - low) |
                   reinterpret_cast<typename S::Bits>(high - value);
        }
        if (Simd<BitsOf<T>, Lanes>::sum(signs >> (8 * sizeof(T) - 1)) != 0) {
          const Range part{first, end - first};
          scan(ByRows ? Range{line, 1} : part, ByRows ? part : Range{line, 1});
        }
      }
    }
  }

  [[gnu::noinline]] void scan(Range rows, Range columns) const {
    for (Index j = columns.first; j < columns.end(); ++j) {
      for (Index i = rows.first; i < rows.end(); ++i) {
        if ((x(i, j) < lower[j] || x(i, j) > upper[j]) && std::isfinite(x(i, j))) {
          outside->push_back({i, j});
        }
      }
    }
  }
};

/// Runs that kernel. It allocates nothing unless it finds an entry.
template <class T>
void find_entries_outside(View<const T> x, const T* lower, const T* upper,
                          std::vector<EntryIndex>& outside) {
  const Index contiguous_length = x.by_rows() ? x.cols : (x.row_stride == 1 ? x.rows : 1);
  dispatch<T>(RangeKernel<T>{x, lower, upper, &outside}, contiguous_length);
}

}  // namespace lfm::detail
