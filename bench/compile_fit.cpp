// A program that fits and predicts, whose compile time race.py measures.
#include <lfm/lfm.hpp>

Eigen::VectorXd fit_and_predict(const Eigen::MatrixXd& x, const Eigen::VectorXd& y) {
  return lfm::fit<lfm::Gaussian>(x, y).model.outcome_mean(x);
}
