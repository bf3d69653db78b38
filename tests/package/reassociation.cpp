// Built with -ffast-math -fno-finite-math-only, under which tanh must still be right.
#include <cmath>
#include <lfm/model/network.hpp>

int main() {
  const Eigen::MatrixXd inputs = Eigen::VectorXd::LinSpaced(64, -6.3, 6.3);
  const Eigen::MatrixXd outputs = lfm::detail::activated<double>(inputs, lfm::Activation::tanh);
  for (Eigen::Index i = 0; i < inputs.size(); ++i) {
    if (!(std::abs(outputs(i) - std::tanh(inputs(i))) < 1e-14)) {
      return 1;
    }
  }
}
