#pragma once

#include <lfm/detail/fit/learner/learner.hpp>

namespace lfm::detail {

/// gamma'(x - mean), plus the regression on the task's base of what that leaves.
template <class Real>
class LinearTerm final : public Term<Real> {
 public:
  /// `fitted` is X gamma. An empty `gamma` stands for zero.
  LinearTerm(const PenalisedTask<Real>& task, Vector<Real> gamma, const Vector<Real>& fitted)
      : base_columns_(task.base_columns),
        base_coefficients_(task.base.coefficients(plus_scaled(task.task->response, -1, fitted))),
        gamma_(std::move(gamma)) {}

  void add_to(Predictor<Real>& sum, Real weight) const override {
    sum.coefficients(0) += weight * base_coefficients_(0);
    add_scaled(writable(sum.coefficients).middle_rows(1 + base_columns_.first, base_columns_.size),
               weight, view(base_coefficients_).middle_rows(1, base_columns_.size));
    add_scaled(writable(sum.gamma).middle_rows(0, gamma_.size()), weight, gamma_);
  }

 private:
  Range base_columns_;
  Vector<Real> base_coefficients_;
  Vector<Real> gamma_;
};

/// A penalised fit that does not yet have its term.
template <class Real>
struct LinearSolution {
  const PenalisedTask<Real>* task;
  Vector<Real> gamma;  ///< In the units of x.
  LearnerFit<Real> fit;
};

/// Gives the `solutions` their terms, in one pass.
template <class Real>
std::vector<LearnerFit<Real>> complete_solutions(const CovariateMatrix<Real>& x,
                                                 std::vector<LinearSolution<Real>> solutions) {
  std::vector<ProductRequest<Real>> requests;
  requests.reserve(solutions.size());
  for (const LinearSolution<Real>& solution : solutions) {
    requests.push_back({&solution.task->data().rows, solution.gamma});
  }
  std::vector<LearnerFit<Real>> fits;
  for (const ProductResult<Real>& product : multiply_together(x, std::move(requests))) {
    auto& [task, gamma, fit] = solutions[fits.size()];
    fit.term = std::make_shared<const LinearTerm<Real>>(*task, std::move(gamma), product.forward);
    fits.push_back(std::move(fit));
  }
  return fits;
}

}  // namespace lfm::detail
