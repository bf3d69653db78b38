#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

MatrixXd standardised(const MatrixXd& x) {
  const MatrixXd centred = x.rowwise() - x.colwise().mean();
  return centred.colwise().normalized() * std::sqrt(static_cast<double>(x.rows()));
}

}  // namespace

TEST_CASE("the curves and the components follow their definitions") {
  constexpr double n = 150;
  constexpr double k = 90;
  const MatrixXd x = random_rows(150, 90, 3);
  const MatrixXd z = standardised(x);
  const auto dense = detail::symmetric_eigen<double>(z.transpose() * z / (n * k));
  const FactorCount count = choose_factors(x, {.criterion = Criterion::bai_ng_2, .max_factors = 8});
  CHECK(count.factors == 3);
  REQUIRE(count.bic.size() == 9);
  for (std::size_t d = 0; d <= 8; ++d) {
    const double fit = std::log(dense.values.tail(90 - static_cast<Index>(d)).sum());
    const auto j = static_cast<double>(d);
    CHECK(std::abs(count.bai_ng_1[d] - fit - j * (n + k) / (n * k) * std::log(n * k / (n + k))) <
          1e-6);
    CHECK(std::abs(count.bai_ng_2[d] - fit - j * (n + k) / (n * k) * std::log(k)) < 1e-6);
    CHECK(std::abs(count.bai_ng_3[d] - fit - j * std::log(k) / k) < 1e-6);
  }
  const double bic = -2 * n * dense_log_likelihood(fit_factors(x, {.factors = 3}).model, x) +
                     (5 * k - 3) * std::log(n);
  CHECK(std::abs(count.bic[3] - bic) < 0.1 * k * std::log(n));  // A tenth of one factor's penalty.

  const auto components = fit_principal_components(x, {.factors = 5});
  const MatrixXd expected = standardised(z * dense.vectors.leftCols(5));
  CHECK(relative_error(components.variance_shares, dense.values.head(5)) < 1e-9);
  CHECK(relative_error(components.map(x).cwiseAbs(), expected.cwiseAbs()) < 1e-4);
  const auto with_gaps = fit_principal_components(with_missing(x, 0.1), {.factors = 3});
  // Missing values turn components of nearly equal variance into each other, so it is their span
  // that is compared.
  const MatrixXd gappy = with_gaps.map(x);
  const MatrixXd whole = components.map(x).leftCols(3);
  CHECK(relative_error(whole * (whole.transpose() * gappy / n), gappy) < 0.1);
  // Filling holes with the mean would shrink each share by a fifth.
  CHECK(relative_error(with_gaps.variance_shares, components.variance_shares.head(3)) < 0.03);
}

TEST_CASE("the forecast interval follows Bai and Ng's formula") {
  const Sample<double> sample = draw(
      Model(random_factors(40, 2, 1), Gaussian<double>(0.5), Linear<double>(vec({1, -1}))), 80, 2);
  const auto components = fit_principal_components(sample.covariates, {.factors = 2});
  VectorXd future = sample.outcome;
  future(79) = missing;
  const Forecast<double> got = forecast(components, sample.covariates, future, 0.95);

  const MatrixXd z = standardised(sample.covariates);
  const MatrixXd f = components.map(sample.covariates);
  const MatrixXd lambda = z.transpose() * f / 80;
  const MatrixXd all = with_column(f, VectorXd::Ones(80));
  const MatrixXd w = all.topRows(79);
  const MatrixXd inverse = (w.transpose() * w).llt().solve(MatrixXd::Identity(3, 3));
  const VectorXd delta = inverse * w.transpose() * future.head(79);
  const VectorXd errors = future.head(79) - w * delta;
  const MatrixXd covariance =
      inverse * w.transpose() * errors.cwiseAbs2().asDiagonal() * w * inverse;
  const VectorXd residuals = (z - f * lambda.transpose()).row(79);
  const MatrixXd gamma = lambda.transpose() * residuals.cwiseAbs2().asDiagonal() * lambda / 40;
  const VectorXd scaled = delta.head(2).cwiseQuotient(components.variance_shares);
  const double b =
      all.row(79).dot(covariance * all.row(79).transpose()) + scaled.dot(gamma * scaled) / 40;
  CHECK(relative_error(got.mean, all.row(79).dot(delta)) < 1e-9);
  CHECK(relative_error(got.mean_upper - got.mean, 1.959964 * std::sqrt(b)) < 1e-6);
  CHECK(relative_error(got.mean - got.outcome_lower,
                       1.959964 * std::sqrt(b + errors.squaredNorm() / 79)) < 1e-6);
}

TEST_CASE("a regressor's offset and units do not change the forecast") {
  Random random(1);
  const Sample<double> sample = three_factor_rows(80, normals(30, 3, random), random);
  const MatrixXd lag = normals(80, 1, random);
  const VectorXd future = sample.outcome + 3 * lag;
  const auto components = fit_principal_components(sample.covariates, {.factors = 3});
  const auto with = [&](const MatrixXd& regressors) {
    return forecast(components, sample.covariates, future, 0.9, regressors);
  };
  for (const MatrixXd& same :
       {MatrixXd(lag.array() + 1e6), MatrixXd(1e-9 * lag), with_column(lag, 2 * lag),
        with_column(lag, VectorXd::Constant(80, 0.1))}) {
    CHECK(relative_error(with(same).mean, with(lag).mean) < 1e-8);
    CHECK(relative_error(with(same).outcome_upper, with(lag).outcome_upper) < 1e-8);
  }
}

TEST_CASE("the likelihood-ratio test follows Bartlett's formula") {
  const MatrixXd x = random_rows(100, 6, 1);
  const FactorModel<double> model = fit_factors(x, {.factors = 2}).model;
  const MatrixXd centred = x.rowwise() - x.colwise().mean();
  const MatrixXd s = centred.transpose() * centred / 100;
  const auto log_determinant = [](const MatrixXd& matrix) {
    return 2 * matrix.llt().matrixLLT().diagonal().array().log().sum();
  };
  const double misfit = log_determinant(dense_covariance(model)) - log_determinant(s) +
                        dense_covariance(model).llt().solve(s).trace() - 6;
  const double chi_square = (100 - 1 - (2 * 6 + 5) / 6.0 - 2 * 2 / 3.0) * misfit;
  const LikelihoodRatioTest test = likelihood_ratio_test(x, model);
  CHECK(test.degrees_of_freedom == 4);
  CHECK(relative_error(test.chi_square, chi_square) < 1e-8);
  CHECK(relative_error(test.p_value, std::exp(-chi_square / 2) * (1 + chi_square / 2)) < 1e-8);
  CHECK(likelihood_ratio_test(x, fit_factors(x, {.factors = 0}).model).p_value < 1e-6);
}

}  // namespace lfm::test
