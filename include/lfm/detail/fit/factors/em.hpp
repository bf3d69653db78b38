#pragma once

#include <lfm/detail/fit/factors/anderson.hpp>
#include <lfm/detail/fit/factors/run.hpp>

// EM for missing values (Dempster, Laird and Rubin 1977). The E step gives products with the
// expected covariance, and the M step is one iteration of maximum_likelihood.hpp on them. So only
// the missing information slows it down, and Anderson acceleration makes up for that.
namespace lfm::detail {

template <class Real>
class Em {
 public:
  Em(const SampleCovariance<Real>& sample, const Settings<Real>& settings, Start<Real> start)
      : sample_(sample),
        settings_(settings),
        start_(std::move(start)),
        random_(1, start_.number),
        trial_(std::move(start_.estimate)) {
    const Index d = trial_.loadings.cols();
    const Index first = std::min(d, start_.directions.cols());
    extra_ = with_width(
        to_matrix(view(start_.directions).middle_cols(first, start_.directions.cols() - first)),
        settings.width() - d, random_);
  }

  Run<Real> run() {
    // With so few further covariates, a product with all of S costs little more than a sketch.
    constexpr Index max_extra_covariates = 8;
    const Index k = sample_.size();
    // A start without loadings is not yet an estimate, so its pass is not an iteration.
    for (bool is_estimate = trial_.loadings.cols() > 0;; is_estimate = true) {
      ExpectedCovariance<Real> expected = sample_.expect(
          trial_, k <= settings_.width() + max_extra_covariates ? make_identity<Real>(k) : extra_);
      const Real total_precision = sum_reciprocals(trial_.noise);
      add_scaled(expected.variances, 1, make_constant(k, settings_.noise_prior));
      expected.deviance += settings_.noise_prior * total_precision;
      if (has_fallback_ && !(expected.deviance <= run_.deviance)) {
        trial_ = std::move(fallback_);
        has_fallback_ = false;
        anderson_.clear();
        continue;
      }
      if (is_estimate) {
        run_.estimate = trial_;
        if (run_.record(settings_, start_, expected.deviance, trial_.noise,
                        deviance_rounding<Real> * total_precision)) {
          return std::move(run_);
        }
      }
      maximise(expected,
               !is_estimate || (start_.burn_in > 0 && run_.iterations() == start_.burn_in));
    }
  }

 private:
  void maximise(const ExpectedCovariance<Real>& expected, bool is_cold) {
    const Index d = trial_.loadings.cols();
    const Matrix<Real> root = nystrom_root(expected.directions, expected.products, d);
    ProfileLikelihood<Real> profile(root, expected.variances, settings_.factors, settings_.floor,
                                    trial_.noise);
    const bool is_moving = run_.iterations() >= start_.burn_in;
    if (is_moving) {
      is_cold ? profile.take_em_step() : profile.improve(max_newton_steps, 0);
    }
    run_.record_diagnostics(profile);
    Estimate<Real> next{expected.mean, profile.loadings(), profile.noise()};

    // The ratio of gains is meaningful from the third iteration that moves the noise.
    is_slow_ = is_slow_ || (run_.progress().is_slow() && run_.iterations() > start_.burn_in + 2);
    const Matrix<Real> directions =
        with_width(profile.directions(settings_.width()), settings_.width(), random_);
    const Matrix<Real> pinned = profile.pinned_directions();
    const Index rank = next.loadings.cols();
    extra_ = side_by_side(to_matrix(view(directions).middle_cols(rank, settings_.width() - rank)),
                          view(pinned));
    if (is_slow_) {
      extra_ = side_by_side(std::move(extra_), view(expected.directions).middle_cols(0, d));
    }
    has_fallback_ = rank == d && is_moving && !is_cold;
    if (has_fallback_) {
      next.loadings =
          product(next.loadings, nearest_rotation(cross(next.loadings, trial_.loadings)));
      fallback_ = next;
      accelerate(next);
    }
    trial_ = std::move(next);
  }

  /// Works on a row for each covariate: its loadings, mean and noise standard deviation.
  void accelerate(Estimate<Real>& next) {
    constexpr Real max_sd_reduction = 3;
    const Index k = sample_.size();
    const Index d = next.loadings.cols();
    const auto make_table = [&](const Estimate<Real>& estimate) {
      auto table = large_matrix<Matrix<Real>>(k, d + 2);
      assign(writable(table).middle_cols(0, d), estimate.loadings);
      assign(writable(table).col(d), estimate.mean);
      assign(writable(table).col(d + 1), compute_sqrt(estimate.noise));
      return table;
    };
    Matrix<Real> from = make_table(trial_);
    Matrix<Real> to = make_table(next);
    precondition(next, from, to);
    if (is_slow_) {
      anderson_.extrapolate(flatten_entries(from).read_only(), flatten_entries(to));
    }
    assign(next.loadings, view(to).middle_cols(0, d));
    assign(next.mean, view(to).col(d));
    // Limit the extrapolated standard deviation to that of the EM step over max_sd_reduction. A
    // variance on the floor stays there.
    const View<const Real> sd = view(to).col(d + 1);
    const View<Real> noise = writable(next.noise);
    for (Index j = 0; j < k; ++j) {
      const Real variance = square(std::max(sd[j], std::sqrt(noise[j]) / max_sd_reduction));
      noise[j] =
          noise[j] <= settings_.floor ? settings_.floor : std::max(variance, settings_.floor);
    }
  }

  /// Anderson's mixing parameter, by covariate: missing values shorten its EM step by their
  /// fraction. A step within the span of the loadings is estimated from all covariates, and is not
  /// shortened.
  void precondition(const Estimate<Real>& next, const Matrix<Real>& from, Matrix<Real>& to) const {
    const View<const Real> observed = view(sample_.columns.observed);
    const Vector<Real> lag = generate_vector(
        observed.rows, [&](Index j) { return compute_step_scale(observed[j]) - 1; });
    const Vector<Real> precision = compute_reciprocals(next.noise);
    const View<const Real> loadings = view(next.loadings);
    const Matrix<Real> extension = multiply_entries(plus_scaled(to, -1, from), lag);
    const Matrix<Real> root = inverse_root<Real>(cross(loadings, loadings, precision.data()),
                                                 make_zeros<Real>(loadings.cols));
    Matrix<Real> within =
        product(root, cross(root, cross(loadings, view(extension).middle_cols(0, loadings.cols + 1),
                                        precision.data())));
    scale_entries(within, -1);
    add_scaled(to, 1, extension);
    multiply_add(Centred<Real, Real>{loadings}, view(within),
                 writable(to).middle_cols(0, within.cols()));
  }

  const SampleCovariance<Real>& sample_;
  const Settings<Real>& settings_;
  Start<Real> start_;
  Random random_;
  Estimate<Real> trial_;
  Estimate<Real> fallback_;  // The EM step, while `trial_` is an extrapolation.
  bool has_fallback_ = false;
  Matrix<Real> extra_;
  Anderson<Real> anderson_;
  bool is_slow_ = false;
  Run<Real> run_;
};

}  // namespace lfm::detail
