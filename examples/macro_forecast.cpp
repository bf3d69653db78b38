// Forecast next month's growth from its own lags and a wide panel, whose latest month is only
// partly published. See docs/tutorials/risk.md.
#include <iomanip>
#include <iostream>
#include <lfm/lfm.hpp>

#include "plot.hpp"

int main() {
  constexpr lfm::Index months = 240;
  constexpr lfm::Index series = 120;
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  std::mt19937_64 engine(1);
  const lfm::Model economy(
      lfm::FactorModel(Eigen::MatrixXd::Random(series, 3), Eigen::VectorXd::Ones(series)),
      lfm::Gaussian(0.09), lfm::Linear(Eigen::Vector3d(0.4, 0.2, 0), 0.2));
  auto [panel, state, next_growth] = lfm::simulate(economy, months, engine);
  Eigen::MatrixXd lags = Eigen::MatrixXd::Zero(months, 2);
  for (lfm::Index t = 1; t < months; ++t) {  // Each month carries on from the one before.
    panel.row(t) += 0.5 * panel.row(t - 1);
    lags.row(t) << next_growth(t - 1), lags(t - 1, 0);
    next_growth(t) +=
        0.4 * lags(t, 0) + 0.5 * state.row(t - 1).dot(economy.natural_parameter().alpha());
    state.row(t) += 0.5 * state.row(t - 1);
  }
  panel.topLeftCorner(60, 15).setConstant(unknown);     // Series that start late.
  panel.bottomRightCorner(1, 50).setConstant(unknown);  // The ragged end.
  const double actual = std::exchange(next_growth(months - 1), unknown);

  // The lags are regressors: they are not shrunk, and stay out of the factors. The fit sees for
  // itself that neighbouring months are alike, and holds out runs of them.
  Eigen::MatrixXd X(months, 2 + series);
  X << lags, panel;
  const auto fitted = lfm::fit<lfm::Gaussian>(X, next_growth, {.regressors = {0, 1}});
  const auto now = X.row(months - 1);
  const Eigen::VectorXd bounds = fitted.prediction_interval(now, 0.9);
  std::cout << std::fixed << std::setprecision(2) << fitted.summary.report()
            << "first lag:   " << fitted.model.direct_effects()(0) << " +- "
            << fitted.standard_errors().tail(2)(0)
            << "\nforecast:    " << fitted.model.outcome_mean(now) << ", 90% within [" << bounds(0)
            << ", " << bounds(1) << "]\n";

  // Each point of growth that the plan overstates costs four times one that it understates.
  std::cout << "plan for:    "
            << lfm::best_action(fitted.model.predictive(now), lfm::CheckLoss(0.2)).action << '\n';

  // Stock and Watson's estimator, with Bai and Ng's criterion and interval.
  const auto components =
      lfm::fit_principal_components(panel, {.criterion = lfm::Criterion::bai_ng_2});
  const auto forecast = lfm::forecast(components, panel, next_growth, 0.9, lags);
  std::cout << "components:  " << forecast.mean << ", 90% within [" << forecast.outcome_lower
            << ", " << forecast.outcome_upper << "]\nwhat happened: " << actual << '\n';

  Eigen::MatrixXd recent(36, 4);
  recent << next_growth.tail(36), fitted.model.outcome_mean(X.bottomRows(36)),
      fitted.prediction_interval(X.bottomRows(36), 0.9);
  recent(35, 0) = actual;
  return write_plot("macro_forecast", {recent},
                    R"(set key on above; set xlabel "months before now"; set ylabel "growth"
plot $t0 using ($0 - 35):3:4 with filledcurves lc "#d0e4f2" title "90% interval", \
  "" using ($0 - 35):2 with lines lw 2 lc 1 title "fitted, and last the forecast", "" using ($0 - 35):1 pt 7 lc "black" title "actual")")
             ? 0
             : 1;
}
