#pragma once

#include <array>
#include <lfm/detail/core/linalg/kernels/axpy.hpp>
#include <lfm/detail/core/linalg/kernels/dot.hpp>
#include <lfm/detail/core/linalg/kernels/squares.hpp>
#include <lfm/detail/core/linalg/parallel.hpp>

// Cuts dense products into cache-sized tiles for the kernels, and distributes them among threads.
namespace lfm::detail {

/// A matrix less a centre, never formed. The centre has an entry for each column, or `ByRow` for
/// each row.
template <class In, class Acc, bool ByRow = false>
struct Centred {
  View<const In> values;
  const Acc* centre = nullptr;  ///< Null stands for zero.
  bool skip_missing = false;    ///< Count NaN as the centre, instead of letting it spread.
  Index next = 0;               ///< As in `Lines`.

  Centred block(Range rows, Range cols) const {
    return {values.block(rows.first, cols.first, rows.size, cols.size),
            centre == nullptr ? nullptr : centre + (ByRow ? rows.first : cols.first), skip_missing,
            next};
  }
  Centred<In, Acc, !ByRow> transposed() const {
    return {values.transposed(), centre, skip_missing, next};
  }
  Range all_rows() const { return {0, values.rows}; }
  Range all_cols() const { return {0, values.cols}; }
};

inline constexpr Index max_tile_lines = 1024;
inline constexpr Index max_line_length = 4096;

/// The lines of a tile whose rows are contiguous.
template <bool SkipMissing, class In, class Acc, bool ByRow>
auto lines_of(const Centred<In, Acc, ByRow>& tile) {
  static constexpr std::array<Acc, max_line_length + 96> zeros{};
  return Lines<In, Acc, ByRow ? Centring::across : Centring::along, SkipMissing>{
      tile.values, tile.centre == nullptr ? zeros.data() : tile.centre, tile.next};
}

/// Calls `visit(tile, lines, positions)` on tiles of `x`, whose rows are its lines. Lines that
/// are not contiguous are copied a few at a time.
template <class In, class Acc, bool ByRow, class Visit>
void for_each_line_tile(const Centred<In, Acc, ByRow>& x, Index max_length, const Visit& visit) {
  const bool contiguous = x.values.col_stride == 1;
  Vector<In> copy;
  for_each_piece(x.all_cols(), max_length, [&](Range positions) {
    for_each_piece(x.all_rows(), contiguous ? max_tile_lines : 48, [&](Range lines) {
      Centred<In, Acc, ByRow> tile = x.block(lines, positions);
      if (!contiguous) {
        if (copy.size() < lines.size * positions.size) {
          copy = large_matrix<Vector<In>>(lines.size * positions.size, 1);
        }
        const View<In> packed{copy.data(), lines.size, positions.size, positions.size, 1};
        assign(packed.transposed(), tile.values.transposed());
        tile.values = packed.read_only();
      }
      visit(tile, lines, positions);
    });
  });
}

/// Whether to take the rows of `x` as the lines. Very short columns fill no vector.
template <class In>
bool rows_are_lines(View<const In> x) {
  return x.by_rows() || (x.rows < 4 && x.cols > x.rows);
}

/// The longest run for which `columns` columns of weights or sums stay in the second-level cache.
template <class Acc>
Index tile_length(Index columns) {
  return std::clamp<Index>((Index{1} << 18) / Index{sizeof(Acc)} / (columns + 8), 192,
                           max_line_length);
}

/// Runs a product kernel on a tile, with the rows of `weights` in `weight_rows` and the rows
/// of `out` in `output_rows`.
template <template <class> class Kernel, class Tile, class Acc>
void multiply_tile(const Tile& tile, View<const Acc> weights, Range weight_rows, View<Acc> out,
                   Range output_rows) {
  const auto run = [&]<class Source>(const Source& source) {
    dispatch<Acc>(Kernel<Source>{source, weights.middle_rows(weight_rows.first, weight_rows.size),
                                 out.middle_rows(output_rows.first, output_rows.size)},
                  tile.values.cols);
  };
  tile.skip_missing ? run(lines_of<true>(tile)) : run(lines_of<false>(tile));
}

/// out += x weights on the calling thread. `weights` and `out` are column-major.
template <class In, class Acc, bool ByRow>
void multiply_add_serial(const Centred<In, Acc, ByRow>& x, View<const Acc> weights, View<Acc> out) {
  const Index max_length = tile_length<Acc>(weights.cols);
  if (rows_are_lines(x.values)) {
    for_each_line_tile(x, max_length, [&](const auto& tile, Range lines, Range positions) {
      multiply_tile<DotKernel>(tile, weights, positions, out, lines);
    });
  } else {
    for_each_line_tile(x.transposed(), max_length,
                       [&](const auto& tile, Range lines, Range positions) {
                         multiply_tile<AxpyKernel>(tile, weights, lines, out, positions);
                       });
  }
}

/// Distributes `work(rows, cols, out)`, which adds to `out` a sum over `cols` for each of `rows`,
/// among threads along the longer side of `x`, if that is long enough to cut.
template <class In, class Acc>
void distribute_row_sums(View<const In> x, Count cost, View<Acc> out,
                         std::type_identity_t<FunctionRef<void(Range, Range, View<Acc>)>> work) {
  if (x.rows == 0 || x.cols == 0 || out.cols == 0) {
    return;
  }
  const Index long_run = 16384 / Index{sizeof(In)};
  if (const Index min_columns = x.by_rows() ? long_run : 256;
      x.cols > x.rows && x.cols >= 2 * min_columns) {
    parallel_sum(Split(x.cols, x.rows * cost, min_columns), out,
                 [&](Range cols, View<Acc> partial) { work(Range{0, x.rows}, cols, partial); });
  } else {
    const Index min_rows = x.by_rows() ? 48 : std::min(long_run, (x.rows + 1) / 2);
    parallel_for(Split(x.rows, x.cols * cost, min_rows), [&](Range rows) {
      work(rows, Range{0, x.cols}, out.middle_rows(rows.first, rows.size));
    });
  }
}

/// out += x weights. `weights` and `out` are column-major.
template <class In, class Acc, bool ByRow>
void multiply_add(const Centred<In, Acc, ByRow>& x, View<const Acc> weights, View<Acc> out) {
  distribute_row_sums(x.values, weights.cols + 2, out, [&](Range rows, Range cols, View<Acc> sums) {
    multiply_add_serial(x.block(rows, cols), weights.middle_rows(cols.first, cols.size), sums);
  });
}

/// out = (x - centre)' weights for one observation, without allocating.
template <class Scalar>
LFM_INLINE void multiply_row(View<const Scalar> x, const Scalar* centre, View<const Scalar> weights,
                             Scalar* results) {
  using Source = Lines<Scalar, Scalar, Centring::along, false>;
  if (x.col_stride == 1) {
    dispatch<Scalar>(RowKernel<Source>{{x, centre}, weights, results, false}, x.cols);
    return;
  }
  constexpr Index max_length = 512;
  std::array<Scalar, max_length> copy;  // NOLINT(*-member-init): filled before it is read.
  for (Index first = 0; first < x.cols; first += max_length) {
    const Index size = std::min(max_length, x.cols - first);
    for (Index j = 0; j < size; ++j) {
      copy[static_cast<std::size_t>(j)] = x(0, first + j);
    }
    const Source source{{copy.data(), 1, size, size, 1}, centre + first};
    dispatch<Scalar>(
        RowKernel<Source>{source, weights.middle_rows(first, size), results, first > 0}, size);
  }
}

/// out(i, 0) += sum over observed j of (scale(j) (x - left right')(i, j))^2, on the calling thread.
/// With `Peaks`, out(i, 1) rises to the largest such square times emphasis(j). `left` and `right`
/// are column-major and may have no columns.
template <bool Peaks, class In, class Acc, bool ByRow>
void square_residuals_serial(const Centred<In, Acc, ByRow>& x, View<const Acc> left,
                             View<const Acc> right, const Acc* scale, View<Acc> out,
                             const Acc* emphasis = nullptr) {
  const auto run = [&]<class Tile>(const Tile& tile, Range i, Range j) {
    constexpr bool per_line = std::same_as<Tile, Centred<In, Acc, ByRow>>;
    const View<const Acc> a = left.middle_rows(i.first, i.size);
    const View<const Acc> b = right.middle_rows(j.first, j.size);
    const auto source = lines_of<false>(tile);  // The kernel skips after subtracting the fit.
    dispatch<Acc>(
        SquaresKernel<decltype(source), per_line, Peaks>{
            source, per_line ? a : b, per_line ? b : a, scale + j.first, &out(i.first, 0),
            Peaks ? emphasis + j.first : nullptr, Peaks ? &out(i.first, 1) : nullptr},
        tile.values.cols);
  };
  const Index max_length = tile_length<Acc>(left.cols);
  if (rows_are_lines(x.values)) {
    for_each_line_tile(x, max_length, run);
  } else {
    for_each_line_tile(x.transposed(), max_length,
                       [&](const auto& tile, Range j, Range i) { run(tile, i, j); });
  }
}

/// Those sums alone, on all threads.
template <class In, class Acc, bool ByRow>
void add_squared_residuals(const Centred<In, Acc, ByRow>& x, View<const Acc> left,
                           View<const Acc> right, const Acc* scale, View<Acc> out) {
  distribute_row_sums(x.values, left.cols + 4, out, [&](Range rows, Range cols, View<Acc> sums) {
    square_residuals_serial<false>(x.block(rows, cols), left.middle_rows(rows.first, rows.size),
                                   right.middle_rows(cols.first, cols.size), scale + cols.first,
                                   sums);
  });
}

/// a b, for any `a` and a column-major `b`.
template <class In, class Acc>
Matrix<Acc> product(View<const In> a, View<const Acc> b) {
  auto result = zero_matrix<Matrix<Acc>>(a.rows, b.cols);
  multiply_add(Centred<In, Acc>{a}, b, writable(result));
  return result;
}

template <class Real>
Matrix<Real> product(const Matrix<Real>& a, const Matrix<Real>& b) {
  return product(view(a), view(b));
}

}  // namespace lfm::detail
