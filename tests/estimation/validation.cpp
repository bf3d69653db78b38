#include "support/catch.hpp"
#include "support/simulation.hpp"

namespace lfm::test {

TEST_CASE("folds follow the rows, balance the strata, and keep groups and repeats whole") {
  Random random(1);
  const MatrixXd x = normals(60, 5, random);
  const std::vector<Index> plain = assign_folds(x, {.folds = 4});
  for (std::size_t i = 0; i < plain.size(); ++i) {
    CHECK(std::cmp_equal(plain[i], i % 4));
  }

  // One case in every four rows, which the plain folds would hold out together.
  const VectorXd cases = VectorXd::NullaryExpr(60, [](Index i) { return i % 4 == 3 ? 1.0 : 0.0; });
  MatrixXd counts = MatrixXd::Zero(4, 2);
  for (Index i = 0; const Index fold : assign_folds(x, {.folds = 4, .strata = cases})) {
    ++counts(fold, static_cast<Index>(cases(i++)));
  }
  CHECK((counts.colwise().maxCoeff() - counts.colwise().minCoeff()).maxCoeff() == 1);
  CHECK(counts.rowwise().sum() == VectorXd::Constant(4, 15));

  std::vector<Index> groups = make_sequence(120);
  groups[1] = 0;
  const MatrixXd twice = x.replicate(2, 1);
  const std::vector<Index> folds = assign_folds(twice, {.groups = groups});
  CHECK(std::ranges::equal(std::span(folds).first(60), std::span(folds).last(60)));
  CHECK(folds[0] == folds[1]);
  CHECK(assign_folds(twice.sparseView(), {.groups = groups}) == folds);
  CHECK(assign_folds(in_chunks(twice, 7), {.groups = groups}) == folds);

  CHECK_ERROR(std::invalid_argument, "folds is 61 but X has 60 groups",
              assign_folds(twice, {.folds = 61}));
  CHECK_ERROR(std::invalid_argument, "folds is 1", assign_folds(x, {.folds = 1}));
  CHECK_ERROR(std::invalid_argument, "strata has 2 entries",
              assign_folds(x, {.strata = vec({0, 1})}));
}

TEST_CASE("held-out predictions give the held-out loss, for each row that has an outcome") {
  Random random(2);
  const FactorRows rows = draw_factor_rows(60, normals(12, 2, random), random);
  const VectorXd eta = rows.index + rows.noise.col(0);
  std::vector<Index> order = make_sequence(60);
  order.append_range(std::array<Index, 2>{3, 10});  // Two repeats.
  std::vector<Index> labelled = make_sequence(62);
  labelled.erase(labelled.begin() + 7);
  const auto check = [&]<class F>(std::type_identity<F> /*family*/, const VectorXd& y,
                                  Index columns, const auto& compute_loss) {
    LabelledRows data = LabelledRows{rows.x, y}.select(order);
    data.y(7) = missing;
    const OutcomeSummary summary = get_outcome_summary(fit<F>(data.x, data.y).summary);
    const MatrixXd& predictions = summary.held_out_predictions;
    REQUIRE((predictions.rows() == 62 && predictions.cols() == columns));
    CHECK(predictions.row(7).array().isNaN().all());
    CHECK(predictions.row(61) == predictions.row(10));
    CHECK(relative_error(
              compute_loss(predictions(labelled, Eigen::seqN(0, columns)), data.y(labelled)),
              summary.held_out_loss) < 1e-9);
  };
  const VectorXd binary = draw_bernoulli(eta, random);
  check(std::type_identity<Gaussian<double>>(), eta + normals(60, 1, random), 1, compute_mse);
  check(std::type_identity<Bernoulli<double>>(), binary, 1, compute_log_loss);
  check(std::type_identity<Categorical<double>>(), binary, 2, compute_log_loss);
  check(std::type_identity<Categorical<double>>(), binary + draw_bernoulli(eta, random), 3,
        compute_log_loss);
}

TEST_CASE("held-out predictions of least squares are those of refits") {
  Random random(3);
  const MatrixXd x = normals(25, 3, random);
  const VectorXd y = x.col(0) + normals(25, 1, random);
  const FitOptions<> options{.factors = 0, .direct_effects = false, .regressors = {0}};
  const MatrixXd design = with_column(x.col(0), VectorXd::Ones(25));
  VectorXd expected(25);
  for (Index i = 0; i < 25; ++i) {
    const VectorXd row = design.row(i);
    expected(i) = row.dot(MatrixXd(design.transpose() * design - row * row.transpose())
                              .llt()
                              .solve(design.transpose() * y - row * y(i)));
  }
  CHECK(
      relative_error(get_outcome_summary(fit<Gaussian>(x, y, options).summary).held_out_predictions,
                     expected) < 1e-10);
}

}  // namespace lfm::test
