#pragma once

#include <lfm/detail/core/linalg/decompositions.hpp>

namespace lfm::detail {

/// Weighted least squares with an intercept, behind every regression of the library. The columns
/// are centred and scaled, so that offsets and units cost no digits, and the SVD drops directions
/// that they do not determine. Coefficients are the intercept, then a slope for each column.
template <class Real>
class LeastSquares {
 public:
  /// `precisions` are those of independent normal priors on the coefficients, or empty. `rounding`
  /// is that of the design's entries.
  LeastSquares(const Matrix<Real>& design, const Vector<Real>& weights,
               const Vector<Real>& precisions = {}, Real rounding = epsilon<double>)
      : sqrt_weights_(compute_sqrt(weights)) {
    const Index n = design.rows();
    const Index p = design.cols() + 1;
    const Real total = sum_entries(weights);
    Matrix<Real> uncentre = make_identity<Real>(p);
    Matrix<Real> tall = make_zeros<Real>(n + precisions.size(), p);
    assign(writable(tall).block(0, 0, n, 1), sqrt_weights_);
    for (Index c = 1; c < p; ++c) {
      const View<const Real> values = view(design).col(c - 1);
      const Real mean = dot(weights, values) / total;
      const View<Real> column = writable(tall).block(0, c, n, 1);
      for (Index i = 0; i < n; ++i) {
        column[i] = view(sqrt_weights_)[i] * (values[i] - mean);
      }
      if (!(sum_squares(column) > square(16 * rounding * mean) * total)) {
        fill(column, 0);
      }
      uncentre(0, c) = -mean;
    }
    for (Index c = 0; c < p; ++c) {
      for (Index r = 0; r < precisions.size(); ++r) {
        tall(n + r, c) = std::sqrt(precisions(r)) * uncentre(r, c);
      }
      const Real length = std::sqrt(sum_squares(view(tall).col(c)));
      scale_entries(writable(tall).col(c), length > 0 ? 1 / length : 0);
      scale_entries(writable(uncentre).col(c), length > 0 ? 1 / length : 0);
    }
    const Spectrum<Real> svd = orthogonalise(writable(tall));
    const Matrix<Real> inverse = inverse_of_significant(svd.values, std::pow(rounding, Real(0.6)));
    basis_ = product(view(tall).middle_rows(0, n), view(inverse));
    inverse_factor_ = product(uncentre, product(svd.vectors, inverse));
  }

  Index rank() const { return inverse_factor_.cols(); }
  const Vector<Real>& sqrt_weights() const { return sqrt_weights_; }
  /// B with B B' the hat matrix of the rows times the square roots of their weights.
  const Matrix<Real>& basis() const { return basis_; }
  /// The inverse of the information on the coefficients.
  Matrix<Real> inverse_information() const { return outer(inverse_factor_, inverse_factor_); }
  /// The same times `gradient`.
  Vector<Real> newton_step(const Vector<Real>& gradient) const {
    return to_vector(product(inverse_factor_, cross(view(inverse_factor_), view(gradient))));
  }

  Vector<Real> coefficients(const Vector<Real>& y) const {
    return to_vector(product(inverse_factor_, cross(view(basis_), view(y), sqrt_weights_.data())));
  }

  /// Projects the span of `basis` out of `columns`, whose rows are already weighted.
  void project_out(View<Real> columns) const {
    Matrix<Real> components = cross(view(basis_), columns.read_only());
    scale_entries(components, -1);
    multiply_add(Centred<Real, Real>{view(basis_)}, view(components), columns);
  }

  /// The residuals of each of `columns`, times the square roots of the weights.
  Matrix<Real> weighted_residuals(Matrix<Real> columns) const {
    columns = multiply_entries(std::move(columns), sqrt_weights_);
    project_out(writable(columns));
    return columns;
  }

 private:
  Vector<Real> sqrt_weights_;
  Matrix<Real> basis_;
  Matrix<Real> inverse_factor_;  // Its outer product is the inverse information.
};

/// The fitted values of `coefficients`.
template <class Real>
Vector<Real> linear_predictor(const Matrix<Real>& design, const Vector<Real>& coefficients) {
  Vector<Real> fitted = make_constant(design.rows(), coefficients(0));
  multiply_add(Centred<Real, Real>{view(design)}, view(coefficients).middle_rows(1, design.cols()),
               writable(fitted));
  return fitted;
}

}  // namespace lfm::detail
