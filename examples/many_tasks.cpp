// Factors are learnt once from rows without labels, and then serve three outcomes with few labels.
#include <lfm/lfm.hpp>
#include <print>

int main() {
  std::mt19937_64 engine(1);
  const lfm::FactorModel truth(Eigen::MatrixXd::Random(200, 3), Eigen::VectorXd::Ones(200));
  const auto factors = lfm::fit_factors(lfm::simulate(truth, 1000, engine).covariates).model;

  // Thirty labelled rows. The last outcome also depends on one covariate, and has a gap.
  const auto labelled = lfm::simulate(truth, 30, engine);
  const Eigen::MatrixXd& X = labelled.covariates;
  Eigen::MatrixXd Y = labelled.factors + 0.3 * Eigen::MatrixXd::Random(30, 3);
  Y.col(2) += 2 * X.col(7);
  Y(4, 2) = std::numeric_limits<double>::quiet_NaN();

  std::print("{}\n", lfm::fit<lfm::Gaussian>(factors, X, Y.col(0)).summary.report());

  const auto fits = lfm::fit_each<lfm::Gaussian>(factors, X, Y);
  for (const auto& [name, map] : {std::pair("E[z|x]", lfm::factor_mean_map(factors)),
                                  std::pair("every E[y|x]", lfm::outcome_mean_map(fits))}) {
    for (int outcome = 0; const auto& audit : lfm::sufficiency(fits, map, X)) {
      std::println("{} loses {:.3f} nats about outcome {}", name, audit.information_loss,
                   outcome++);
    }
  }
}
