#pragma once

#include <lfm/detail/fit/factors/with_estimator.hpp>
#include <lfm/estimation/sources.hpp>

namespace lfm {

/// A fitted model of the covariates.
template <std::floating_point Scalar>
struct [[nodiscard]] FactorFit {
  FactorModel<Scalar> model;  ///< Of all k columns.
  FitSummary summary;         ///< How the fit went.
};

/// Fits the covariates' model by maximum likelihood, on the observed values if some are missing.
///
/// The result is deterministic and independent of units. Factors come strongest first, with
/// L'D^-1 L diagonal and each column of standardised loadings summing to a positive number. An
/// iteration costs O(n k d), and memory beyond X is O(k d) a thread.
///
/// \code
/// auto result = lfm::fit_factors(X, {.factors = 8});
/// if (result.summary.status != lfm::Status::converged) std::cerr << result.summary.report();
/// \endcode
template <FitInput X>
FactorFit<typename X::Scalar> fit_factors(const X& x,
                                          const FitOptions<typename X::Scalar>& options = {}) {
  auto [model, summary] = detail::with_estimator("fit_factors", x, options, detail::factor_options,
                                                 [](auto& estimator) { return estimator.fit(); });
  return {std::move(model), std::move(summary)};
}

/// Chooses the number of factors as `fit_factors` would, without the final fit.
template <FitInput X>
[[nodiscard]] FactorCount choose_factors(const X& x,
                                         const FitOptions<typename X::Scalar>& options = {}) {
  return detail::with_estimator(
      "choose_factors", x, options,
      "groups noise_floor tolerance max_iterations criterion max_factors progress",
      [](auto& estimator) { return estimator.choose(); });
}

}  // namespace lfm
