// The safest portfolio of 100 stocks from a year of returns: its predicted risk, and what follows.
// See docs/tutorials/risk.md.
#include <lfm/lfm.hpp>
#include <print>

#include "plot.hpp"

namespace {

Eigen::VectorXd minimum_variance(const lfm::FactorModel<double>& model) {
  const Eigen::VectorXd weights =
      lfm::CovarianceOperator(model).solve(Eigen::VectorXd::Ones(model.covariate_count()));
  return weights / weights.sum();
}

}  // namespace

int main() {
  // Stand-in returns, in percent: a market, four sectors, and noise with jumps.
  std::mt19937_64 engine(1);
  Eigen::MatrixXd exposures = 0.5 * Eigen::MatrixXd::Random(100, 5);
  exposures.col(0).array() += 1;
  Eigen::MatrixXd returns =
      lfm::simulate(lfm::FactorModel(exposures, Eigen::VectorXd::Constant(100, 0.2)), 2250, engine)
          .covariates;
  for (double& value : returns.reshaped()) {
    value += std::student_t_distribution(4.0)(engine);
  }
  Eigen::MatrixXd past = returns.topRows(250);
  past(17, 42) = -9999;  // A vendor's code for "no price".
  const Eigen::MatrixXd future = returns.bottomRows(2000);

  const auto model = lfm::fit_covariance(past).model;
  const Eigen::VectorXd weights = minimum_variance(model);
  const lfm::CovarianceOperator covariance(model);
  const auto cells = lfm::diagnose(model, past).cells;
  const auto worst =
      std::ranges::max(cells, {}, [](auto cell) { return std::abs(cell.deviations); });
  std::println("the wildest cell is in row {}, column {}", worst.row, worst.column);
  past(worst.row, worst.column) = std::numeric_limits<double>::quiet_NaN();

  const double held_out = lfm::held_out_risk(past, minimum_variance);
  const auto yearly = [](double variance) { return std::sqrt(252 * variance); };
  std::println("volatility by the model {:.2f}%, on days held out {:.2f}%, realised {:.2f}%",
               yearly(covariance.variance(weights).total), yearly(held_out),
               yearly((future * weights).squaredNorm() / 2000));
  std::println("the first factor carries {:.0f}% of the variance, and no stock over {:.1f}%",
               100 * covariance.variance_by_factor(weights)(0) / covariance.variance(weights).total,
               100 * covariance.variance_by_covariate(weights).maxCoeff() /
                   covariance.variance(weights).total);

  const double budget = 5;  // The yearly volatility that we may run, in percent.
  std::println("to keep within {}%, invest {:.0f}% of the money", budget,
               100 * budget / yearly(held_out));

  Eigen::MatrixXd path(2000, 3);
  for (lfm::Index days = 1; days <= 2000; ++days) {
    path.row(days - 1) << yearly((future.topRows(days) * weights).squaredNorm() /
                                 static_cast<double>(days)),
        yearly(held_out), yearly(covariance.variance(weights).total);
  }
  return write_plot("portfolio_risk", {path},
                    R"(set key on bottom; set xrange [20:*]; set yrange [0:*]
set xlabel "days after the fit"; set ylabel "yearly volatility, %"; set style data lines
plot $t0 using 1 lw 2 title "realised so far", "" using 2 lw 2 title "held_out_risk", "" using 3 lw 2 title "the model's own")")
             ? 0
             : 1;
}
