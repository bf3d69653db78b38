#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

template <class F>
Fit<F> check_recovery(const F& family, double noise = 0) {
  const Model truth(random_factors(20, 3, 1, 0.5), family,
                    Linear<double>(vec({0.8, -0.5, 0.3}), 0.4), noise);
  const Sample<double> sample = draw(truth, 100000, 2);
  Fit<F> fitted = fit<F>(sample.covariates, sample.outcome, {.factors = 3});
  CHECK_FALSE(fitted.model.has_direct_effects());
  const auto aligned = rotate(fitted.model, alignment(fitted.model.factors(), truth.factors()));
  CHECK(fitted.summary.status == Status::converged);
  CHECK((aligned.natural_parameter().alpha() - truth.natural_parameter().alpha())
            .cwiseAbs()
            .maxCoeff() < 0.03);
  CHECK(std::abs(aligned.natural_parameter().intercept() - 0.4) < 0.03);
  CHECK(std::abs(aligned.natural_noise_variance() - noise) <= 0.1 * noise);
  return fitted;
}

template <class T>
concept GivesExactAnswers = requires(const T& result, const VectorXd& x) {
  result.predictive(x);
} || requires(const T& result) { result.model; };

}  // namespace

TEST_CASE("the four steps recover the outcome model in every family", "[long]") {
  CHECK(std::abs(check_recovery(Gaussian<double>(0.3)).model.family().noise_variance() - 0.3) <
        0.01);
  CHECK_FALSE(check_recovery(Bernoulli<double>()).summary.report().contains("separated"));
  (void)check_recovery(Poisson<double>());
  (void)check_recovery(Poisson<double>(), 0.3);
}

TEST_CASE("held-out scores cure timid predictions when k is far above n", "[long]") {
  struct Setting {
    Index n, k, d;
    double scale, gain;
  };
  for (const Setting s : {Setting{100, 2000, 4, 1, 0.97},
                          {100, 2000, 4, 0.15, 1.3},
                          {60, 3000, 4, 0.1, 2},
                          {2000, 20, 3, 0.6, 0.99}}) {
    double corrected = 0;
    double plain = 0;
    double covered = 0;
    for (std::uint64_t seed = 0; seed < 25; ++seed) {
      const Model truth(random_factors(s.k, s.d, seed, s.scale), Gaussian<double>(0.09),
                        Linear<double>(VectorXd::Constant(s.d, 0.5)));
      const Sample<double> training = draw(truth, s.n, 2 * seed);
      const Sample<double> test = draw(truth, 300, 2 * seed + 1);
      const auto fitted = fit<Gaussian<double>>(training.covariates, training.outcome,
                                                {.factors = s.d, .direct_effects = false});
      const auto printed =
          fit_plug_in<Gaussian<double>>(training.covariates, training.outcome, {.factors = s.d});
      corrected += (fitted.model.outcome_mean(test.covariates) - test.outcome).squaredNorm();
      plain += (printed.plug_in(test.covariates).mean() - test.outcome).squaredNorm();
      covered += coverage(fitted.prediction_interval(test.covariates, 0.9), test.outcome) / 25;
    }
    CAPTURE(s.n, s.k, s.scale);
    CHECK(plain / corrected >= s.gain);
    CHECK(std::abs(covered - 0.9) <= 0.04);
  }
}

TEST_CASE("the printed steps are least squares on the WLSE, and cannot be shrunk twice") {
  static_assert(GivesExactAnswers<Fit<Gaussian<double>>> &&
                !GivesExactAnswers<PlugInFit<Gaussian<double>>>);
  const Sample<double> sample =
      draw(Model(random_factors(8, 2, 1), Gaussian<double>(1), Linear<double>(vec({1, 2}))), 90, 2);
  const auto printed =
      fit_plug_in<Gaussian<double>>(sample.covariates, sample.outcome, {.factors = 2});
  const MatrixXd design =
      with_column(printed.factors().wlse(sample.covariates), VectorXd::Ones(90));
  const VectorXd fitted =
      design * (design.transpose() * design).llt().solve(design.transpose() * sample.outcome);
  CHECK(relative_error(printed.plug_in(sample.covariates).mean(), fitted) < 1e-10);
  CHECK(relative_error(printed.family().noise_variance(),
                       (sample.outcome - fitted).squaredNorm() / 87) < 1e-10);
}

TEST_CASE("standard errors match the spread over repeated outcomes", "[long]") {
  const auto check = [](const auto& family, double noise) {
    using F = std::remove_cvref_t<decltype(family)>;
    const Sample<double> fixed = draw(random_factors(40, 1, 1), 400, 2);
    constexpr Index repeats = 200;
    VectorXd slopes(repeats);
    VectorXd errors(repeats);
    Random random(3);
    for (Index r = 0; r < repeats; ++r) {
      const VectorXd y = fixed.factors.unaryExpr([&](double z) {
        return Predictive(family, 0.5 + 0.5 * z, noise).quantile(random.uniform());
      });
      const auto fitted = fit<F>(fixed.covariates, y, {.factors = 1, .direct_effects = false});
      slopes(r) = fitted.model.natural_parameter().alpha()(0);
      errors(r) = fitted.standard_errors()(1);
    }
    CHECK(relative_error(errors.mean(),
                         std::sqrt((slopes.array() - slopes.mean()).square().mean())) < 0.2);
  };
  check(Gaussian<double>(1), 0);
  check(Bernoulli<double>(), 0);
  check(Poisson<double>(), 0.3);
}

TEST_CASE("separated classes give finite coefficients, and the summary says so") {
  const MatrixXd scores = vec({-1, 0, 0, 1});
  const MatrixXd x = scores * vec({1, 2, 3}).transpose() +
                     0.01 * vec({1, -1, -1, 1}) * vec({1, -1, 2}).transpose();
  const auto fitted = fit<Bernoulli<double>>(x, vec({0, 0, 1, 1}), {.factors = 1});
  CHECK(std::abs(fitted.model.natural_parameter().alpha()(0)) < 5);
  CHECK(fitted.model.outcome_mean(x.row(3)) > 0.7);
  CHECK(fitted.summary.report().contains("separated"));
}

TEST_CASE("missing outcomes and covariates, weights and duplicates in the outcome fit") {
  const Model truth(random_factors(15, 2, 1), Gaussian<double>(0.2), Linear<double>(vec({1, 1})));
  const Sample<double> sample = draw(truth, 4000, 2);
  const MatrixXd x = with_missing(sample.covariates, 0.4);
  VectorXd y = sample.outcome;
  y.tail(1000).setConstant(missing);
  const auto fitted = fit<Gaussian<double>>(x, y);
  CHECK(fitted.model.factors().factor_count() == 2);
  CHECK(fitted.summary.observations == 4000);
  CHECK(fitted.summary.outcome.value_or(OutcomeSummary{}).observations == 3000);
  CHECK(std::abs(coverage(fitted.prediction_interval(x, 0.9), sample.outcome) - 0.9) < 0.02);

  const MatrixXd few = sample.covariates.topRows(50);
  const VectorXd expected =
      fit<Gaussian<double>>(few.replicate(2, 1), y.head(50).replicate(2, 1), {.factors = 2})
          .model.outcome_mean(few);
  const MatrixXd copied = with_column(few, 5 * few.col(0));
  const auto weighted = fit<Gaussian<double>>(
      copied, y.head(50), {.factors = 2, .frequencies = VectorXd::Constant(50, 2)});
  CHECK(relative_error(weighted.model.outcome_mean(copied), expected) < 1e-5);
}

TEST_CASE("an outcome outside its support is named") {
  const MatrixXd x = random_rows(5, 4, 1);
  CHECK_ERROR(std::domain_error, "outcome(2) is 2",
              fit<Bernoulli<double>>(x, vec({0, 1, 2, 0, 1})));
  CHECK_ERROR(std::domain_error, "outcome(1) is 0.5",
              fit<Poisson<double>>(x, vec({0, 0.5, 2, 0, 1})));
  CHECK_ERROR(std::domain_error, "outcome(0) is -1",
              fit<Poisson<double>>(x, vec({-1, 0, 2, 0, 1})));
  CHECK_ERROR(std::invalid_argument, "outcome has 2 entries",
              fit<Gaussian<double>>(x, vec({0, 1})));
  CHECK_ERROR(std::invalid_argument, "outcome has 0 values",
              fit<Gaussian<double>>(x, VectorXd::Constant(5, missing)));
}

TEST_CASE("an option that does not apply is an error") {
  const MatrixXd x = random_rows(30, 6, 1);
  const VectorXd y = x.col(0);
  using Error = std::invalid_argument;
  CHECK_ERROR(Error, "option network", fit<Gaussian>(x, y, {.network = {.hidden = {4}}}));
  CHECK_ERROR(Error, "option regressors", fit_factors(x, {.regressors = {1}}));
  CHECK_ERROR(Error, "option offset", fit_principal_components(x, {.offset = 1}));
  CHECK_ERROR(Error, "option factors", choose_factors(x, {.factors = 1}));
  CHECK_ERROR(Error, "option tolerance",
              likelihood_ratio_test(x, fit_factors(x).model, {.tolerance = 1}));
  CHECK_ERROR(Error, "regressors holds 6", fit<Gaussian>(x, y, {.regressors = {6}}));
  CHECK_ERROR(Error, "named twice", fit<Gaussian>(x, y, {.regressors = {2}, .offset = 2}));
  CHECK_ERROR(Error, "groups has 2 entries", fit<Gaussian>(x, y, {.groups = {0, 1}}));
}

TEST_CASE("a fit is its model and summary, so neither can go stale") {
  const Model truth(random_factors(10, 2, 1), Gaussian(0.5), Linear(vec({1, 0.2})));
  const Sample<double> sample = draw(truth, 80, 2);
  const VectorXd x = sample.covariates.row(0);
  const Fit<Gaussian<double>> by_hand{truth, {}};
  CHECK(relative_error(by_hand.prediction_interval(x, 0.9)(1),
                       truth.outcome_mean(x) +
                           1.6448536269514722 * std::sqrt(truth.outcome_variance(x))) < 1e-12);

  auto fitted = fit<Gaussian>(sample.covariates.array(), sample.outcome.array(), {.factors = 2});
  const VectorXd errors = fitted.standard_errors();
  const VectorXd bounds = fitted.prediction_interval(x, 0.9);
  fitted.model = rotate(fitted.model, MatrixXd{{0, 1}, {1, 0}});
  CHECK(relative_error(fitted.standard_errors(), vec({errors(0), errors(2), errors(1)})) < 1e-12);
  CHECK(relative_error(fitted.prediction_interval(x, 0.9), bounds) < 1e-10);
}

}  // namespace lfm::test
