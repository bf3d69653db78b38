#pragma once

#include <lfm/model/factor_model.hpp>
#include <utility>

// Kaiser's normalised varimax rotation of the standardised loadings.
namespace lfm::detail {

/// The loadings over each covariate's standard deviation under the model; zero if it is ignored.
template <class Scalar>
Matrix<Wide<Scalar>> standardise_loadings(const FactorModel<Scalar>& factors) {
  using Real = Wide<Scalar>;
  Matrix<Real> whitened = multiply_entries(to_matrix<Real>(factors.loadings()),
                                           to_vector<Real>(Access::state(factors)->whitening));
  const Vector<Real> squared_norms = dot_rows(whitened, whitened);
  return multiply_entries(std::move(whitened), generate_vector(squared_norms.size(), [&](Index j) {
                            return 1 / std::sqrt(1 + squared_norms(j));
                          }));
}

/// Iterates until the varimax criterion rises by less than the fraction `tolerance`.
template <class Real>
Matrix<Real> maximise_varimax(const Matrix<Real>& loadings, double tolerance) {
  const Vector<Real> norms = compute_sqrt(dot_rows(loadings, loadings));
  const Matrix<Real> normalised = multiply_entries(
      loadings,
      generate_vector(norms.size(), [&](Index j) { return norms(j) > 0 ? 1 / norms(j) : 0; }));
  const Index row_count = sum_over(norms.size(), [&](Index j) { return norms(j) > 0; });
  Matrix<Real> rotation = make_identity<Real>(loadings.cols());
  Real criterion = 0;
  for (int iteration = 0; iteration < 1000 && row_count > 0; ++iteration) {
    Matrix<Real> derivatives = product(normalised, rotation);
    for (Index c = 0; c < derivatives.cols(); ++c) {
      const View<Real> column = writable(derivatives).col(c);
      const Real mean_square = sum_squares(column) / static_cast<Real>(row_count);
      for (Index j = 0; j < column.rows; ++j) {
        column[j] *= square(column[j]) - mean_square;
      }
    }
    const Matrix<Real> gradient = cross(normalised, derivatives);
    rotation = nearest_rotation(gradient);
    const Real previous = std::exchange(criterion, dot(rotation, gradient));
    if (criterion <= previous * (1 + tolerance)) {
      break;
    }
  }
  return rotation;
}

/// That rotation, with columns ordered by explained variance and signed to give positive sums.
template <class Real>
Matrix<Real> compute_varimax(const Matrix<Real>& loadings, double tolerance) {
  const Matrix<Real> rotation = maximise_varimax(loadings, tolerance);
  const Matrix<Real> rotated = product(loadings, rotation);
  const Index d = rotation.cols();
  Vector<Real> explained =
      generate_vector(d, [&](Index c) { return sum_squares(view(rotated).col(c)); });
  Matrix<Real> result = make_zeros<Real>(d, d);
  for (Index c = 0; c < d; ++c) {
    const Index source = find_max_index(explained);
    explained(source) = -1;
    add_scaled(writable(result).col(c), sum_entries(view(rotated).col(source)) < 0 ? -1 : 1,
               view(rotation).col(source));
  }
  return result;
}

}  // namespace lfm::detail
