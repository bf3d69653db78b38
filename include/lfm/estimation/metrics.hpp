#pragma once

/// \file
/// Measures of how well predictions match outcomes. The definitions are those of scikit-learn.

#include <lfm/detail/fit/metrics.hpp>
#include <string_view>

namespace lfm {

/// The errors of predictions of a number. Means are weighted, if weights are given.
struct RegressionMetrics {
  double rmse = 0;  ///< The root mean squared error.
  double mae = 0;   ///< The mean absolute error.
  double bias = 0;  ///< The mean of prediction - y.

  /// 1 - MSE / mean((y - mean y)^2). For a constant y it is 1 if every prediction is exact, and
  /// otherwise 0. NaN for a single row.
  double r_squared = 0;
  /// The ratio of performance to deviation: the sample standard deviation of y, with the divisor
  /// n - 1, over the RMSE. NaN for a single row.
  double rpd = 0;
};

/// The quality of class probabilities. The predicted class is the most probable one, and the lowest
/// of those that tie. Means are weighted, if weights are given.
struct ClassificationMetrics {
  double accuracy = 0;           ///< The fraction of rows whose predicted class is the label.
  double balanced_accuracy = 0;  ///< The mean recall of the classes that occur in the labels.

  /// The mean of -log P(label), in nats. A probability under 2^-52 counts as 2^-52.
  double log_loss = 0;
  /// The mean squared error of the probabilities: of P(class 1) for two classes, and summed over
  /// the classes for more.
  double brier_score = 0;
  /// The area under the ROC curve, with a tie counting half. For more than two classes, the mean
  /// one-vs-rest area of those that occur in the labels. NaN if only one occurs.
  double auc = 0;
  /// Entry (i, j) is the number of rows with label i and predicted class j, whatever their weights.
  Matrix<Index> confusion_matrix{};
};

/// Compares `predictions` with the outcomes `y`. Each is a vector, or a matrix with one column such
/// as `held_out_predictions`. `weights` is empty, or has the relative importance of each row.
///
/// Rows with NaN in either argument, or with zero weight, are skipped. Throws
/// `std::invalid_argument` if the shapes differ or no row remains, and `std::domain_error` for an
/// infinity or a negative weight.
template <class Outcomes, class Predictions>
[[nodiscard]] RegressionMetrics compute_regression_metrics(
    const Eigen::DenseBase<Outcomes>& y, const Eigen::DenseBase<Predictions>& predictions,
    const Vector<double>& weights = {}) {
  constexpr std::string_view function_name = "compute_regression_metrics";
  return detail::evaluate_regression<RegressionMetrics>(
      function_name, detail::validate_metric_input(
                         function_name, "y", detail::copy_as_double(y, true), "predictions",
                         detail::copy_as_double(predictions, true), weights));
}

/// Compares `probabilities` with `labels`, which are the classes 0, 1, ... as integers or reals.
/// `probabilities` is n x classes, or for two classes a single column of P(class 1). `weights` is
/// empty, or has the relative importance of each row. The cost is O(classes n log n).
///
/// Rows with NaN in either argument, or with zero weight, are skipped. Throws
/// `std::invalid_argument` if the shapes differ or no row remains, and `std::domain_error` for a
/// label that is not a class, a row that is not a distribution, or a negative weight.
template <class ClassLabels, class Probabilities>
[[nodiscard]] ClassificationMetrics compute_classification_metrics(
    const Eigen::DenseBase<ClassLabels>& labels,
    const Eigen::DenseBase<Probabilities>& probabilities, const Vector<double>& weights = {}) {
  constexpr std::string_view function_name = "compute_classification_metrics";
  return detail::evaluate_classification<ClassificationMetrics>(
      function_name,
      detail::validate_metric_input(
          function_name, "labels", detail::copy_as_double(labels, true), "probabilities",
          detail::copy_as_double(probabilities, labels.size() > 1), weights));
}

}  // namespace lfm
