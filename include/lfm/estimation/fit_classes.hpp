#pragma once

#include <lfm/detail/estimation/fit_labels.hpp>

namespace lfm {

/// The classes 0, 1, ... of the rows: an Eigen vector of integers, or of reals with NaN for a row
/// that has none.
template <class T>
concept Labels = detail::Dense<T> && bool(T::IsVectorAtCompileTime);

/// Fits the factors and then the probabilities of the classes, which are calibrated on held-out
/// rows. There is one class more than the largest label, and two give the Bernoulli fit.
///
/// \code
/// Eigen::MatrixXd p = lfm::fit<lfm::Categorical>(X, labels).model.probabilities(X_new);
/// \endcode
template <detail::HasClasses F, Observations<typename F::Scalar> X, Labels Input>
Fit<F> fit(const X& x, const Input& labels, const FitOptions<typename F::Scalar>& options = {}) {
  return detail::fit_labels<typename F::Scalar>(nullptr, x, labels, options);
}

/// The same on factors that you already have.
template <detail::HasClasses F, Observations<typename F::Scalar> X, Labels Input>
Fit<F> fit(const FactorModel<typename F::Scalar>& factors, const X& x, const Input& labels,
           const FitOptions<typename F::Scalar>& options = {}) {
  return detail::fit_labels(&factors, x, labels, options);
}

/// The first, in the number type of X.
template <template <std::floating_point> class F, class X, Labels Input>
  requires detail::HasClasses<F<typename X::Scalar>> && Observations<X, typename X::Scalar>
Fit<F<typename X::Scalar>> fit(const X& x, const Input& labels,
                               const FitOptions<typename X::Scalar>& options = {}) {
  return fit<F<typename X::Scalar>>(x, labels, options);
}

/// The second, in the number type of the factors.
template <template <std::floating_point> class F, class Scalar, Observations<Scalar> X,
          Labels Input>
  requires detail::HasClasses<F<Scalar>>
Fit<F<Scalar>> fit(const FactorModel<Scalar>& factors, const X& x, const Input& labels,
                   const FitOptions<typename X::Scalar>& options = {}) {
  return fit<F<Scalar>>(factors, x, labels, options);
}

}  // namespace lfm
