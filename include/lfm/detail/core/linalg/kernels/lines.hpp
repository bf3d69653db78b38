#pragma once

#include <algorithm>
#include <lfm/detail/core/linalg/simd.hpp>
#include <lfm/detail/core/linalg/view.hpp>

// What the kernels share. Memory is seen as lines, each one contiguous run:
// the rows of a row-major matrix or the columns of a column-major one. Values are widened and
// centred as they are loaded, since subtracting the centre's contribution afterwards would cancel.
namespace lfm::detail {

/// Whether the centre has an entry for each position along a line, or one for each line.
enum class Centring { along, across };

template <class In, class Acc, Centring How, bool SkipMissing>
struct Lines {
  using Sum = Acc;
  View<const In> values;  ///< One line a row.
  const Acc* centre;
  Index next = 0;  ///< If the lines are in cache, how far off those are that will be read next.

  template <int Lanes>
  LFM_INLINE void load(typename Simd<Acc, Lanes>::Vec& to, Index line, Index position) const {
    Simd<Acc, Lanes>::load(to, address(line, position));
    if constexpr (How == Centring::along) {
      typename Simd<Acc, Lanes>::Vec shift;
      Simd<Acc, Lanes>::load_once(shift, centre + position);
      to -= shift;
    } else {
      to -= centre[line];
    }
    if constexpr (SkipMissing) {
      Simd<Acc, Lanes>::zero_nan(to);
    }
  }

  LFM_INLINE const In* address(Index line, Index position) const {
    return values.data + line * values.row_stride + position;
  }
};

/// Whether a vector width serves only lines of under 4 entries and processors without AVX2. Its
/// kernels have fewer tile shapes, which shortens compilation.
#ifdef __x86_64__
constexpr bool is_fallback_width(int lanes) { return lanes <= 2; }
#else
constexpr bool is_fallback_width(int lanes) { return lanes == 1; }
#endif

/// Only the 64-byte instruction set has the 32 registers that a tile of 3 x 8 sums needs.
template <class Acc, int Lanes>
inline constexpr int widest_tile =
    is_fallback_width(Lanes) ? 1 : (Lanes * sizeof(Acc) == 64 ? 8 : 4);

/// Calls `kernel.tile<Lanes, Width>(column, ...)` on tiles that cover `columns` columns. With `Pad`
/// the widths are powers of two, which keeps the code small, and the last tile may overhang.
template <int Lanes, int Width, bool Pad, class Kernel, class... Rest>
LFM_INLINE void for_each_tile(const Kernel& kernel, Index column, Index columns, Rest... rest) {
  for (; columns - column >= (Pad ? Width / 2 + 1 : Width); column += Width) {
    kernel.template tile<Lanes, Width>(column, rest...);
  }
  if constexpr (Width > 1) {
    for_each_tile<Lanes, Pad ? Width / 2 : Width - 1, Pad>(kernel, column, columns, rest...);
  }
}

}  // namespace lfm::detail
