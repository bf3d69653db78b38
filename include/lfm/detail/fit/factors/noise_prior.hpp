#pragma once

#include <lfm/detail/fit/factors/starts.hpp>

// With values missing, a few columns may be observed together in so few rows that the factors fit
// them exactly. The likelihood then drives their noise variances to the floor, and a new row that
// has them all gets scores in the hundreds. The prior exp(-sum of a / psi_j / 2) of Martin and
// McDonald (1975) adds a to each column's sum of squared residuals, which keeps psi_j from zero.
namespace lfm::detail {

/// a over the number of rows, given the present `noise` variances. It is relative to their mean, so
/// it suits nearly noiseless spectra too. It shrinks with the fraction of missing values, and as
/// the rows that two columns share outnumber a column's coefficients. It is zero if any d + 1
/// columns, which is what an exact fit takes, can be expected to share ten rows for each of them.
template <class Real>
Real compute_noise_prior(const Columns<Real>& columns, Index factors, const Vector<Real>& noise) {
  constexpr Real prior_rows = 16;  // 8 gave the same mean error in simulation, and worse extremes.
  constexpr Real sufficient_rows_per_coefficient = 10;
  const Real rows = std::max(columns.observations, Real(1));
  const Real observed = columns.observed_fraction();
  const auto coefficients = static_cast<Real>(factors + 1);
  if (rows * std::pow(observed, coefficients) > sufficient_rows_per_coefficient * coefficients) {
    return 0;
  }
  const Real scarcity = std::min(coefficients / (rows * square(observed)), Real(1));
  // The prior never counts for more than half of a column's values.
  return std::min(prior_rows * (1 - observed) * scarcity / rows, observed / 2) *
         average_entries(noise);
}

/// `search_starts`, but once the prior would double a noise variance, the search maximises the
/// posterior instead. The deviance is always that of the likelihood; the history then includes the
/// prior's penalty.
template <class Real>
Search<Real> search_with_noise_prior(const SampleCovariance<Real>& sample, Settings<Real> settings,
                                     Start<Real> first, std::optional<Index> starts) {
  const Columns<Real>& columns = sample.columns;
  if (!columns.is_complete() && settings.factors > 0) {
    settings.is_degenerate = [&columns, d = settings.factors](const Vector<Real>& noise) {
      return find_min(multiply_entries(noise, columns.observed)) <
             compute_noise_prior(columns, d, noise);
    };
  }
  Search<Real> search = search_starts(sample, settings, std::move(first), starts);
  if (!search.best.is_degenerate) {
    return search;
  }
  Estimate<Real> estimate = std::move(search.best.estimate);
  settings.is_degenerate = nullptr;
  settings.noise_prior = compute_noise_prior(columns, settings.factors, estimate.noise);
  search = search_starts(sample, settings, start_from(std::move(estimate), settings), starts);
  search.best.deviance -= settings.noise_prior * sum_reciprocals(search.best.estimate.noise);
  search.noise_prior = settings.noise_prior;
  return search;
}

}  // namespace lfm::detail
