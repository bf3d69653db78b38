#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {

TEST_CASE("units, constant columns and duplicates change nothing") {
  const MatrixXd x = random_rows(500, 20, 3);
  const auto plain = fit_factors(x, {.factors = 3});
  const MatrixXd scores = plain.model.factor_mean(x);
  const auto refit = [&](const MatrixXd& changed) {
    auto found = fit_factors(changed, {.factors = 3});
    CHECK(relative_error(found.model.factor_mean(changed), scores) < 1e-6);
    return found;
  };
  for (const double unit : {1000.0, 1e-100}) {
    MatrixXd scaled = x;
    scaled.col(4) *= unit;
    CHECK(relative_error(refit(scaled).model.loadings().row(4) / unit,
                         plain.model.loadings().row(4)) < 1e-6);
  }
  (void)refit(x.array() + 1e7);
  CHECK(refit(with_column(x, VectorXd::Constant(500, 0.1))).summary.constant ==
        std::vector<Index>{20});
  CHECK(refit(with_column(x, VectorXd::Constant(500, missing))).summary.empty ==
        std::vector<Index>{20});
  for (const VectorXd& copy : {VectorXd(x.col(7)), VectorXd(32 - 1.8 * x.col(7).array())}) {
    const auto found = refit(with_column(x, copy));
    REQUIRE(found.summary.duplicates.size() == 1);
    CHECK(found.summary.report().contains("20 (of 7)"));
    CHECK(std::abs(found.model.log_density(with_column(x, copy)).mean() -
                   plain.summary.log_likelihood) < 1e-8);
  }
}

TEST_CASE("a duplicate with holes of its own is set aside too") {
  const MatrixXd x = random_rows(300, 20, 3);
  const MatrixXd incomplete = with_missing(with_column(x, -2 * x.col(3)), 0.1);
  const auto found = fit_factors(incomplete, {.factors = 4});
  REQUIRE(found.summary.duplicates.size() == 1);
  CHECK(found.summary.duplicates[0].column + found.summary.duplicates[0].original == 23);
}

TEST_CASE("an audit counts the use of a duplicate as use of its original") {
  const Model truth(random_factors(20, 3, 1), Gaussian<double>(0.2),
                    Linear<double>(vec({1, 1, 1})));
  const Sample<double> sample = draw(truth, 500, 2);
  const MatrixXd& x = sample.covariates;
  const MatrixXd copied = with_column(x, 7 - 1000 * x.col(4).array());
  Random random(1);
  const MatrixXd a = normals(3, 21, random);
  MatrixXd folded = a.leftCols(20);
  folded.col(4) -= 1000 * a.col(20);
  const LinearMap<double> same(folded);
  const auto expected =
      sufficiency(fit<Gaussian<double>>(x, sample.outcome, {.factors = 3}).model, same);
  const auto model = fit<Gaussian<double>>(copied, sample.outcome, {.factors = 3}).model;
  for (const LinearMap<double>& map : {LinearMap<double>(a), LinearMap<double>(a.sparseView())}) {
    const auto audit = sufficiency(rotate(model, varimax(model.factors())), map);
    CHECK(relative_error(audit.information_loss, expected.information_loss) < 1e-5);
    CHECK(relative_error(audit.decoder(map(copied)), expected.decoder(same(x))) < 1e-5);
  }
  const FactorModel<double>& known = truth.factors();
  CHECK_ERROR(std::invalid_argument, "map uses covariate 2, which the model ignores",
              nuisance_information(
                  FactorModel<double>(known.loadings(), known.noise_variances(), {}, {2}), same));
  CHECK_ERROR(std::invalid_argument, "makes 1 a copy of 2",
              FactorModel<double>(known.loadings(), known.noise_variances(), {}, {2}, {{1, 2}}));
}

TEST_CASE("a duplicate with holes of its own does not inflate the chosen d") {
  const Model truth(random_factors(20, 3, 1), Gaussian<double>(0.2),
                    Linear<double>(vec({1, 1, 1})));
  const Sample<double> sample = draw(truth, 300, 2);
  const MatrixXd x =
      with_missing(with_column(sample.covariates, -2 * sample.covariates.col(3)), 0.1);
  const FitSummary summary = fit<Gaussian<double>>(x, sample.outcome).summary;
  CHECK(summary.factors == 3);
  REQUIRE(summary.duplicates.size() == 1);
  CHECK(relative_error(summary.duplicates[0].ratio, summary.duplicates[0].column == 3 ? -0.5 : -2) <
        1e-9);
}

TEST_CASE("a series that starts late does not take over the predictions") {
  const Model truth(random_factors(20, 3, 1), Gaussian<double>(0.25),
                    Linear<double>(vec({1, 1, 1})));
  const Sample<double> sample = draw(truth, 300, 2);
  const Sample<double> fresh = draw(truth, 1000, 3);
  const double best = (truth.outcome_mean(fresh.covariates) - fresh.outcome).squaredNorm();
  for (const Index values : {2, 4, 6, 10, 16}) {
    MatrixXd x = sample.covariates;
    x.col(5).head(300 - values).setConstant(missing);
    const auto fitted = fit<Gaussian<double>>(x, sample.outcome);
    CHECK(fitted.summary.scarce.size() == (values < 16 ? 1 : 0));
    CHECK((fitted.model.outcome_mean(fresh.covariates) - fresh.outcome).squaredNorm() < 1.2 * best);
  }
}

TEST_CASE("a duplicate is one with its original in every use of the model") {
  const MatrixXd plain = random_rows(200, 8, 1);
  const MatrixXd x = with_column(plain, 32 + 1.8 * plain.col(0).array());
  VectorXd hedge = VectorXd::Zero(9);
  hedge(0) = 1.8;
  hedge(8) = -1;
  for (const MatrixXd& seen : {x, with_missing(x, 0.1)}) {
    const auto model = fit<Gaussian<double>>(seen, x.col(2), {.factors = 2}).model;
    const FactorModel<double>& factors = model.factors();
    CHECK(sufficiency(model, LinearMap<double>(hedge.transpose())).rank == 0);
    CHECK(CovarianceOperator(factors).variance(hedge).total < 1e-12);
    CHECK(((draw(factors, 5, 1).covariates * hedge).array() + 32).abs().maxCoeff() < 1e-9);
    CHECK(((factors.impute(with_missing(x, 0.4)) * hedge).array() + 32).abs().maxCoeff() < 1e-9);
  }
}

TEST_CASE("heavy weights on its few rows do not hide a scarce column") {
  MatrixXd x = random_rows(200, 12, 2);
  x.col(5).tail(196).setConstant(missing);
  VectorXd weights = VectorXd::Ones(200);
  weights.head(4).setConstant(10);
  CHECK(fit_factors(x, {.factors = 2, .weights = weights}).summary.scarce == std::vector<Index>{5});
}

}  // namespace lfm::test
