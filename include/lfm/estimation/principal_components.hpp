#pragma once

#include <lfm/detail/fit/factors/principal_components.hpp>
#include <lfm/estimation/fit_factors.hpp>
#include <lfm/representation/linear_map.hpp>

namespace lfm {

/// Stock and Watson's estimator: the principal components of the standardised covariates.
template <std::floating_point Scalar>
struct [[nodiscard]] PrincipalComponents {
  /// Each covariate's regression on the components, with its residual variance as the noise.
  FactorModel<Scalar> model;
  /// From a row to its components, which are uncorrelated with variance 1 on the training rows.
  LinearMap<Scalar> map;
  /// The fraction of the standardised variance that each component holds.
  Vector<Scalar> variance_shares;
  /// How the fit went. Its likelihood is that of `model`.
  FitSummary summary;
};

/// The first `options.factors` principal components, or as many as `options.criterion` chooses.
/// Missing values are filled in expectation under the factor model; `model.impute` does the same
/// for rows that `map` is to score.
template <FitInput X>
PrincipalComponents<typename X::Scalar> fit_principal_components(
    const X& x, const FitOptions<typename X::Scalar>& options = {}) {
  return detail::with_estimator(
      "fit_principal_components", x, options, detail::factor_options, [&](auto& estimator) {
        return detail::compute_principal_components<PrincipalComponents<typename X::Scalar>>(
            estimator, options.starts);
      });
}

}  // namespace lfm
