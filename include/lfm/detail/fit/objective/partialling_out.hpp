#pragma once

#include <lfm/detail/fit/objective/objective.hpp>

// A regressor has no penalty, so it absorbs what the penalties take from the covariates that
// confound it. Cross-fitted partialling out (Chernozhukov and others 2018) removes that bias. The
// learners predict each regressor r from x as m(x), and the held-out outcomes are regressed on the
// held-out r - m(x), which shrinkage in x does not reach.
namespace lfm::detail {

/// The fraction of a `regressor`'s correction to apply, given the `residuals` of its m. Where x
/// nearly determines it, the correction is mostly noise, and would spoil predictions. So it has a
/// prior that counts as a few rows of a regressor without confounders.
template <class Real>
Real compute_correction_fraction(const TrainingSet<Real>& data, View<const Real> regressor,
                                 View<const Real> residuals) {
  // Four restore the forecasts of FRED-MD, and add a tenth of a standard error to a simulated bias.
  constexpr Real prior_rows = 4;
  const auto compute_mean_square = [&](View<const Real> values) {
    return data.average(multiply_entries(to_vector(values), values));
  };
  const Real information = data.total_weight() * compute_mean_square(residuals);
  return information > 0 ? information / (information + prior_rows * compute_mean_square(regressor))
                         : 0;
}

/// Corrects `fit`, and sets its regressors' variances. `models` holds m for each regressor.
template <class Real>
void partial_out(const Link<Real>& link, const OutcomeProblem<Real>& problem,
                 std::span<const StackedFit<Real>> models, Candidate<Real>& fit) {
  const TrainingSet<Real>& data = problem.data;
  TrainingSet<Real> residualised = data.without_scores();
  for (Index c = 0; const StackedFit<Real>& model : models) {
    add_scaled(writable(residualised.design).col(c++), -1, model.held_out);
  }
  residualised.offset = generate_vector(data.size(), [&](Index i) {
    return fit.eta.means(i, 0) + link.compute_variance_shift(fit.eta.variances(i));
  });
  const Regression<Real> regression(link, residualised);
  const Matrix<Real> sandwich = regression.compute_sandwich_covariance();
  const Matrix<Real> inverse_information = regression.inverse_information();
  const Real dispersion = regression.estimate_dispersion(0);
  Predictor<Real>& predictor = fit.predictors.front();
  fit.regressor_variances = make_zeros<Real>(count(models));
  for (Index c = 0; const StackedFit<Real>& model : models) {
    // The sandwich allows for unequal noise, but is near zero for an indicator of a very few rows.
    // It also ignores that each row trains the others' predictions, which adds about 1 / n of the
    // variance for each parameter of either fit.
    const Real parameter_count =
        fit.parameter_count + model.parameter_count + static_cast<Real>(2 * (1 + data.factors));
    fit.regressor_variances(c) =
        std::max(sandwich(c + 1, c + 1), dispersion * inverse_information(c + 1, c + 1)) *
        (1 + parameter_count / data.total_weight());

    const Real correction = regression.coefficients()(c + 1) *
                            compute_correction_fraction(data, data.regressors().col(c),
                                                        view(residualised.design).col(c));
    fit.regressor_variances(c) += square(regression.coefficients()(c + 1) - correction);
    const Predictor<Real>& m = model.predictor;
    predictor.coefficients(1 + data.factors + c) += correction;
    predictor.coefficients(0) -= correction * m.coefficients(0);
    add_scaled(predictor.gamma, -correction, m.gamma);
    add_scaled(
        predictor.gamma, -correction,
        problem.x.expand_factor_coefficients(view(m.coefficients).middle_rows(1, data.factors)));
    add_scaled(fit.eta.means, correction, view(residualised.design).col(c++));
  }
}

}  // namespace lfm::detail
