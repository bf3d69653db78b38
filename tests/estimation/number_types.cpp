#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

/// A result from each part of the library, all computed in one number type.
template <class Real>
VectorXd tour(const Sample<double>& sample) {
  const Matrix<Real> x = sample.covariates.cast<Real>();
  const Vector<Real> counts = sample.outcome.cast<Real>();
  const auto poisson = fit<Poisson<Real>>(x, counts);
  const auto binary = fit<Bernoulli<Real>>(x, counts.cwiseMin(1), {.factors = 2});
  const auto normal = fit<Gaussian<Real>>(x, counts, {.factors = 2});
  const auto components = fit_principal_components(x, {.factors = 1});
  const auto cubic = [](Real y, Real action) {
    return std::abs((y - action) * (y - action) * (y - action));
  };
  const Matrix<Real> scores = normal.model.factors().factor_mean(x);
  const Network<Real> network({{Matrix<Real>::Ones(1, 2), Vector<Real>::Zero(1)},
                               {Matrix<Real>::Ones(1, 1), Vector<Real>::Zero(1)}},
                              Activation::tanh);
  Vector<Real> results(16);
  results << poisson.prediction_interval(x, 0.9).mean(),
      best_action(poisson.model.predictive(x), ZeroOneLoss<Real>()).expected_loss.mean(),
      best_action(poisson.model.predictive(x.row(0)), cubic).expected_loss,
      binary.standard_errors().sum(), information_losses(binary.model, components.map).information,
      normal.prediction_interval(x, 0.9).col(1).mean(),
      risk(normal.model, components.map, CheckLoss<Real>(Real(0.1))).value,
      rotate(normal.model, varimax(normal.model.factors()))
          .natural_parameter()
          .alpha()
          .cwiseAbs()
          .sum(),
      forecast(components, x, counts, 0.9).outcome_upper,
      static_cast<Real>(tree_partition(scores, {.min_points = 9}).size()),
      Model(normal.model.factors(), Bernoulli<Real>(), network).outcome_mean(x.row(0)),
      fit<Categorical>(x, counts.cwiseMin(2)).model.probabilities(x).col(2).maxCoeff(),
      fit_each<Gaussian>(normal.model.factors(), x, x.leftCols(2))[1].model.coefficients().norm(),
      fit_covariance(x).model.noise_variances().sum(),
      held_out_risk(x, [](const auto&) { return Vector<Real>::Ones(20); }),
      diagnose(normal.model.factors(), x).p_value.mean();
  return results.template cast<double>();
}

}  // namespace

TEST_CASE("float and long double give double's answers") {
  const auto sample = draw(
      Model(random_factors(20, 2, 1), Poisson<double>(), Linear<double>(vec({0.5, -0.5}))), 300, 2);
  const VectorXd expected = tour<double>(sample);
  CHECK(relative_error(tour<float>(sample).cwiseQuotient(expected), VectorXd::Ones(16)) < 1e-3);
  CHECK(relative_error(tour<long double>(sample).cwiseQuotient(expected), VectorXd::Ones(16)) <
        1e-3);
}

}  // namespace lfm::test
