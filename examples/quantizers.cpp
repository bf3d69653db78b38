// Draws four quantizers of two factor scores, and what they cost a classifier as cells are added:
// run this, then `gnuplot quantizers.gp`.
#include <fstream>
#include <iostream>
#include <lfm/lfm.hpp>

namespace {

using Partition = lfm::Partition<double>;

/// Writes the cuts below a node, within a box whose columns are its corners, as line segments.
void write_cuts(std::ostream& out, const Partition& partition, lfm::Index number,
                const Eigen::Matrix2d& box) {
  const Partition::Node& node = partition.nodes()[static_cast<std::size_t>(number)];
  Eigen::Matrix2d bin = box;
  for (std::size_t i = 0; i < node.bins.size(); ++i) {
    bin(node.axis, 1) = i < node.cuts.size() ? node.cuts[i] : box(node.axis, 1);
    if (node.bins[i].next != 0) {
      write_cuts(out, partition, node.bins[i].next, bin);
    }
    bin(node.axis, 0) = bin(node.axis, 1);
    out << bin.transpose() << "\n\n";
  }
}

}  // namespace

int main() {
  std::mt19937_64 engine(1);
  const lfm::Model model(
      lfm::FactorModel(Eigen::MatrixXd::Random(30, 2), Eigen::VectorXd::Ones(30)), lfm::Bernoulli(),
      lfm::Linear(Eigen::Vector2d(2, 1.2)));
  const Eigen::MatrixXd training = lfm::simulate(model, 100000, engine).covariates;
  const Eigen::MatrixXd test = lfm::simulate(model, 300000, engine).covariates;
  const Eigen::MatrixXd points = model.factors().factor_mean(training);
  const Eigen::MatrixXd test_points = model.factors().factor_mean(test);
  const lfm::Vector<lfm::Index> decisions =
      lfm::best_action(model.predictive(training), lfm::ZeroOneLoss()).action.cast<lfm::Index>();
  Eigen::MatrixXd posteriors(test.rows(), 2);
  posteriors.col(1) = model.outcome_mean(test);
  posteriors.col(0) = 1 - posteriors.col(1).array();

  const Eigen::Matrix2d box{{-4, 4}, {-4, 4}};
  const auto schemes = [&](lfm::Index bins) {
    return std::vector<Partition>{
        lfm::product_partition(box.transpose(), bins), lfm::gessaman_partition(points, bins),
        lfm::tree_partition(points, {.cells = bins * bins}),
        lfm::asymmetric_partition(points, {decisions.begin(), decisions.end()},
                                  {.cells = bins * bins})};
  };
  std::ofstream script("quantizers.gp");
  script << "$losses << END\n";
  for (const lfm::Index bins : {2, 4, 8, 16, 32}) {
    script << bins * bins;
    for (const Partition& partition : schemes(bins)) {
      const auto losses = lfm::estimate_losses(posteriors, partition.cells(test_points));
      script << ' ' << losses.information.value << ' ' << losses.operation.value << ' '
             << losses.weak.value;
    }
    script << '\n';
  }
  for (int scheme = 0; const Partition& partition : schemes(8)) {
    script << "END\n$cuts" << ++scheme << " << END\n";
    write_cuts(script, partition, 0, box);
  }
  script << R"(END
set terminal pngcairo size 1200,700 font ",11" noenhanced
set output "quantizers.png"
names = "product Gessaman tree asymmetric"
set multiplot
set size 0.25,0.46
set clip two
unset tics
do for [s=1:4] {
  set origin (s-1)/4.0,0.54
  set title word(names,s).", 64 cells"
  plot [-3:3][-3:3] "$cuts".s with lines lc s notitle, -2*x/1.2 dt 2 lc "black" notitle
}
set size 0.333,0.54
set tics
set grid
set logscale xy
set format y "%.0e"
set xlabel "cells"
set key bottom left
array titles[3] = ["information loss, nats", "operation loss", "weak information loss, nats"]
do for [l=1:3] {
  set origin (l-1)/3.0,0
  set title titles[l]
  plot [3:1400][1e-6:0.3] for [s=1:4] $losses using 1:(column(3*s+l-2)) with linespoints lw 2 pt 7 lc s title word(names,s)
}
unset multiplot
)";
  std::cout << "wrote quantizers.gp\n";
  return script ? 0 : 1;
}
