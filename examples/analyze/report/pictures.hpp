#pragma once

#include "evaluation/findings.hpp"

// The pictures of the report, each as SVG.
namespace analyze {

std::string draw_predictions(const Finding& finding);
/// The share of outcomes in intervals of each level, or of right classes at each confidence.
std::string draw_calibration(const Finding& finding);
/// A line for each column of `values`, against the `covariates`.
std::string draw_profile(const Eigen::MatrixXd& values, const std::vector<std::string>& covariates,
                         const std::vector<std::string>& lines);
/// The covariates whose `values` are largest in size.
std::string draw_largest(const Eigen::MatrixXd& values, const std::vector<std::string>& covariates);
std::string draw_audit(const Finding& finding);
std::string draw_scores(const Eigen::MatrixXd& scores);

}  // namespace analyze
