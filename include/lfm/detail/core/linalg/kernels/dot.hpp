#pragma once

#include <lfm/detail/core/linalg/kernels/lines.hpp>

namespace lfm::detail {

/// The sums over positions of x(line, position) weights(position, c), for a few lines and columns.
template <class Source, int Lanes, int Height, int Width>
struct DotTile {
  using Acc = typename Source::Sum;
  using S = Simd<Acc, Lanes>;
  Index lines[Height];
  const Acc* columns[Width];
  typename S::Vec sums[Height * Width];

  /// Adds the `Lanes` positions from `offset`; if it is the `Last` step, not the first `overlap` of
  /// them.
  template <bool Last>
  LFM_INLINE void step(const Source& x, Index offset, Index overlap = 0) {
    typename S::Vec values[Height];
    LFM_UNROLL for (int r = 0; r < Height; ++r) {
      x.template load<Lanes>(values[r], lines[r], offset);
      if constexpr (Last) {
        S::zero_first(values[r], overlap);
      }
    }
    LFM_UNROLL for (int c = 0; c < Width; ++c) {
      typename S::Vec weight;
      Height == 1 ? S::load(weight, columns[c] + offset)
                  : S::load_once(weight, columns[c] + offset);
      LFM_UNROLL for (int r = 0; r < Height; ++r) { sums[c * Height + r] += values[r] * weight; }
    }
  }
};

/// out(line, c) += sum over positions of x(line, position) weights(position, c).
///
/// Memory is fastest in a few long streams, so each third of the lines is one. A group of lines
/// from each is read in segments whose weights fit the first-level cache, since loads from the
/// second would hold up those from memory. Meanwhile the next group is prefetched, evenly and in
/// the order in which it lies.
template <class Source>
struct DotKernel {
  using Acc = typename Source::Sum;
  static constexpr int streams = 3;
  Source x;
  View<const Acc> weights;
  View<Acc> out;

  static constexpr Index entry_bytes = sizeof(*x.values.data);

  /// The prefetch position in the first stream, and the bytes that it advances per vector.
  struct PrefetchCursor {
    Index line;
    Index offset;
    Index stride;
  };

  template <int Lanes>
  LFM_INLINE void run() const {
    constexpr int widest = widest_tile<Acc, Lanes>;
    // Processors with the widest vectors have 48 kB of that cache, and the others 32.
    constexpr Index first_level = (Lanes * sizeof(Acc) == 64 ? 36000 : 20000) / sizeof(Acc);
    constexpr Index lead = 3000 / entry_bytes;
    const DotKernel local = *this;  // Stores to `out` cannot alias a copy.
    const Index length = x.values.cols;
    const Index third = (x.values.rows + streams - 1) / streams;
    const Index tiles = (weights.cols + widest - 1) / widest;
    const bool is_segmented = weights.cols > 4 && length * (weights.cols + 1) > first_level;
    const Index max_length =
        is_segmented ? first_level / (widest + 1) / (tiles > 1 ? 1 : 2) : length;
    const Index segment = round_up(length / ((length - 1) / max_length + 1) + 1, Lanes);
    const Index group = std::max<Index>(lead / length, is_segmented ? 8 : 1);
    for (Index first = 0; first < third; first += group) {
      const Index last = std::min(first + group, third);
      PrefetchCursor cursor{last < third ? last : x.values.rows, 0,
                            (Lanes * entry_bytes + tiles - 1) / tiles};
      if (!is_segmented && length > lead) {
        cursor = {first, lead, cursor.stride};
      }
      for (Index offset = 0, end = 0; offset < length; offset = end) {
        end = offset + segment + Lanes > length ? length : offset + segment;
        for_each_tile<Lanes, widest, true>(local, 0, weights.cols, Range{first, last - first},
                                           Range{offset, end - offset}, third, &cursor);
      }
    }
  }

  template <int Lanes, int Width>
  LFM_INLINE void tile(Index column, Range lines, Range positions, Index third,
                       PrefetchCursor* cursor) const {
    const Index stride = cursor->stride;
    const Count stream_distance = Count{third} * x.values.row_stride * entry_bytes;
    const Index end = positions.end();
    for (Index line = lines.first; line < lines.end(); ++line) {
      DotTile<Source, Lanes, streams, Width> tile{};
      LFM_UNROLL for (int r = 0; r < streams; ++r) {
        tile.lines[r] = std::min(line + r * third, x.values.rows - 1);
      }
      LFM_UNROLL for (int c = 0; c < Width; ++c) {
        tile.columns[c] =
            weights.data + weights.col_stride * std::min(column + c, weights.cols - 1);
      }
      const auto* next = reinterpret_cast<const char*>(x.address(cursor->line, cursor->offset));
      Index offset = positions.first;
      for (; offset + Lanes <= end; offset += Lanes, next += stride) {
        LFM_UNROLL for (int r = 0; r < streams; ++r) { prefetch(next + r * stream_distance); }
        tile.template step<false>(x, offset);
      }
      if (Lanes > 1 && offset < end) {
        LFM_UNROLL for (int r = 0; r < streams; ++r) { prefetch(next + r * stream_distance); }
        tile.template step<true>(x, end - Lanes, offset - (end - Lanes));
      }
      cursor->offset += (positions.size * stride + Lanes * entry_bytes - 1) / (Lanes * entry_bytes);
      if (cursor->offset >= x.values.cols) {
        cursor->offset -= x.values.cols;
        ++cursor->line;
      }
      Acc totals[round_up(streams * Width, Lanes)];
      Simd<Acc, Lanes>::sums(tile.sums, totals);
      const Index width = std::min<Index>(Width, weights.cols - column);
      const bool has_second = line + third < x.values.rows;
      const bool has_third = line + 2 * third < x.values.rows;
      Acc* to = out.data + line + column * out.col_stride;
      for (const Acc* total = totals; total < totals + streams * width; total += streams) {
        to[0] += total[0];
        if (has_second) {
          to[third] += total[1];
        }
        if (has_third) {
          to[2 * third] += total[2];
        }
        to += out.col_stride;
      }
    }
  }
};

/// out(c) = sum over positions of x(0, position) weights(position, c), plus out(c) if `add`.
template <class Source>
struct RowKernel {
  using Acc = typename Source::Sum;
  Source x;
  View<const Acc> weights;
  Acc* out;
  bool add;

  template <int Lanes>
  LFM_INLINE void run() const {
    for_each_tile<Lanes, is_fallback_width(Lanes) ? 1 : 8, false>(*this, 0, weights.cols);
  }

  template <int Lanes, int Width>
  LFM_INLINE void tile(Index column) const {
    // With few columns several sums are kept apart, or each addition waits for the last.
    constexpr int chains = Width > 4 ? 1 : std::max(4 / Width, 2);
    DotTile<Source, Lanes, 1, Width> tiles[chains] = {};
    LFM_UNROLL for (int i = 0; i < chains * Width; ++i) {
      tiles[i / Width].columns[i % Width] =
          weights.data + weights.col_stride * (column + i % Width);
    }
    const Index end = x.values.cols;
    Index offset = 0;
    for (; offset + chains * Lanes <= end; offset += chains * Lanes) {
      LFM_UNROLL for (int u = 0; u < chains; ++u) {
        tiles[u].template step<false>(x, offset + u * Lanes);
      }
    }
    for (; offset < end; offset += Lanes) {
      const Index start = std::min(offset, end - Lanes);
      tiles[0].template step<true>(x, start, offset - start);
    }
    LFM_UNROLL for (int i = Width; i < chains * Width; ++i) {
      tiles[0].sums[i % Width] += tiles[i / Width].sums[i % Width];
    }
    Acc totals[round_up(Width, Lanes)];
    Simd<Acc, Lanes>::sums(tiles[0].sums, totals);
    LFM_UNROLL for (int c = 0; c < Width; ++c) {
      out[column + c] = add ? out[column + c] + totals[c] : totals[c];
    }
  }
};

}  // namespace lfm::detail
