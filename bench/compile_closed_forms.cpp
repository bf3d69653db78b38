// A program that calls only the closed forms, whose compile time race.py measures.
#include <lfm/lfm.hpp>

double closed_forms(const Eigen::MatrixXd& loadings, const Eigen::VectorXd& noise,
                    const Eigen::VectorXd& alpha, const Eigen::MatrixXd& x) {
  const lfm::FactorModel factors(loadings, noise);
  const lfm::Model model(factors, lfm::Gaussian(1.0), lfm::Linear(alpha));
  const auto map = lfm::wlse_map(factors);
  return factors.factor_mean(x).sum() + factors.log_density(x).sum() + model.outcome_mean(x).sum() +
         lfm::sufficiency(model, map).information_loss + lfm::nuisance_information(factors, map);
}
