#pragma once

#include <lfm/detail/fit/objective/user_family.hpp>
#include <lfm/model/bernoulli.hpp>

namespace lfm::detail {

/// The standard deviation of the prior on a logit's coefficient of a unit-variance factor (Gelman
/// and others 2008). It keeps the coefficients finite when the classes are separated.
inline constexpr double logit_prior_sd = 2.5;

/// Log loss, with the logit link.
template <class Real>
class BernoulliObjective : public ScalarObjective<Real> {
 public:
  BernoulliObjective() : ScalarObjective<Real>(OutcomeScale::classes) {}

  Real compute_mean(Real eta) const override { return logistic(eta); }
  Real invert_mean(Real mean, Real row_count) const override {
    return std::log((mean + Real(0.5) / row_count) / (1 - mean + Real(0.5) / row_count));
  }
  Prior<Real> make_prior(const TrainingSet<Real>& /*data*/) const override {
    return {1 / square(Real{logit_prior_sd})};
  }
  Real expect_outcome(Real /*y*/, Normal<Real> eta) const override {
    return logistic_normal(eta).upper;
  }

  /// By Stein's identity the derivatives in m and V are averages of the logistic's own.
  LinkTerms<Real> compute_terms(Real y, Normal<Real> eta) const override {
    const Real sign = eta.mean > 0 ? -1 : 1;
    Real rare = std::numeric_limits<double>::min();  // The probability of the less likely class.
    Real first_derivative = rare;
    Real second_derivative = 0;
    for_each_logistic_node<Real>({sign * eta.mean, std::min(eta.sd, Real{widest_logistic_grid})},
                                 [&](Real weight, Real p) {
                                   rare += weight * p;
                                   first_derivative += weight * p * (1 - p);
                                   second_derivative += weight * p * (1 - p) * (1 - 2 * p);
                                 });
    const bool is_rare = (y == 1) == (sign > 0);
    return {is_rare ? -std::log(rare) : -std::log1p(-rare),
            sign * first_derivative / (is_rare ? rare : rare - 1),
            first_derivative / rare * first_derivative / (1 - rare),
            sign * second_derivative / first_derivative};
  }

  void estimate_dispersion(const OutcomeProblem<Real>& problem, const Candidate<Real>& fit,
                           OutcomeEstimate<Real>& estimate) const override {
    estimate.summary.separated = fit.learners.empty() && is_separated(problem.data);
    ScalarObjective<Real>::estimate_dispersion(problem, fit, estimate);
    if (!problem.settings.as_printed) {
      estimate.intercepts(0) += find_mean_preserving_shift(problem.data, fit, estimate.covariance);
    }
  }

 private:
  using typename ScalarObjective<Real>::WorkingResponse;

  /// A step from no scores at all, which is least squares on 0 and 1.
  WorkingResponse compute_working_response(const TrainingSet<Real>& data,
                                           const Candidate<Real>& /*baseline*/) const override {
    return this->step_from(
        data,
        plus_scaled(make_constant(data.size(), this->estimate_intercept(data)), 1, data.offset));
  }

  /// Whether plain logistic regression would diverge. Widening a vague prior a hundredfold then
  /// still lengthens the coefficients, which otherwise have settled.
  bool is_separated(const TrainingSet<Real>& data) const {
    constexpr Real widening = 100;
    constexpr Real min_extreme_logit = 6;
    const TrainingSet<Real> exact =
        data.with_scores(to_matrix(data.scores()), make_zeros<Real>(square(data.factors), 1));
    const auto find_max_magnitude = [](const Vector<Real>& values) {
      return std::max(find_max(values), -find_min(values));
    };
    const Vector<Real> eta = Regression<Real>(*this, exact, widening).eta();
    return find_max_magnitude(eta) > min_extreme_logit &&
           find_max_magnitude(
               plus_scaled(eta, -1, Regression<Real>(*this, exact, square(widening)).eta())) > 1;
  }

  /// A normal error in the logit pulls each probability towards 1/2, and so multiplies a rare one.
  /// This shift of the intercept restores the mean probability of the held-out rows.
  static Real find_mean_preserving_shift(const TrainingSet<Real>& data, const Candidate<Real>& fit,
                                         const Matrix<Real>& covariance) {
    constexpr Real max_shift = 100;
    const Matrix<Real> u = prepend_ones(data.design);
    const Vector<Real> errors = dot_rows(product(u, covariance), u);
    const auto sum_probabilities = [&](Real shift, Real error_weight) {
      Matrix<Real> logits = generate_matrix(data.size(), 2, [&](Index i, Index column) {
        return column == 0 ? fit.eta.means(i, 0) + shift
                           : fit.eta.variances(i) + error_weight * std::max(errors(i), Real(0));
      });
      logistic_normals(writable(logits));
      return dot(fit.weights, view(logits).col(1));
    };
    const Real expected = sum_probabilities(0, 0);
    return find_root<Real>([&](Real shift) { return sum_probabilities(shift, 1) - expected; }, 0,
                           Real(0.1), -max_shift, max_shift);
  }
};

template <class Scalar>
struct FamilyObjective<Bernoulli<Scalar>> final : BernoulliObjective<Wide<Scalar>> {
  FamilyObjective() = default;
  explicit FamilyObjective(const Bernoulli<Scalar>& /*family*/) {}

  Bernoulli<Scalar> make_family(Wide<Scalar> /*dispersion*/) const { return {}; }
};

}  // namespace lfm::detail
