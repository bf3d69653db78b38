// Tells three kinds of tumour apart by 1,000 genes: docs/tutorials/classes.md.
#include <lfm/lfm.hpp>
#include <print>

#include "plot.hpp"

int main() {
  // Stand-in data: the kind goes with two of five factors, and with one gene.
  std::mt19937_64 engine(1);
  const lfm::FactorModel genes(0.4 * Eigen::MatrixXd::Random(1000, 5), Eigen::VectorXd::Ones(1000));
  const auto rows = lfm::simulate(genes, 4400, engine);
  Eigen::VectorXi kinds(4400);
  for (lfm::Index i = 0; i < kinds.size(); ++i) {
    Eigen::Vector3d(rows.factors(i, 0), rows.factors(i, 1), rows.covariates(i, 7))
        .maxCoeff(&kinds(i));
  }
  const Eigen::MatrixXd X = rows.covariates.topRows(400);
  const Eigen::MatrixXd X_new = rows.covariates.bottomRows(4000);
  const Eigen::VectorXd actual = kinds.tail(4000).cast<double>();

  const auto [model, summary] = lfm::fit<lfm::Categorical>(X, kinds.head(400));
  const Eigen::MatrixXd p = model.probabilities(X_new);
  std::println("{}the first patient: {::.2f}\n", summary.report(), Eigen::VectorXd(p.row(0)));

  const auto patients = model.predictive(X_new);
  const auto likeliest = lfm::best_action(patients, lfm::ZeroOneLoss());
  std::println("errors: {:.1f}% expected, {:.1f}% made\n", 100 * likeliest.expected_loss.mean(),
               100 * actual.binaryExpr(likeliest.action, lfm::ZeroOneLoss()).mean());

  const auto scores = lfm::information_losses(model, lfm::factor_mean_map(model.factors()));
  std::println("the factor scores lose {:.2f} nats, and {:.0f} points of accuracy",
               scores.information, 100 * scores.operation);
  Eigen::MatrixXd lost(4, 3);
  for (lfm::Index at = 0; const lfm::Index cells : {4, 8, 16, 32}) {
    const auto tree = lfm::tree_partition(model.probabilities(X), {.cells = cells});
    const auto losses = lfm::estimate_losses(p, lfm::cells_of(tree, p));
    std::println("{:2} cells lose {:.2f} nats, and {:.1f} points", cells, losses.information.value,
                 100 * losses.operation.value);
    lost.row(at++) << static_cast<double>(cells), losses.information.value, losses.operation.value;
  }

  // A row for each kind, and a column for each treatment. The last column is a biopsy.
  const lfm::CostMatrix costs(Eigen::MatrixXd{{0, 2, 2, 0.5}, {2, 0, 2, 0.5}, {10, 10, 0, 0.5}});
  const auto best = lfm::best_action(patients, costs);
  std::println(
      "\nbiopsies: {} of 4000; mean cost {:.2f}, against {:.2f} for treating the likeliest kind",
      (best.action.array() == 3).count(), actual.binaryExpr(best.action, costs).mean(),
      actual.binaryExpr(likeliest.action, costs).mean());

  Eigen::MatrixXd actions(4000, 3);
  actions << p.rightCols(2), best.action;
  return write_plot("classes", {lost, actions}, R"gp(set multiplot layout 1,2
set title "What a quantizer loses"; set key on; set logscale x 2; set xlabel "cells"; set yrange [0:*]
plot $t0 using 1:2 with linespoints pt 7 title "nats", "" using 1:3 with linespoints pt 7 title "error rate"
set title "The best action"; unset logscale; set xlabel "P(kind 1)"; set ylabel "P(kind 2)"
plot for [a=0:3] $t1 using 1:($3 == a ? $2 : NaN) pt 7 ps 0.4 title (a < 3 ? "treat kind ".a : "biopsy"))gp")
             ? 0
             : 1;
}
