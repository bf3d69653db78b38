#pragma once

#include <lfm/detail/information/class_loss_integrals.hpp>
#include <lfm/information/factor_losses.hpp>
#include <lfm/model/class_model.hpp>

// The losses of a factor model with classes. Their natural parameters are the sum of three
// independent normal vectors: what a map keeps of E[eta|x], what it loses, and what x leaves
// unknown.
namespace lfm {

/// Whether x says nothing more about the class once map(x) is known.
template <std::floating_point Scalar>
[[nodiscard]] bool is_sufficient(const Model<Categorical<Scalar>>& model,
                                 const LinearMap<Scalar>& map) {
  const detail::RowSpace<Scalar> space("is_sufficient", model.factors(), map);
  const Matrix<Scalar> centred = detail::compute_contrasts(model.coefficients());
  return detail::is_negligible_sine<Scalar>(
      detail::compute_missed(space, model.factors(), detail::view(centred)).sine);
}

/// The losses of any linear map. They are exact for two classes, and for more they are integrated
/// by quasi-Monte Carlo, to a few parts in a hundred.
template <std::floating_point Scalar>
[[nodiscard]] InformationLosses<Scalar> information_losses(const Model<Categorical<Scalar>>& model,
                                                           const LinearMap<Scalar>& map) {
  using Real = detail::Wide<Scalar>;
  using detail::cross;
  using detail::view;
  if (model.class_count() == 2 && model.label_noise() == 0) {
    return information_losses(detail::as_bernoulli(model), map);
  }
  const detail::FactorState<Scalar>& state = *detail::Access::state(model.factors());
  const detail::RowSpace<Scalar> space("information_losses", model.factors(), map);
  const Matrix<Scalar> centred = detail::compute_contrasts(model.coefficients());
  const detail::Missed<Real> missed = detail::compute_missed(space, model.factors(), view(centred));
  Matrix<Real> discarded = missed.covariance;
  detail::scale_entries(discarded, detail::is_negligible_sine<Scalar>(missed.sine) ? 0 : 1);

  const Matrix<Real> common = cross(view(state.loadings), view(centred));
  const Matrix<Real> explained = detail::plus_scaled(
      cross(common, common), 1, cross(view(centred), view(centred), state.noise_variances.data()));
  const Matrix<Real> deviations =
      cross(state.signal.root, detail::to_matrix<Real>(detail::compute_contrasts(model.alpha())));
  Matrix<Real> residual = cross(deviations, deviations);
  const Real error_variance = detail::mean_estimation_variance(state, model.estimation_error());
  for (Index c = 0; c < residual.rows(); ++c) {
    residual(c, c) += error_variance / 2;
  }

  detail::Random random(0);
  const auto draws = [&](const Matrix<Real>& covariance, Index points) {
    return detail::normal_draws(covariance, [&](Index rank) {
      return detail::quasi_random_rule<Real>(rank, std::max(points, 4 * rank), random).nodes;
    });
  };
  const Vector<Real> intercepts = detail::to_vector<Real>(model.intercepts());
  const Matrix<Real> retained_draws = detail::add_to_rows(
      draws(detail::plus_scaled(explained, -1, discarded), 2048), view(intercepts));
  const Matrix<Real> discarded_draws = draws(discarded, retained_draws.rows() == 1 ? 8192 : 256);
  return detail::losses_over_draws<Scalar>(retained_draws, discarded_draws, draws(residual, 32),
                                           Real{model.label_noise()});
}

}  // namespace lfm
