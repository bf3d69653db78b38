#pragma once

#include <lfm/detail/fit/learner/lanczos_ridge.hpp>
#include <lfm/detail/fit/learner/leave_one_out_ridge.hpp>

namespace lfm::detail {

/// Ridge regression (Hoerl and Kennard 1970), on whitened and on standardised columns. Each is the
/// average of its `RidgePath`, with weights from the held-out errors.
template <class Real>
class RidgeLearner final : public Learner<Real> {
 public:
  std::vector<LearnerFit<Real>> fit(const TaskBatch<Real>& batch) const override {
    std::vector<RidgePath<Real>> few_rows;
    std::vector<RidgePath<Real>> many_rows;
    for (const PenalisedTask<Real>& task : batch.tasks) {
      auto& paths = task.data().size() <= max_gram_size ? few_rows : many_rows;
      paths.push_back({&task, &batch.whitening, {task.index, "whitened ridge", {}, {}}});
      paths.push_back({&task, &batch.standardising, {task.index, "ridge", {}, {}}});
      paths.back().fit.is_reference = true;
    }
    std::vector<LinearSolution<Real>> solutions = solve_leave_one_out(batch, few_rows);
    for (LinearSolution<Real>& solution : solve_by_lanczos(batch, many_rows)) {
      solutions.push_back(std::move(solution));
    }
    return complete_solutions(batch.x, std::move(solutions));
  }
};

}  // namespace lfm::detail
