#pragma once

#include <algorithm>
#include <lfm/detail/fit/factors/factor_estimator.hpp>
#include <lfm/representation/linear_map.hpp>
#include <optional>

namespace lfm::detail {

/// The work of `fit_principal_components`. `Result` is `PrincipalComponents<Scalar>`.
template <class Result, class Scalar>
Result compute_principal_components(FactorEstimator<Scalar>& estimator,
                                    std::optional<Index> starts) {
  using Real = Wide<Scalar>;
  // The error of an eigenvector is the square root of its eigenvalue's, so the tolerance is lower.
  constexpr Real tolerance_divisor = 10000;
  constexpr Real min_variance_fraction = Real(1e-12);  // A smaller component is rounding error.
  const std::optional<Index> fixed = estimator.given_factors();
  const FactorCount choice = fixed ? FactorCount{*fixed} : estimator.choose();
  const SampleCovariance<Real>& observed = estimator.sample();
  const bool is_complete = observed.columns.is_complete();
  const Run<Real> imputation = is_complete ? Run<Real>{.status = Status::converged}
                                           : estimator.search(choice.factors, starts).best;
  const SampleCovariance<Real> sample =
      is_complete ? observed : completed(observed, imputation.estimate);
  Settings<Real> settings = estimator.settings(choice.factors);
  settings.tolerance /= tolerance_divisor;
  const Eigenpairs<Real> pairs = leading_eigenpairs(sample, settings);

  const Index k = sample.size();
  const auto total_variance = static_cast<Real>(k);
  const Index d = std::min(
      settings.factors, count_entries_above(pairs.values, min_variance_fraction * total_variance));
  const Vector<Real> variances = to_vector(view(pairs.values).middle_rows(0, d));
  const Matrix<Real> loadings =
      make_sums_positive(to_matrix(view(pairs.scaled_vectors).middle_cols(0, d)));
  Run<Real> run{
      {make_zeros<Real>(k), loadings, compute_residual_variances(loadings, settings.floor)}};
  const FactorModel<Scalar> model = in_data_units<Scalar>(run.estimate, sample.columns);
  const AlignedMatrix<Real> weights =
      on_all_columns(scale_columns(loadings, compute_reciprocals(variances)), sample.columns);
  run.deviance = exact_deviance(observed, standardise(model, observed.columns));
  run.status = imputation.status == Status::converged ? pairs.status : imputation.status;
  FitSummary summary = estimator.summary({std::move(run)}, choice.factors);
  if (!fixed) {
    summary.choice = choice;
  }
  summary.iterations = pairs.iterations;
  return {model, LinearMap<Scalar>(to_matrix<Scalar>(weights.view().transposed()), model.mean()),
          generate_vector(
              d, [&](Index c) { return static_cast<Scalar>(variances(c) / total_variance); }),
          std::move(summary)};
}

}  // namespace lfm::detail
