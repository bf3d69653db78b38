#pragma once

#include <algorithm>
#include <lfm/detail/core/linalg/entrywise.hpp>
#include <lfm/detail/core/linalg/least_squares.hpp>

// Empirical Bayes for loadings (Efron and Morris 1973). Over its noise's standard deviation s, a
// covariate's loadings are taken to be normal about a + b / s. The first term suits covariates in
// any units, and the second those in the same.
namespace lfm::detail {

template <class Real>
struct LoadingPrior {
  /// From the estimates for many covariates, whose whitened rows have the `sampling_variance`.
  LoadingPrior(const Matrix<Real>& loadings, const Vector<Real>& noise_sd, Real sampling_variance)
      : centres(make_zeros<Real>(2, loadings.cols())) {
    // A few covariates cannot rule out any direction, so each variance gains this over k^2 times
    // the mean square of its loadings.
    constexpr Real variance_ridge = 4;
    // Of the sampling variance, whose subtraction could leave a negative eigenvalue.
    constexpr Real min_variance_fraction = Real(0.01);
    const auto k = static_cast<Real>(loadings.rows());
    const Vector<Real> whitening = compute_reciprocals(noise_sd);
    const Matrix<Real> whitened = multiply_entries(loadings, whitening);
    const LeastSquares<Real> regression(to_matrix(whitening),
                                        make_constant<Real>(noise_sd.size(), 1));
    const Matrix<Real> residuals = regression.weighted_residuals(whitened);
    Matrix<Real> scatter = cross(residuals, residuals);
    scale_entries(scatter, 1 / std::max(k - 2, Real(1)));
    for (Index c = 0; c < whitened.cols(); ++c) {
      const Vector<Real> column = to_vector(view(whitened).col(c));
      assign(writable(centres).col(c), regression.coefficients(column));
      scatter(c, c) += variance_ridge * sum_squares(column) / (k * k * k);
    }
    covariance = symmetric_eigen(scatter);
    for (Index c = 0; c < whitened.cols(); ++c) {
      covariance.values(c) = std::max(covariance.values(c) - sampling_variance,
                                      min_variance_fraction * sampling_variance);
    }
  }

  /// The prior mean of the whitened loadings.
  Vector<Real> compute_mean(Real noise_sd) const {
    return generate_vector(centres.cols(),
                           [&](Index c) { return centres(0, c) + centres(1, c) / noise_sd; });
  }

  Matrix<Real> centres;  ///< a and b, as rows.
  Spectrum<Real> covariance;
};

}  // namespace lfm::detail
