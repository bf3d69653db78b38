#include "support/reference.hpp"

#include "support/catch.hpp"

namespace lfm::test {
namespace {

template <class F, class L>
void check_decisions(const Predictive<F>& y, const L& loss, const Json& test, const Json& expected,
                     double rtol) {
  const VectorXd losses = vector_of(expected["losses"]);
  const auto as_callable = [&](double outcome, double action) { return loss(outcome, action); };
  for (Index i = 0; const double action : vector_of(test["actions"])) {
    CAPTURE(action);
    CHECK(relative_error(expected_loss(y, loss, action), losses(i)) <= rtol);
    CHECK(relative_error(expected_loss(y, as_callable, action), losses(i++)) <=
          std::max(rtol, 1e-8));
  }
  const Decision<double> best = best_action(y, loss);
  CHECK(std::abs(best.action - number(expected["optimal_action"])) <=
        number(expected["action_atol"]));
  CHECK(relative_error(best.expected_loss, number(expected["optimal_loss"])) <= rtol);
  if (!y.is_mixture()) {
    // A search pins the action to about the root of the rounding error, and the loss far closer.
    CHECK(relative_error(best_action(y, as_callable).expected_loss,
                         number(expected["optimal_loss"])) <= 1e-7);
  }
}

template <class F>
void check_row(const Predictive<F>& y, const Json& test, const std::string& kind, std::size_t row) {
  CAPTURE(kind, row);
  const auto check = [&](const auto& loss) {
    check_decisions(y, loss, test, test["expected"][kind][row], number(test[kind + "_rtol"]));
  };
  if (test["loss"] == "squared") {
    check(SquaredLoss<double>());
  } else if (test["loss"] == "absolute") {
    check(AbsoluteLoss<double>());
  } else if (test["loss"] == "check") {
    check(CheckLoss<double>(number(test["tau"])));
  } else {
    check(ZeroOneLoss<double>());
  }
}

template <class F>
void check_family(const F& family, const Json& test) {
  const MatrixXd x = matrix_of(test["x"]);
  const auto check = [&](const auto& natural) {
    const Model model(factors_of(test), family, natural);
    for (Index i = 0; i < x.rows(); ++i) {
      check_row(model.predictive(x.row(i)), test, "exact", static_cast<std::size_t>(i));
      check_row(model.plug_in(x)[i], test, "plug_in", static_cast<std::size_t>(i));
    }
  };
  const Json& eta = test["natural_parameter"];
  if (eta["type"] == "linear") {
    check(Linear<double>(vector_of(eta["alpha"]), number(eta["intercept"])));
  } else {
    check(Network<double>(
        {{matrix_of(eta["hidden_weights"]), vector_of(eta["hidden_biases"])},
         {vector_of(eta["output_weights"]).transpose(), vec({number(eta["output_bias"])})}},
        eta["activation"] == "relu" ? Activation::relu : Activation::tanh));
  }
}

}  // namespace

TEST_CASE("expected losses and best actions match the references") {
  const Json cases = reference("expected_loss.json")["cases"];
  REQUIRE(cases.size() == 28);
  on_each_width([&] {
    for (const Json& test : cases) {
      CAPTURE(test["name"]);
      if (test["family"] == "gaussian") {
        check_family(Gaussian<double>(number(test["outcome_noise_variance"])), test);
      } else if (test["family"] == "bernoulli") {
        check_family(Bernoulli<double>(), test);
      } else {
        check_family(Poisson<double>(), test);
      }
    }
  });
}

}  // namespace lfm::test
