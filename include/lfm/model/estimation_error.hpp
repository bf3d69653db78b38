#pragma once

#include <lfm/model/factor_model.hpp>

namespace lfm {

/// What a fit leaves unknown. It adds u'covariance u + per_distance D^2 to the variance of eta,
/// where u = (1, E[z|x], the regressors less their means) and D is the row's Mahalanobis distance.
/// Beyond ten times its usual size, D^2 grows only with its logarithm: such a distance mostly comes
/// from covariates that had almost no noise in training, and whose slopes are no larger for that.
/// The default is no error at all.
template <std::floating_point Scalar>
struct EstimationError {
  /// Of the intercept, alpha and the regressors' coefficients, in that order; or empty.
  Matrix<Scalar> covariance{};
  /// The columns of X that are regressors.
  std::vector<Index> regressors{};
  /// Stands for the error of the direct effects, which grows as a row leaves the training rows.
  Scalar per_distance = 0;
  /// Of the estimate of a Gaussian outcome's noise, at least 3. Below 1,000 the predictive
  /// distribution of a linear model is Student's.
  double degrees_of_freedom = detail::infinity<double>;
  /// Of each regressor's coefficient, with the error of the direct effects that confound it; or
  /// empty, if `covariance` holds them. They serve standard errors, and add nothing to eta's.
  Vector<Scalar> regressor_variances{};

  /// Whether there is no error.
  [[nodiscard]] bool is_zero() const { return covariance.size() == 0 && per_distance == 0; }
};

}  // namespace lfm
