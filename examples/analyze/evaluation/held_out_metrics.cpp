#include "evaluation/held_out_metrics.hpp"

namespace analyze {
namespace {

struct MetricArguments {
  Eigen::VectorXd actual;
  Eigen::MatrixXd forecasts;
  Eigen::VectorXd weights;
};

MetricArguments stack_rows(const std::vector<Prediction>& rows, ForecastMember forecast) {
  const Eigen::Index row_count = std::ssize(rows);
  MetricArguments arguments{Eigen::VectorXd(row_count),
                            Eigen::MatrixXd(row_count, (rows.front().*forecast).size()),
                            Eigen::VectorXd(row_count)};
  for (const auto& [i, row] : std::views::enumerate(rows)) {
    arguments.actual(i) = row.actual;
    arguments.forecasts.row(i) = row.*forecast;
    arguments.weights(i) = row.weight;
  }
  return arguments;
}

}  // namespace

lfm::RegressionMetrics measure_regression(const std::vector<Prediction>& rows,
                                          ForecastMember forecast) {
  const auto [actual, forecasts, weights] = stack_rows(rows, forecast);
  return lfm::compute_regression_metrics(actual, forecasts, weights);
}

lfm::ClassificationMetrics measure_classification(const std::vector<Prediction>& rows,
                                                  ForecastMember forecast) {
  const auto [actual, forecasts, weights] = stack_rows(rows, forecast);
  return lfm::compute_classification_metrics(actual, forecasts, weights);
}

}  // namespace analyze
