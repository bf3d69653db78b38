#pragma once

#include <lfm/detail/fit/factors/noise_prior.hpp>
#include <lfm/detail/fit/factors/spectral_start.hpp>

// Chooses d, by BIC = n deviance + parameters log n (Schwarz 1978) or a criterion of Bai and Ng
// (2002). One sketch of S, from three passes, serves every d; its likelihoods are close lower
// bounds. With missing values S is the expected covariance, and the choice alternates with a fit,
// as in structural EM (Friedman 1997). Either can favour a factor that the data does not, so the
// weakest ones are checked by fits to the data itself.
namespace lfm::detail {

/// The first d at which `curve` has its minimum.
inline Index find_curve_minimum(const std::vector<double>& curve) {
  return find_min_index(View<const double>{curve.data(), count(curve), 1});
}

/// The largest d worth comparing: it must be identified, and leave most of the rows' rank to noise.
/// Two covariates identify no factor, but one still stands for their correlation.
inline Index count_identified_factors(Count k, double rows) {
  Index d = 0;
  while ((d == 0 || square(k - d - 1) >= k + d + 1) && d + 1 < k &&
         static_cast<double>(2 * (d + 1)) < rows) {
    ++d;
  }
  return d;
}

/// `estimate` with its weakest factor moved into the noise.
template <class Real>
Estimate<Real> remove_weakest_factor(Estimate<Real> estimate) {
  if (const Index d = estimate.loadings.cols(); d > 0) {
    const Index k = estimate.loadings.rows();
    Matrix<Real> canonical = canonical_loadings(estimate);
    const View<Real> loadings = writable(canonical);
    const Index weakest =
        find_min_index(generate_vector(d, [&](Index c) { return sum_squares(loadings.col(c)); }));
    add_scaled(estimate.noise, 1, square_entries(to_vector(loadings.col(weakest))));
    assign(loadings.col(weakest), loadings.col(d - 1));
    estimate.loadings = truncate_matrix(std::move(canonical), k, d - 1);
  }
  return estimate;
}

/// The largest d to compare is `initial_cap`, doubled while the criterion reaches it, up to
/// `max_factors`.
struct FactorRange {
  Index initial_cap;
  Index max_factors;
  double independence = 1;  ///< The effective number of rows over their number.
};

template <class Real>
class FactorCounter {
 public:
  FactorCounter(const SampleCovariance<Real>& sample, Settings<Real> settings, Criterion criterion,
                FactorRange range)
      : sample_(sample),
        settings_(std::move(settings)),
        criterion_(criterion),
        n_(std::max(range.independence * static_cast<double>(sample.columns.observations), 2.0)),
        max_factors_(std::min(range.max_factors, count_comparable_factors(range.independence))),
        cap_(std::min(range.initial_cap, max_factors_)) {
    // Candidates are fitted to a fraction of k / n, since one more factor costs about k log(n) / n.
    constexpr Real relative_tolerance = Real(0.01);
    constexpr Index max_candidate_iterations = 50;
    // Up to four missing values cannot change the choice, so their means replace them.
    constexpr Real negligible_missing_count = Real(4.5);
    const Columns<Real>& columns = sample.columns;
    candidate_settings_ = settings_;
    candidate_settings_.tolerance =
        std::max(settings_.tolerance, relative_tolerance * static_cast<Real>(sample.size()) /
                                          static_cast<Real>(columns.rows));
    candidate_settings_.max_iterations =
        std::min(settings_.max_iterations, max_candidate_iterations);
    const Real missing_count = columns.observations * sum_over(columns.size(), [&](Index j) {
                                 return 1 - columns.observed(j);
                               });
    if (columns.is_complete()) {
      compare_with_growing_cap(sample);
      prune_factors(false);
    } else if (missing_count < negligible_missing_count) {
      compare_with_growing_cap(completed(sample, first_start(sample, 0).estimate));
      prune_factors(false);
    } else {
      alternate(static_cast<Real>(range.independence));
      prune_factors(true);
    }
    if (uses_bai_ng()) {
      count_.factors = find_curve_minimum(get_criterion_curve());
    }
    count_.at_cap = count_.factors == cap_ && cap_ > 0;
  }

  const FactorCount& count() const { return count_; }
  /// An approximate fit with BIC's number of factors.
  const Estimate<Real>& estimate() const { return best_; }

  /// The last of the first `max_factors` eigenvalues that is three times the next; or 0.
  Index find_last_gap(Index max_factors) const {
    constexpr Real min_gap_ratio = 3;
    const Vector<Real> values = compute_eigenvalues(max_factors, sketch_passes);
    Index d = std::max<Index>(values.size() - guard_directions, 0);
    while (d > 0 && values(d - 1) < min_gap_ratio * values(d)) {
      --d;
    }
    return d;
  }

  /// How many eigenvalues stand clear of the noise. When k is far above n, BIC asks several times
  /// as much of a factor as noise could give.
  Index count_above_noise() const {
    constexpr Index passes = 7;  // Eigenvalues near the noise converge slowly.
    const Real edge = square(1 + std::sqrt(static_cast<Real>(sample_.size()) / Real(n_ - 1)));
    // The largest eigenvalue of noise varies on the scale n^(-2/3) (Johnstone 2001).
    const Real margin = 1 / std::cbrt(Real(n_) * Real(n_)) / 2;
    return std::min(cap_,
                    count_entries_above(compute_eigenvalues(cap_, passes), edge * (1 + margin)));
  }

 private:
  /// The passes of subspace iteration behind the sketch.
  static constexpr Index sketch_passes = 2;

  const std::vector<double>& get_criterion_curve() const {
    switch (criterion_) {
      case Criterion::bai_ng_1:
        return count_.bai_ng_1;
      case Criterion::bai_ng_2:
        return count_.bai_ng_2;
      case Criterion::bai_ng_3:
        return count_.bai_ng_3;
      default:
        return count_.bic;
    }
  }

  /// Only the observed values identify factors.
  Index count_comparable_factors(double independence) const {
    const auto observed = static_cast<double>(sample_.columns.observed_fraction());
    const auto row_values =
        static_cast<Index>(std::lround(observed * static_cast<double>(sample_.size())));
    return count_identified_factors(
        std::max(row_values, std::min<Index>(sample_.size(), 2)),
        observed * std::min(independence * static_cast<double>(sample_.columns.rows), n_ + 1));
  }

  bool uses_bai_ng() const {
    return criterion_ != Criterion::automatic && criterion_ != Criterion::bic;
  }

  Vector<Real> compute_eigenvalues(Index max_factors, Index passes) const {
    Settings<Real> settings = settings_;
    settings.factors = std::min(max_factors, count_identified_factors(sample_.size(), n_));
    settings.max_iterations = passes;
    return (sample_.columns.is_complete() ? leading_eigenpairs(sample_, settings)
                                          : leading_eigenpairs(completed(sample_, best_), settings))
        .values;
  }

  double compute_penalty(Index factors) const {
    const auto k = static_cast<double>(sample_.size());
    const auto d = static_cast<double>(factors);
    return (std::min(k * (d + 1) - d * (d - 1) / 2, k * (k + 1) / 2) + k) * std::log(n_);
  }

  double& bic(Index d) { return count_.bic[static_cast<std::size_t>(d)]; }
  double compute_bic(Real deviance, Index d) const {
    return n_ * static_cast<double>(deviance + offset_) + compute_penalty(d);
  }

  Run<Real> record_cancellation(Run<Real> run) {
    count_.cancelled = count_.cancelled || run.status == Status::cancelled;
    return run;
  }

  void compare_with_growing_cap(const SampleCovariance<Real>& complete) {
    const auto reaches_cap = [&] { return find_curve_minimum(get_criterion_curve()) == cap_; };
    for (compare(complete); reaches_cap() && cap_ < max_factors_ && !count_.cancelled;
         compare(complete)) {
      cap_ = std::min(2 * cap_, max_factors_);
    }
  }

  /// Traces all curves up to the cap.
  void compare(const SampleCovariance<Real>& complete) {
    constexpr Index spare_directions = 4;  // Of the sketch, beyond the d of a candidate.
    Settings<Real> settings = settings_;
    settings.factors = cap_;
    // Bai and Ng's criteria are sums of eigenvalues, which must then be exact.
    settings.max_iterations = uses_bai_ng() ? settings.max_iterations : sketch_passes;
    const Eigenpairs<Real> pairs = leading_eigenpairs(complete, settings);
    count_ = {.cancelled = count_.cancelled || pairs.status == Status::cancelled};
    trace_bai_ng(pairs.values);
    const Matrix<Real> sketch = reweight_sketch(complete, pairs.scaled_vectors);
    for (Index d = 0; d <= cap_ && (d == 0 || !count_.cancelled); ++d) {
      candidate_settings_.factors = d;
      const Matrix<Real> leading =
          to_matrix(view(sketch).middle_cols(0, std::min(sketch.cols(), d + spare_directions)));
      Run<Real> run = record_cancellation(
          maximise_profile(complete, candidate_settings_, first_start(complete, 0), &leading));
      count_.bic.push_back(compute_bic(run.deviance, d));
      if (find_curve_minimum(count_.bic) == d) {
        count_.factors = d;
        best_ = std::move(run.estimate);
      }
    }
  }

  /// Principal components weigh noisy covariates too much, so one more product reweighs them.
  Matrix<Real> reweight_sketch(const SampleCovariance<Real>& complete,
                               const Matrix<Real>& sketch) const {
    const Vector<Real> ones = make_constant<Real>(complete.size(), 1);
    ProfileLikelihood<Real> profile(sketch, ones, cap_, settings_.floor, ones);
    profile.take_em_step();
    Subspace<Real> subspace(complete);
    subspace.advance(profile.directions(sketch.cols()), profile.pinned_directions(), 0);
    return ProfileLikelihood<Real>(subspace.root(), ones, cap_, settings_.floor, profile.noise())
        .ordered_root();
  }

  void trace_bai_ng(const Vector<Real>& eigenvalues) {
    const auto k = static_cast<double>(sample_.size());
    constexpr double min_residual = 1e-12;  // A smaller fraction is rounding error.
    const double min_size = std::min(n_, k);
    double residual = 1;
    for (Index d = 0; d <= cap_; ++d) {
      const double fit = std::log(std::max(residual, min_residual));
      const auto factors = static_cast<double>(d);
      count_.bai_ng_1.push_back(fit + factors * (n_ + k) / (n_ * k) * std::log(n_ * k / (n_ + k)));
      count_.bai_ng_2.push_back(fit + factors * (n_ + k) / (n_ * k) * std::log(min_size));
      count_.bai_ng_3.push_back(fit + factors * std::log(min_size) / min_size);
      residual -= d < eigenvalues.size() ? static_cast<double>(eigenvalues(d)) / k : 0;
    }
  }

  /// Fits `d` factors to the data from `start`, and records their BIC.
  Estimate<Real> fit_candidate(Index d, Estimate<Real> start) {
    candidate_settings_.factors = d;
    Run<Real> run = record_cancellation(
        search_with_noise_prior(sample_, candidate_settings_,
                                start_from(std::move(start), candidate_settings_), 1)
            .best);
    bic(d) = compute_bic(run.deviance, d);
    return std::move(run.estimate);
  }

  /// Makes `d` the choice if a fit from `start` has a lower BIC than the present one.
  bool try_candidate(Index d, Estimate<Real> start) {
    Estimate<Real> estimate = fit_candidate(d, std::move(start));
    if (!(bic(d) < bic(count_.factors))) {
      return false;
    }
    count_.factors = d;
    best_ = std::move(estimate);
    return true;
  }

  /// What the curve says that factor `d`, counted from 1, takes from n times the deviance.
  double get_deviance_gain(Index d) { return bic(d - 1) - bic(d) + get_penalty_increment(d); }
  double get_penalty_increment(Index d) const {
    return compute_penalty(d) - compute_penalty(d - 1);
  }

  /// Drops the weakest factor while that lowers BIC on the data. No fit is made if its gain exceeds
  /// its penalty after two corrections: the sketch's error, which is under 1 a row, and the gain on
  /// the values that the factor itself has imputed. `is_fitted` says whether the present choice has
  /// been fitted to the data.
  void prune_factors(bool is_fitted) {
    const auto observed = static_cast<double>(sample_.columns.observed_fraction());
    while (!uses_bai_ng() && count_.factors > 0 && !count_.cancelled &&
           observed * (get_deviance_gain(count_.factors) - n_) <
               get_penalty_increment(count_.factors)) {
      if (!std::exchange(is_fitted, true)) {
        best_ = fit_candidate(count_.factors, best_);
      }
      if (!try_candidate(count_.factors - 1, remove_weakest_factor(best_))) {
        return;
      }
    }
  }

  /// Starts from the factors that stand above the noise. Then moves to the d that the expected
  /// covariance suggests, while a fit with it lowers BIC.
  void alternate(Real independence) {
    Settings<Real> settings = settings_;
    settings.factors = cap_;
    const SpectralStart<Real> spectral = compute_spectral_start(sample_, settings, independence);
    count_.bic = std::vector<double>(static_cast<std::size_t>(cap_ + 1),
                                     compute_bic(sum_entries(sample_.columns.observed), 0));
    if (spectral.factors > 0) {
      best_ = fit_candidate(count_.factors = spectral.factors, spectral.estimate);
      prune_factors(true);
    }
    if (!(bic(count_.factors) < bic(0))) {
      count_.factors = 0;
      best_ = first_start(sample_, 0).estimate;
    }
    const auto observed = static_cast<double>(sample_.columns.observed_fraction());
    for (bool has_moved = true; has_moved && !count_.cancelled;) {
      const Index d = count_.factors;
      const double fitted = bic(d);
      Estimate<Real> current = best_;
      compare_with_growing_cap(completed(sample_, current));
      const Index suggested = std::exchange(count_.factors, d);
      best_ = current;
      if (count_.cancelled) {
        break;
      }
      const double shift = fitted - bic(d);
      for (double& value : count_.bic) {
        value += shift;
      }
      // The expected covariance shows about the square of the observed fraction of a further
      // factor.
      const bool is_underestimated =
          d < cap_ && get_deviance_gain(d + 1) > get_penalty_increment(d + 1) * square(observed);
      const Index next = suggested == d && is_underestimated ? d + 1 : suggested;
      const Matrix<Real>& initial = spectral.estimate.loadings;
      if (const Index rank = current.loadings.cols(); next > d && rank < initial.cols()) {
        current.loadings = side_by_side(std::move(current.loadings),
                                        view(initial).middle_cols(rank, initial.cols() - rank));
      }
      has_moved = next != d && try_candidate(next, std::move(current));
    }
  }

  const SampleCovariance<Real>& sample_;
  Settings<Real> settings_;
  Settings<Real> candidate_settings_;
  Criterion criterion_;
  double n_;

  Index max_factors_;
  Index cap_;
  Real offset_ = sample_.deviance_offset();
  Estimate<Real> best_;
  FactorCount count_;
};

}  // namespace lfm::detail
