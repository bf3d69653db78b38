#include "evaluation/trends.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <span>

#include "text.hpp"

namespace analyze {
namespace {

constexpr Eigen::Index fewest_rows = 10;

Eigen::ArrayXd observed(Eigen::ArrayXd series) {
  const auto holes = std::ranges::remove_if(std::span(series.data(), series.data() + series.size()),
                                            [](double v) { return std::isnan(v); });
  series.conservativeResize(series.size() - std::ssize(holes));
  return series;
}

Eigen::ArrayXd steps(const Eigen::ArrayXd& x) {
  return x.tail(x.size() - 1) - x.head(x.size() - 1);
}

/// Whether the series could be a random walk, for which the ratio of squared steps to
/// squared deviations is under 26 / n nineteen times in twenty. For independent rows it is
/// near 2, so however short the series it must also be under a quarter of that.
bool wanders(const Eigen::ArrayXd& x) {
  if (x.size() < fewest_rows) {
    return false;
  }
  const double limit = std::min(26 / static_cast<double>(x.size()), 0.5);
  const double squared_steps = steps(x).square().sum();
  return squared_steps > 0 && squared_steps < limit * (x - x.mean()).square().sum();
}

/// Whether column `j` moves by itself: its steps are not mostly those of the column beside it, as
/// in a spectrum, and it wanders even net of that column, which sorting by a shared cause cannot
/// do.
bool wanders_alone(const Eigen::MatrixXd& x, Eigen::Index j) {
  const Eigen::Index beside = j == 0 ? x.cols() - 1 : j - 1;
  // Adding zero times the other keeps the rows in which both are seen.
  const Eigen::ArrayXd own = observed(x.col(j) + 0 * x.col(beside));
  const Eigen::ArrayXd other = observed(x.col(beside) + 0 * x.col(j));
  if (beside == j || own.size() < fewest_rows || other.minCoeff() == other.maxCoeff()) {
    return true;
  }
  const auto net_of = [](const Eigen::ArrayXd& a, const Eigen::ArrayXd& b) {
    return Eigen::ArrayXd(a - ((a * b).sum() / b.square().sum() * b));
  };
  return 4 * net_of(steps(own), steps(other)).square().sum() > steps(own).square().sum() &&
         wanders(net_of(own, other - other.mean()));
}

/// Without dates the rows may only be sorted or in batches, so more evidence is needed.
bool trends(const Eigen::MatrixXd& x, Eigen::Index j, bool is_in_time_order) {
  const Eigen::ArrayXd values = observed(x.col(j));
  const auto is_sorted = [&] { return (steps(values) >= 0).all() || (steps(values) <= 0).all(); };
  return wanders(values) && (is_in_time_order || (!is_sorted() && wanders_alone(x, j)));
}

}  // namespace

std::string describe_trends(const Eigen::MatrixXd& x, const std::vector<std::string>& names,
                            bool is_in_time_order) {
  std::vector<std::string> trending;
  for (Eigen::Index j = 0; const std::string& name : names) {
    if (trends(x, j++, is_in_time_order)) {
      trending.push_back(name);
    }
  }
  // A few columns of sound data, such as interest rates, are slow enough to pass for trends.
  if (10 * trending.size() < names.size()) {
    return "";
  }
  return format_list(
             std::format("warning: {} of {} covariates trend: ", trending.size(), names.size()),
             trending) +
         "  Trending levels give spurious factors and intervals that are too narrow. Transform "
         "them\n"
         "  first: take differences, or log differences (returns, growth rates) of prices and "
         "totals.\n";
}

std::string describe_outcome_trend(const Eigen::VectorXd& y) {
  return wanders(observed(y)) ? "warning: the outcome trends; predict its change instead\n" : "";
}

}  // namespace analyze
