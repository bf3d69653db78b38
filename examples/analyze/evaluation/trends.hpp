#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

namespace analyze {

/// Lines that name the columns of `x` which trend down the rows and say what to do, or nothing.
std::string describe_trends(const Eigen::MatrixXd& x, const std::vector<std::string>& names,
                            bool is_in_time_order);

/// A line that says so if an outcome, in time order, trends; else nothing.
std::string describe_outcome_trend(const Eigen::VectorXd& y);

}  // namespace analyze
