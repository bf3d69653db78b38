#pragma once

#include <lfm/detail/fit/data/covariates.hpp>
#include <lfm/detail/fit/objective/regression.hpp>
#include <lfm/detail/fit/objective/task.hpp>
#include <memory>
#include <span>

namespace lfm::detail {

struct OutcomeSettings {
  bool direct_effects = true;
  bool as_printed = false;  ///< The paper's step 3, with no allowance for any error.
  bool has_misfit = false;  ///< X has structure that its factors leave.
};

/// One outcome to fit.
template <class Real>
struct OutcomeProblem {
  const Covariates<Real>& x;
  const TrainingSet<Real>& data;
  OutcomeSettings settings;

  /// Whether the scores may miss what x says, so that the paper's model has no priority.
  bool are_scores_insufficient() const { return settings.has_misfit || data.factors < x.factors; }
};

/// A fit of eta, with its predictions of held-out rows.
template <class Real>
struct Candidate {
  std::vector<Predictor<Real>> predictors;  ///< One, or one for each class.
  HeldOutEta<Real> eta;
  Vector<Real> weights;   ///< Of the rows, with 0 for any that has no held-out prediction.
  Vector<Real> losses{};  ///< Of `eta`; the pipeline keeps them up to date.
  std::vector<LearnerSummary> learners{};  ///< Empty unless it is their average.
  Real parameter_count = 0;                ///< The effective number of direct effects.
  Vector<Real> regressor_variances{};      ///< If the rows were independent.
  /// The regression on the factors, if eta has one column.
  std::shared_ptr<const Regression<Real>> regression{};
  Status status = Status::converged;
  Index iterations = 0;

  Real average(const Vector<Real>& values) const {
    return dot(weights, values) / sum_entries(weights);
  }
  Real mean_loss() const { return average(losses); }
};

/// The parameters of an outcome model, whatever its family and number type. Each of the first three
/// has an entry or column for each column of eta.
template <class Real>
struct OutcomeEstimate {
  Vector<Real> intercepts;
  Matrix<Real> alpha;
  Matrix<Real> gamma;
  std::vector<Layer<Real>> layers;  ///< Of a network, in place of alpha.
  Activation activation = Activation::tanh;
  Real dispersion = 0;      ///< The family's own parameter, such as a Gaussian's variance.
  Real natural_noise = 0;   ///< The variance of a normal noise in eta.
  Matrix<Real> covariance;  ///< These four make an `EstimationError`.
  Real per_distance = 0;
  Real degrees_of_freedom = infinity<Real>;
  Vector<Real> regressor_variances;
  OutcomeSummary summary;  ///< Its held-out predictions are for the rows of the training set.
};

/// An outcome on a scale where its residuals have one size.
template <class Real>
struct StabilisedOutcome {
  Vector<Real> values;
  Vector<Real> exposure;               ///< A further column for its regression.
  std::optional<Real> min_residual{};  ///< Below which none is an outlier, if the family knows it.
};

/// All that the outcome stage knows of a family. `fit_outcomes` calls the members in their order
/// here. A built-in family is one file that derives from this or from `ScalarObjective`.
template <class Real>
class Objective {
 public:
  explicit Objective(OutcomeScale outcome_scale) : scale(outcome_scale) {}
  Objective(const Objective&) = delete;
  Objective(Objective&&) = delete;
  Objective& operator=(const Objective&) = delete;
  Objective& operator=(Objective&&) = delete;
  virtual ~Objective() = default;

  /// For the search for outliers; none if the family can have none.
  virtual std::optional<StabilisedOutcome<Real>> stabilise(
      const TrainingSet<Real>& /*data*/) const {
    return std::nullopt;
  }

  /// The paper's regression on the scores, which is the baseline.
  virtual Candidate<Real> regress_on_factors(const OutcomeProblem<Real>& problem) const = 0;
  virtual Vector<Real> compute_losses(const Vector<Real>& outcome,
                                      const HeldOutEta<Real>& eta) const = 0;
  /// The least squares problems that stand for the outcome.
  virtual std::vector<Task<Real>> make_tasks(const OutcomeProblem<Real>& problem,
                                             const Candidate<Real>& baseline) const = 0;
  /// Turns the `fits` of those tasks into a calibrated eta.
  virtual Candidate<Real> calibrate(const OutcomeProblem<Real>& problem,
                                    const Candidate<Real>& baseline,
                                    std::span<const StackedFit<Real>> fits) const = 0;

  /// Where X follows the factor model, the baseline stands unless it is clearly beaten.
  virtual bool prefers_direct_effects(const OutcomeProblem<Real>& problem,
                                      const Candidate<Real>& direct,
                                      const Candidate<Real>& baseline) const {
    return problem.are_scores_insufficient()
               ? direct.mean_loss() < baseline.mean_loss()
               : is_clearly_better(direct.losses, baseline.losses,
                                   get_gain_per_parameter(baseline.mean_loss()),
                                   problem.data.weights, problem.data.held_out);
  }

  /// Removes from the regressors' coefficients the bias that the penalties cause.
  virtual void correct_regressors(const OutcomeProblem<Real>& /*problem*/,
                                  std::span<const StackedFit<Real>> /*fits*/,
                                  Candidate<Real>& /*fit*/) const {}
  /// E[y|x], or the probabilities of the classes. `outcome` holds any values in the support.
  virtual Matrix<double> predict(const Vector<Real>& outcome,
                                 const HeldOutEta<Real>& eta) const = 0;
  /// Completes the `estimate` of a `fit` with the dispersion and the estimation error.
  virtual void estimate_dispersion(const OutcomeProblem<Real>& problem, const Candidate<Real>& fit,
                                   OutcomeEstimate<Real>& estimate) const = 0;

  /// By how much a useless parameter lowers the total loss on the rows that fit it (Wilks 1938).
  virtual Real get_gain_per_parameter(Real /*mean_loss*/) const { return Real(0.5); }

  OutcomeScale scale;
};

}  // namespace lfm::detail
