#pragma once

#include <lfm/detail/representation/shared_map.hpp>
#include <lfm/model/model.hpp>
#include <lfm/representation/linear_map.hpp>

// The three representations of Proposition 1. On complete rows each equals the model's method.
namespace lfm {

/// x -> E[y|x]: one number, and the sufficient map with the least nuisance (Proposition 2).
template <std::floating_point Scalar>
[[nodiscard]] LinearMap<Scalar> outcome_mean_map(const GaussianLinearModel<Scalar>& model) {
  return detail::make_shared_map(detail::Access::weights(model), model.factors(),
                                 model.natural_parameter().intercept());
}

/// x -> E[z|x]: d numbers, sufficient for every outcome of the factors.
template <std::floating_point Scalar>
[[nodiscard]] LinearMap<Scalar> factor_mean_map(const FactorModel<Scalar>& factors) {
  const auto& state = detail::Access::state(factors);
  return detail::make_shared_map<Scalar>({state, &state->signal.weights}, factors);
}

/// x -> Q z*, where z* is the WLSE and Q is d x d. It is sufficient for any invertible Q.
template <std::floating_point Scalar>
[[nodiscard]] LinearMap<Scalar> wlse_map(const FactorModel<Scalar>& factors,
                                         const std::type_identity_t<Matrix<Scalar>>& Q) {
  using Real = detail::Wide<Scalar>;
  const Index d = factors.factor_count();
  const detail::Signal<Scalar>& signal = detail::Access::state(factors)->signal;
  detail::check_size("wlse_map", "Q", Q.rows(), "rows", d, "factor");
  detail::check_size("wlse_map", "Q", Q.cols(), "columns", d, "factor");
  detail::check_finite("wlse_map", "Q", detail::view(Q));
  detail::require_wlse("wlse_map", signal);
  auto weights = std::make_shared<detail::AlignedMatrix<Scalar>>(factors.covariate_count(), d);
  detail::transform_rows(signal.weights.view(),
                         detail::outer(signal.unshrinking(), detail::to_matrix<Real>(Q)),
                         weights->writable());
  return detail::make_shared_map<Scalar>(std::move(weights), factors);
}

/// x -> z*, the weighted least squares estimate of the factors.
template <std::floating_point Scalar>
[[nodiscard]] LinearMap<Scalar> wlse_map(const FactorModel<Scalar>& factors) {
  return wlse_map(factors, detail::make_identity<Scalar>(factors.factor_count()));
}

}  // namespace lfm
