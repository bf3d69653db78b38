#pragma once

#include <lfm/detail/estimation/fit_family.hpp>

namespace lfm {

/// The families that `fit` can make for itself: the library's, whose own parameters it estimates,
/// and any of yours that has a default constructor.
template <class F>
concept FittableFamily = Family<F> && std::default_initializable<detail::FamilyObjective<F>>;

/// The natural parameters that `fit` can estimate.
template <class N, class Scalar>
concept FittableNaturalParameter =
    std::same_as<N, Linear<Scalar>> || std::same_as<N, Network<Scalar>>;

/// Fits the covariates' model and then the outcome's (Montiel Olea and Velez 2022, section 4.2).
///
/// Direct effects of the covariates are added where held-out rows support them, and the model
/// carries its estimation error. The outcome's likelihood is integrated over z given x, on scores
/// from which each row's own share of the loadings has been removed. A row whose outcome is NaN
/// counts for the factors only.
template <FittableFamily F,
          FittableNaturalParameter<typename F::Scalar> Natural = Linear<typename F::Scalar>,
          Observations<typename F::Scalar> X>
Fit<F, Natural> fit(const X& x, const Vector<typename F::Scalar>& outcome,
                    const FitOptions<typename F::Scalar>& options = {}) {
  return detail::fit_family<Natural>("fit", detail::FamilyObjective<F>(), x, detail::view(outcome),
                                     options)
      .front();
}

/// The same on `factors` that you already have, which the model keeps as they are. The rows of X
/// may or may not have been among those that they were fitted to.
template <FittableFamily F,
          FittableNaturalParameter<typename F::Scalar> Natural = Linear<typename F::Scalar>,
          Observations<typename F::Scalar> X>
Fit<F, Natural> fit(const FactorModel<typename F::Scalar>& factors, const X& x,
                    const Vector<typename F::Scalar>& outcome,
                    const FitOptions<typename F::Scalar>& options = {}) {
  return detail::fit_family<Natural>("fit", detail::FamilyObjective<F>(), x, detail::view(outcome),
                                     options, &factors)
      .front();
}

/// The first, in the number type of X.
///
/// \code
/// auto fitted = lfm::fit<lfm::Poisson>(X, counts, {.offset = 9});
/// auto curved = lfm::fit<lfm::Gaussian, lfm::Network>(X, y, {.factors = 4});
/// \endcode
template <template <std::floating_point> class F,
          template <std::floating_point> class Natural = Linear, class X,
          class Scalar = typename X::Scalar>
  requires Family<F<Scalar>> && Observations<X, Scalar>
Fit<F<Scalar>, Natural<Scalar>> fit(const X& x, const Vector<typename X::Scalar>& outcome,
                                    const FitOptions<typename X::Scalar>& options = {}) {
  return fit<F<Scalar>, Natural<Scalar>>(x, outcome, options);
}

/// The second, in the number type of the factors.
template <template <std::floating_point> class F,
          template <std::floating_point> class Natural = Linear, class Scalar,
          Observations<Scalar> X>
  requires Family<F<Scalar>>
Fit<F<Scalar>, Natural<Scalar>> fit(const FactorModel<Scalar>& factors, const X& x,
                                    const Vector<typename X::Scalar>& outcome,
                                    const FitOptions<typename X::Scalar>& options = {}) {
  return fit<F<Scalar>, Natural<Scalar>>(factors, x, outcome, options);
}

/// Fits a linear natural parameter for a `family` of your own. Its own parameters, such as a shape,
/// are kept as they are given.
template <class F, class X>
  requires(Observations<X, typename X::Scalar> && !std::same_as<F, FactorModel<typename X::Scalar>>)
auto fit(const F& family, const X& x, const Vector<typename X::Scalar>& outcome,
         const FitOptions<typename X::Scalar>& options = {}) {
  static_assert(Family<F>,
                "a family needs the type Scalar, a static constexpr lfm::Support support, and "
                "mean(eta), variance(eta), cdf(y, eta) and log_density(y, eta)");
  return Fit<F>(detail::fit_family<Linear<typename F::Scalar>>(
                    "fit", detail::FamilyObjective<F>(family), x, detail::view(outcome), options)
                    .front());
}

/// The same on factors that you already have.
template <Family F, Observations<typename F::Scalar> X>
Fit<F> fit(const F& family, const FactorModel<typename F::Scalar>& factors, const X& x,
           const Vector<typename F::Scalar>& outcome,
           const FitOptions<typename F::Scalar>& options = {}) {
  return detail::fit_family<Linear<typename F::Scalar>>("fit", detail::FamilyObjective<F>(family),
                                                        x, detail::view(outcome), options, &factors)
      .front();
}

/// The four steps as printed, for reproducing the paper: the outcome is fitted on the WLSE as
/// though it were z, with no direct effects.
template <FittableFamily F,
          FittableNaturalParameter<typename F::Scalar> Natural = Linear<typename F::Scalar>,
          Observations<typename F::Scalar> X>
PlugInFit<F, Natural> fit_plug_in(const X& x, const Vector<typename F::Scalar>& outcome,
                                  const FitOptions<typename F::Scalar>& options = {}) {
  Fit<F, Natural> result = detail::fit_family<Natural>("fit_plug_in", detail::FamilyObjective<F>(),
                                                       x, detail::view(outcome), options, {}, true)
                               .front();
  return {std::move(result.model), std::move(result.summary)};
}

/// The same, in the number type of X.
template <template <std::floating_point> class F,
          template <std::floating_point> class Natural = Linear, class X,
          class Scalar = typename X::Scalar>
PlugInFit<F<Scalar>, Natural<Scalar>> fit_plug_in(
    const X& x, const Vector<typename X::Scalar>& outcome,
    const FitOptions<typename X::Scalar>& options = {}) {
  return fit_plug_in<F<Scalar>, Natural<Scalar>>(x, outcome, options);
}

}  // namespace lfm
