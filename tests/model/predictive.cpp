#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

/// A family with only the required members, so that every answer comes from quadrature.
template <class F>
struct Bare {
  using Scalar = double;
  static constexpr Support support = F::support;
  F family;
  double mean(double eta) const { return family.mean(eta); }
  double variance(double eta) const { return family.variance(eta); }
  double cdf(double y, double eta) const { return family.cdf(y, eta); }
  double log_density(double y, double eta) const { return family.log_density(y, eta); }
};

template <class F>
void check_against_quadrature(const F& family, double mean, double sd) {
  CAPTURE(mean, sd);
  const Predictive<F> tuned(family, mean, sd * sd);
  const Predictive<Bare<F>> plain({family}, mean, sd * sd);
  CHECK(relative_error(tuned.mean(), plain.mean()) < 1e-9);
  CHECK(relative_error(tuned.variance(), plain.variance()) < 1e-8);
  for (const double p : {1e-6, 0.3, 0.99}) {
    const double t = tuned.quantile(p);
    CHECK(relative_error(t, plain.quantile(p)) < 1e-8);
    CHECK(relative_error(tuned.cdf(t), plain.cdf(t)) < 1e-9);

    CHECK(relative_error(tuned.density(t), plain.density(t)) < 1e-9);
  }
}

}  // namespace

TEST_CASE("each family's own integrals agree with adaptive quadrature") {
  for (const double sd : {0.0, 0.003, 0.2, 0.9, 2.0}) {
    for (const double mean : {-9.0, 0.4, 3.0, 9.0}) {
      check_against_quadrature(Poisson<double>(), mean, sd);
      check_against_quadrature(Bernoulli<double>(), mean, 20 * sd);
      check_against_quadrature(Gaussian<double>(0.01), mean, sd);
    }
  }
}

TEST_CASE("logits in a batch agree with adaptive quadrature, far into the tails") {
  for (const double widest : {0.01, 1.0, 5.0}) {
    Random random(1);
    MatrixXd logits = normals(21, 2, random);
    logits.col(0) = logits.col(0).array().cube() * 3;
    logits.col(1) = VectorXd::LinSpaced(21, 0, widest * widest);
    logits.col(0).tail(2) << 0, -800;
    const VectorXd expected = VectorXd::NullaryExpr(21, [&](Index i) {
      return Predictive<Bare<Bernoulli<double>>>({}, -std::abs(logits(i, 0)), logits(i, 1)).mean();
    });
    on_each_width([&] {
      Matrix<double> found = logits;
      detail::logistic_normals(detail::writable(found));
      for (Index i = 0; i < 21; ++i) {
        CAPTURE(logits(i, 0), logits(i, 1));
        CHECK(std::abs(found(i, logits(i, 0) < 0 ? 1 : 0) - expected(i)) <= 1e-9 * expected(i));
        CHECK(std::abs(found.row(i).sum() - 1) < 1e-15);
      }
    });
  }
}

TEST_CASE("uncertainty about the factors reaches the probability") {
  CHECK(std::abs(Predictive(Bernoulli<double>(), 2, 4).mean() - 0.77520) < 5e-6);
}

TEST_CASE("a callable is integrated in any dimension, within the reported error") {
  for (const Index d : {0, 1, 2, 3, 6}) {
    CAPTURE(d);
    const FactorModel<double> factors = random_factors(12, d, 2, 0.5);
    const Linear<double> linear(VectorXd::Constant(d, 0.5), 1);
    const VectorXd x = with_missing(draw(factors, 1, 3).covariates, 0.2).transpose();
    const auto exact = Model(factors, Poisson<double>(), linear).predictive(x);
    const auto got = Model(factors, Poisson<double>(), [&](const VectorXd& z) {
                       return linear(z);
                     }).predictive(x);
    // The error includes that of the sd, an integral of e^(2 eta). Over random models in 4 to 10
    // dimensions, 8,192 lattice points miss that by up to 0.33%.
    CHECK(got.integration_error() < (d <= 3 ? 1e-6 : 5e-3));
    CHECK(std::abs(got.cdf(2) - exact.cdf(2)) <= 3 * got.integration_error() + 1e-8);
    CHECK(std::abs(got.mean() - exact.mean()) <=
          (3 * got.integration_error() + 1e-8) * std::sqrt(exact.variance()));
  }
}

TEST_CASE("a network that is nearly linear over z is integrated within the tolerance", "[long]") {
  Index shortcuts = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const Index d = 1 + random.below(3);
    const FactorModel<double> factors = random_factors(20 << random.below(6), d, seed);
    const Network<double> network(
        {{normals(8, d, random), normals(8, 1, random)}, {normals(1, 8, random) / 2, vec({0})}},
        Activation::tanh);
    const VectorXd x = draw(factors, 1, seed).covariates.transpose();
    const auto fine =
        Model(factors, Gaussian(0.25), [&](const VectorXd& z) { return network(z); }).predictive(x);
    const auto quick =
        Model(factors, Gaussian(0.25), network, 0, {.tolerance = 1e-3}).predictive(x);
    shortcuts += quick.is_mixture() ? 0 : 1;
    CHECK(std::abs(quick.mean() - fine.mean()) < 1e-3 * std::sqrt(fine.variance()));
    CHECK(std::abs(quick.cdf(fine.quantile(0.2)) - 0.2) < 1e-3);
  }
  CHECK(shortcuts > 10);
}

TEST_CASE("the mean of a network with one hidden layer is that of a fine integral") {
  const FactorModel<double> factors = random_factors(6, 1, 1);
  const MatrixXd x = with_missing(draw(factors, 5, 2).covariates, 0.15);
  const VectorXd gamma = VectorXd::LinSpaced(6, -1, 1);
  for (const Activation activation : {Activation::tanh, Activation::relu}) {
    Random random(3);
    const Network<double> network(
        {{normals(3, 1, random), normals(3, 1, random)}, {normals(1, 3, random), vec({2})}},
        activation);
    const Model fine(factors, Gaussian(0.25), [&](const VectorXd& z) { return network(z); }, 0,
                     {.max_points = 4000});
    const auto rough =
        Model(factors, Gaussian(0.25), network, 0, {.tolerance = 0.1}).with_direct_effects(gamma);
    // The reference's lattice, of about 4,000 points, is only that good across a kink.
    CHECK(relative_error(rough.outcome_mean(x), fine.with_direct_effects(gamma).outcome_mean(x)) <
          1e-5);
    CHECK(relative_error(rough.predictive(x).mean(), rough.outcome_mean(x)) < 1e-12);
  }
}

TEMPLATE_TEST_CASE("the vectorised tanh is the standard one", "", float, double) {
  Matrix<TestType> values = Vector<TestType>::LinSpaced(1003, -3, 3).array().cube();
  values.topRows(4) << -1000, detail::infinity<TestType>, 0, detail::not_a_number<TestType>;
  on_each_width([&] {
    const Matrix<TestType> found = detail::activated(values, Activation::tanh);
    const Matrix<TestType> errors =
        found - values.unaryExpr([](TestType t) { return std::tanh(t); });
    CHECK(errors.array().isNaN().count() == 1);
    CHECK(std::isnan(found(3)));
    CHECK((errors.array().abs() > 3 * detail::epsilon<TestType>).count() == 0);
  });
}

namespace {

template <class T>
struct ExpKernel {
  Vector<T>& values;

  template <int Lanes>
  LFM_INLINE void run() const {
    for (Index first = 0; first < values.size(); first += Lanes) {
      typename detail::Simd<T, Lanes>::Vec value;
      detail::Simd<T, Lanes>::load(value, values.data() + first);
      detail::exp_of_minus_abs<T, Lanes>(value);
      detail::Simd<T, Lanes>::store(values.data() + first, value);
    }
  }
};

}  // namespace

TEMPLATE_TEST_CASE("the vectorised exponential has its stated error and floor", "", float, double) {
  const long double limit = std::is_same_v<TestType, float> ? 80 : 700;
  const Vector<TestType> inputs = Vector<TestType>::LinSpaced(4096, -10, 10).array().cube();
  on_each_width([&] {
    Vector<TestType> actual = inputs;
    detail::dispatch<TestType>(ExpKernel<TestType>{actual}, actual.size());
    long double max_error = 0;
    for (Index i = 0; i < inputs.size(); ++i) {
      const long double expected = std::exp(-std::min<long double>(std::abs(inputs(i)), limit));
      max_error = std::max(max_error, std::abs(actual(i) / expected - 1));
    }
    CHECK(actual.allFinite());
    CHECK(max_error < 3 * detail::epsilon<TestType>);
  });
}

TEST_CASE("a network evaluates its layers, within its Lipschitz bound") {
  const Network<double> network(
      {{MatrixXd{{3, 0}, {0, -1}}, vec({0, 1})}, {MatrixXd{{3, 4}}, vec({0.5})}}, Activation::relu);
  CHECK(network(vec({1, 2})) == 9.5);
  CHECK(network(vec({-1, -2})) == 12.5);
  CHECK(relative_error(network.lipschitz_bound(), 15) < 1e-14);
  CHECK_ERROR(std::invalid_argument, "2 outputs",
              Network<double>({{MatrixXd::Ones(2, 2), vec({0, 0})}}, Activation::tanh));
}

TEST_CASE("vast counts are lognormal") {
  for (const double eta : {25.0, 30.0, 70.0, 120.0}) {
    const Predictive y(Poisson<double>(), eta, 0.09);
    CHECK(relative_error(y.quantile(0.8413447460685429), std::exp(eta + 0.3)) < 1e-6);
    CHECK(relative_error(y.density(std::round(std::exp(eta))),
                         std::exp(-eta) / (0.3 * std::sqrt(2 * std::numbers::pi))) < 1e-6);
  }
  CHECK(Predictive(Poisson<double>(), 120, 1e-40).density(5) == 0);
}

TEST_CASE("an outcome without noise is a point") {
  const Predictive y(Gaussian<double>(0), 2, 0);
  CHECK(y.density(1) == 0);
  CHECK(std::isinf(y.density(2)));
  CHECK_ERROR(std::domain_error, "must sum to 1",
              Predictive(Gaussian<double>(1), VectorXd(), VectorXd(), 0, 0));
}

}  // namespace lfm::test
