#pragma once

#include <lfm/detail/fit/objective/user_family.hpp>
#include <lfm/model/gaussian.hpp>

namespace lfm::detail {

/// Squared error, with the identity link.
template <class Real>
class GaussianObjective : public ScalarObjective<Real> {
 public:
  GaussianObjective() : ScalarObjective<Real>(OutcomeScale::continuous) {}

  Real compute_mean(Real eta) const override { return eta; }
  Real invert_mean(Real mean, Real /*row_count*/) const override { return mean; }
  LinkTerms<Real> compute_terms(Real y, Normal<Real> eta) const override {
    return {square(y - eta.mean) / 2, y - eta.mean, 1, 0};
  }
  Prior<Real> make_prior(const TrainingSet<Real>& /*data*/) const override { return {0}; }
  Real compute_loss(Real y, Normal<Real> eta) const override { return square(y - eta.mean); }
  Real limit_dispersion(Real pearson) const override { return pearson; }
  bool is_quadratic() const override { return true; }
  Real get_gain_per_parameter(Real mean_loss) const override { return mean_loss; }

  std::optional<StabilisedOutcome<Real>> stabilise(const TrainingSet<Real>& data) const override {
    return StabilisedOutcome<Real>{plus_scaled(data.outcome, -1, data.offset), data.offset};
  }

  /// Stacking has already compared the squared errors. A fit is also rejected if it implies a
  /// variance that its errors do not have.
  bool prefers_direct_effects(const OutcomeProblem<Real>& problem, const Candidate<Real>& direct,
                              const Candidate<Real>& baseline) const override {
    // Held-out errors far below what missing values alone would cause are chance.
    if (is_inconsistent(direct) && direct.average(direct.eta.variances) > baseline.mean_loss()) {
      return false;
    }
    return problem.are_scores_insufficient() || is_inconsistent(baseline) ||
           Objective<Real>::prefers_direct_effects(problem, direct, baseline);
  }

  /// Divides the held-out error into noise, and the errors of the coefficients and of gamma.
  void estimate_dispersion(const OutcomeProblem<Real>& problem, const Candidate<Real>& fit,
                           OutcomeEstimate<Real>& estimate) const override {
    constexpr Real min_residual_fraction = Real(0.1);
    constexpr Real max_gamma_fraction = Real(0.5);
    constexpr Real min_noise_fraction = Real(0.05);
    const TrainingSet<Real>& data = problem.data;
    const Regression<Real>& regression = *fit.regression;
    const auto coefficient_count = static_cast<Real>(1 + data.design.cols());
    const bool has_network = !estimate.layers.empty();
    if (problem.settings.as_printed) {
      const Real squares =
          dot(multiply_entries(data.weights, regression.scores()), regression.scores());
      estimate.dispersion =
          has_network ? fit.mean_loss() : squares / (data.total_weight() - coefficient_count);
      return;
    }
    const Real rows = this->count_effective_rows(
        data, plus_scaled(data.outcome, -1, regression.predict_held_out().means));
    const Real residual = fit.mean_loss() * (1 + estimate_optimism(data, fit)) *
                          std::max(1 - coefficient_count / rows, min_residual_fraction);
    const Real from_gamma =
        residual * std::min(fit.parameter_count / (rows + fit.parameter_count), max_gamma_fraction);
    estimate.dispersion =
        std::max(residual - from_gamma - fit.average(fit.eta.variances),
                 fit.parameter_count > 0 || has_network ? min_noise_fraction * residual : 0);
    estimate.per_distance = from_gamma / static_cast<Real>(problem.x.active.size() + 1);
    estimate.degrees_of_freedom = std::max(rows - coefficient_count, this->min_degrees_of_freedom);
    const Real inflation = data.total_weight() / rows;
    this->set_covariance(regression.inverse_information(), residual * inflation, inflation,
                         estimate);
  }

 private:
  using typename ScalarObjective<Real>::WorkingResponse;

  WorkingResponse compute_working_response(const TrainingSet<Real>& data,
                                           const Candidate<Real>& /*baseline*/) const override {
    return {plus_scaled(data.outcome, -1, data.offset), make_constant<Real>(data.size(), 1)};
  }

  /// Least squares needs no scale, unless k is so far above n that even the least penalty shrinks.
  bool needs_rescaling(Real factor) const override {
    constexpr Real min_factor = Real(1.1);
    return factor >= min_factor;
  }

  /// Whether `fit` implies far more variance in eta than its held-out loss has room for.
  static bool is_inconsistent(const Candidate<Real>& fit) {
    constexpr Real max_ratio = Real(1.5);
    return fit.average(fit.eta.variances) > max_ratio * fit.mean_loss();
  }

  /// The held-out rows also chose the penalties and the weights, at about a row for each learner.
  static Real estimate_optimism(const TrainingSet<Real>& data, const Candidate<Real>& fit) {
    constexpr Index prior_groups = 10;  // Bounds the correction for very few groups.
    return static_cast<Real>(fit.learners.size()) /
           static_cast<Real>(data.held_out.group_count() + prior_groups);
  }
};

template <class Scalar>
struct FamilyObjective<Gaussian<Scalar>> final : GaussianObjective<Wide<Scalar>> {
  FamilyObjective() = default;
  explicit FamilyObjective(const Gaussian<Scalar>& /*family*/) {}

  Gaussian<Scalar> make_family(Wide<Scalar> dispersion) const {
    return Gaussian<Scalar>(static_cast<Scalar>(dispersion));
  }
};

}  // namespace lfm::detail
