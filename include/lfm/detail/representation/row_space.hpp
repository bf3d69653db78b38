#pragma once

#include <lfm/detail/representation/sparse_map.hpp>
#include <lfm/model/factor_model.hpp>
#include <lfm/representation/linear_map.hpp>

namespace lfm::detail {

/// What a map lets through. Whitened by the noise, x - mean = D^1/2 r with r = W z + white noise.
/// The map reveals exactly Q'r, for an orthonormal basis Q of the span of D^1/2 A', and so sees the
/// factors through G = Q'W. Units and remixed rows change neither. The map must outlive it.
template <class Scalar>
class RowSpace {
 public:
  using Real = Wide<Scalar>;

  RowSpace(std::string_view function_name, const FactorModel<Scalar>& factors,
           const LinearMap<Scalar>& map)
      : state_(detail::Access::state(factors)), is_sparse_(map.sparse_matrix() != nullptr) {
    check_size(function_name, "map", map.cols(), "columns", factors.covariate_count(), "covariate");
    constexpr Index max_rows = 4096;
    if (map.rows() > max_rows) {
      invalid(function_name, "map has ", map.rows(),
              " rows but the audit, whose cost is cubic in them, ", "takes at most ", max_rows);
    }
    check_ignored(function_name, map);
    noise_sd_ = large_matrix<Vector<Scalar>>(map.cols(), 1);
    copy_scaled(view(state_->noise_variances), state_->whitening.data(), writable(noise_sd_));
    if (is_sparse_) {
      span_sparse(*map.sparse_matrix());
    } else if (!state_->ignored.columns.empty() || !span_in_place(Access::weights(map))) {
      span_by_rotation(Access::weights(map));
    }
    projected_loadings_ =
        coordinates(view(state_->loadings), is_whitened_ ? state_->whitening.data() : nullptr);
    signal_ = orthogonalise(writable(projected_loadings_));
  }

  Index rank() const { return basis_.cols(); }
  /// The singular values g of G and its right singular vectors V.
  const Spectrum<Real>& signal() const { return signal_; }
  /// 1 / (1 + g^2): the variance of z given Ax along each column of V.
  Vector<Real> unexplained() const { return compute_unexplained(signal_.values); }

  /// Q'w, for a whitened k-vector w.
  Vector<Real> compute_coordinates(View<const Real> whitened) const {
    return to_vector(coordinates(whitened, row_scale()));
  }
  /// G V.
  const Matrix<Real>& projected_loadings() const { return projected_loadings_; }

  /// The q with E[alpha'z + u'Q'r | Ax] = q'A (x - mean); an empty `u` stands for zero.
  Vector<Real> decoder(const Vector<Real>& alpha, const Vector<Real>& u) const {
    const Matrix<Real> along =
        multiply_entries(cross(view(signal_.vectors), view(alpha)), unexplained());
    Matrix<Real> in_basis = product(projected_loadings_, along);
    if (u.size() > 0) {
      add_scaled(in_basis, 1, u);
    }
    return to_vector(product(to_rows_, in_basis));
  }

  /// Subtracts from a whitened k-vector its projection on the span. If the residual is small, a
  /// second
  /// pass removes the rounding error of the first, and a third that of a sparse map's Gram matrix.
  void project_out(View<Real> vector) const {
    const Real squared_norm = sum_squares(vector);
    const auto should_repeat = [&] { return is_sparse_ || sum_squares(vector) < squared_norm / 4; };
    for (int pass = 0; pass == 0 || (pass < (is_sparse_ ? 3 : 2) && should_repeat()); ++pass) {
      const Matrix<Real> step = product(basis_, coordinates(vector.read_only(), row_scale()));
      if (is_sparse_) {
        for (const auto& [row, column, value] : sparse_) {
          vector[column] -= value * step.data()[row];
        }
      } else {
        parallel_for(Split(vector.rows, 2 * step.size() + 8, 4096), [&](Range part) {
          for_each_piece(part, 4096, [&](Range rows) {
            Matrix<Real> change = product(dense_.middle_rows(rows.first, rows.size), view(step));
            copy_scaled(view(change), is_whitened_ ? nullptr : noise_sd_.data() + rows.first,
                        writable(change));
            add_scaled(vector.middle_rows(rows.first, rows.size), -1, change);
          });
        });
      }
    }
  }

  /// The standard deviation of each covariate's noise, or 0 if it is ignored.
  const Vector<Scalar>& noise_sd() const { return noise_sd_; }

  /// I(Ax; v), by Lemma 2.
  Scalar nuisance() const {
    const Vector<Real>& strengths = state_->signal.strengths;
    const Real min_strength =
        strengths.size() == 0 ? 0 : rank_tolerance<Scalar>() * find_max(strengths);
    Index signal_rank = 0;
    Real information = 0;
    for (Index c = 0; c < signal_.values.size(); ++c) {
      if (const Real strength = signal_.values(c); strength > min_strength) {
        ++signal_rank;
        information += std::log1p(1 / square(strength)) / 2;
      }
    }
    return signal_rank < rank() ? infinity<Scalar> : static_cast<Scalar>(information);
  }

 private:
  /// The model has nothing to say about a covariate that varies, yet is neither used nor a copy.
  void check_ignored(std::string_view function_name, const LinearMap<Scalar>& map) const {
    std::vector<char> is_modelled = state_->ignored.is_used;
    for (const Duplicate copy : state_->ignored.duplicates) {
      is_modelled[static_cast<std::size_t>(copy.column)] = 1;
    }
    for (const Index j : state_->ignored.columns) {
      if (is_modelled[static_cast<std::size_t>(j)] == 0 &&
          state_->noise_variances(j) != no_variance<Scalar> && map.uses(j)) {
        invalid(function_name, "map uses covariate ", j, ", which the model ignores");
      }
    }
  }

  /// What the stored rows still have to be multiplied by, if anything.
  const Scalar* row_scale() const { return is_whitened_ ? nullptr : noise_sd_.data(); }

  /// The stored rows' basis, transposed, times diag(scale) columns.
  template <class T>
  Matrix<Real> coordinates(View<const T> columns, const Scalar* scale) const {
    if (!is_sparse_) {
      return cross(basis_, cross(dense_, columns, scale));
    }
    Matrix<Real> sums = make_zeros<Real>(basis_.rows(), columns.cols);
    Vector<Real> scaled(columns.rows);
    for (Index c = 0; c < columns.cols; ++c) {
      copy_scaled(columns.col(c), scale, writable(scaled));
      const View<Real> sum = writable(sums).col(c);
      for (const auto& [row, column, value] : sparse_) {
        sum[row] += value * scaled.data()[column];
      }
    }
    return cross(basis_, sums);
  }

  /// Rows that are far from dependent lose nothing to their Gram matrix, and need no copy.
  bool span_in_place(View<const Scalar> weights) {
    const Matrix<Real> gram = cross(weights, weights, state_->noise_variances.data());
    const View<const Real> diagonal = view(gram).diagonal();
    if (gram.size() == 0 || !all_finite(view(gram)) || find_min(diagonal) <= Real(1e-200)) {
      return false;
    }
    const Vector<Real> scales = compute_reciprocals(compute_sqrt(to_vector(diagonal)));
    const Spectrum<Real> spectrum =
        symmetric_eigen(scale_columns(multiply_entries(gram, scales), scales));
    if (find_min(spectrum.values) < Real(0.2)) {
      return false;
    }
    is_whitened_ = false;
    dense_ = weights;
    to_rows_ = basis_ = multiply_entries(
        scale_columns(spectrum.vectors, compute_reciprocals(compute_sqrt(spectrum.values))),
        scales);
    return true;
  }

  /// Scales `column` to a norm near 1, and returns the factor. It is a power of two, which does not
  /// round, so exact dependence between columns is preserved.
  static Scalar normalise_exactly(View<Scalar> column) {
    const auto divide_by_exponent = [&](Scalar magnitude) {
      const Scalar factor = magnitude > 0 ? std::ldexp(Scalar(1), -std::ilogb(magnitude)) : 1;
      scale_entries(column, factor);
      return factor;
    };
    Scalar scale = 1;
    Scalar squared_norm = sum_squares(column);
    if (!std::isnormal(squared_norm)) {
      scale = divide_by_exponent(std::max(find_max(column), -find_min(column)));
      squared_norm = sum_squares(column);
    }
    return scale * divide_by_exponent(std::sqrt(squared_norm));
  }

  void span_by_rotation(View<const Scalar> weights) {
    rotated_ = AlignedMatrix<Scalar>(weights.rows, weights.cols);
    dense_ = rotated_.view();
    Vector<Real> scales(weights.cols);
    parallel_each(weights.cols, 8 * weights.rows, [&](Index c) {
      const View<Scalar> column = rotated_.writable().col(c);
      copy_scaled(weights.col(c), noise_sd_.data(), column);
      for (const auto [copy, original, ratio] : state_->ignored.duplicates) {
        column[original] =
            fold_weight(column[original],
                        weights(copy, c) * static_cast<Scalar>(Real{ratio} * noise_sd_(original)));
      }
      scales(c) = normalise_exactly(column);
    });
    const Spectrum<Real> svd = orthogonalise(rotated_.writable());
    basis_ = inverse_of_significant(svd.values, rank_tolerance<Scalar>());
    to_rows_ = multiply_entries(product(svd.vectors, basis_), scales);
  }

  /// Rotating would fill a sparse map, so its basis stays implicit, from the Gram matrix.
  void span_sparse(const typename LinearMap<Scalar>::SparseMatrix& map) {
    sparse_ = fold_sparse_map<Real>(map, state_->ignored.duplicates);
    Vector<Real> norms = make_zeros<Real>(map.rows());
    for (auto& [row, column, value] : sparse_) {
      value *= noise_sd_(column);
      norms(row) = std::hypot(norms(row), value);
    }
    const Vector<Real> scales =
        generate_vector(map.rows(), [&](Index i) { return norms(i) > 0 ? 1 / norms(i) : 1; });
    for (auto& [row, column, value] : sparse_) {
      value *= scales(row);
    }
    const Spectrum<Real> spectrum = symmetric_eigen(compute_row_gram(sparse_, map.rows()));
    const Real tolerance = std::max(rank_tolerance<Scalar>(), 32 * std::sqrt(epsilon<Real>));
    basis_ =
        product(spectrum.vectors, inverse_of_significant(compute_sqrt(spectrum.values), tolerance));
    to_rows_ = multiply_entries(basis_, scales);
  }

  std::shared_ptr<const FactorState<Scalar>> state_;
  bool is_sparse_;
  bool is_whitened_ = true;  // Whether the stored rows already include D^1/2.
  Vector<Scalar> noise_sd_;
  AlignedMatrix<Scalar> rotated_;
  View<const Scalar> dense_;               // Q = dense_ basis_, or
  std::vector<SparseEntry<Real>> sparse_;  // Q = sparse_' basis_.
  Matrix<Real> basis_;
  Matrix<Real> to_rows_;             // Q' = to_rows_' A D^1/2.
  Matrix<Real> projected_loadings_;  // G V.
  Spectrum<Real> signal_;
};

}  // namespace lfm::detail
