#pragma once

#include <lfm/detail/fit/learner/covariate_copy.hpp>
#include <lfm/detail/fit/learner/task_batch.hpp>
#include <lfm/detail/fit/objective/regression.hpp>

// Stacking (Wolpert 1992, Breiman 1996): the average of several learners, with weights that are not
// negative and sum to 1, that has the least held-out error.
namespace lfm::detail {

/// Minimises |residuals w|^2 over the best learner's, plus (prior_rows / effective_rows) |w|^2,
/// which spreads the weight where the rows are too few to tell learners apart.
template <class Real>
Vector<Real> compute_stacking_weights(const Matrix<Real>& residuals, double effective_rows) {
  constexpr Real prior_rows = 5;
  constexpr int sweeps = 200;
  Matrix<Real> cost = cross(residuals, residuals);
  const Index best = find_min_index(view(cost).diagonal());
  const Real min_error = std::max(cost(best, best), std::numeric_limits<Real>::min());
  for (Index j = 0; j < cost.rows(); ++j) {
    for (Index i = 0; i < cost.rows(); ++i) {
      cost(i, j) =
          cost(i, j) / min_error + (i == j ? prior_rows / static_cast<Real>(effective_rows) : 0);
    }
  }
  Vector<Real> weights = make_zeros<Real>(cost.rows());
  weights(best) = 1;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (Index j = 0; j < cost.rows(); ++j) {
      for (Index i = 0; i < j; ++i) {
        // The best transfer of weight from j to i.
        const Real transfer = (dot(view(cost).col(j), weights) - dot(view(cost).col(i), weights)) /
                              (cost(i, i) + cost(j, j) - 2 * cost(i, j));
        const Real allowed =
            std::isfinite(transfer) ? std::clamp(transfer, -weights(i), weights(j)) : 0;
        weights(i) += allowed;
        weights(j) -= allowed;
      }
    }
  }
  return weights;
}

/// The average of the `fits` of one task, on `covariate_count` columns.
template <class Real>
StackedFit<Real> average_fits(const PenalisedTask<Real>& task,
                              const std::vector<LearnerFit<Real>>& fits, Index covariate_count) {
  const TrainingSet<Real>& data = task.data();
  Matrix<Real> residuals = make_zeros<Real>(data.size(), count(fits));
  for (Index c = 0; const LearnerFit<Real>& fit : fits) {
    assign(writable(residuals).col(c++), fit.residuals);
  }
  const Vector<Real> weights = compute_stacking_weights(residuals, data.held_out.effective_rows());
  const Vector<Real> combined = multiply_vector(residuals, weights);
  const Predictor<Real> zero{make_zeros<Real>(1 + data.design.cols()),
                             make_zeros<Real>(covariate_count)};
  StackedFit<Real> stacked{zero, generate_vector(data.size(), [&](Index i) {
                             return task.task->response(i) -
                                    combined(i) / std::max(task.base.sqrt_weights()(i),
                                                           Real(min_sqrt_weight));
                           })};
  for (Index c = 0; const LearnerFit<Real>& fit : fits) {
    const Real weight = weights(c++);
    fit.term->add_to(stacked.predictor, weight);
    stacked.parameter_count += weight * fit.parameter_count;
    stacked.learners.push_back({fit.name, static_cast<double>(weight)});
    stacked.status = stacked.status == Status::converged ? fit.status : stacked.status;
    if (fit.is_reference) {
      Predictor<Real> reference = zero;
      fit.term->add_to(reference, 1);
      stacked.reference_gamma = std::move(reference.gamma);
    }
  }
  return stacked;
}

/// Runs the `learners` on all `tasks`, and stacks them for each.
template <class Real>
std::vector<StackedFit<Real>> stack_learners(const Covariates<Real>& covariates,
                                             const std::vector<const Learner<Real>*>& learners,
                                             std::span<const Task<Real>> tasks) {
  std::vector<StackedFit<Real>> stacked;
  if (tasks.empty()) {
    return stacked;
  }
  const Vector<Real> kurtoses = covariates.compute_kurtoses();
  const ColumnScale<Real> whitening = make_column_scale(covariates, covariates.noise_sd, kurtoses);
  const ColumnScale<Real> standardising = make_column_scale(covariates, covariates.sd, kurtoses);
  std::vector<const std::vector<Index>*> row_lists;
  for (const Task<Real>& task : tasks) {
    row_lists.push_back(&task.data->rows);
  }
  std::optional<CovariateCopy<Real>> copy;
  const CovariateMatrix<Real>* x = &covariates;
  if (std::vector<Index> rows = unite_rows(row_lists);
      Count{count(rows)} * covariates.cols() <= square(Count{max_gram_size})) {
    x = &copy.emplace(covariates, std::move(rows));
  }
  while (stacked.size() < tasks.size()) {
    TaskBatch<Real> batch{covariates, *x, whitening, standardising, {}, {}};
    fill_batch(tasks.subspan(stacked.size()), batch);
    std::vector<std::vector<LearnerFit<Real>>> fits(batch.tasks.size());
    for (const Learner<Real>* learner : learners) {
      for (LearnerFit<Real>& fit : learner->fit(batch)) {
        fits[static_cast<std::size_t>(fit.task_index)].push_back(std::move(fit));
      }
    }
    for (const PenalisedTask<Real>& task : batch.tasks) {
      stacked.push_back(
          average_fits(task, fits[static_cast<std::size_t>(task.index)], covariates.cols()));
    }
  }
  return stacked;
}

}  // namespace lfm::detail
