#pragma once

#include <algorithm>
#include <cmath>
#include <lfm/detail/core/checks.hpp>
#include <lfm/detail/core/linalg/ordering.hpp>
#include <string>
#include <string_view>
#include <vector>

// The computations behind estimation/metrics.hpp, whose result types are the parameter `Metrics`.
namespace lfm::detail {

/// The validated arguments of a metric. `Real` is a parameter so that only callers compile it.
template <class Real>
struct MetricInput {
  Matrix<Real> outcomes;     ///< n x 1.
  Matrix<Real> predictions;  ///< n rows.
  Vector<Real> weights;      ///< They sum to 1 over `rows`.
  std::vector<Index> rows;   ///< Those with a positive weight and no NaN.
};

/// A copy in double precision. A row vector becomes a column if `as_column` is set.
template <class Derived>
Matrix<double> copy_as_double(const Eigen::DenseBase<Derived>& values, bool as_column) {
  Matrix<double> copy = values.derived().template cast<double>().matrix();
  if (as_column && copy.rows() == 1) {
    copy.resize(copy.cols(), 1);  // With an unchanged size, Eigen keeps the entries.
  }
  return copy;
}

template <class Real>
MetricInput<Real> validate_metric_input(std::string_view function_name,
                                        std::string_view outcomes_name, Matrix<Real> outcomes,
                                        std::string_view predictions_name, Matrix<Real> predictions,
                                        Vector<Real> weights) {
  const Index row_count = outcomes.rows();
  const std::string each = join("entry of ", outcomes_name);
  check_size(function_name, outcomes_name, outcomes.cols(), "columns", 1, "outcome");
  check_size(function_name, predictions_name, predictions.rows(), "rows", row_count, each);
  if (weights.size() == 0) {
    weights.setOnes(row_count);
  }
  check_size(function_name, "weights", weights.size(), "entries", row_count, each);
  const auto is_not_infinite = [](Real value) { return !std::isinf(value); };
  check_entries(function_name, outcomes_name, view(outcomes), is_not_infinite,
                "must be finite or NaN");
  check_entries(function_name, predictions_name, view(predictions), is_not_infinite,
                "must be finite or NaN");
  check_entries(
      function_name, "weights", view(weights),
      [](Real weight) { return weight >= 0 && std::isfinite(weight); },
      "must be finite and not negative");

  std::vector<Index> rows;
  Real total_weight = 0;
  for (Index i = 0; i < row_count; ++i) {
    if (weights(i) > 0 && !std::isnan(outcomes(i, 0)) && !predictions.row(i).hasNaN()) {
      rows.push_back(i);
      total_weight += weights(i);
    }
  }
  if (rows.empty()) {
    invalid(function_name, "none of the ", row_count, " rows has a value in both ", outcomes_name,
            " and ", predictions_name, ", and a positive weight");
  }
  weights /= total_weight;
  return {std::move(outcomes), std::move(predictions), std::move(weights), std::move(rows)};
}

template <class Metrics, class Real>
Metrics evaluate_regression(std::string_view function_name, const MetricInput<Real>& input) {
  const auto& [y, predictions, weights, rows] = input;
  check_size(function_name, "predictions", predictions.cols(), "columns", 1, "outcome");
  // Measured from its first value, a constant y has a variance of exactly zero.
  const Real origin = y(rows.front(), 0);
  Real mean = 0;
  for (const Index i : rows) {
    mean += weights(i) * (y(i, 0) - origin);
  }
  Metrics metrics;
  Real squared_error = 0;
  Real variance = 0;
  Real squared_weights = 0;
  for (const Index i : rows) {
    const Real error = predictions(i, 0) - y(i, 0);
    metrics.bias += weights(i) * error;
    metrics.mae += weights(i) * std::abs(error);
    squared_error += weights(i) * square(error);
    variance += weights(i) * square(y(i, 0) - origin - mean);
    squared_weights += square(weights(i));
  }
  metrics.rmse = std::sqrt(squared_error);
  if (rows.size() == 1) {
    metrics.r_squared = metrics.rpd = not_a_number<double>;
    return metrics;
  }
  metrics.r_squared = variance > 0 ? 1 - squared_error / variance : (squared_error > 0 ? 0 : 1);
  // With equal weights, 1 - squared_weights is (n - 1) / n.
  metrics.rpd = std::sqrt(variance / (1 - squared_weights)) / metrics.rmse;
  return metrics;
}

/// Checks the probabilities and the labels, and expands one column of P(class 1) into two.
template <class Real>
void validate_class_probabilities(std::string_view function_name, MetricInput<Real>& input) {
  Matrix<Real>& probabilities = input.predictions;
  check_at_least(function_name, "the column count of probabilities", probabilities.cols(), 1);
  check_entries(
      function_name, "probabilities", view(probabilities),
      [](Real value) { return std::isnan(value) || (value >= 0 && value <= 1); },
      "must be from 0 to 1, or NaN");
  if (probabilities.cols() == 1) {
    probabilities.conservativeResize(Eigen::NoChange, 2);
    for (Index i = 0; i < probabilities.rows(); ++i) {
      probabilities(i, 1) = probabilities(i, 0);
      probabilities(i, 0) = 1 - probabilities(i, 1);
    }
  }
  const auto class_count = static_cast<Real>(probabilities.cols());
  check_entries(
      function_name, "labels", view(input.outcomes),
      [&](Real label) {
        return std::isnan(label) ||
               (label >= 0 && label < class_count && label == std::floor(label));
      },
      join("must be NaN or a class of probabilities, an integer from 0 to ", class_count - 1));
  // Accepts probabilities that were rounded to three decimals.
  const Real sum_tolerance = Real(0.0005) * class_count;
  for (const Index i : input.rows) {
    if (const Real sum = probabilities.row(i).sum(); std::abs(sum - 1) > sum_tolerance) {
      out_of_domain(function_name, "row ", i, " of probabilities sums to ", sum,
                    " but must sum to 1");
    }
  }
}

/// The Mann-Whitney estimate of P(a row of `positive_class` outranks a row of another class).
template <class Real>
Real compute_auc(const MetricInput<Real>& input, Index positive_class) {
  const Vector<Real> scores =
      select_entries(view(input.predictions).col(positive_class), input.rows);
  const std::vector<Index> order = compute_stable_order(view(scores));
  Real area = 0;
  Real positive_weight = 0;
  Real negative_weight = 0;
  for (Index first = 0, end = 0; first < scores.size(); first = end) {
    end = find_end_of_ties(view(scores), order, first);
    Real tied_positive = 0;
    Real tied_negative = 0;
    for (Index rank = first; rank < end; ++rank) {
      const Index i = input.rows[static_cast<std::size_t>(order[static_cast<std::size_t>(rank)])];
      const bool is_positive = static_cast<Index>(input.outcomes(i, 0)) == positive_class;
      (is_positive ? tied_positive : tied_negative) += input.weights(i);
    }
    area += tied_positive * (negative_weight + tied_negative / 2);
    positive_weight += tied_positive;
    negative_weight += tied_negative;
  }
  return area / (positive_weight * negative_weight);
}

template <class Metrics, class Real>
Metrics evaluate_classification(std::string_view function_name, MetricInput<Real> input) {
  validate_class_probabilities(function_name, input);
  const auto& [labels, probabilities, weights, rows] = input;
  const Index class_count = probabilities.cols();
  Metrics metrics{.confusion_matrix = Matrix<Index>::Zero(class_count, class_count)};
  Vector<Real> class_weights = Vector<Real>::Zero(class_count);
  Vector<Real> correct_weights = class_weights;
  for (const Index i : rows) {
    const auto label = static_cast<Index>(labels(i, 0));
    Index predicted = 0;
    for (Index c = 0; c < class_count; ++c) {
      predicted = probabilities(i, c) > probabilities(i, predicted) ? c : predicted;
      metrics.brier_score += weights(i) * square(probabilities(i, c) - (c == label ? 1 : 0));
    }
    metrics.log_loss -= weights(i) * std::log(std::max(probabilities(i, label), epsilon<Real>));
    ++metrics.confusion_matrix(label, predicted);
    class_weights(label) += weights(i);
    correct_weights(label) += predicted == label ? weights(i) : 0;
  }
  metrics.accuracy = correct_weights.sum() / class_weights.sum();
  metrics.brier_score /= class_count == 2 ? 2 : 1;

  Real present_count = 0;
  for (Index c = 0; c < class_count; ++c) {
    if (class_weights(c) > 0) {
      ++present_count;
      metrics.balanced_accuracy += correct_weights(c) / class_weights(c);
      // Both of two classes are ranked by P(class 1), since 1 - P can round small values to ties.
      metrics.auc += compute_auc(input, class_count == 2 ? 1 : c);
    }
  }
  metrics.balanced_accuracy /= present_count;
  metrics.auc /= present_count;
  return metrics;
}

}  // namespace lfm::detail
