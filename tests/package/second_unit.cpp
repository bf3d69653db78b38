// Built without OpenMP and linked before a file that has it, so the linker prefers this file's
// inline functions. No definition may be doubled, and none may depend on the flag.
#include <lfm/lfm.hpp>

double risk_of_equal_weights(const lfm::FactorModel<double>& factors) {
  const Eigen::VectorXd weights = Eigen::VectorXd::Ones(factors.covariate_count());
  return lfm::CovarianceOperator(factors).variance(weights).total;
}
