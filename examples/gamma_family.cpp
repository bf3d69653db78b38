// A family of your own: a positive outcome that is Gamma with shape 3 and mean e^eta.
#include <iostream>
#include <lfm/lfm.hpp>

struct Gamma {
  using Scalar = double;
  static constexpr lfm::Support support{.lowest = 0};
  double shape;

  static double mean(double eta) { return std::exp(eta); }
  double variance(double eta) const { return std::exp(2 * eta) / shape; }
  double cdf(double y, double eta) const {
    return Eigen::numext::igamma(shape, shape * y / mean(eta));
  }
  double log_density(double y, double eta) const {
    const double scaled = shape * y / mean(eta);
    return shape * std::log(scaled) - scaled - std::log(y * std::tgamma(shape));
  }
};

int main() {
  const lfm::FactorModel factors(Eigen::Vector3d(1, 2, 3), Eigen::Vector3d(1, 1, 9));
  const lfm::Model model(factors, Gamma{3}, lfm::Linear(Eigen::VectorXd::Ones(1)));
  const auto y = model.predictive(Eigen::Vector3d(1, 2, 6));  // Here eta is N(1, 1/7).

  const auto reserve = lfm::best_action(y, lfm::CheckLoss(0.95));
  const auto relative = lfm::best_action(
      y, [](double outcome, double action) { return std::pow(action / outcome - 1, 2); });
  std::cout << "mean " << y.mean() << ", 95% reserve " << reserve.action
            << ", best under relative error " << relative.action << '\n';

  // Fitting needs nothing more of the family. Here log E y = 1 + 0.5 x_0, which is a regressor.
  std::mt19937_64 engine(1);
  const lfm::FactorModel wide(Eigen::MatrixXd::Random(30, 2), Eigen::VectorXd::Ones(30));
  const Eigen::MatrixXd X = lfm::simulate(wide, 500, engine).covariates;
  const Eigen::VectorXd amounts = X.col(0).unaryExpr(
      [&](double x) { return std::gamma_distribution(3.0, std::exp(1 + 0.5 * x) / 3)(engine); });
  const auto fitted = lfm::fit(Gamma{3}, X, amounts, {.regressors = {0}});
  std::cout << "coefficient " << fitted.model.direct_effects()(0) << ", standard error "
            << fitted.standard_errors().tail(1) << '\n';

  // By hand: E y = e^(m + v/2), and the last action is E[1/y] / E[1/y^2] = e^(m - 3v/2) / 3.
  const bool right = std::abs(y.mean() - std::exp(1 + 0.5 / 7)) < 1e-9 &&
                     std::abs(relative.action - std::exp(1 - 1.5 / 7) / 3) < 1e-5;
  return right ? 0 : 1;
}
