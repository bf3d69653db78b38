#pragma once

#include <lfm/detail/fit/learner/stacking.hpp>
#include <lfm/detail/fit/objective/objective.hpp>

// The outcome fit of every family: the paper's regression on the scores, the learners and their
// stacking, calibration, any further term, and last the dispersion.
namespace lfm::detail {

/// The parts of an outcome fit. The caller supplies them, so only those in use are compiled.
template <class Real>
struct OutcomeMethod {
  const Objective<Real>* objective;
  std::vector<const Learner<Real>*> learners;
  /// Adds a term that is trained on the family's own loss, such as a network; or is empty.
  std::function<void(const OutcomeProblem<Real>&, Candidate<Real>&)> refine{};
};

/// The parameters of `fit` for a model of all of X. If it left out the scores, their alpha is 0.
template <class Real>
OutcomeEstimate<Real> collect_parameters(const OutcomeProblem<Real>& problem,
                                         const Candidate<Real>& fit) {
  const Index d = problem.data.factors;
  const Index width = count(fit.predictors);
  OutcomeEstimate<Real> estimate;
  estimate.intercepts = make_zeros<Real>(width);
  estimate.alpha = make_zeros<Real>(problem.x.factors, width);
  estimate.gamma = make_zeros<Real>(problem.x.cols(), width);
  for (Index c = 0; const auto& [coefficients, gamma, layers, activation] : fit.predictors) {
    estimate.intercepts(c) = coefficients(0);
    assign(writable(estimate.alpha).block(0, c, d, 1), view(coefficients).middle_rows(1, d));
    assign(writable(estimate.gamma).col(c), gamma);
    for (Index index = 1 + d; const Index j : problem.x.outside) {
      // The offset follows the regressors.
      estimate.gamma(j, c) += index < coefficients.size() ? coefficients(index++) : 1;
    }
    estimate.layers = layers;
    estimate.activation = activation;
    ++c;
  }
  if (!estimate.layers.empty() && d < problem.x.factors) {
    Layer<Real>& first = estimate.layers.front();
    first.weights = make_zeros<Real>(first.biases.size(), problem.x.factors);
  }
  estimate.regressor_variances = fit.regressor_variances;
  return estimate;
}

/// `covariance` with rows and columns of zeros for `factors` coefficients after the intercept.
template <class Real>
Matrix<Real> insert_unused_factors(const Matrix<Real>& covariance, Index factors) {
  const Index size = covariance.size() == 0 ? 0 : covariance.rows() + factors;
  Matrix<Real> result = make_zeros<Real>(size, size);
  for (Index j = 0; j < covariance.cols(); ++j) {
    for (Index i = 0; i < covariance.rows(); ++i) {
      result(i == 0 ? 0 : i + factors, j == 0 ? 0 : j + factors) = covariance(i, j);
    }
  }
  return result;
}

/// Takes one outcome from its `baseline`, and the stacked `fits` of its tasks, to its estimate.
template <class Real>
OutcomeEstimate<Real> finish_outcome(const OutcomeMethod<Real>& method,
                                     const OutcomeProblem<Real>& problem,
                                     const Candidate<Real>& baseline,
                                     std::span<const StackedFit<Real>> fits) {
  const Objective<Real>& objective = *method.objective;
  const TrainingSet<Real>& data = problem.data;
  Candidate<Real> fit = baseline;
  if (!fits.empty()) {
    Candidate<Real> direct = objective.calibrate(problem, baseline, fits);
    direct.losses = objective.compute_losses(data.outcome, direct.eta);
    if (objective.prefers_direct_effects(problem, direct, baseline)) {
      fit = std::move(direct);
    }
    objective.correct_regressors(problem, fits, fit);
  }
  for (const StackedFit<Real>& stacked : fits) {
    fit.status = fit.status == Status::converged ? stacked.status : fit.status;
  }
  if (method.refine) {
    method.refine(problem, fit);
  }
  fit.losses = objective.compute_losses(data.outcome, fit.eta);

  OutcomeEstimate<Real> estimate = collect_parameters(problem, fit);
  OutcomeSummary& summary = estimate.summary;
  summary.status = fit.status;
  summary.iterations = fit.iterations;
  summary.held_out_loss = static_cast<double>(fit.mean_loss());
  summary.factors_only_loss = static_cast<double>(baseline.mean_loss());
  summary.learners = fit.learners;
  if (!fits.empty() && fit.predictors.size() == 1) {
    summary.ridge = to_vector<double>(fits.front().reference_gamma);
  }
  summary.held_out_predictions = objective.predict(data.outcome, fit.eta);
  for (Index i = 0; i < data.size(); ++i) {
    if (fit.weights(i) == 0) {
      fill(writable(summary.held_out_predictions).row_vector(i), not_a_number<double>);
    }
  }
  objective.estimate_dispersion(problem, fit, estimate);
  estimate.covariance =
      insert_unused_factors(estimate.covariance, problem.x.factors - data.factors);
  return estimate;
}

/// An estimate for each of the training `sets`, whose learners share their passes over X.
template <class Real>
std::vector<OutcomeEstimate<Real>> fit_outcomes(const OutcomeMethod<Real>& method,
                                                const Covariates<Real>& x,
                                                const std::vector<TrainingSet<Real>>& sets,
                                                OutcomeSettings settings) {
  const Objective<Real>& objective = *method.objective;
  std::vector<Candidate<Real>> baselines;
  std::vector<Task<Real>> tasks;
  std::vector<std::size_t> offsets{0};
  for (const TrainingSet<Real>& data : sets) {
    Candidate<Real>& baseline =
        baselines.emplace_back(objective.regress_on_factors({x, data, settings}));
    baseline.losses = objective.compute_losses(data.outcome, baseline.eta);
    if (settings.direct_effects && data.can_cross_validate() && !x.active.empty()) {
      for (Task<Real>& task : objective.make_tasks({x, data, settings}, baseline)) {
        tasks.push_back(std::move(task));
      }
    }
    offsets.push_back(tasks.size());
  }
  const std::vector<StackedFit<Real>> fits = stack_learners<Real>(x, method.learners, tasks);
  std::vector<OutcomeEstimate<Real>> estimates;
  estimates.reserve(sets.size());
  for (std::size_t c = 0; c < sets.size(); ++c) {
    estimates.push_back(
        finish_outcome(method, {x, sets[c], settings}, baselines[c],
                       std::span(fits).subspan(offsets[c], offsets[c + 1] - offsets[c])));
  }
  return estimates;
}

}  // namespace lfm::detail
