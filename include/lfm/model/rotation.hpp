#pragma once

#include <lfm/detail/model/varimax.hpp>
#include <lfm/model/model.hpp>

// Rotating the loadings and the natural parameter together changes nothing observable.
namespace lfm {

/// The rotation to Kaiser's normalised varimax, in which each covariate loads on few factors. They
/// are ordered by the standardised variance that they explain, and signed to sum to a positive
/// number. The iteration stops when its criterion rises by less than the fraction `tolerance`; the
/// default is R's, and reproduces `factanal`.
template <std::floating_point Scalar>
[[nodiscard]] Matrix<Scalar> varimax(const FactorModel<Scalar>& factors, double tolerance = 1e-5) {
  detail::check_not_negative("varimax", "tolerance", tolerance);
  return detail::to_matrix<Scalar>(
      detail::compute_varimax(detail::standardise_loadings(factors), tolerance));
}

/// The rotation that brings the standardised loadings of `factors` closest to those of an `earlier`
/// model of the same covariates, so that refitted factors keep their order, signs and meaning.
template <std::floating_point Scalar>
[[nodiscard]] Matrix<Scalar> alignment(const FactorModel<Scalar>& factors,
                                       const FactorModel<Scalar>& earlier) {
  detail::check_size("alignment", "earlier", earlier.covariate_count(), "covariates",
                     factors.covariate_count(), "covariate of factors");
  detail::check_size("alignment", "earlier", earlier.factor_count(), "factors",
                     factors.factor_count(), "factor of factors");
  return detail::to_matrix<Scalar>(detail::nearest_rotation(
      detail::cross(detail::standardise_loadings(factors), detail::standardise_loadings(earlier))));
}

/// The same distribution with loadings L Q, for an orthogonal d x d `rotation` Q.
template <std::floating_point Scalar>
[[nodiscard]] FactorModel<Scalar> rotate(const FactorModel<Scalar>& factors,
                                         const std::type_identity_t<Matrix<Scalar>>& rotation) {
  using Real = detail::Wide<Scalar>;
  const Index d = factors.factor_count();
  detail::check_size("rotate", "rotation", rotation.rows(), "rows", d, "factor");
  detail::check_size("rotate", "rotation", rotation.cols(), "columns", d, "factor");
  const Matrix<Real> wide = detail::to_matrix<Real>(rotation);
  const Real error = std::sqrt(detail::sum_squares(
      detail::plus_scaled(detail::cross(wide, wide), -1, detail::make_identity<Real>(d))));
  if (!(error <= std::sqrt(detail::input_rounding<Scalar>))) {
    detail::out_of_domain("rotate", "rotation is ", error,
                          " away from orthogonal; oblique factors are another model");
  }
  Matrix<Scalar> loadings(factors.covariate_count(), d);
  detail::transform_rows(detail::view(factors.loadings()), wide, detail::writable(loadings));
  return FactorModel<Scalar>(std::move(loadings), factors.noise_variances(), factors.mean(),
                             factors.ignored(), factors.duplicates())
      .with_training_rows(factors.training_rows())
      .with_training_range(factors.training_range());
}

/// The same model of x and y in rotated factors.
template <Family F, class Natural>
  requires std::same_as<Natural, Linear<typename F::Scalar>> ||
           std::same_as<Natural, Network<typename F::Scalar>>
[[nodiscard]] Model<F, Natural> rotate(const Model<F, Natural>& model,
                                       const Matrix<typename F::Scalar>& rotation) {
  using Scalar = typename F::Scalar;
  FactorModel<Scalar> factors = rotate(model.factors(), rotation);
  Natural natural = model.natural_parameter();
  if constexpr (Model<F, Natural>::is_linear) {
    natural = Natural(detail::to_vector(detail::product(detail::view(rotation).transposed(),
                                                        detail::view(natural.alpha()))),
                      natural.intercept());
  } else {
    std::vector<Layer<Scalar>> layers = natural.layers();
    layers.front().weights = detail::product(layers.front().weights, rotation);
    natural = Natural(std::move(layers), natural.activation());
  }
  EstimationError<Scalar> error = model.estimation_error();
  if (error.covariance.size() > 0) {
    Matrix<Scalar> transform = detail::make_identity<Scalar>(error.covariance.rows());
    detail::assign(detail::writable(transform).block(1, 1, rotation.rows(), rotation.rows()),
                   detail::view(rotation).transposed());
    const Matrix<Scalar> rotated =
        detail::outer(detail::product(transform, error.covariance), transform);
    error.covariance = detail::generate_matrix(
        rotated.rows(), rotated.cols(),
        [&](Index i, Index j) { return (rotated(i, j) + rotated(j, i)) / 2; });
  }
  return Model<F, Natural>(std::move(factors), model.family(), std::move(natural),
                           model.natural_noise_variance(), model.integration())
      .with_direct_effects(model.direct_effects())
      .with_estimation_error(std::move(error));
}

}  // namespace lfm
