#pragma once

#include <lfm/detail/core/linalg/least_squares.hpp>
#include <lfm/detail/core/numerics/special.hpp>
#include <lfm/estimation/principal_components.hpp>

namespace lfm {

/// A forecast with its intervals.
template <std::floating_point Scalar>
struct Forecast {
  Scalar mean;           ///< The point forecast.
  Scalar mean_lower;     ///< The interval for the conditional mean.
  Scalar mean_upper;     ///< Its upper end.
  Scalar outcome_lower;  ///< The interval for the outcome, which also needs normal, equal errors.
  Scalar outcome_upper;  ///< Its upper end.
};

/// The diffusion-index forecast from the last of `rows`, with the intervals of Bai and Ng (2006).
/// They allow for the error in both the coefficients and the components, and assume that
/// sqrt(n) / k is small.
///
/// `components` were fitted to `rows`. `future(t)` is the outcome that follows row t, or NaN where
/// it is not known, as for the last row. `regressors` may hold further predictors, a row for each
/// t.
template <std::floating_point Scalar, detail::Dense X>
[[nodiscard]] Forecast<Scalar> forecast(
    const PrincipalComponents<Scalar>& components, const X& rows,
    const std::type_identity_t<Vector<Scalar>>& future, double level,
    const std::type_identity_t<Matrix<Scalar>>& regressors = {}) {
  using Real = detail::Wide<Scalar>;
  constexpr std::string_view function_name = "forecast";
  const FactorModel<Scalar>& model = components.model;
  const auto& stored = detail::in_memory(rows);
  const auto x = detail::view(stored).eigen();
  const Index n = x.rows();
  const Index d = model.factor_count();
  detail::check_open_unit(function_name, "level", level);
  detail::check_size(function_name, "X", x.cols(), "columns", model.covariate_count(), "covariate");
  detail::check_size(function_name, "future", future.size(), "entries", n, "row of X");
  detail::check_size(function_name, "regressors", regressors.size() == 0 ? n : regressors.rows(),
                     "rows", n, "row of X");
  detail::check_finite(function_name, "regressors", detail::view(regressors));
  detail::check_entries(
      function_name, "future", detail::view(future), [](Scalar y) { return !std::isinf(y); },
      "must be finite or NaN");
  const Vector<Real> is_observed = (!future.array().isNaN()).template cast<Real>();
  Matrix<Real> design(n, d + regressors.cols());
  if (is_observed.sum() <= static_cast<Real>(design.cols() + 1)) {
    detail::invalid(function_name, "future has ", is_observed.sum(),
                    " values but needs more than the ", design.cols() + 1, " coefficients");
  }
  const Matrix<Scalar> scores = x.hasNaN() ? components.map(model.impute(x)) : components.map(x);
  design.leftCols(d) = scores.template cast<Real>();
  if (regressors.size() > 0) {
    design.middleCols(d, regressors.cols()) = regressors.template cast<Real>();
  }

  const Vector<Real> y = (is_observed.array() > 0).select(future.template cast<Real>(), 0);
  // Measured from the last row, the forecast is the intercept.
  design.rowwise() -= design.row(n - 1).eval();
  const detail::LeastSquares<Real> regression(design, is_observed, {},
                                              detail::input_rounding<Scalar>);
  const Vector<Real> coefficients = regression.coefficients(y);
  const Vector<Real> errors = regression.weighted_residuals(y);
  const Vector<Real> influence = detail::linear_predictor(
      design, regression.newton_step(Vector<Real>::Unit(coefficients.size(), 0)));
  Real variance = influence.cwiseProduct(errors).squaredNorm();

  // Each covariate's residual in the last row reaches the forecast through its weight in the map.
  const Vector<Real> sensitivity = detail::product(detail::Access::weights(components.map),
                                                   detail::view(coefficients).middle_rows(1, d));
  const Vector<Scalar> last = scores.row(n - 1).transpose();
  for (Index j = 0; j < x.cols(); ++j) {
    const Real residual = x(n - 1, j) - model.mean()(j) - model.loadings().row(j).dot(last);
    variance += detail::square(sensitivity(j)) *
                (std::isnan(residual) ? model.noise_variances()(j) : detail::square(residual));
  }

  const Real z = detail::normal_quantile((1 + level) / 2);
  const auto mean = static_cast<Scalar>(coefficients(0));
  const auto mean_margin = static_cast<Scalar>(z * std::sqrt(variance));
  const auto outcome_margin =
      static_cast<Scalar>(z * std::sqrt(variance + errors.squaredNorm() / is_observed.sum()));
  return {mean, mean - mean_margin, mean + mean_margin, mean - outcome_margin,
          mean + outcome_margin};
}

}  // namespace lfm
