#pragma once

#include <array>
#include <lfm/detail/core/linalg/kernels/lines.hpp>

namespace lfm::detail {

/// Sums of squares of the residuals x(line, position) - by_line(line, :) by_position(position, :)',
/// skipping missing values. With `PerLine` a line's residuals are multiplied by scale(position)
/// and summed into out(line); otherwise the roles are swapped. With `Peaks`, the largest of those
/// squares times its `emphasis` is kept too.
template <class Source, bool PerLine, bool Peaks>
struct SquaresKernel {
  using Acc = typename Source::Sum;
  Source x;
  View<const Acc> by_line;
  View<const Acc> by_position;
  const Acc* scale;
  Acc* out;
  const Acc* emphasis;
  Acc* peaks;

  template <int Lanes>
  LFM_INLINE void run() const {
    const SquaresKernel local = *this;
    for (Index line = 0; line < x.values.rows; line += widest_tile<Acc, Lanes>) {
      local.template tile<Lanes, widest_tile<Acc, Lanes>>(line);
    }
  }

  template <int Lanes, int Height>
  LFM_INLINE void tile(Index first_line) const {
    using S = Simd<Acc, Lanes>;
    Index lines[Height];
    LFM_UNROLL for (int r = 0; r < Height; ++r) {
      lines[r] = std::min(first_line + r, x.values.rows - 1);
    }
    typename S::Vec sums[Height] = {};
    typename S::Vec largest[Height] = {};
    for (Index offset = 0; offset < x.values.cols; offset += Lanes) {
      const Index start = std::min(offset, x.values.cols - Lanes);
      typename S::Vec residuals[Height];
      subtract_fit<Lanes>(residuals, lines, start);
      typename S::Vec factor{};
      typename S::Vec other{};  // The emphasis of the positions, or else their peaks.
      if constexpr (Peaks) {
        S::load(other, (PerLine ? emphasis : peaks) + start);
      }
      if constexpr (PerLine) {
        S::load(factor, scale + start);
        S::zero_first(factor, offset - start);
      }
      typename S::Vec across{};
      LFM_UNROLL for (int r = 0; r < Height; ++r) {
        S::zero_nan(residuals[r]);
        if constexpr (PerLine) {
          residuals[r] *= factor;
          sums[r] += residuals[r] * residuals[r];
          if constexpr (Peaks) {
            S::raise(largest[r], residuals[r] * residuals[r] * other);
          }
        } else if (first_line + r < x.values.rows) {
          residuals[r] *= scale[lines[r]];
          across += residuals[r] * residuals[r];
          if constexpr (Peaks) {
            S::raise(other, residuals[r] * residuals[r] * emphasis[lines[r]]);
          }
        }
      }
      if constexpr (!PerLine) {
        S::zero_first(across, offset - start);
        S::add_to(out + start, across);
        if constexpr (Peaks) {
          S::store(peaks + start, other);
        }
      }
    }
    LFM_UNROLL for (int r = 0; r < Height; ++r) {
      if (PerLine && first_line + r < x.values.rows) {
        out[first_line + r] += S::sum(sums[r]);
        if constexpr (Peaks) {
          const auto lanes = std::bit_cast<std::array<Acc, Lanes>>(largest[r]);
          peaks[first_line + r] = std::max(peaks[first_line + r], std::ranges::max(lanes));
        }
      }
    }
  }

  template <int Lanes, int Height>
  LFM_INLINE void subtract_fit(typename Simd<Acc, Lanes>::Vec (&residuals)[Height],
                               const Index (&lines)[Height], Index offset) const {
    LFM_UNROLL for (int r = 0; r < Height; ++r) {
      x.template load<Lanes>(residuals[r], lines[r], offset);
      prefetch(x.address(lines[r] + Height, offset));
    }
    for (Index c = 0; c < by_line.cols; ++c) {
      typename Simd<Acc, Lanes>::Vec along;
      Simd<Acc, Lanes>::load_once(along, by_position.data + c * by_position.col_stride + offset);
      const Acc* across = by_line.data + c * by_line.col_stride;
      LFM_UNROLL for (int r = 0; r < Height; ++r) { residuals[r] -= along * across[lines[r]]; }
    }
  }
};

}  // namespace lfm::detail
