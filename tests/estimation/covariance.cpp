#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

/// The divergence of a model's normal law from the truth's, per covariate.
double divergence(const FactorModel<double>& truth, const FactorModel<double>& model) {
  const MatrixXd ratio = dense_covariance(model).llt().solve(dense_covariance(truth));
  const auto log_determinant = [](const FactorModel<double>& of) {
    return 2 * dense_covariance(of).llt().matrixLLT().diagonal().array().log().sum();
  };
  const auto k = static_cast<double>(ratio.rows());
  return (ratio.trace() - k + log_determinant(model) - log_determinant(truth)) / 2 / k;
}

}  // namespace

TEST_CASE("the covariance shrugs off wild cells, gaps and a change of source") {
  const FactorModel<double> truth = random_factors(24, 2, 1);
  MatrixXd x = draw(truth, 150, 1).covariates;
  const FactorModel<double> clean = fit_covariance(x).model;
  CHECK(divergence(truth, clean) < 0.025);  // Maximum likelihood with the true d expects 0.01.
  x(3, 4) = x(90, 4) = x(7, 11) = -9999;
  x = with_missing(x, 0.05);
  const auto dirty = fit_covariance(x);
  CHECK(dirty.summary.status == Status::converged);
  CHECK(divergence(truth, dirty.model) < 0.03);
  CHECK(divergence(dirty.model, fit_covariance(in_chunks(x, 17)).model) < 1e-12);
  CHECK(divergence(dirty.model, fit_covariance(x, {.warm_start = clean}).model) < 0.01);
  CHECK_ERROR(std::invalid_argument, "option starts", fit_covariance(x, {.starts = 2}));
}

TEST_CASE("a covariate that is mostly zero keeps its variance") {
  MatrixXd x = random_rows(200, 12, 1);
  for (Index i = 0; i < 200; ++i) {
    x(i, 0) = i % 10 == 0 ? x(i, 0) : 0;
    x(i, 1) = i % 4 == 0 ? x(i, 1) : 0;
  }
  const VectorXd variances = (x.rowwise() - x.colwise().mean()).colwise().squaredNorm() / 200;
  const VectorXd ratios =
      dense_covariance(fit_covariance(x).model).diagonal().cwiseQuotient(variances);
  CHECK((ratios.minCoeff() > 0.6 && ratios.maxCoeff() < 1.6));
}

TEST_CASE("held-out risk is the true variance of the rule's portfolio", "[long]") {
  const FactorModel<double> truth = random_factors(60, 3, 1);
  double held_out = 0;
  double actual = 0;
  const auto rule = [&](const FactorModel<double>& model) {
    VectorXd weights = CovarianceOperator(model).solve(VectorXd::Ones(60));
    weights /= weights.sum();
    actual += weights.dot(dense_covariance(truth) * weights) / 5;
    return weights;
  };
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    held_out += held_out_risk(with_missing(draw(truth, 200, seed).covariates, 0.02, seed), rule);
  }
  CHECK(relative_error(held_out, actual) < 0.1);  // 2,000 squares have a standard error of 3%.
  const MatrixXd x = draw(truth, 250, 1).covariates;
  VectorXd recent = VectorXd::Zero(250);
  recent.tail(50).setOnes();
  const auto equal = [](const auto&) { return VectorXd::Ones(60); };
  CHECK(relative_error(held_out_risk(x, equal, {.weights = recent}),
                       held_out_risk(x.bottomRows(50), equal)) < 0.05);
  CHECK_ERROR(
      std::invalid_argument, "the rule's result has 3",
      held_out_risk(draw(truth, 50, 1).covariates, [](const auto&) { return vec({1, 2, 3}); }));
}

TEST_CASE("a portfolio's variance divides by factor and by covariate") {
  const CovarianceOperator covariance(
      FactorModel(MatrixXd{{1, 0}, {1, 1}, {0, 2}}, vec({1, 2, 3})));
  const VectorXd weights = vec({1, -2, 3});
  CHECK(covariance.variance_by_factor(weights) == vec({1, 16}));
  CHECK(covariance.variance_by_covariate(weights) == vec({0, 2, 51}));
}

TEST_CASE("new listings get about the variance that their residuals have", "[long]") {
  for (const auto& [values, units] : {std::pair{3, 1.0}, {16, 1.0}, {16, 1000.0}}) {
    double residual = 0;
    double claimed = 0;
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      Random random(seed);
      const MatrixXd loadings = normals(60, 3, random);
      MatrixXd x = three_factor_rows(900, loadings, random).covariates;
      x.leftCols(6) *= units;
      const MatrixXd later = x.bottomLeftCorner(500, 6);
      x.topLeftCorner(400 - values, 6).setConstant(missing);
      x.bottomLeftCorner(500, 6).setConstant(missing);
      const auto [model, summary] = fit_factors(x.topRows(400));
      REQUIRE(summary.borrowed == std::vector<Index>{0, 1, 2, 3, 4, 5});
      residual += (model.impute(x.bottomRows(500)).leftCols(6) - later).squaredNorm() / 500;
      claimed += model.noise_variances().head(6).sum();
    }
    CAPTURE(values, units);
    CHECK(std::abs(std::log(residual / claimed)) < std::log(1.5));
  }
}

TEST_CASE("subtotals are named and counted once, wherever they stand") {
  Random random(1);
  const MatrixXd parts = three_factor_rows(500, normals(30, 3, random), random).covariates;
  MatrixXd x(500, 34);
  x << parts.rowwise().sum(), parts, parts.leftCols(10).rowwise().sum(),
      parts.col(11) + parts.col(12), 2 * parts.rowwise().sum();
  const auto [model, summary] = fit_factors(x);
  CHECK(summary.factors == 3);
  CHECK(summary.sums == std::vector<Index>{0, 31, 32, 33});
  CHECK(relative_error(model.log_density(x), fit_factors(parts).model.log_density(parts)) < 1e-4);

  VectorXd hedge = VectorXd::Zero(34);
  hedge({12, 13, 32}) = vec({1, 1, -1});
  CHECK(CovarianceOperator(model).variance(hedge).total < 1e-12);
  CHECK((draw(model, 5, 1).covariates * hedge).cwiseAbs().maxCoeff() < 1e-9);
  x(0, 12) = x(1, 32) = missing;
  x(0, 0) = x(0, 33) = missing;
  CHECK((model.impute(x.topRows(2)) * hedge).cwiseAbs().maxCoeff() < 1e-9);
  // With 20 different rows, any 10 of the 30 columns are sums of the rest.
  CHECK(fit_factors(MatrixXd(parts.topRows(20).replicate(3, 1)), {.factors = 2})
            .summary.sums.empty());
}

TEST_CASE("near twins are named, and cost no accuracy", "[long]") {
  Random random(1);
  Sample<double> rows = three_factor_rows(2500, normals(30, 3, random), random);
  const auto error = [&](const FitOptions<>& options) {
    const auto fitted =
        fit<Gaussian>(rows.covariates.topRows(500), rows.outcome.head(500), options);
    CHECK(fitted.summary.report().contains("near twins: 0 and 30") ==
          (rows.covariates.cols() > 30));
    return squared_error(fitted.model,
                         {rows.covariates.bottomRows(2000), {}, rows.outcome.tail(2000)});
  };
  const double clean = error({});
  for (Index j = 0; j < 4; ++j) {
    rows.covariates =
        with_column(rows.covariates, rows.covariates.col(j) + 0.03 * normals(2500, 1, random));
  }
  CHECK(error({}) < 1.1 * clean);
  CHECK(error({.factors = 3}) < 1.1 * clean);
}

}  // namespace lfm::test
