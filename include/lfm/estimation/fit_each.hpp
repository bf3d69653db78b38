#pragma once

#include <lfm/estimation/fit.hpp>

namespace lfm {

/// `fit` for each column of `outcomes`, which may each have their own missing values. The fits
/// share the factors, the passes over X and its decompositions.
///
/// \code
/// auto fits = lfm::fit_each<lfm::Gaussian>(X, Y);
/// Eigen::MatrixXd means = lfm::outcome_mean_map(fits)(X_new);  // n x outcomes
/// \endcode
template <FittableFamily F,
          FittableNaturalParameter<typename F::Scalar> Natural = Linear<typename F::Scalar>,
          Observations<typename F::Scalar> X>
[[nodiscard]] std::vector<Fit<F, Natural>> fit_each(
    const X& x, const Matrix<typename F::Scalar>& outcomes,
    const FitOptions<typename F::Scalar>& options = {}) {
  return detail::fit_family<Natural>("fit_each", detail::FamilyObjective<F>(), x,
                                     detail::view(outcomes), options);
}

/// The same on factors that you already have.
template <FittableFamily F,
          FittableNaturalParameter<typename F::Scalar> Natural = Linear<typename F::Scalar>,
          Observations<typename F::Scalar> X>
[[nodiscard]] std::vector<Fit<F, Natural>> fit_each(
    const FactorModel<typename F::Scalar>& factors, const X& x,
    const Matrix<typename F::Scalar>& outcomes,
    const FitOptions<typename F::Scalar>& options = {}) {
  return detail::fit_family<Natural>("fit_each", detail::FamilyObjective<F>(), x,
                                     detail::view(outcomes), options, &factors);
}

/// The first, in the number type of X.
template <template <std::floating_point> class F,
          template <std::floating_point> class Natural = Linear, class X,
          class Scalar = typename X::Scalar>
[[nodiscard]] std::vector<Fit<F<Scalar>, Natural<Scalar>>> fit_each(
    const X& x, const Matrix<typename X::Scalar>& outcomes,
    const FitOptions<typename X::Scalar>& options = {}) {
  return fit_each<F<Scalar>, Natural<Scalar>>(x, outcomes, options);
}

/// The second, in the number type of the factors.
template <template <std::floating_point> class F,
          template <std::floating_point> class Natural = Linear, class Scalar,
          Observations<Scalar> X>
[[nodiscard]] std::vector<Fit<F<Scalar>, Natural<Scalar>>> fit_each(
    const FactorModel<Scalar>& factors, const X& x, const Matrix<typename X::Scalar>& outcomes,
    const FitOptions<typename X::Scalar>& options = {}) {
  return fit_each<F<Scalar>, Natural<Scalar>>(factors, x, outcomes, options);
}

}  // namespace lfm
