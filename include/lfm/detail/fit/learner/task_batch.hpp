#pragma once

#include <lfm/detail/fit/learner/learner.hpp>

// Prepares what the learners share: the scales of the columns, and batches of tasks with their Gram
// matrices.
namespace lfm::detail {

/// 1 / `sd` for each active column, times sqrt(3 / kurtosis) if that is under 1. A column that is
/// nearly constant is then scaled by the size of its rare values, where its standard deviation
/// would let one of them dominate a prediction.
template <class Real>
ColumnScale<Real> make_column_scale(const Covariates<Real>& x, const Vector<Real>& sd,
                                    const Vector<Real>& kurtoses) {
  constexpr Real normal_kurtosis = 3;
  ColumnScale<Real> scale{make_zeros<Real>(x.cols())};
  for (const Index j : x.active) {
    scale.factors(j) = 1 / (sd(j) * std::sqrt(std::max(kurtoses(j) / normal_kurtosis, Real(1))));
    scale.total_variance += square(scale.factors(j) * x.sd(j));
  }
  return scale;
}

/// Whether a task is solved on the Gram matrices of its folds.
template <class Real>
bool has_fold_grams(const Task<Real>& task, Index columns) {
  return columns <= std::min(task.data->size(), max_gram_size);
}

/// The index of the first of `tasks` that has the rows, weights and folds of the last.
template <class Real>
std::size_t find_first_alike(const std::vector<PenalisedTask<Real>>& tasks) {
  std::size_t first = 0;
  while (first + 1 < tasks.size() &&
         !(tasks[first].has_same_rows(tasks.back()) &&
           tasks[first].data().held_out.has_same_folds(tasks.back().data().held_out))) {
    ++first;
  }
  return first;
}

/// Adds as many of `tasks` to the empty `batch` as fit in about 256 MB, and at least one. One pass
/// then forms their Gram matrices.
template <class Real>
void fill_batch(std::span<const Task<Real>> tasks, TaskBatch<Real>& batch) {
  constexpr Count max_entries = 1 << 25;
  constexpr Count vectors_per_task = 64;
  constexpr Count vectors_per_iterative_task = 1024;
  const Index k = batch.covariates.cols();
  std::vector<GramRequest<Real>> requests;
  std::vector<std::shared_ptr<FoldGrams<Real>>> new_grams;
  for (Count entries = 0; const Task<Real>& task : tasks) {
    const Index n = task.data->size();
    batch.tasks.emplace_back(task, count(batch.tasks), false);
    const std::size_t first = find_first_alike(batch.tasks);
    const bool needs_grams = has_fold_grams(task, k) && first + 1 == batch.tasks.size();
    // A task with confounders also has the design among its unpenalised columns, in each fold.
    const Index base_size = task.has_confounders ? task.data->design.cols() : 0;
    entries += (vectors_per_task + fit_count * base_size) * (Count{n} + k) +
               (needs_grams ? fit_count * square(Count{k}) : 0) +
               (n > max_gram_size ? vectors_per_iterative_task * std::min(n, k) : 0);
    if (entries > max_entries && batch.tasks.size() > 1) {
      batch.tasks.pop_back();
      break;
    }
    if (!needs_grams) {
      batch.grams.push_back(first < batch.grams.size() ? batch.grams[first] : nullptr);
      continue;
    }
    batch.grams.push_back(new_grams.emplace_back(std::make_shared<FoldGrams<Real>>()));
    for (Index fold = 0; fold < HeldOut::fold_count; ++fold) {
      requests.push_back(
          {&task.data->rows,
           plus_scaled(task.weights, -1, task.data->held_out.mask_test_rows(task.weights, fold)),
           make_indices(k)});
    }
  }
  if (requests.empty()) {
    return;
  }
  std::vector<Matrix<Real>> test_grams = batch.x.compute_column_grams(requests);
  for (auto next = test_grams.begin(); const auto& grams : new_grams) {
    Matrix<Real> total = make_zeros<Real>(k, k);
    for (Index fold = 0; fold < HeldOut::fold_count; ++fold) {
      add_scaled(total, 1, grams->emplace_back(std::move(*next++)));
    }
    for (Matrix<Real>& gram : *grams) {
      scale_entries(gram, -1);
      add_scaled(gram, 1, total);
    }
    grams->push_back(std::move(total));
  }
}

}  // namespace lfm::detail
