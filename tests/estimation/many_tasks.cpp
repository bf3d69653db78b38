#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

/// Gamma with shape 2 and mean e^eta.
struct Amount {
  using Scalar = double;
  static constexpr Support support{.lowest = 0};

  static double mean(double eta) { return std::exp(eta); }
  static double variance(double eta) { return std::exp(2 * eta) / 2; }
  static double cdf(double y, double eta) {
    const double scaled = 2 * y / mean(eta);
    return 1 - (1 + scaled) * std::exp(-scaled);
  }
  static double log_density(double y, double eta) {
    return std::log(4 * y) - 2 * eta - 2 * y / mean(eta);
  }
};

/// Outcomes that each have a direct effect. All but the first two have their own missing values.
MatrixXd several_outcomes(const Sample<double>& rows, Index outcomes) {
  Random random(8);
  MatrixXd y = rows.factors * normals(3, outcomes, random) +
               2 * rows.covariates.leftCols(outcomes) +
               0.3 * normals(rows.factors.rows(), outcomes, random);
  y.rightCols(outcomes - 2) = with_missing(y.rightCols(outcomes - 2), 0.1);
  return y;
}

/// Returns the passes of the joint fit over those of the last single one.
double check_against_separate_fits(Index n, Index k, Index outcomes, double tolerance) {
  Random random(5);
  const Sample<double> rows = three_factor_rows(n, normals(k, 3, random), random);
  const MatrixXd y = several_outcomes(rows, outcomes);
  const auto fits = fit_each<Gaussian>(rows.covariates, y);
  REQUIRE(std::ssize(fits) == outcomes);
  double passes = 0;
  for (Index c = 0; const auto& [model, summary] : fits) {
    const auto alone = fit<Gaussian>(rows.covariates, y.col(c++));
    CHECK(relative_error(model.coefficients(), alone.model.coefficients()) < tolerance);
    passes = static_cast<double>(summary.passes) / static_cast<double>(alone.summary.passes);
  }
  return passes;
}

}  // namespace

TEST_CASE("several outcomes get their separate fits, in the same passes") {
  CHECK(check_against_separate_fits(60, 30, 4, 1e-8) == 1);
}

TEST_CASE("so they do on large data", "[long]") {
  CHECK(check_against_separate_fits(250, 11000, 4, 1e-6) <= 1);
  CHECK(check_against_separate_fits(3000, 800, 3, 1e-6) < 1.3);
  // These are too large to copy. The elastic net then takes the passes of its slowest outcome.
  CHECK(check_against_separate_fits(250, 21000, 4, 1e-6) < 1.3);
  CHECK(check_against_separate_fits(24000, 200, 3, 1e-6) < 1.3);
}

TEST_CASE("the map of all their means is sufficient for each") {
  Random random(5);
  const Sample<double> rows = three_factor_rows(80, normals(20, 3, random), random);
  const MatrixXd& x = rows.covariates;
  MatrixXd y = several_outcomes(rows, 3);
  const auto fits = fit_each<Gaussian>(x, y);
  const LinearMap<double> all = outcome_mean_map(fits);
  for (Index c = 0; const auto& fitted : fits) {
    CHECK(relative_error(all(x).col(c++), fitted.model.outcome_mean(x)) < 1e-12);
  }
  CHECK(std::ranges::all_of(sufficiency(fits, all), &Sufficiency<double>::sufficient));
  const auto by_first = sufficiency(fits, outcome_mean_map(fits[0].model), x);
  CHECK((by_first[0].sufficient && !by_first[1].sufficient && !by_first[2].sufficient));

  y.col(1).setConstant(missing);
  CHECK_ERROR(std::invalid_argument, "column 1 of outcomes has 0 values", fit_each<Gaussian>(x, y));
  CHECK_ERROR(std::invalid_argument, "outcomes has 9 rows", fit_each<Gaussian>(x, y.topRows(9)));
}

TEST_CASE("given factors are kept, and serve fewer rows than there are factors") {
  const FactorModel<double> factors = random_factors(60, 15, 1);
  const auto rows = draw(factors, 212, 1);
  const MatrixXd x = rows.covariates.topRows(12);
  const VectorXd y = rows.factors.col(0);
  const auto [model, summary] = fit<Gaussian>(factors, x, y.head(12));
  CHECK(model.factors().loadings() == factors.loadings());
  CHECK(summary.report().starts_with("15 factors given, and 12 rows"));
  CHECK(relative_error(summary.log_likelihood, dense_log_likelihood(factors, x)) < 1e-10);
  CHECK(coverage(model.prediction_interval(rows.covariates.bottomRows(200), 0.9), y.tail(200)) >
        0.75);

  CHECK_ERROR(std::invalid_argument, "X has 59 columns",
              fit<Gaussian>(factors, x.leftCols(59), y.head(12)));
  CHECK_ERROR(std::invalid_argument, "option factors",
              fit<Gaussian>(factors, x, y.head(12), {.factors = 2}));
}

TEST_CASE("twelve labels suffice when the factors come from a thousand rows", "[long]") {
  double error = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed, 2);
    const MatrixXd loadings = normals(200, 3, random);
    const auto factors = fit_factors(three_factor_rows(1000, loadings, random).covariates).model;
    const Sample<double> few = three_factor_rows(12, loadings, random);
    error += squared_error(fit<Gaussian>(factors, few.covariates, few.outcome).model,
                           three_factor_rows(300, loadings, random)) /
             20;
  }
  CHECK(error <= 0.5);
}

TEST_CASE("given factors suit their own training rows, some of them, and new ones", "[long]") {
  // With k far above n, a row's own noise inflates its score, which would shrink predictions.
  std::array<double, 3> slopes{};
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed, 3);
    const MatrixXd loadings = 0.1 * normals(3000, 3, random);
    const Sample<double> own = three_factor_rows(100, loadings, random);
    const Sample<double> fresh = three_factor_rows(100, loadings, random);
    const Sample<double> test = three_factor_rows(300, loadings, random);
    const auto factors = fit_factors(own.covariates, {.factors = 3}).model;
    const auto slope = [&](const Sample<double>& rows, Index n) {
      const VectorXd means = fit<Gaussian>(factors, rows.covariates.topRows(n),
                                           rows.outcome.head(n), {.direct_effects = false})
                                 .model.outcome_mean(test.covariates);
      return means.dot(test.outcome) / means.squaredNorm() / 10;
    };
    slopes = {slopes[0] + slope(own, 100), slopes[1] + slope(own, 50),
              slopes[2] + slope(fresh, 100)};
  }
  for (const double slope : slopes) {
    CHECK(std::abs(slope - 1) < 0.15);
  }
}

TEST_CASE("a gamma regression finds its coefficients within their standard errors", "[long]") {
  const FactorModel<double> factors = random_factors(30, 2, 1);
  const VectorXd truth = vec({1, 0.5, -0.3});
  double squares = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const auto rows = draw(factors, 400, seed);
    Random random(seed, 4);
    const VectorXd y = (rows.factors * truth.tail(2)).unaryExpr([&](double index) {
      return -std::log(random.uniform() * random.uniform()) / 2 * std::exp(truth(0) + index);
    });
    const auto fitted = fit<Amount>(factors, rows.covariates, y, {.direct_effects = false});
    const Linear<double>& found = fitted.model.natural_parameter();
    squares += ((vec({found.intercept(), found.alpha()(0), found.alpha()(1)}) - truth)
                    .cwiseQuotient(fitted.standard_errors()))
                   .squaredNorm() /
               120;
  }
  // A mean of 120 squared standard normals has the standard deviation 0.13.
  CHECK(std::abs(squares - 1) < 0.4);
}

}  // namespace lfm::test
