// Draws Propositions 1 and 4 of Montiel Olea and Velez: run this, then `gnuplot paper_figures.gp`.
#include <fstream>
#include <iostream>
#include <lfm/lfm.hpp>

namespace {

/// The mean distance between the exact and plug-in expected losses of one action.
template <lfm::Family F>
double gap(const lfm::FactorModel<double>& factors, F family, const lfm::Linear<double>& eta,
           const Eigen::MatrixXd& x) {
  const lfm::Model model(factors, family, eta);
  const lfm::AbsoluteLoss loss;
  return (lfm::expected_loss(model.predictive(x), loss, 1.0) -
          lfm::expected_loss(model.plug_in(x), loss, 1.0))
      .cwiseAbs()
      .mean();
}

}  // namespace

int main() {
  const Eigen::MatrixXd loadings = Eigen::MatrixXd::Random(10240, 3);
  const lfm::Linear eta(Eigen::Vector3d(0.8, -0.5, 0.3));
  std::mt19937_64 engine(1);
  std::ofstream script("paper_figures.gp");
  script << "$data << END\n";
  for (lfm::Index k = 10; k <= loadings.rows(); k *= 2) {
    const lfm::FactorModel factors(loadings.topRows(k), Eigen::VectorXd::Ones(k));
    const lfm::Model model(factors, lfm::Gaussian(0.5), eta);
    const Eigen::MatrixXd x = lfm::simulate(factors, 500, engine).covariates;
    script << k;
    for (const auto& map :
         {lfm::outcome_mean_map(model), lfm::factor_mean_map(factors), lfm::wlse_map(factors)}) {
      script << ' ' << lfm::nuisance_information(factors, map);
    }
    script << ' ' << gap(factors, model.family(), eta, x) << ' '
           << gap(factors, lfm::Bernoulli(), eta, x) << ' ' << gap(factors, lfm::Poisson(), eta, x)
           << '\n';
  }
  script << R"(END
set terminal pngcairo size 1000,400 font ",11" noenhanced
set output "paper_figures.png"
set multiplot layout 1,2
set logscale xy
set grid
set format y "%g"
set style data linespoints
set xlabel "covariates k"
set xrange [8:13000]
set title "Proposition 1: the nuisance vanishes"
set ylabel "I(representation; noise), nats"
plot $data using 1:2 lw 2 pt 7 title "E[y|x]", "" using 1:3 lw 2 pt 7 title "E[z|x]", \
     "" using 1:4 with points pt 6 ps 2 lc "black" title "WLSE"
set title "Proposition 4: the plug-in becomes exact"
set ylabel "gap in expected absolute loss"
plot $data using 1:5 lw 2 pt 7 title "Gaussian", "" using 1:6 lw 2 pt 7 title "Bernoulli", \
     "" using 1:7 lw 2 pt 7 title "Poisson"
unset multiplot
)";
  std::cout << "wrote paper_figures.gp\n";
  return script ? 0 : 1;
}
