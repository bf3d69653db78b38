#pragma once

#include <lfm/detail/fit/learner/elastic_net_path.hpp>

namespace lfm::detail {

/// Runs one round of as many of the first `paths` as fit in memory. They share two passes over X.
template <class Real>
void run_screening_round(const CovariateMatrix<Real>& x,
                         const std::vector<ElasticNetPath<Real>*>& paths) {
  constexpr Count max_entries = 4 * square(Count{max_gram_size});
  std::vector<GramRequest<Real>> requests;
  std::vector<Matrix<Real>> grams;
  Count entries = 0;
  std::size_t path_count = 0;
  for (; path_count < paths.size() && entries < max_entries; ++path_count) {
    const FoldedTask<Real>& task = paths[path_count]->task();
    for (Index fold = 0; fold < fit_count; ++fold) {
      const std::vector<Index>& columns = paths[path_count]->select_working_set(fold);
      entries += square(Count{count(columns)});
      grams.emplace_back();
      if (task.grams() != nullptr) {
        grams.back() = select_rows(select_columns(task.grams()->data()[fold], columns), columns);
      } else {
        requests.push_back({&task.rows(),
                            task.held_out().mask_test_rows(task.task().task->weights, fold),
                            columns});
      }
    }
  }
  if (!requests.empty()) {
    for (auto target = grams.begin(); Matrix<Real>& gram : x.compute_column_grams(requests)) {
      while (target->size() > 0) {
        ++target;
      }
      *target = std::move(gram);
    }
  }
  parallel_each(count(grams), 16 * entries / count(grams), [&](Index index) {
    paths[static_cast<std::size_t>(index / fit_count)]->solve_working_set(
        index % fit_count, std::move(grams[static_cast<std::size_t>(index)]));
  });
  std::vector<FoldPoint<Real>> points;
  for (std::size_t index = 0; index < path_count; ++index) {
    paths[index]->append_trials(points);
  }
  std::vector<FoldEvaluation<Real>> evaluations = evaluate_folds(x, std::move(points));
  FoldEvaluation<Real>* next = evaluations.data();
  for (std::size_t index = 0; index < path_count; ++index) {
    paths[index]->verify_trials(next);
  }
}

/// The elastic net (Zou and Hastie 2005) on standardised columns: the average of its path, with
/// weights from the held-out errors. For a task with confounders it also fits one with the scores
/// unpenalised, which finds effects of the covariates' noise that the factors hide (Fan, Ke and
/// Wang 2020).
template <class Real>
class ElasticNetLearner final : public Learner<Real> {
 public:
  std::vector<LearnerFit<Real>> fit(const TaskBatch<Real>& batch) const override {
    std::vector<PenalisedTask<Real>> adjusted;
    adjusted.reserve(batch.tasks.size());
    std::vector<const PenalisedTask<Real>*> tasks;
    std::vector<LinearSolution<Real>> solutions;
    for (const PenalisedTask<Real>& task : batch.tasks) {
      tasks.push_back(&task);
      solutions.push_back({&task, {}, {task.index, "lasso", {}, {}}});
      if (task.task->has_confounders && task.data().factors > 0) {
        tasks.push_back(&adjusted.emplace_back(*task.task, task.index, true));
        solutions.push_back({tasks.back(), {}, {task.index, "factor-adjusted lasso", {}, {}}});
      }
    }
    const std::vector<FoldedTask<Real>> folded = fold_tasks(batch, tasks);
    std::vector<ElasticNetPath<Real>> paths;
    paths.reserve(folded.size());
    std::vector<ElasticNetPath<Real>*> running;
    running.reserve(folded.size());
    for (const FoldedTask<Real>& task : folded) {
      running.push_back(&paths.emplace_back(task, batch.standardising, batch.covariates.active));
    }
    while (!running.empty()) {
      run_screening_round(batch.x, running);
      std::erase_if(running, [](const ElasticNetPath<Real>* path) { return path->is_finished(); });
    }
    std::vector<FoldPoint<Real>> points;
    for (auto solution = solutions.begin(); const ElasticNetPath<Real>& path : paths) {
      const Vector<Real> weights = path.compute_weights();
      for (Index fold = 0; fold < fit_count; ++fold) {
        points.push_back({&path.task(), fold, path.combine_steps(fold, weights)});
      }
      solution->fit.parameter_count = path.count_parameters(weights);
      solution++->fit.status = path.status();
    }
    cross_validate(batch.x, std::move(points), solutions);
    return complete_solutions(batch.x, std::move(solutions));
  }
};

}  // namespace lfm::detail
