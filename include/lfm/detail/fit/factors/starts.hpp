#pragma once

#include <array>
#include <lfm/detail/fit/factors/maximum_likelihood.hpp>
#include <optional>

// The likelihood has several maxima on real data. They differ in which covariates get a factor to
// themselves, so further starts hand factors to covariates.
namespace lfm::detail {

/// Equal noise, which makes the first step one towards the principal components.
template <class Real>
Start<Real> first_start(const SampleCovariance<Real>& sample, Index width) {
  const Index k = sample.size();
  const View<const Real> directions = view(sample.columns.directions);
  return {{make_zeros<Real>(k), make_zeros<Real>(k, 0), make_constant<Real>(k, 1)},
          orthonormalise(to_matrix(directions.middle_cols(0, std::min(width, directions.cols))))};
}

template <class Real>
Start<Real> start_from(Estimate<Real> estimate, const Settings<Real>& settings) {
  constexpr Real max_magnitude = 100;  // A model of other data may be far off on this scale.
  const Index k = estimate.loadings.rows();
  const Index d = std::min(settings.factors, estimate.loadings.cols());
  estimate.noise = clamp_entries(std::move(estimate.noise), settings.floor, max_magnitude);
  estimate.loadings = clamp_entries(truncate_matrix(std::move(estimate.loadings), k, d),
                                    -max_magnitude, max_magnitude);
  estimate.mean = clamp_entries(std::move(estimate.mean), -max_magnitude, max_magnitude);
  Matrix<Real> directions = Whitened<Real>(estimate).weights();
  return {std::move(estimate), std::move(directions)};
}

/// Whether a `run` with these `noise` variances cannot reach the `best` one, or is converging to
/// it.
template <class Real>
bool is_dominated(const Run<Real>& run, const Vector<Real>& noise, const Run<Real>& best) {
  constexpr Real safety_factor = 4;            // On the predicted gain.
  constexpr Real noise_tolerance = Real(0.1);  // Relative, within which two maxima are the same.
  const Real deficit = run.deviance - best.deviance;
  const Real last_gain = run.history[run.history.size() - 2] - run.deviance;
  const Vector<Real>& best_noise = best.estimate.noise;
  const auto is_close = [&](Index j) {
    return std::abs(noise(j) - best_noise(j)) <= noise_tolerance * best_noise(j);
  };
  return deficit > safety_factor * (run.progress().remaining() + last_gain) ||
         (deficit >= 0 && sum_over(noise.size(), is_close) == noise.size());
}

/// Odd starts give every factor to a random covariate. Even ones keep most of the best run, but
/// free one of its exact covariates and make another one exact.
template <class Real>
Start<Real> further_start(const SampleCovariance<Real>& sample, const Settings<Real>& settings,
                          const Run<Real>& best, Index number) {
  constexpr Real min_released_noise = Real(0.05);
  constexpr Real anchor_noise_scale = Real(0.1);  // Over k, so an anchor outweighs all the rest.
  constexpr Index factors_per_anchor = 3;         // In even starts.
  const Index k = sample.size();
  const bool is_fresh = number % 2 == 1;
  Vector<Real> noise =
      is_fresh ? make_constant<Real>(k, 1) : clamp_entries(best.estimate.noise, min_released_noise);
  const Index anchor_count = is_fresh
                                 ? settings.factors
                                 : (settings.factors + factors_per_anchor - 1) / factors_per_anchor;
  Matrix<Real> anchors = make_zeros<Real>(k, anchor_count);
  Random random(2, number);
  for (Index c = 0; c < anchor_count; ++c) {
    const Index j = random.below(k);
    anchors(j, c) = 1;
    noise(j) *= anchor_noise_scale / static_cast<Real>(k);
  }
  const Matrix<Real> best_weights = Whitened<Real>(best.estimate).weights();
  return {{best.estimate.mean, make_zeros<Real>(k, 0),
           clamp_entries(std::move(noise), std::min(settings.floor, Real(1)))},
          side_by_side(std::move(anchors), view(best_weights)),
          number,
          1,
          [&best](const Run<Real>& run, const Vector<Real>& run_noise) {
            return is_dominated(run, run_noise, best);
          }};
}

/// The largest eigenvalue that noise alone would show (Marchenko and Pastur 1967).
template <class Real>
Real noise_edge(const Columns<Real>& columns, Real independence = 1) {
  return square(1 + std::sqrt(static_cast<Real>(columns.size()) /
                              std::min(static_cast<Real>(columns.rows),
                                       std::max(columns.observations, Real(2))) /
                              independence / columns.observed_fraction()));
}

/// Whether an `eigenvalue` that the factors leave is well beyond that.
template <class Real>
bool is_misfit(Real eigenvalue, const Columns<Real>& columns, Real independence) {
  constexpr Real min_ratio_to_noise = Real(1.5);
  return eigenvalue > min_ratio_to_noise * noise_edge(columns, independence);
}

/// Whether another maximum is plausible: some covariate nearly has a factor to itself, or the
/// factors leave far more structure than noise alone would show.
template <class Real>
bool may_have_other_maximum(const SampleCovariance<Real>& sample, const Run<Real>& run) {
  constexpr Real min_leverage = Real(0.8);
  constexpr Real min_ratio_to_noise = 2;
  return run.leverage > min_leverage ||
         run.next_eigenvalue > min_ratio_to_noise * noise_edge(sample.columns);
}

/// Whether a product with S is cheap: at most 1,000 covariates and 150,000 numbers, in X or in S.
template <class Real>
bool is_small(const Columns<Real>& columns) {
  constexpr Index max_columns = 1000;
  constexpr Count max_entries = 150000;
  const Index height =
      columns.is_complete() ? std::min(columns.rows, columns.size()) : columns.rows;
  return columns.size() <= max_columns && Count{height} * columns.size() <= max_entries;
}

/// The one place where the shape of X decides anything about the estimate.
template <class Real>
Index default_starts(const SampleCovariance<Real>& sample, const Run<Real>& first) {
  constexpr Index thorough_start_count = 8;
  constexpr Index moderate_start_count = 3;
  constexpr Index max_trivial_columns = 64;  // Up to here further starts cost almost nothing.
  if (may_have_other_maximum(sample, first)) {
    return is_small(sample.columns) ? thorough_start_count : moderate_start_count;
  }
  return is_small(sample.columns) && sample.size() <= max_trivial_columns ? moderate_start_count
                                                                          : 1;
}

template <class Real>
struct Search {
  Run<Real> best;
  Index starts = 1;
  Real noise_prior = 0;
};

/// The best run from `first` and further starts: as many in all as `starts`, if that is given.
template <class Real>
Search<Real> search_starts(const SampleCovariance<Real>& sample, const Settings<Real>& settings,
                           Start<Real> first, std::optional<Index> starts) {
  constexpr Index default_iteration_budget = 600;  // Over all starts.
  // A later run must win by more than the error of convergence, so that ties keep the first.
  const Real min_improvement = 10 * settings.tolerance + Real(1e-6);
  Search<Real> search{maximise_likelihood(sample, settings, std::move(first))};
  Index budget = starts ? std::numeric_limits<Index>::max()
                        : default_iteration_budget - search.best.iterations();
  const Index max_starts =
      settings.factors == 0 ? 1 : starts.value_or(default_starts(sample, search.best));
  while (search.starts < max_starts && budget > 0 && search.best.status != Status::cancelled &&
         !search.best.is_degenerate) {
    // Starts go in pairs, which on small data is the only way to use a second thread.
    std::array<Run<Real>, 2> runs;
    const Index run_count = std::min<Index>(max_starts - search.starts, 2);
    const bool is_parallel =
        Count{sample.size()} * std::min(sample.size(), sample.columns.rows) <= (1 << 19) &&
        sample.columns.is_complete() && sample.allow_threads() && !settings.reports_progress;
    parallel_each(run_count, is_parallel ? Index{1} << 30 : 0, [&](Index i) {
      runs[static_cast<std::size_t>(i)] = maximise_likelihood(
          sample, settings, further_start(sample, settings, search.best, search.starts + i));
    });
    search.starts += run_count;
    bool cancelled = false;
    for (Index i = 0; i < run_count; ++i) {
      Run<Real>& run = runs[static_cast<std::size_t>(i)];
      budget -= count(run.history);
      cancelled = cancelled || run.status == Status::cancelled;
      if (run.deviance < search.best.deviance - min_improvement) {
        search.best = std::move(run);
      }
    }
    if (cancelled) {
      search.best.status = Status::cancelled;
      search.best.is_degenerate = false;
    }
  }
  return search;
}

}  // namespace lfm::detail
