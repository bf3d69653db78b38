#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

/// The deviance's gradient by dense algebra, which vanishes at a maximum that is off the floor.
double dense_gradient(const FactorModel<double>& factors, const MatrixXd& x) {
  const MatrixXd centred = x.rowwise() - x.colwise().mean();
  const MatrixXd model = dense_covariance(factors);
  const MatrixXd precision = model.llt().solve(MatrixXd::Identity(x.cols(), x.cols()));
  const MatrixXd slope = precision * (model - centred.transpose() * centred / x.rows()) * precision;
  return std::max(MatrixXd(slope * factors.loadings()).lpNorm<Eigen::Infinity>(),
                  slope.diagonal().cwiseAbs().maxCoeff());
}

}  // namespace

TEST_CASE("the fit reaches a maximum, tall or wide, strong or weak") {
  for (const auto& [n, k, d] :
       {std::array<Index, 3>{500, 20, 3}, {30, 60, 2}, {400, 150, 5}, {50, 10, 0}}) {
    for (const double scale : {1.0, 0.3}) {
      CAPTURE(n, k, d, scale);
      const MatrixXd x = draw(random_factors(k, d, 1, scale), n, 2).covariates;
      const auto found = fit_factors(x, {.factors = d});
      CHECK(found.summary.status == Status::converged);
      CHECK(dense_gradient(found.model, x) < 1e-3);  // The root of the tolerance on the likelihood.
      CHECK(std::abs(found.summary.log_likelihood - dense_log_likelihood(found.model, x)) < 1e-6);
      CHECK(found.model.wlse(x).allFinite());
      CHECK(fit_factors(x, {.factors = d}).model.loadings() == found.model.loadings());
      const MatrixXd& l = found.model.loadings();
      const MatrixXd signal =
          l.transpose() * found.model.noise_variances().cwiseInverse().asDiagonal() * l;
      CHECK(signal.isDiagonal(1e-9));
      CHECK(std::is_sorted(signal.diagonal().begin(), signal.diagonal().end(), std::greater<>()));
    }
  }
}

TEST_CASE("giving up is not convergence") {
  const MatrixXd x = random_rows(200, 30, 3);
  const auto found = fit_factors(x, {.factors = 3, .max_iterations = 1});
  CHECK(found.summary.status == Status::iteration_limit);
  CHECK(found.summary.report().contains("iteration limit"));
  CHECK(std::abs(found.summary.log_likelihood - dense_log_likelihood(found.model, x)) < 1e-10);
}

TEST_CASE("a variance that heads for zero ends on the floor") {
  const Covariance<double> correlations(MatrixXd{{1, 0.8, 0.7}, {0.8, 1, 0.5}, {0.7, 0.5, 1}}, 100);
  const auto found = fit_factors(correlations, {.factors = 1});
  CHECK(found.summary.status == Status::converged);
  CHECK(found.summary.on_floor == std::vector<Index>{0});
  CHECK(relative_error(found.model.noise_variances(), vec({0, 0.36, 0.51})) < 1e-5);
}

TEST_CASE("null factors are dropped") {
  const auto found = fit_factors(
      Covariance<double>(dense_covariance(random_factors(12, 0, 1)), 100), {.factors = 2});
  CHECK(found.model.factor_count() == 0);
  CHECK(found.summary.dropped_factors == 2);
}

TEST_CASE("many factors report progress and can be cancelled", "[long]") {
  const MatrixXd x = random_rows(400, 20000, 60);
  Index calls = 0;
  const auto found = fit_factors(
      x, {.factors = 60, .progress = [&](const Progress& at) { return at.iteration == ++calls; }});
  CHECK(found.summary.status == Status::converged);
  CHECK(calls == found.summary.iterations);
  const auto stopped = fit_factors(
      x, {.factors = 60, .progress = [](const Progress& at) { return at.iteration < 2; }});
  CHECK(stopped.summary.status == Status::cancelled);
  CHECK(stopped.summary.iterations == 2);
}

TEST_CASE("missing values are fitted by the observed-data likelihood") {
  MatrixXd x = with_missing(random_rows(300, 40, 3), 0.2);
  x.bottomRightCorner(30, 10).setConstant(missing);
  x.col(5).setConstant(missing);
  const auto found = fit_factors(x, {.factors = 3});
  const FactorModel<double>& model = found.model;
  CHECK(found.summary.status == Status::converged);
  CHECK(found.summary.empty == std::vector<Index>{5});
  const std::vector<double>& history = found.summary.history;
  CHECK(std::ranges::adjacent_find(history, [](double a, double b) { return b < a - 1e-10; }) ==
        history.end());
  const double best = dense_log_likelihood(model, x);
  CHECK(std::abs(found.summary.log_likelihood - best) < 1e-9);
  Random random(1);
  for (int trial = 0; trial < 3; ++trial) {
    const MatrixXd nudge = 1e-3 * normals(40, 5, random);
    const auto at = [&](double sign) {
      return dense_log_likelihood(
          {model.loadings() + sign * nudge.leftCols(3),
           model.noise_variances().array() * (1 + sign * nudge.col(3).array()),
           model.mean() + sign * nudge.col(4)},
          x);
    };
    CHECK(std::max(at(1), at(-1)) < best);
    CHECK(std::abs(at(1) - at(-1)) < 2e-6);
  }
  MatrixXd longer(301, 40);
  longer << x, MatrixXd::Constant(1, 40, missing);
  const auto same = fit_factors(longer, {.factors = 3});
  CHECK(same.summary.observations == 300);
  CHECK(relative_error(same.model.loadings(), model.loadings()) < 1e-9);
}

TEST_CASE("a refit starts from, and aligns to, an earlier model") {
  const MatrixXd x = random_rows(251, 50, 3);
  const auto first = fit_factors(x.topRows(250), {.factors = 3});
  const FactorModel<double> earlier =
      rotate(first.model, MatrixXd{{0, -1, 0}, {0, 0, 1}, {1, 0, 0}});
  const auto cold = fit_factors(x.bottomRows(250), {.factors = 3});
  const auto warm = fit_factors(x.bottomRows(250), {.warm_start = earlier});
  CHECK(std::abs(warm.summary.log_likelihood - cold.summary.log_likelihood) < 1e-6);
  CHECK(warm.summary.history.front() > cold.summary.history.front());
  CHECK(relative_error(rotate(cold.model, alignment(cold.model, earlier)).loadings(),
                       earlier.loadings()) < 0.05);
}

TEST_CASE("bad data and options are named") {
  MatrixXd x = random_rows(6, 10, 1);
  CHECK_ERROR(std::invalid_argument, "factors is 10", fit_factors(x, {.factors = 10}));
  CHECK_ERROR(std::invalid_argument, "6 rows", fit_factors(x, {.factors = 6}));
  CHECK_ERROR(std::invalid_argument, "0 rows", fit_factors(MatrixXd(0, 4)));
  CHECK_ERROR(std::invalid_argument, "0 columns", fit_factors(MatrixXd(4, 0)));
  CHECK_ERROR(std::invalid_argument, "noise_floor is 0", fit_factors(x, {.noise_floor = 0}));
  CHECK_ERROR(std::invalid_argument, "weights has 2", fit_factors(x, {.weights = vec({1, 1})}));
  CHECK_ERROR(std::domain_error, "weights(1) is -1",
              fit_factors(x, {.weights = vec({1, -1, 1, 1, 1, 1})}));
  CHECK_ERROR(std::domain_error, "too small", fit_factors(1e-200 * x));
  CHECK_ERROR(std::domain_error, "too large", fit_factors(1e200 * x));
  CHECK_ERROR(std::domain_error, "constant", fit_factors(MatrixXd::Ones(5, 5)));
  CHECK_ERROR(
      std::domain_error, "semidefinite",
      fit_factors(Covariance<double>(MatrixXd{{1, 0.9, 0.9}, {0.9, 1, 0}, {0.9, 0, 1}}, 9)));
  for (const Index row : {3, 0}) {
    x(row, 2) = detail::infinity<double>;
    CHECK_ERROR(std::domain_error, detail::join("X(", row, ", 2) is inf"), fit_factors(x));
  }
}

}  // namespace lfm::test
