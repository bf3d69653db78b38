#include "support/catch.hpp"
#include "support/simulation.hpp"

namespace lfm::test {
namespace {

/// Three factors, of which the first five covariates also act on y directly.
Sample<double> with_five_effects(Index n, const MatrixXd& loadings, Random& random) {
  Sample<double> sample = three_factor_rows(n, loadings, random);
  sample.outcome += sample.covariates.leftCols(5).rowwise().sum();
  return sample;
}

/// Normal noise of standard deviation 1,000, with the identity link.
struct LargeUnitFamily {
  using Scalar = double;
  static constexpr Support support{};
  static double mean(double eta) { return eta; }
  static double variance(double /*eta*/) { return 1e6; }
  static double cdf(double y, double eta) { return std::erfc((eta - y) / std::sqrt(2e6)) / 2; }
  static double log_density(double y, double eta) { return -(y - eta) * (y - eta) / 2e6; }
};

}  // namespace

TEST_CASE("direct effects are found in every family, and said in the summary") {
  VectorXd gamma = VectorXd::Zero(12);
  gamma.head(2) << 0.8, -0.6;
  const auto check = [&]<class F>(const F& family) {
    const auto truth = Model(random_factors(12, 1, 1, 0.7), family, Linear(vec({0.3}), 0.5))
                           .with_direct_effects(gamma);
    const Sample<double> sample = draw(truth, 500, 2);
    const auto fitted = fit<F>(with_missing(sample.covariates, 0.02), sample.outcome);
    // A logit's slope from 500 rows has a standard error of about 0.12.
    CHECK((fitted.model.coefficients() - truth.coefficients()).cwiseAbs().maxCoeff() < 0.3);
    CHECK(fitted.summary.report().contains("with factors alone\nweights of the learners: factors"));
    CHECK_FALSE(fit<F>(sample.covariates, sample.outcome, {.direct_effects = false})
                    .model.has_direct_effects());
  };
  check(Gaussian(0.25));
  check(Bernoulli());
  check(Poisson());
}

TEST_CASE("on the paper's model direct effects are rare, and cost little", "[long]") {
  for (const auto& [n, k] : {std::pair<Index, Index>{200, 12}, {50, 100}, {100, 2000}}) {
    CAPTURE(n, k);
    double with = 0;
    double without = 0;
    int found = 0;
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      Random random(seed, 1);
      const MatrixXd loadings = normals(k, 3, random);
      const Sample<double> training = three_factor_rows(n, loadings, random);
      const Sample<double> test = three_factor_rows(200, loadings, random);
      const auto model = fit<Gaussian>(training.covariates, training.outcome).model;
      found += model.has_direct_effects() ? 1 : 0;
      with += squared_error(model, test);
      without += squared_error(
          fit<Gaussian>(training.covariates, training.outcome, {.direct_effects = false}).model,
          test);
    }
    CHECK(found <= 4);
    CHECK(with <= 1.03 * without);
  }
}

TEST_CASE("units and the kind of source do not change direct effects", "[long]") {
  for (const auto& [n, k] : {std::pair<Index, Index>{120, 60}, {700, 650}}) {
    CAPTURE(n, k);
    Random random(1);
    const MatrixXd loadings = normals(k, 3, random);
    const Sample<double> training = with_five_effects(n, loadings, random);
    const Sample<double> test = with_five_effects(200, loadings, random);
    const MatrixXd x = with_missing(training.covariates, 0.005);
    const auto fitted = fit<Gaussian>(x, training.outcome);
    CHECK(squared_error(fitted.model, test) < 0.7);  // 5.3 with factors alone.

    const auto streamed = fit<Gaussian>(in_chunks(x, 77), training.outcome);
    CHECK(streamed.summary.passes <= 45);
    CHECK(relative_error(streamed.model.coefficients(), fitted.model.coefficients()) < 1e-5);
    CHECK(relative_error(fit<Gaussian>(x.sparseView(), training.outcome).model.coefficients(),
                         fitted.model.coefficients()) < 1e-5);
    const VectorXd units = (3 * normals(k, 1, random)).array().exp();
    const MatrixXd rescaled = x * units.asDiagonal();
    CHECK(relative_error(
              fit<Gaussian>(rescaled, training.outcome).model.coefficients().cwiseProduct(units),
              fitted.model.coefficients()) < 1e-5);
  }
}

TEST_CASE("a regressor is not shrunk, stays out of the factors, and has its standard error",
          "[long]") {
  constexpr Index repeats = 60;
  VectorXd effects(repeats);
  VectorXd errors(repeats);
  for (Index r = 0; r < repeats; ++r) {
    Random random(2, r);
    const Sample<double> sample = three_factor_rows(100, normals(30, 3, random), random);
    const VectorXd treatment =
        ((sample.factors.col(0) + normals(100, 1, random)).array() > 0).cast<double>() + 1e6;
    const auto fitted = fit<Gaussian>(with_column(sample.covariates, treatment),
                                      sample.outcome + 0.3 * treatment, {.regressors = {30}});
    CHECK(fitted.model.factors().loadings().row(30).isZero(0));
    effects(r) = fitted.model.direct_effects()(30);
    errors(r) = fitted.standard_errors().tail(1)(0);
  }
  CHECK(std::abs(effects.mean() - 0.3) <
        3 * errors.mean() / std::sqrt(repeats) + 0.03);  // x measures z with error.
  CHECK(relative_error(errors.mean(),
                       std::sqrt((effects.array() - effects.mean()).square().mean())) < 0.25);
}

TEST_CASE("a regressor that the covariates confound has an unbiased effect", "[long]") {
  const auto check = [&]<class F>(std::type_identity<F> /*family*/, Index n, double effect,
                                  const auto& draw_outcome) {
    constexpr Index repeats = 60;
    VectorXd errors(repeats);
    Index covered = 0;
    for (Index r = 0; r < repeats; ++r) {
      Random random(4, r);
      const FactorRows rows = draw_factor_rows(n, normals(100, 3, random), random);
      const VectorXd regressor = rows.noise.leftCols(2).rowwise().sum() + normals(n, 1, random);
      const VectorXd eta =
          effect * (regressor + rows.x.leftCols(2).rowwise().sum() + rows.factors.col(0));
      const auto fitted =
          fit<F>(with_column(rows.x, regressor), draw_outcome(eta, random), {.regressors = {100}});
      errors(r) = fitted.model.direct_effects()(100) - effect;
      covered += std::abs(errors(r)) < 1.96 * fitted.standard_errors().tail(1)(0) ? 1 : 0;
    }
    CHECK(std::abs(errors.mean()) < 0.1 * effect);
    CHECK(static_cast<double>(covered) / repeats >= 0.85);
  };
  check(std::type_identity<Gaussian<double>>(), 200, 1, [](const VectorXd& eta, Random& random) {
    return VectorXd(eta + normals(eta.size(), 1, random));
  });
  check(std::type_identity<Bernoulli<double>>(), 400, 0.5, draw_bernoulli);
}

TEST_CASE("an indicator of one row or a few has the effect and standard error of their mean") {
  Random random(5);
  const Sample<double> sample = three_factor_rows(120, normals(20, 3, random), random);
  for (const Index treated : {1, 4}) {
    VectorXd indicator = VectorXd::Zero(120);
    indicator.head(treated).setOnes();
    const auto fitted = fit<Gaussian>(with_column(sample.covariates, indicator),
                                      sample.outcome + 10 * indicator, {.regressors = {20}});
    const double expected =
        std::sqrt(0.4 / static_cast<double>(treated));  // Var(y|x) is about 0.4.
    CHECK(relative_error(fitted.standard_errors().tail(1)(0), expected) < 0.3);
    CHECK(std::abs(fitted.model.direct_effects()(20) - 10) < 3 * expected);
  }
}

TEST_CASE("an offset has the coefficient one") {
  Random random(3);
  const Sample<double> sample = three_factor_rows(300, normals(15, 3, random), random);
  const VectorXd log_exposure = 2 + normals(300, 1, random).array();
  const VectorXd rates = (0.4 * sample.factors.col(0) + log_exposure).array().exp();
  const VectorXd counts = rates.unaryExpr([&](double rate) {
    return Predictive(Poisson(), std::log(rate), 0).quantile(random.uniform());
  });
  const MatrixXd x = with_column(sample.covariates, log_exposure);
  const auto model = fit<Poisson>(x, counts, {.offset = 15}).model;
  CHECK(model.direct_effects()(15) == 1);
  CHECK(std::abs(model.outcome_mean(x).cwiseQuotient(rates).mean() - 1) < 0.05);
}

TEST_CASE("a family of the user's own recovers its coefficients") {
  const Model truth(random_factors(20, 2, 1), ExponentialFamily(), Linear(vec({0.5, -0.3}), 1));
  const Sample<double> sample = draw(truth.factors(), 600, 2);
  Random random(1);
  const VectorXd y = (sample.factors * vec({0.5, -0.3})).unaryExpr([&](double eta) {
    return -std::exp(1 + eta) * std::log(random.uniform());
  });
  auto fitted = fit(ExponentialFamily(), sample.covariates, y, {.factors = 2});
  fitted.model = rotate(fitted.model, alignment(fitted.model.factors(), truth.factors()));
  VectorXd found(3);
  found << fitted.model.natural_parameter().intercept(), fitted.model.natural_parameter().alpha();
  CHECK(((found - vec({1, 0.5, -0.3})).array().abs() < 3 * fitted.standard_errors().array()).all());
  // An exponential outcome has unit information, and the factors unit variance.
  CHECK(relative_error(fitted.standard_errors(), VectorXd::Constant(3, 1 / std::sqrt(600))) < 0.1);
}

TEST_CASE("a family of the user's own fits in any units") {
  Random random(6);
  const MatrixXd loadings = normals(30, 3, random);
  Sample<double> training = three_factor_rows(100, loadings, random);
  Sample<double> test = three_factor_rows(300, loadings, random);
  training.outcome = 1e5 + 2000 * training.outcome.array();
  test.outcome = 1e5 + 2000 * test.outcome.array();
  CHECK(
      relative_error(
          squared_error(fit(LargeUnitFamily(), training.covariates, training.outcome).model, test),
          squared_error(fit<Gaussian>(training.covariates, training.outcome).model, test)) < 0.05);
}

TEST_CASE("a network trains on a link that is not canonical", "[long]") {
  Random random(7);
  const Sample<double> rows = three_factor_rows(1000, normals(20, 3, random), random);
  const VectorXd means = (1.5 * rows.factors.col(0).array().abs()).exp();
  const VectorXd y =
      means.unaryExpr([&](double mean) { return -mean * std::log(random.uniform()); });
  const auto get_loss = [](const auto& fitted) {
    return fitted.summary.outcome.value().held_out_loss;
  };
  // The true means have an expected loss of 1 + E[eta] = 2.2, and the best constant one of 2.75.
  CHECK(get_loss(fit<ExponentialFamily, Network<double>>(rows.covariates, y,
                                                         {.network = {.max_epochs = 30}})) <
        get_loss(fit<ExponentialFamily>(rows.covariates, y)) - 0.25);
}

}  // namespace lfm::test
