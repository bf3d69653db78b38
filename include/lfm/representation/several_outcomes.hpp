#pragma once

#include <lfm/detail/representation/outcome_model.hpp>
#include <lfm/representation/maps.hpp>
#include <lfm/representation/sufficiency.hpp>

// Representations for several Gaussian outcomes of the same covariates.
namespace lfm {

/// A Gaussian, Linear model, or a fit that holds one.
template <class T>
concept GaussianLinearOutcome =
    requires(const T& outcome) { outcome_mean_map(detail::get_model(outcome)); };

/// x -> the E[y|x] of each outcome. Any map that is sufficient for all of them determines this one.
template <GaussianLinearOutcome T>
[[nodiscard]] LinearMap<typename T::Scalar> outcome_mean_map(const std::vector<T>& outcomes) {
  using Scalar = typename T::Scalar;
  detail::check_at_least("outcome_mean_map", "the number of outcomes", detail::count(outcomes), 1);
  const Vector<Scalar>& centre = detail::get_model(outcomes.front()).factors().mean();
  Matrix<Scalar> coefficients(centre.size(), detail::count(outcomes));
  Vector<Scalar> offset(coefficients.cols());
  for (Index c = 0; const T& outcome : outcomes) {
    const auto& model = detail::get_model(outcome);
    detail::check_size("outcome_mean_map", detail::join("outcomes[", c, "]"),
                       model.factors().covariate_count(), "covariates", centre.size(),
                       "covariate of the first");
    detail::assign(detail::writable(coefficients).col(c), model.coefficients());
    offset(c++) = outcome_mean_map(model)(centre)(0);
  }
  return LinearMap<Scalar>(coefficients.transpose(), centre, offset);
}

/// The audit of one map for each outcome, measured on the rows `x` if they are given.
template <GaussianLinearOutcome T, Observations<typename T::Scalar>... X>
  requires(sizeof...(X) <= 1)
[[nodiscard]] std::vector<Sufficiency<typename T::Scalar>> sufficiency(
    const std::vector<T>& outcomes, const LinearMap<typename T::Scalar>& map, const X&... x) {
  std::vector<Sufficiency<typename T::Scalar>> audits;
  audits.reserve(outcomes.size());
  for (const T& outcome : outcomes) {
    audits.push_back(sufficiency(detail::get_model(outcome), map, x...));
  }
  return audits;
}

}  // namespace lfm
