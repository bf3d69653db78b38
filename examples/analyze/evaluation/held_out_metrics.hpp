#pragma once

#include <lfm/estimation/metrics.hpp>

#include "evaluation/findings.hpp"

// The metrics of held-out rows. `forecast` selects the model's predictions or the baseline's.
namespace analyze {

using ForecastMember = Eigen::RowVectorXd Prediction::*;

lfm::RegressionMetrics measure_regression(const std::vector<Prediction>& rows,
                                          ForecastMember forecast);
lfm::ClassificationMetrics measure_classification(const std::vector<Prediction>& rows,
                                                  ForecastMember forecast);

}  // namespace analyze
