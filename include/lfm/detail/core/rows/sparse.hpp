#pragma once

#include <Eigen/SparseCore>
#include <lfm/detail/core/linalg/tall.hpp>

// The products of product.hpp for sparse rows. Centring would fill the matrix, so the centre's
// contribution is computed separately. That is safe for a column with zeros, whose mean cannot
// dwarf its standard deviation; a column stored in full may have any offset, and is centred entry
// by entry.
namespace lfm::detail {

/// Compressed rows in someone else's memory.
template <class Scalar>
struct SparseRows {
  const int* starts = nullptr;
  const int* columns = nullptr;
  const Scalar* values = nullptr;
  const Index* stored = nullptr;  ///< Entries in each column of the whole matrix...
  Index all_rows = 0;             ///< ...which has this many rows.
  Index rows = 0;
  Index cols = 0;

  bool is_full(Index col) const { return stored[col] == all_rows; }
  Index entries() const { return starts[rows] - starts[0]; }

  template <class Visit>
  void for_each_in_row(Index row, const Visit& visit) const {
    for (Index entry = starts[row]; entry < starts[row + 1]; ++entry) {
      visit(Index{columns[entry]}, values[entry]);
    }
  }
};

/// Sparse rows less a centre, as `stored entries - background`.
template <class In, class Acc>
class CentredSparse {
 public:
  CentredSparse(const SparseRows<In>& x, const Acc* centre, bool skip_missing)
      : x_(x), centre_(centre), skip_missing_(skip_missing), background_(x.cols) {
    for (Index j = 0; j < x.cols; ++j) {
      background_(j) = x.is_full(j) ? 0 : centre[j];
      has_full_ = has_full_ || x.is_full(j);
    }
  }

  /// out += x weights.
  void project(View<const Acc> weights, View<Acc> out) const {
    Table by_column(weights);
    Table by_row(x_.rows, weights.cols);
    dispatch<Acc>(Kernel<false>{*this, by_column.padded, by_row.padded}, by_row.lanes);
    const Matrix<Acc> shift = product(view(background_).transposed(), weights);
    by_row.add_to(out, [shifts = shift.data()](Index, Index c) { return shifts[c]; });
  }

  /// out += x' weights.
  void back_project(View<const Acc> weights, View<Acc> out) const {
    Table by_column(x_.cols, weights.cols);
    Table by_row(weights);
    dispatch<Acc>(Kernel<true>{*this, by_column.padded, by_row.padded}, by_row.lanes);
    const Vector<Acc> total =
        generate_vector(weights.cols, [&](Index c) { return sum_entries(weights.col(c)); });
    by_column.add_to(out, [&](Index j, Index c) { return background_(j) * total(c); });
  }

  /// out(j) += sum over i of (scale(i) x(i, j))^2.
  void add_column_squares(const Acc* scale, Acc* out) const {
    Vector<Acc> present = make_zeros<Acc>(x_.cols);
    Acc total = 0;
    for (Index i = 0; i < x_.rows; ++i) {
      const Acc weight = square(scale[i]);
      total += weight;
      x_.for_each_in_row(i, [&](Index j, In value) {
        out[j] += square(scale[i] * (stored(j, value) - background_(j)));
        present(j) += weight;
      });
    }
    for (Index j = 0; j < x_.cols; ++j) {
      out[j] += (total - present(j)) * square(background_(j));
    }
  }

  /// out(i) += sum over observed j of (scale(j) (x - scores loadings')(i, j))^2.
  void add_row_squares(View<const Acc> scores, View<const Acc> loadings, const Acc* scale,
                       Acc* out) const {
    using Real = Wide<Acc>;
    // A row's zeros add a quadratic form in (scores, 1); each stored entry then replaces its term.
    const Index d = scores.cols;
    auto fit_storage = large_matrix<Matrix<Real>>(d + 1, x_.cols);
    const View<Real> fit = writable(fit_storage);
    assign(fit.middle_rows(0, d), loadings.transposed());
    assign(fit.row_vector(d), background_);
    const Vector<Real> zero_weights = generate_vector(
        x_.cols, [&](Index j) -> Real { return x_.is_full(j) ? 0 : square(Real{scale[j]}); });
    const Matrix<Real> form =
        cross(view(fit).transposed(), view(fit).transposed(), zero_weights.data());
    Vector<Real> z = make_constant<Real>(d + 1, 1);
    const auto dot_z = [d, factors = z.data()](const Real* column) {
      return sum_over(d + 1, [&](Index c) { return column[c] * factors[c]; });
    };
    for (Index i = 0; i < x_.rows; ++i) {
      assign(writable(z).middle_rows(0, d), scores.row_vector(i));
      Real sum = sum_over(d + 1, [&](Index c) { return z(c) * dot_z(&form(0, c)); });
      x_.for_each_in_row(i, [&](Index j, In value) {
        const Real fitted = dot_z(&fit(0, j));
        const Real residual = scale[j] * (Real{value} - centre_[j] + background_(j) - fitted);
        sum += (std::isnan(value) ? 0 : square(residual)) - zero_weights(j) * square(fitted);
      });
      out[i] += static_cast<Acc>(std::max(sum, Real(0)));
    }
  }

 private:
  /// A tall matrix stored by rows, each padded to whole vectors of at most 32 bytes.
  struct Table {
    Table(Index rows, Index cols)
        : lanes(static_cast<Index>(std::bit_floor(
              std::clamp<std::size_t>(static_cast<std::size_t>(cols), 1, 32 / sizeof(Acc))))),
          storage(rows * round_up(cols, lanes), 1),
          padded{storage.writable().data, rows, round_up(cols, lanes), round_up(cols, lanes), 1} {}

    explicit Table(View<const Acc> values) : Table(values.rows, values.cols) {
      copy_scaled<Acc, Acc>(values, nullptr, padded);
    }

    template <class Shift>
    void add_to(View<Acc> out, const Shift& shift) const {
      for (Index i = 0; i < out.rows; ++i) {
        for (Index c = 0; c < out.cols; ++c) {
          out(i, c) += padded(i, c) - shift(i, c);
        }
      }
    }

    Index lanes;
    AlignedMatrix<Acc> storage;
    View<Acc> padded;
  };

  /// by_row += entries by_column, or with `Scatter` by_column += entries' by_row.
  template <bool Scatter>
  struct Kernel {
    const CentredSparse& x;
    View<Acc> by_column;
    View<Acc> by_row;

    template <int Lanes>
    LFM_INLINE void run() const {
      if constexpr (Lanes * sizeof(Acc) <= 32) {
        for_each_tile<Lanes, is_fallback_width(Lanes) ? Lanes : 4, false>(Kernel(*this), 0,
                                                                          by_row.cols / Lanes);
      }
    }

    template <int Lanes, int Width>
    LFM_INLINE void tile(Index vector) const {
      using S = Simd<Acc, Lanes>;
      const SparseRows<In> rows = x.x_;
      const bool is_unadjusted = !x.has_full_ && !x.skip_missing_;
      const Index last = rows.starts[rows.rows] - 1;
      for (Index i = 0; i < rows.rows; ++i) {
        typename S::Vec row_values[Width];
        LFM_UNROLL for (int v = 0; v < Width; ++v) {
          S::load(row_values[v], &by_row(i, (vector + v) * Lanes));
        }
        for (Index entry = rows.starts[i], end = rows.starts[i + 1]; entry < end; ++entry) {
          const Acc* upcoming =
              &by_column(rows.columns[std::min(entry + 16, last)], vector * Lanes);
          prefetch(upcoming);
          prefetch(upcoming + Width * Lanes - 1);
          const Index j = rows.columns[entry];
          const Acc value = is_unadjusted ? rows.values[entry] : x.stored(j, rows.values[entry]);
          LFM_UNROLL for (int v = 0; v < Width; ++v) {
            Acc* const address = by_column.data + j * by_column.row_stride + (vector + v) * Lanes;
            if constexpr (Scatter) {
              S::add_to(address, value * row_values[v]);
            } else {
              typename S::Vec weights;
              S::load(weights, address);
              row_values[v] += value * weights;
            }
          }
        }
        LFM_UNROLL for (int v = 0; v < (Scatter ? 0 : Width); ++v) {
          S::store(&by_row(i, (vector + v) * Lanes), row_values[v]);
        }
      }
    }
  };

  /// An entry of column j, centred and with the background added back.
  Acc stored(Index j, In value) const {
    if (skip_missing_ && std::isnan(value)) {
      return background_(j);
    }
    return has_full_ ? Acc{value} - (centre_[j] - background_(j)) : value;
  }

  SparseRows<In> x_;
  const Acc* centre_;
  bool skip_missing_;
  bool has_full_ = false;
  Vector<Acc> background_;
};

}  // namespace lfm::detail
