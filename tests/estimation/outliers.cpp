#include "support/catch.hpp"
#include "support/simulation.hpp"

// Outcomes and entries that lie far from the others, and values that are missing for a reason.
namespace lfm::test {
namespace {

LabelledRows draw_direct_rows(Index n, const MatrixXd& loadings, Random& random) {
  const FactorRows rows = draw_factor_rows(n, loadings, random);
  return {rows.x.array() + 20, rows.index + rows.x.col(2) + 0.3 * normals(n, 1, random)};
}

}  // namespace

TEST_CASE("dozens of large outcomes belong to the distribution", "[long]") {
  Random random(1);
  const MatrixXd loadings = normals(100, 5, random);
  const FactorRows rows = draw_factor_rows(2000, loadings, random);
  VectorXd y = 10 + (rows.index + normals(2000, 1, random)).array();
  for (Index i = 0; i < y.size(); i += 32) {
    y(i) += 200 + 20 * random.normal();
  }
  y = y.array().round();
  const MatrixXd test = draw_factor_rows(1000, loadings, random).x;
  const auto gaussian = fit<Gaussian>(rows.x, y);
  CHECK(get_outcome_summary(gaussian.summary).wild.empty());
  CHECK(relative_error(gaussian.model.outcome_mean(test).mean(), y.mean()) < 0.03);
  CHECK(gaussian.summary.report().contains("far from the other outcomes: row 0, row 32"));
  CHECK(relative_error(fit<Poisson>(rows.x, y).model.outcome_mean(test).mean(), y.mean()) < 0.03);
}

TEST_CASE("three isolated outcomes are excluded, unless the option keeps them") {
  Random random(2);
  auto [x, y] = draw_direct_rows(150, normals(10, 2, random), random);
  const std::vector<Index> codes{5, 70, 149};
  y(codes).setConstant(-999);
  const auto fitted = fit<Gaussian>(x, y);
  const OutcomeSummary& summary = get_outcome_summary(fitted.summary);
  CHECK(summary.wild == codes);
  CHECK(
      relative_error(summary.held_out_predictions(codes, 0), fitted.model.outcome_mean(x)(codes)) <
      0.02);  // The former use held-out scores.
  const auto retaining = fit<Gaussian>(x, y, {.exclude_outliers = false});
  CHECK(get_outcome_summary(retaining.summary).retained_outliers == codes);
  CHECK(relative_error(retaining.model.outcome_mean(x).mean(), y.mean()) < 0.01);
  CHECK_ERROR(std::invalid_argument, "option exclude_outliers",
              fit_factors(x, {.exclude_outliers = false}));
}

TEST_CASE("an entry far outside the training range counts as missing, and is named") {
  Random random(3);
  const MatrixXd loadings = normals(24, 3, random);
  const auto [x, y] = draw_direct_rows(80, loadings, random);
  MatrixXd coded = draw_direct_rows(70, loadings, random).x;
  coded(9, 5) = missing;
  MatrixXd masked = coded;
  const std::vector<std::tuple<Index, Index, double>> codes{
      {0, 2, -9999}, {9, 2, 1e300}, {33, 2, 0}, {33, 23, 60}, {69, 7, 0}};
  for (const auto& [i, j, code] : codes) {
    coded(i, j) = code;
    masked(i, j) = missing;
  }
  const auto model = fit<Gaussian>(x, y).model;
  const VectorXd expected = model.outcome_mean(masked);
  on_each_width([&] {
    CHECK(relative_error(model.outcome_mean(coded), expected) < 1e-10);
    CHECK(relative_error(model.outcome_mean(RowMajor(coded)), expected) < 1e-10);
    CHECK(relative_error(model.outcome_mean(coded.row(0)), expected(0)) < 1e-10);
    CHECK(relative_error(model.outcome_mean(VectorXd(coded.row(33))), expected(33)) < 1e-10);
  });
  CHECK(relative_error(model.outcome_mean(coded.sparseView()), expected) < 1e-10);
  CHECK(relative_error(model.outcome_mean(in_chunks(coded, 8)), expected) < 1e-10);
  CHECK(relative_error(model.outcome_variance(coded), model.outcome_variance(masked)) < 1e-10);
  CHECK(relative_error(model.plug_in(coded).mean(), model.plug_in(masked).mean()) < 1e-10);
  CHECK(relative_error(rotate(model, varimax(model.factors())).outcome_mean(coded), expected) <
        1e-9);

  const VectorXd labels = (y.array() / 2).abs().floor().min(2);
  const auto classes = fit<Categorical>(model.factors(), x, labels).model;
  CHECK(relative_error(classes.probabilities(coded.topRows(10)),
                       classes.probabilities(masked.topRows(10))) < 1e-10);
  const auto network = fit<Gaussian, Network>(x, y, {.network = {.max_epochs = 1}}).model;
  CHECK(relative_error(network.outcome_mean(coded), network.outcome_mean(masked)) < 1e-10);

  coded(9, 2) = 1e6;  // The square of 1e300 overflows.
  const std::vector<WildCell> named = diagnose(model.factors(), coded).cells;
  for (const auto& [i, j, code] : codes) {
    CHECK(std::ranges::count_if(
              named, [&](WildCell entry) { return entry.row == i && entry.column == j; }) == 1);
  }
  coded(1, 1) = detail::infinity<double>;
  CHECK_ERROR(std::domain_error, "X(1, 1) is inf", model.outcome_mean(coded));
}

TEST_CASE("extreme factors and regressors are extrapolated, and few rows mask nothing") {
  Random random(4);
  const MatrixXd loadings = normals(24, 3, random);
  const auto [x, y] = draw_direct_rows(15, loadings, random);
  const auto model = fit<Gaussian>(x, y, {.regressors = {2}}).model;
  MatrixXd test = draw_direct_rows(200, loadings, random).x;
  test.topRows(20).rowwise() += 6 * loadings.rowwise().sum().transpose();
  test(30, 2) = 1000;
  MatrixXd coded = test.topRows(20);
  MatrixXd masked = coded;
  coded.col(5).setConstant(-9999);
  masked.col(5).setConstant(missing);
  CHECK(relative_error(model.outcome_mean(coded), model.outcome_mean(masked)) < 1e-10);
  const VectorXd linear =
      (test.rowwise() - model.factors().mean().transpose()) * model.coefficients();
  const VectorXd differences =
      model.outcome_mean(test).array() - model.natural_parameter().intercept() - linear.array();
  CHECK(differences.head(31).cwiseAbs().maxCoeff() < 1e-9);
  // An entry is 5 estimated standard deviations out with a probability of about 1 in 1,000.
  CHECK((differences.array().abs() > 1e-9).count() <= 10);

  const FactorModel<double>& factors = model.factors();
  CHECK(factors.training_range().minimum(0) == x.col(0).minCoeff());
  CHECK(fit<Gaussian>(x.sparseView(), y).model.factors().training_range().maximum ==
        VectorXd(x.colwise().maxCoeff()));
  CHECK_ERROR(std::invalid_argument, "minimum has 1 entries",
              factors.with_training_range({vec({0}), vec({1})}));
  CHECK_ERROR(std::domain_error, "minimum(0) is 1",
              factors.with_training_range({VectorXd::Ones(24), VectorXd::Zero(24)}));
}

TEST_CASE("columns with a detection limit are named, and those missing at random are not",
          "[long]") {
  Random random(1);
  const MatrixXd x = draw_factor_rows(200, normals(100, 3, random), random).x;
  const VectorXd y = x.leftCols(3).rowwise().sum();
  MatrixXd censored = x;
  for (auto column : censored.colwise()) {
    const std::vector<Index> order = argsort(column);
    column(std::span(order).first(80)).setConstant(missing);
  }
  const FitSummary summary = fit<Gaussian>(censored, y).summary;
  CHECK(std::ranges::contains(get_outcome_summary(summary).informative_missing, 0));
  CHECK(
      summary.report().contains("missingness predicts the outcome (fill in any detection limit)"));
  const VectorXd labels = (y.array() > -1).cast<double>() + (y.array() > 1).cast<double>();
  CHECK(fit<Categorical>(censored, labels).summary.report().contains("missingness predicts"));
  CHECK_FALSE(fit<Gaussian>(with_missing(x, 0.4), y).summary.report().contains("missingness"));
}

}  // namespace lfm::test
