#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

struct Gamma {
  using Scalar = double;
  static constexpr Support support{.lowest = 0};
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

double squared(double y, double action) { return (y - action) * (y - action); }

}  // namespace

TEST_CASE("a density that is infinite at its limit has its expectations") {
  for (const double shape : {0.02, 0.3, 1.0}) {
    CAPTURE(shape);
    const Predictive y(Gamma{shape}, 0.5, 0);
    const double mean = std::exp(0.5);
    CHECK(relative_error(expected_loss(y, AbsoluteLoss<double>(), 0.0), mean) < 1e-8);
    CHECK(relative_error(expected_loss(y, squared, 1.0), mean * mean / shape + squared(mean, 1)) <
          1e-8);
    CHECK(relative_error(y.cdf(y.quantile(0.1)), 0.1) < 1e-9);
    CHECK_ERROR(std::domain_error, "no finite expectation",
                expected_loss(y, [](double outcome, double) { return 1 / outcome; }, 0.0));
  }
}

TEST_CASE("a far tail keeps its digits, and nothing lies outside the support") {
  const Predictive exponential(Gamma{1}, 0, 0);
  for (const double t : {8.0, 50.0, 300.0}) {
    CHECK(relative_error(exponential.survival(t), std::exp(-t)) < 1e-8);
  }
  CHECK(exponential.log_density(-1) == -detail::infinity<double>);
  CHECK(Bernoulli<double>().log_density(0.5, 0) == -detail::infinity<double>);
  CHECK(Poisson<double>().log_density(1.5, 0) == -detail::infinity<double>);
  CHECK(Poisson<double>().log_density(-1, 0) == -detail::infinity<double>);
}

TEST_CASE("a callable loss has its expectation under vast or very skewed counts") {
  for (const auto& [eta, variance] :
       {std::pair{0.0, 9.0}, {25.0, 0.01}, {36.0, 0.0}, {40.0, 0.01}, {60.0, 0.0}}) {
    CAPTURE(eta, variance);
    const Predictive y(Poisson<double>(), eta, variance);
    const double mean = std::exp(eta + variance / 2);
    const double spread = mean + mean * mean * std::expm1(variance);
    // At e^60 a standard deviation is only 600 steps of a double.
    const double tolerance = eta < 50 ? 1e-6 : 1e-2;
    CHECK(relative_error(expected_loss(y, squared, mean), spread) < tolerance);
    if (eta > 30) {
      CHECK(relative_error(best_action(y, squared).expected_loss, spread) < tolerance);
    }
  }
}

TEST_CASE("the search finds the lower of two valleys") {
  const Predictive y(Gaussian(1.0), 3, 0);
  for (const double far : {9.0, 40.0, 5000.0}) {
    const auto loss = [far](double outcome, double action) {
      return action < 3 + far / 2 ? 1 + squared(outcome, action) : squared(outcome + far, action);
    };
    const auto best = best_action(y, loss, Interval<double>{.lowest = 0});
    CHECK(std::abs(best.action - 3 - far) < 1e-4);
    CHECK(relative_error(best.expected_loss, 1) < 1e-8);
  }
}

}  // namespace lfm::test
