// Screening, where missing a case costs ten times a false alarm, and a further test is possible.
#include <iostream>
#include <lfm/lfm.hpp>

int main() {
  std::mt19937_64 engine(1);
  const lfm::Model truth(
      lfm::FactorModel(Eigen::MatrixXd::Random(200, 2), Eigen::VectorXd::Ones(200)),
      lfm::Bernoulli(), lfm::Linear(Eigen::Vector2d(2, -1), -2));
  const auto training = lfm::simulate(truth, 1000, engine);
  const auto test = lfm::simulate(truth, 5000, engine);
  const auto fitted = lfm::fit<lfm::Bernoulli>(training.covariates, training.outcome);

  // Rows are outcomes (well, ill), and columns are actions (dismiss, treat, test again).
  const lfm::CostMatrix costs(Eigen::MatrixXd{{0, 1, 0.6}, {10, 0, 0.6}});
  const auto patients = fitted.model.predictive(test.covariates);
  const auto best = lfm::best_action(patients, costs);
  const auto likeliest = lfm::best_action(patients, lfm::ZeroOneLoss());
  std::cout << "mean cost of the best actions: "
            << test.outcome.binaryExpr(best.action, costs).mean() << " (expected "
            << best.expected_loss.mean() << ")\nof acting on the likelier class: "
            << test.outcome.binaryExpr(likeliest.action, costs).mean() << '\n';

  const lfm::LinearMap five_markers(Eigen::MatrixXd::Identity(5, 200));
  std::cout << "expected with five markers only: "
            << lfm::risk(fitted.model, five_markers, costs).value << '\n';
}
