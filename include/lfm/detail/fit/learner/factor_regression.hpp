#pragma once

#include <lfm/detail/fit/learner/linear_term.hpp>

namespace lfm::detail {

/// Least squares on the scores and the regressors, with each group held out in turn.
template <class Real>
class FactorRegressionLearner final : public Learner<Real> {
 public:
  std::vector<LearnerFit<Real>> fit(const TaskBatch<Real>& batch) const override {
    std::vector<LearnerFit<Real>> fits;
    for (const PenalisedTask<Real>& unadjusted : batch.tasks) {
      const PenalisedTask<Real> task(*unadjusted.task, unadjusted.index, true);
      fits.push_back({task.index, "factors",
                      std::make_shared<const LinearTerm<Real>>(
                          task, Vector<Real>(), make_zeros<Real>(task.data().size())),
                      to_vector(task.data().held_out.compute_residuals(task.base.basis(),
                                                                       to_matrix(task.response)))});
    }
    return fits;
  }
};

}  // namespace lfm::detail
