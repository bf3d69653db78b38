#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

using Long = Matrix<long double>;

/// The joint normal law of (x, eta), as dense matrices in long double.
struct DenseLaw {
  Long of_x;
  Long with_eta;
  long double of_eta;

  template <class M>
  explicit DenseLaw(const M& model) {
    const Long l = model.factors().loadings().template cast<long double>();
    const Long noise = model.factors().noise_variances().template cast<long double>().asDiagonal();
    const Long gamma = model.direct_effects().template cast<long double>();
    const Long on_z = model.natural_parameter().alpha().template cast<long double>() +
                      l.transpose().lazyProduct(gamma);
    of_x = l.lazyProduct(l.transpose()) + noise;
    with_eta = l.lazyProduct(on_z) + noise.lazyProduct(gamma);
    of_eta = on_z.squaredNorm() + gamma.cwiseAbs2().cwiseProduct(noise.diagonal()).sum();
  }

  /// The slopes of E[eta | A x] in A x, and Var(eta | A x).
  std::pair<VectorXd, double> given(const MatrixXd& map) const {
    const Long a = map.cast<long double>();
    const Long covariances = a.lazyProduct(with_eta);
    const Long slopes =
        Long(Long(a.lazyProduct(of_x)).lazyProduct(a.transpose())).llt().solve(covariances);
    return {slopes.cast<double>(),
            static_cast<double>(of_eta - slopes.cwiseProduct(covariances).sum())};
  }
};

template <class F>
Model<F> with_effects(const F& family, std::uint64_t seed) {
  Random random(seed, 2);
  return Model(random_factors(7, 2, seed), family, Linear(vec({0.6, -0.4}), 0.3))
      .with_direct_effects(0.3 * normals(7, 1, random));
}

template <class F>
auto as_callable(const Model<F>& model) {
  return Model(model.factors(), model.family(),
               [linear = model.natural_parameter()](const Vector<double>& z) { return linear(z); })
      .with_direct_effects(model.direct_effects());
}

template <class F>
void check_predictions(const F& family, std::uint64_t seed) {
  const Model<F> model = with_effects(family, seed);
  const MatrixXd x = draw(model, 3, seed).covariates;
  for (const std::vector<Index>& seen : {std::vector<Index>{0, 1, 2, 3, 4, 5, 6}, {1, 2, 5}, {4}}) {
    const MatrixXd select = MatrixXd::Identity(7, 7)(seen, Eigen::seqN(0, 7));
    const auto [slopes, variance] = DenseLaw(model).given(select);
    VectorXd row = VectorXd::Constant(7, missing);
    row(seen) = x(0, seen);
    const Predictive<F> expected(
        family, 0.3 + slopes.dot(VectorXd((row - model.factors().mean())(seen))), variance);
    CHECK(relative_error(model.outcome_mean(row), expected.mean()) < 1e-11);
    CHECK(relative_error(model.outcome_variance(row), expected.variance()) < 1e-11);
    CHECK(relative_error(rotate(model, varimax(model.factors())).predictive(row).cdf(0.5),
                         expected.cdf(0.5)) < 1e-11);
    CHECK(relative_error(as_callable(model).predictive(row).cdf(0.5), expected.cdf(0.5)) < 1e-6);
  }
}

}  // namespace

TEST_CASE("predictions with direct effects match dense conditioning") {
  for (std::uint64_t seed = 0; seed < 2; ++seed) {
    check_predictions(Gaussian(0.2), seed);
    check_predictions(Bernoulli(), seed);
    check_predictions(Poisson(), seed);
  }
}

TEST_CASE("audits and risks with direct effects match dense conditioning") {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const auto model = with_effects(Gaussian(0.2), seed);
    const DenseLaw law(model);
    const auto [slopes, unknown] = law.given(MatrixXd::Identity(7, 7));
    CHECK(relative_error(model.coefficients(), slopes) < 1e-12);
    CHECK(relative_error(outcome_information(model),
                         std::log((static_cast<double>(law.of_eta) + 0.2) / (unknown + 0.2)) / 2) <
          1e-12);
    CHECK(relative_error(risk(model, SquaredLoss()).value, unknown + 0.2) < 1e-9);
    CHECK(sufficiency(model, outcome_mean_map(model)).sufficient);
    Random random(seed);
    for (const LinearMap<double>& map :
         {factor_mean_map(model.factors()), wlse_map(model.factors()),
          LinearMap(normals(1, 7, random)), LinearMap(normals(4, 7, random).sparseView())}) {
      const auto [decoder, variance] = law.given(map.matrix());
      const auto audit = sufficiency(model, map);
      CHECK_FALSE(audit.sufficient);
      CHECK(relative_error(audit.excess_risk, variance - unknown) < 1e-10);
      CHECK(relative_error(audit.information_loss,
                           std::log((variance + 0.2) / (unknown + 0.2)) / 2) < 1e-10);
      CHECK(relative_error(audit.decoder.coefficients(), decoder) < 1e-10);
      CHECK(relative_error(risk(model, map, SquaredLoss()).value, variance + 0.2) < 1e-9);
    }
  }
}

TEST_CASE("a classifier's losses depend on direct effects only through the logit's variances") {
  const auto model = with_effects(Bernoulli(), 1);
  const DenseLaw law(model);
  const LinearMap map = factor_mean_map(model.factors());
  const auto total = static_cast<double>(law.of_eta);
  const double given_x = law.given(MatrixXd::Identity(7, 7)).second;
  const double given_map = law.given(map.matrix()).second;
  // One factor that two covariates measure to just those variances, and no direct effects.
  const double first = total / given_map - 1;
  const Model twin(
      FactorModel(vec({std::sqrt(first), std::sqrt(total / given_x - 1 - first)}), vec({1, 1})),
      Bernoulli(), Linear(vec({std::sqrt(total)}), 0.3));
  const auto expected = information_losses(twin, LinearMap(MatrixXd{{1, 0}}));
  const auto got = information_losses(model, map);
  CHECK(relative_error(vec({got.information, got.operation, got.weak}),
                       vec({expected.information, expected.operation, expected.weak})) < 1e-8);

  // The same risk by the route for any natural parameter, which is quasi-Monte Carlo.
  const Model rough = Model(model.factors(), Bernoulli(), as_callable(model).natural_parameter(), 0,
                            {.tolerance = 1})
                          .with_direct_effects(model.direct_effects());
  const LinearMap two(MatrixXd::Identity(2, 7));
  const Risk<double> sampled = risk(rough, two, ZeroOneLoss());
  CHECK(std::abs(sampled.value - information_losses(model, two).bayes_error_u) <
        2 * sampled.integration_error + 1e-3);
}

TEST_CASE("simulated outcomes and the plug-in include the direct term") {
  const auto model = with_effects(Gaussian(0.0), 1);
  const Sample<double> sample = draw(model, 5, 1);
  const VectorXd direct =
      (sample.covariates.rowwise() - model.factors().mean().transpose()) * model.direct_effects();
  const auto eta = [&](const MatrixXd& z) -> VectorXd {
    return (z * vec({0.6, -0.4}) + direct).array() + 0.3;
  };
  CHECK(relative_error(sample.outcome, eta(sample.factors)) < 1e-12);
  CHECK(relative_error(model.plug_in(sample.covariates).mean(),
                       eta(model.factors().wlse(sample.covariates))) < 1e-12);
  CHECK_ERROR(std::invalid_argument, "gamma has 2 entries", model.with_direct_effects(vec({1, 2})));
}

TEST_CASE("the audit on rows measures what the model's audit assumes") {
  const auto model = with_effects(Gaussian(0.2), 1);
  const LinearMap map(MatrixXd::Identity(3, 7));
  MatrixXd x = draw(model, 5000, 2).covariates;
  // A variance from 5,000 rows has a standard error of 2%.
  CHECK(relative_error(sufficiency(model, map, x).excess_risk,
                       sufficiency(model, map).excess_risk) < 0.07);
  x.rightCols(4) = x.leftCols(3) * MatrixXd::Ones(3, 4);  // Now three columns say everything.
  const auto audit = sufficiency(model, map, x);
  CHECK(audit.sufficient);
  CHECK(relative_error(audit.decoder(map(x)), model.outcome_mean(x)) < 1e-10);
  CHECK_ERROR(std::invalid_argument, "needs at least 5", sufficiency(model, map, x.topRows(4)));
}

TEST_CASE("extra zeros follow their definition") {
  const Predictive y(Poisson(0.25), std::log(3.0), 0);  // Otherwise Poisson with mean 4.
  CHECK(relative_error(y.density(0), 0.25 + 0.75 * std::exp(-4)) < 1e-14);
  CHECK(relative_error(y.cdf(1), 0.25 + 0.75 * 5 * std::exp(-4)) < 1e-14);
  CHECK(relative_error(vec({y.mean(), y.variance()}), vec({3, 0.75 * 20 - 9})) < 1e-14);
  CHECK(best_action(y, ZeroOneLoss()).action == 0);
  CHECK(relative_error(expected_loss(y, AbsoluteLoss(), 2.5),
                       expected_loss(
                           y, [](double count, double action) { return std::abs(count - action); },
                           2.5)) < 1e-10);
}

}  // namespace lfm::test
