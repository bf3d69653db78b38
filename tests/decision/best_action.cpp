#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

/// The mean gap of Proposition 4 over some rows, for a fixed action.
template <class F>
double plug_in_gap(const F& family, Index k) {
  const Model model(random_factors(k, 2, 1), family, Linear<double>(vec({0.7, -0.4}), 0.3));
  const MatrixXd x = draw(model, 200, 2).covariates;
  const CheckLoss<double> loss(0.3);
  return (expected_loss(model.predictive(x), loss, 0.5) -
          expected_loss(model.plug_in(x), loss, 0.5))
      .cwiseAbs()
      .mean();
}

double linex(double y, double action) { return std::exp(y - action) - (y - action) - 1; }

}  // namespace

TEST_CASE("Proposition 3: E[y|x] alone gives every decision") {
  const Model model(random_factors(10, 3, 1), Gaussian<double>(0.4),
                    Linear<double>(vec({1, 2, -1}), 1));
  const VectorXd x = draw(model, 1, 2).covariates.transpose();
  const auto check = [&](const auto& loss) {
    const Decision<double> from_x = best_action(model.predictive(x), loss);
    const Decision<double> from_mean =
        best_action(model.predictive_from_mean(model.outcome_mean(x)), loss);
    CHECK(std::abs(from_mean.action - from_x.action) < 1e-6);
    CHECK(relative_error(risk(model, outcome_mean_map(model), loss).value, from_x.expected_loss) <
          1e-9);
  };
  check(SquaredLoss<double>());
  check(AbsoluteLoss<double>());
  check(CheckLoss<double>(0.05));
  check(&linex);
}

TEST_CASE("Proposition 4: the plug-in's gap falls as k grows") {
  const auto check = [](const auto& family) {
    CHECK(plug_in_gap(family, 100) < plug_in_gap(family, 10) / 4);
    CHECK(plug_in_gap(family, 1000) < plug_in_gap(family, 100) / 4);
  };
  check(Gaussian<double>(0.5));
  check(Bernoulli<double>());
  check(Poisson<double>());
}

TEST_CASE("any loss, over any set of actions") {
  const Predictive y(Gaussian<double>(2), 1, 1);
  // Under the linex loss the best action for a normal outcome is its mean plus half its variance.
  CHECK(std::abs(best_action(y, &linex).action - 2.5) < 1e-6);
  CHECK(relative_error(best_action(y, &linex).expected_loss, 1.5) < 1e-10);
  CHECK(best_action(y, &linex, Interval<double>{-1, 2}).action == 2);
  CHECK(best_action(y, SquaredLoss<double>(), Interval<double>{3, 4}).action == 3);
  CHECK(best_action(y, &linex, std::vector<double>{0, 2.4, 3}).action == 2.4);
  CHECK(std::abs(
            best_action(y, [](double t, double a) { return detail::square(t + 1e4 - a); }).action -
            10001) < 1e-3);
  CHECK(relative_error(expected_loss(
                           y, [](double t, double) { return t > 2.7 ? 1.0 : 0.0; }, 0),
                       std::erfc(1.7 / std::sqrt(6.0)) / 2) < 1e-8);

  const CostMatrix<double> costs(MatrixXd{{0, 1, 0.4}, {9, 0, 0.4}});
  const auto choice = [&](double p) {
    return best_action(Predictive(Bernoulli<double>(), std::log(p / (1 - p)), 0), costs);
  };
  CHECK(choice(0.01).action == 0);
  CHECK(choice(0.3).action == 2);
  CHECK(relative_error(choice(0.9).expected_loss, 0.1) < 1e-14);
}

TEST_CASE("a batch decides as its rows do, and risk is their mean loss") {
  const Model model(random_factors(6, 2, 1, 0.7), Poisson<double>(),
                    Linear<double>(vec({0.5, 0.3}), 1), 0.05);
  const Sample<double> sample = draw(model, 40000, 2);
  const MatrixXd& x = sample.covariates;
  const CheckLoss<double> loss(0.8);
  const Decision<VectorXd> best = best_action(model.predictive(x), loss);
  CHECK(best.action(17) == best_action(model.predictive(x.row(17)), loss).action);
  const double full = risk(model, loss).value;
  CHECK(relative_error(best.expected_loss.mean(), full) < 0.01);  // About four standard errors.
  CHECK(relative_error(sample.outcome.binaryExpr(best.action, loss).mean(), full) < 0.025);
  const LinearMap<double> first(MatrixXd::Identity(1, 6));
  const double compressed = risk(model, first, loss).value;
  CHECK(compressed > full);
  const Model same(model.factors(), model.family(),
                   [&](const VectorXd& z) { return model.natural_parameter()(z); }, 0.05, {1e-3});
  CHECK(relative_error(risk(same, first, loss).value, compressed) < 0.01);
}

TEST_CASE("bad tasks are named") {
  const Predictive y(Gaussian<double>(1), 0, 0);
  CHECK_ERROR(std::domain_error, "tau is 1", CheckLoss<double>(1));
  CHECK_ERROR(std::domain_error, "p is 0", y.quantile(0));
  CHECK_ERROR(std::invalid_argument, "actions is empty",
              best_action(y, &linex, std::vector<double>{}));
  CHECK_ERROR(std::invalid_argument, "empty", best_action(y, &linex, Interval<double>{1, 0}));
  using Pointer = double (*)(double, double);
  CHECK_ERROR(std::domain_error, "NaN",
              expected_loss(y, +[](double t, double) { return std::log(t); }, 0));
  CHECK_ERROR(std::domain_error, "no action is best",
              best_action(y, +[](double t, double a) { return t - a; }));
  for (const Pointer loss : {+[](double t, double) { return std::exp(t * t); },
                             +[](double t, double) { return std::exp(t * t / 2); },
                             +[](double t, double a) { return 1 / std::abs(t - a); },
                             +[](double t, double) { return 1 / (t - 0.3); }}) {
    CHECK_ERROR(std::domain_error, "no finite expectation", expected_loss(y, loss, 0));
  }
}

TEST_CASE("a loss may jump anywhere") {
  const Predictive y(Gaussian<double>(1), 0, 0);
  const auto below = [](double t) { return std::erfc(-t / std::numbers::sqrt2) / 2; };
  for (const double half : {0.5, 0.03}) {
    const auto outside = [half](double outcome, double action) {
      return std::abs(outcome - action) > half ? 1.0 : 0.0;
    };
    const auto shifted = [&](double outcome, double action) {
      return outside(outcome, action + 0.7);
    };
    for (int step = -200; step <= 200; ++step) {
      const double at = 0.00992 * step;
      CHECK(std::abs(expected_loss(y, shifted, at - 0.7) -
                     (1 - below(at + half) + below(at - half))) < 1e-8);
    }
  }
  // Of Poisson(1), 0 and 1 each have probability 1/e, and an action between them covers both.
  const auto off = [](double outcome, double action) {
    return std::abs(outcome - action) > 0.75 ? 1.0 : 0.0;
  };
  CHECK(relative_error(best_action(Predictive(Poisson<double>(), 0, 0), off).expected_loss,
                       1 - 2 / std::numbers::e) < 1e-12);
}

}  // namespace lfm::test
