#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

template <class F>
void check_network(const F& family, Activation activation, Index rows = 3000) {
  const Model truth(random_factors(30, 2, 1), family, [](const VectorXd& z) {
    return std::abs(2 * z(0)) - 1.5 + std::sin(2 * z(1));
  });
  const Sample<double> training = draw(truth, rows, 2);
  const Sample<double> test = draw(truth, 300, 3);
  const VectorXd best = truth.outcome_mean(test.covariates);
  const auto linear = fit<F>(training.covariates, training.outcome, {.factors = 2});
  const auto deep =
      fit<F, Network<double>>(training.covariates, training.outcome,
                              {.network = {.hidden = {16, 8}, .activation = activation}});
  CHECK(deep.summary.status == Status::converged);
  CHECK((deep.model.outcome_mean(test.covariates) - best).squaredNorm() <
        (linear.model.outcome_mean(test.covariates) - best).squaredNorm() / 4);
  CHECK(coverage(deep.prediction_interval(test.covariates, 0.9), test.outcome) > 0.85);
}

}  // namespace

TEST_CASE("a network beats the linear fit on a nonlinear outcome", "[long]") {
  check_network(Gaussian<double>(0.1), Activation::tanh);
  check_network(Bernoulli<double>(), Activation::relu);
  check_network(Poisson<double>(), Activation::relu);
}

TEST_CASE("two or three covariates still carry a factor") {
  for (const Index k : {2, 3}) {
    const FactorModel<double> factors(MatrixXd::Constant(k, 1, 3), VectorXd::Ones(k));
    const Sample<double> sample = draw(factors, 2000, 1);
    const VectorXd z = sample.factors.col(0);
    const auto linear = fit<Gaussian<double>>(sample.covariates, z);
    // Var(z|x) is at most 1/19, against 1 for a constant.
    CHECK((linear.model.outcome_mean(sample.covariates) - z).squaredNorm() / 2000 < 0.07);
    const auto curved = fit<Gaussian<double>, Network<double>>(sample.covariates, z.cwiseAbs2(),
                                                               {.network = {.max_epochs = 1}});
    CHECK(curved.summary.factors == 1);
    CHECK(curved.summary.report().contains("the outcome step: stopped"));
  }
}

TEST_CASE("a network's training and the choice of d can be cancelled") {
  const MatrixXd x = random_rows(200, 10, 2);
  const auto before_epoch_3 = [](const Progress& at) {
    return !std::isnan(at.log_likelihood) || at.iteration < 3;
  };
  const FitSummary summary = fit<Gaussian<double>, Network<double>>(
                                 x, x.col(0), {.factors = 2, .progress = before_epoch_3})
                                 .summary;
  CHECK(summary.status == Status::cancelled);
  CHECK(summary.outcome.value_or(OutcomeSummary{}).iterations == 3);
  CHECK(choose_factors(x, {.progress = [](const Progress&) { return false; }}).cancelled);
}

TEST_CASE("the default network finds a curve in few rows, and costs little where there is none",
          "[long]") {
  double curved = 0;
  double straight = 0;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Random random(seed);
    const MatrixXd loadings = normals(40, 3, random);
    Sample<double> training = three_factor_rows(150, loadings, random);
    Sample<double> test = three_factor_rows(100, loadings, random);
    const auto ratio = [&] {
      return squared_error(fit<Gaussian, Network>(training.covariates, training.outcome).model,
                           test) /
             squared_error(fit<Gaussian>(training.covariates, training.outcome).model, test);
    };
    straight += ratio() / 4;
    training.outcome += training.factors.col(0).cwiseAbs2();
    test.outcome += test.factors.col(0).cwiseAbs2();
    curved += ratio() / 4;
  }
  CHECK(straight < 1.05);
  CHECK(curved < 0.4);  // The curve's variance is 2, and the noise's about 1/3.
}

TEST_CASE("one method trains a network, whatever its rows and seed", "[long]") {
  Random random(1);
  Sample<double> all = three_factor_rows(3000, normals(20, 3, random), random);
  all.outcome += all.factors.col(0).cwiseAbs2();
  const Sample<double> test{all.covariates.bottomRows(900), {}, all.outcome.tail(900)};
  const auto measure_error = [&](Index rows, std::uint64_t seed) {
    const auto model = fit<Gaussian, Network>(all.covariates.topRows(rows), all.outcome.head(rows),
                                              {.network = {.seed = seed}})
                           .model;
    CHECK(model.natural_parameter().layers().front().biases.size() == 32);
    return squared_error(model, test);
  };
  const double expected = measure_error(2048, 0);
  CHECK(relative_error(measure_error(2049, 0), expected) < 0.03);
  CHECK(relative_error(measure_error(2048, 1), expected) < 0.03);
}

TEST_CASE("relu networks train in each discrete family") {
  const Sample<double> sample = draw(Model(random_factors(6, 1, 1), Poisson(),
                                           [](const Vector<double>& z) { return std::abs(z(0)); }),
                                     60, 2);
  const FitOptions<> options{
      .factors = 1, .network = {.hidden = {3, 2}, .activation = Activation::relu, .max_epochs = 2}};
  const VectorXd x = sample.covariates.row(0);
  const auto counts = fit<Poisson, Network>(sample.covariates, sample.outcome, options);
  CHECK(counts.model.natural_parameter().layers().size() == 3);
  CHECK(counts.model.natural_parameter().activation() == Activation::relu);
  CHECK(relative_error(counts.model.outcome_mean(x), sample.outcome.mean()) < 2);
  CHECK(fit<Bernoulli, Network>(sample.covariates, sample.outcome.cwiseMin(1), options)
            .model.outcome_mean(x) > 0.5);
}

}  // namespace lfm::test
