#pragma once

#include <lfm/detail/core/linalg/least_squares.hpp>
#include <lfm/detail/fit/objective/task.hpp>

namespace lfm::detail {

/// A task with its unpenalised columns, the base, projected out (Frisch and Waugh 1933). Its rows
/// are multiplied by the square roots of their weights. The base is the intercept, any regressors
/// and, if the task is `factor_adjusted`, the scores.
template <class Real>
struct PenalisedTask {
  PenalisedTask(const Task<Real>& input, Index batch_index, bool factor_adjusted)
      : task(&input),
        index(batch_index),
        base_columns(get_base_columns(input, factor_adjusted)),
        base(to_matrix(view(data().design).middle_cols(base_columns.first, base_columns.size)),
             input.weights),
        response(to_vector(base.weighted_residuals(to_matrix(input.response)))) {}

  const TrainingSet<Real>& data() const { return *task->data; }

  bool has_same_rows(const PenalisedTask& other) const {
    const View<const Real> a = view(task->weights);
    const View<const Real> b = view(other.task->weights);
    return data().rows == other.data().rows && std::equal(a.data, a.data + a.rows, b.data);
  }

  const Task<Real>* task;
  Index index;         ///< Of the task in its batch.
  Range base_columns;  ///< In the design.
  LeastSquares<Real> base;
  Vector<Real> response;

 private:
  static Range get_base_columns(const Task<Real>& input, bool factor_adjusted) {
    const Index first = factor_adjusted ? 0 : input.data->factors;
    return {first,
            (input.uses_regressors ? input.data->design.cols() : input.data->factors) - first};
  }
};

/// Weights for the points of a tuning path, from their held-out sums of squared `errors`: a power
/// of each point's normal likelihood. Such an average varies less than the best point does.
template <class Real>
Vector<Real> compute_path_weights(const Vector<Real>& errors, const HeldOut& held_out) {
  constexpr Real likelihood_power = Real(0.25);
  constexpr Real min_weight = Real(1e-3);  // Relative to the best point's.
  const Vector<Real> positive = generate_vector(errors.size(), [&](Index step) {
    return std::isnan(errors(step)) ? infinity<Real>
                                    : std::max(errors(step), std::numeric_limits<Real>::min());
  });
  const Real min_error = find_min(positive);
  const Real exponent = likelihood_power * static_cast<Real>(held_out.effective_rows()) / 2;
  Vector<Real> weights = generate_vector(errors.size(), [&](Index step) {
    const Real weight = std::pow(min_error / positive(step), exponent);
    return weight > min_weight ? weight : 0;
  });
  scale_entries(weights, 1 / sum_entries(weights));
  return weights;
}

}  // namespace lfm::detail
