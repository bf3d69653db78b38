#pragma once

#include <lfm/detail/fit/data/training_set.hpp>
#include <lfm/estimation/summary.hpp>
#include <lfm/model/network.hpp>

// What an objective asks of the learners, and what it gets back.
namespace lfm::detail {

/// eta = coefficients'(1, z, regressors) + gamma'(x - mean) + network(z).
template <class Real>
struct Predictor {
  Vector<Real> coefficients;
  Vector<Real> gamma;
  std::vector<Layer<Real>> layers{};  ///< Of the network; empty if there is none.
  Activation activation = Activation::tanh;
};

/// A weighted least squares problem, with an intercept that is not penalised.
template <class Real>
struct Task {
  const TrainingSet<Real>* data;
  Vector<Real> response;
  Vector<Real> weights;
  bool uses_regressors = true;   ///< They are not penalised either.
  bool has_confounders = false;  ///< A regressor's coefficient depends on this fit.
};

/// The weighted average of a task's learners.
template <class Real>
struct StackedFit {
  Predictor<Real> predictor;
  Vector<Real> held_out;     ///< The prediction of each row by fits without its group.
  Real parameter_count = 0;  ///< The effective number of penalised coefficients.
  Status status = Status::converged;
  std::vector<LearnerSummary> learners{};
  Vector<Real> reference_gamma{};  ///< Of the learner that the summary gives for comparison.
};

}  // namespace lfm::detail
