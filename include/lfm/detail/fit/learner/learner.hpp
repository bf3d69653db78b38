#pragma once

#include <lfm/detail/fit/learner/penalised_task.hpp>
#include <lfm/detail/fit/learner/shared_pass.hpp>
#include <memory>
#include <span>

namespace lfm::detail {

/// The order of the largest Gram matrix that a learner forms.
inline constexpr Index max_gram_size = 2048;

/// A cross-validated learner fits the training rows of each fold, and last all rows.
inline constexpr Index fit_count = HeldOut::fold_count + 1;

/// One summand of eta.
template <class Real>
class Term {
 public:
  Term() = default;
  Term(const Term&) = delete;
  Term(Term&&) = delete;
  Term& operator=(const Term&) = delete;
  Term& operator=(Term&&) = delete;
  virtual ~Term() = default;

  /// Adds `weight` times this term to the parameters from which the model is built.
  virtual void add_to(Predictor<Real>& sum, Real weight) const = 0;
};

/// A learner's answer to one task.
template <class Real>
struct LearnerFit {
  Index task_index;
  std::string name;
  std::shared_ptr<const Term<Real>> term;
  Vector<Real>
      residuals;  ///< Of each row when it is held out, times the square root of its weight.
  Real parameter_count = 0;  ///< The effective number of penalised coefficients.
  Status status = Status::converged;
  bool is_reference = false;  ///< The summary gives its coefficients for comparison.
};

/// The factors by which the columns of X are multiplied before a penalty applies. An inactive
/// column has 0.
template <class Real>
struct ColumnScale {
  Vector<Real> factors;
  Real total_variance = 0;  ///< Of the scaled columns.
};

/// X'WX on the training rows of each fold, and last on all rows.
template <class Real>
using FoldGrams = std::vector<Matrix<Real>>;

/// Tasks that share their passes over X. Each gets the fit that it would get alone.
template <class Real>
struct TaskBatch {
  const Covariates<Real>& covariates;
  const CovariateMatrix<Real>& x;  ///< Those covariates, or a copy.
  const ColumnScale<Real>& whitening;
  const ColumnScale<Real>& standardising;
  std::vector<PenalisedTask<Real>> tasks;  ///< With the scores penalised.
  /// For each task; null unless X is tall, with at most `max_gram_size` columns.
  std::vector<std::shared_ptr<const FoldGrams<Real>>> grams;
};

/// A method for weighted least squares tasks. It is one file that derives from this, and its caller
/// lists it among the learners of a fit.
template <class Real>
class Learner {
 public:
  Learner() = default;
  Learner(const Learner&) = delete;
  Learner(Learner&&) = delete;
  Learner& operator=(const Learner&) = delete;
  Learner& operator=(Learner&&) = delete;
  virtual ~Learner() = default;

  /// One fit or more for each task. Tasks that differ only in their responses get the same kinds.
  virtual std::vector<LearnerFit<Real>> fit(const TaskBatch<Real>& batch) const = 0;
};

}  // namespace lfm::detail
