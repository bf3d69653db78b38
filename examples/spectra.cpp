// Calibrates a spectrometer for the fat in meat: docs/tutorials/spectra.md. Run it from the
// checkout.
#include <lfm/json.hpp>
#include <print>

#include "plot.hpp"

int main() {
  std::ifstream file("examples/data/tecator.csv");
  file.exceptions(std::ios::failbit);
  file.ignore(9999, '\n');
  Eigen::MatrixXd table(215, 103);  // 100 channels, then water, fat and protein.
  for (double& cell : table.reshaped<Eigen::RowMajor>()) {
    (file >> cell).ignore();
  }
  const Eigen::MatrixXd X = table.topLeftCorner(172, 100);
  const Eigen::VectorXd fat = table.col(101).head(172);
  const Eigen::MatrixXd X_new = table.bottomLeftCorner(43, 100);
  const Eigen::VectorXd fat_new = table.col(101).tail(43);

  const auto [model, summary] = lfm::fit<lfm::Gaussian>(X, fat);
  const Eigen::VectorXd predicted = model.outcome_mean(X_new);
  std::println("{}squared error on new samples: {:.2f}\n", summary.report(),
               (predicted - fat_new).squaredNorm() / 43);

  const Eigen::VectorXd slopes = model.coefficients();
  lfm::Index steepest = 0;
  slopes.maxCoeff(&steepest);
  std::println("fat rises most with the absorbance at {} nm\n", 850 + 2 * steepest);

  Eigen::MatrixXd every_tenth = Eigen::MatrixXd::Zero(10, 100);
  every_tenth(Eigen::seqN(0, 10), Eigen::seqN(5, 10, 10)).setIdentity();
  const lfm::LinearMap instrument(every_tenth);
  const auto audit = lfm::sufficiency(model, instrument, X);
  std::println("ten channels lose {:.2f} nats, and add {:.2f} to the squared error",
               audit.information_loss, audit.excess_risk);
  std::println("their squared error on new samples: {:.2f}\n",
               (audit.decoder(instrument(X_new)) - fat_new).squaredNorm() / 43);

  Eigen::VectorXd scan = X_new.row(0);
  scan(40) += 0.01;  // A glitch of a third of a percent.
  const auto found = lfm::diagnose(model.factors(), scan);
  std::println("p-value {:.1g}; the worst cell is channel {}", found.p_value(0),
               found.cells.at(0).column);
  const double with_glitch = model.outcome_mean(scan);
  scan(found.cells.at(0).column) = std::numeric_limits<double>::quiet_NaN();
  std::println("fat with that channel {:.1f}%, without it {:.1f}%, in the laboratory {:.1f}%\n",
               with_glitch, model.outcome_mean(scan), fat_new(0));

  // A point of fat too few on the label costs nine times what a point too many does.
  const auto label = lfm::best_action(model.predictive(X_new), lfm::CheckLoss(0.9));
  std::println("the first label says {:.1f}%; {} of 43 labels are too low", label.action(0),
               (label.action.array() < fat_new.array()).count());

  std::ofstream out("fat.json");
  lfm::save(model, out);
  std::ifstream in("fat.json");
  const auto deployed = lfm::load<lfm::Model<lfm::Gaussian<double>>>(in);

  Eigen::MatrixXd results(43, 4);
  results << fat_new, predicted, deployed.prediction_interval(X_new, 0.9);
  return write_plot("spectra", {X.topRows(20).transpose(), slopes, results},
                    R"(set multiplot layout 1,3
set title "Twenty spectra"; set xlabel "nm"; set xtics 50
plot for [i=1:20] $t0 using (850 + 2 * $0):i with lines lc 1
set title "Coefficients"; plot $t1 using (850 + 2 * $0):1 with lines lw 2
set title "New samples, with 90% intervals"; set xlabel "fat, %"; set xtics 10
plot $t2 with yerrorbars pt 7 ps 0.6, x lc "black")")
             ? 0
             : 1;
}
