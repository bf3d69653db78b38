#pragma once

#include <lfm/detail/fit/objective/overdispersion.hpp>
#include <lfm/detail/fit/objective/user_family.hpp>

namespace lfm::detail {

/// Deviance, with the log link. The mean is fitted by Poisson regression whatever the dispersion,
/// since that stays consistent.
template <class Real>
class PoissonObjective : public ScalarObjective<Real> {
 public:
  PoissonObjective() : ScalarObjective<Real>(OutcomeScale::counts) {}

  Real compute_mean(Real eta) const override { return std::exp(std::clamp(eta, min_eta, max_eta)); }
  Real invert_mean(Real mean, Real row_count) const override {
    return std::log(mean + Real(0.5) / row_count);
  }
  LinkTerms<Real> compute_terms(Real y, Normal<Real> eta) const override {
    const Real rate = compute_mean(eta.mean + square(eta.sd) / 2);
    return {(y > 0 ? y * std::log(y / rate) : 0) - (y - rate), y - rate, rate, 1};
  }
  Prior<Real> make_prior(const TrainingSet<Real>& /*data*/) const override {
    return {1 / square(prior_sd)};
  }
  Real compute_loss(Real y, Normal<Real> eta) const override {
    return 2 * compute_terms(y, eta).loss;
  }
  Real compute_variance_shift(Real variance) const override { return variance / 2; }
  Real limit_dispersion(Real pearson) const override { return std::max(pearson, Real(1)); }
  Real estimate_intercept(const TrainingSet<Real>& data) const override {
    const Vector<Real> exposure =
        generate_vector(data.size(), [&](Index i) { return compute_mean(data.offset(i)); });
    return Link<Real>::estimate_intercept(data) - std::log(data.average(exposure));
  }

  /// The square root of a count has a standard deviation of at least 1/2, and an offset multiplies
  /// its mean.
  std::optional<StabilisedOutcome<Real>> stabilise(const TrainingSet<Real>& data) const override {
    constexpr Real min_residual = 5;  // Ten standard deviations.
    return StabilisedOutcome<Real>{
        compute_sqrt(data.outcome),
        generate_vector(data.size(), [&](Index i) { return compute_mean(data.offset(i) / 2); }),
        min_residual};
  }

  /// A deviance, with any overdispersion.
  Real get_gain_per_parameter(Real mean_loss) const override {
    return std::max(mean_loss, Real(1));
  }

  /// The family's parameter is the probability of an extra zero.
  void estimate_dispersion(const OutcomeProblem<Real>& problem, const Candidate<Real>& fit,
                           OutcomeEstimate<Real>& estimate) const override {
    if (problem.settings.as_printed) {
      return;
    }
    const TrainingSet<Real>& data = problem.data;
    const Real rows = this->count_effective_rows(data, fit.regression->scores());
    const Real residual_rows = std::max(rows - static_cast<Real>(1 + data.design.cols()), Real(1));
    this->set_covariance(fit.regression->compute_sandwich_covariance(),
                         data.total_weight() / residual_rows, data.total_weight() / rows, estimate);
    const Real estimation_variance =
        std::min(sum_entries(view(estimate.covariance).diagonal().middle_rows(0, 1 + data.factors)),
                 Real(1));
    std::vector<FittedCount<Real>> counts;
    for (Index i = 0; i < data.size(); ++i) {
      if (fit.weights(i) > 0) {
        counts.push_back({data.outcome(i), fit.weights(i),
                          compute_mean(fit.eta.means(i, 0) + fit.eta.variances(i) / 2),
                          fit.eta.variances(i) + estimation_variance});
      }
    }
    const Overdispersion<Real> extra = estimate_overdispersion(counts);
    estimate.natural_noise = extra.noise;
    estimate.dispersion = extra.extra_zeros;
    estimate.intercepts(0) -= extra.noise / 2;
  }

 private:
  using typename ScalarObjective<Real>::WorkingResponse;
  static constexpr Real prior_sd = 10;
  // Between these, a rate and its square are positive and finite.
  static constexpr Real min_eta = -35;
  static constexpr Real max_eta = 200;

  /// The weights allow for a variance of mean + excess mean^2, by the method of moments.
  WorkingResponse compute_working_response(const TrainingSet<Real>& data,
                                           const Candidate<Real>& baseline) const override {
    WorkingResponse working = ScalarObjective<Real>::compute_working_response(data, baseline);
    const Vector<Real>& residuals = baseline.regression->scores();
    Vector<Real>& means = working.information;
    const Real excess =
        (data.average(multiply_entries(residuals, residuals)) - data.average(means)) /
        data.average(multiply_entries(means, means));
    for (Index i = 0; i < means.size(); ++i) {
      means(i) /= 1 + std::max(excess, Real(0)) * means(i);
    }
    return working;
  }

  /// A step that turns logarithmic where the counts are large, and so cannot overshoot.
  Real compute_step(Real y, Real /*score*/, Real mean) const override {
    constexpr Real pseudocount = 3;
    return (1 + pseudocount / mean) * std::log((y + pseudocount) / (mean + pseudocount));
  }
};

template <class Scalar>
struct FamilyObjective<Poisson<Scalar>> final : PoissonObjective<Wide<Scalar>> {
  FamilyObjective() = default;
  explicit FamilyObjective(const Poisson<Scalar>& /*family*/) {}

  Poisson<Scalar> make_family(Wide<Scalar> extra_zeros) const {
    return Poisson<Scalar>(static_cast<Scalar>(extra_zeros));
  }
};

}  // namespace lfm::detail
