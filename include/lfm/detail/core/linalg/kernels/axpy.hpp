#pragma once

#include <lfm/detail/core/linalg/kernels/lines.hpp>

namespace lfm::detail {

/// out(position, c) += sum over lines of x(line, position) weights(line, c).
template <class Source>
struct AxpyKernel {
  using Acc = typename Source::Sum;
  static constexpr int vectors = 3;
  Source x;
  View<const Acc> weights;
  View<Acc> out;

  template <int Lanes>
  LFM_INLINE void run() const {
    const AxpyKernel local = *this;
    // Lines read side by side: more of them spare loads and stores of `out`, but crowd memory.
    const Index groups = (x.values.rows - 1) / (weights.cols > 8 ? 36 : 22) + 1;
    const Index group = (x.values.rows - 1) / groups + 1;
    for (Index line = 0; line < x.values.rows; line += group) {
      const Index end = std::min(line + group, x.values.rows);
      for (Index offset = 0; offset < x.values.cols; offset += vectors * Lanes) {
        for_each_tile<Lanes, widest_tile<Acc, Lanes>, true>(local, 0, weights.cols, line, end,
                                                            offset, group);
      }
    }
  }

  template <int Lanes, int Width>
  LFM_INLINE void tile(Index column, Index first_line, Index end_line, Index offset,
                       Index group) const {
    using S = Simd<Acc, Lanes>;
    Index starts[vectors];
    const Acc* columns[Width];
    LFM_UNROLL for (int v = 0; v < vectors; ++v) {
      starts[v] = std::min(offset + v * Lanes, x.values.cols - Lanes);
    }
    LFM_UNROLL for (int c = 0; c < Width; ++c) {
      columns[c] = &weights(0, std::min(column + c, weights.cols - 1));
    }
    typename S::Vec sums[vectors][Width] = {};
    // The prefetch runs a little ahead on each line, and from its end on to the next group.
    const Index lead = std::min<Index>(1024 / sizeof(*x.values.data), x.values.cols);
    const Index onward =
        offset + lead < x.values.cols ? 0 : group * x.values.row_stride - x.values.cols;
    const Index ahead = x.next != 0 ? x.next : lead + onward;
    for (Index line = first_line; line < end_line; ++line) {
      typename S::Vec values[vectors];
      LFM_UNROLL for (int v = 0; v < vectors; ++v) {
        x.template load<Lanes>(values[v], line, starts[v]);
        prefetch(x.address(line, starts[v] + ahead));
      }
      LFM_UNROLL for (int c = 0; c < Width; ++c) {
        LFM_UNROLL for (int v = 0; v < vectors; ++v) { sums[v][c] += values[v] * columns[c][line]; }
      }
    }
    const bool overhangs = offset + vectors * Lanes > x.values.cols;
    if (overhangs) {
      LFM_UNROLL for (int v = 0; v < vectors; ++v) {
        const Index overlap = std::min<Index>(offset + v * Lanes - starts[v], Lanes);
        LFM_UNROLL for (int c = 0; c < Width; ++c) { S::zero_first(sums[v][c], overlap); }
      }
    }
    LFM_UNROLL for (int c = 0; c < Width; ++c) {
      if (column + c < weights.cols) {
        Acc* to = out.data + (column + c) * out.col_stride;
        LFM_UNROLL for (int v = 0; v < vectors; ++v) { S::add_to(to + starts[v], sums[v][c]); }
      }
    }
  }
};

}  // namespace lfm::detail
