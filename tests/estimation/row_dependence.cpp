#include "support/catch.hpp"
#include "support/simulation.hpp"

namespace lfm::test {
namespace {

/// Independent columns, with y = x1 + x2 + x3 + unit noise.
LabelledRows draw_sparse_regression(Index n, Index k, Random& random) {
  const MatrixXd x = normals(n, k, random);
  return {x, x.leftCols(3).rowwise().sum() + normals(n, 1, random)};
}

/// Three factors plus a mean for each class, whose rows are adjacent.
LabelledRows draw_sorted_classes(const MatrixXd& loadings, const MatrixXd& means, Index class_rows,
                                 Random& random) {
  LabelledRows rows{draw_factor_rows(class_rows * means.rows(), loadings, random).x,
                    VectorXd(class_rows * means.rows())};
  for (Index i = 0; i < rows.y.size(); ++i) {
    const Index label = i / class_rows;
    rows.y(i) = static_cast<double>(label);
    rows.x.row(i) += means.row(label);
  }
  return rows;
}

}  // namespace

TEST_CASE("repeated rows that outnumber the columns do not hide the error", "[long]") {
  constexpr int seed_count = 10;
  for (const std::string_view kind : {"twice", "bootstrap", "twice, with other outcomes"}) {
    double held_out = 0;
    double error = 0;
    double covered = 0;
    for (int seed = 0; seed < seed_count; ++seed) {
      Random random(1, seed);
      const Index n = kind == "bootstrap" ? 120 : 61;
      LabelledRows rows =
          draw_sparse_regression(n, 100, random)
              .select(expand_to_rows(kind == "bootstrap" ? draw_bootstrap_frequencies(n, random)
                                                         : VectorXd::Constant(n, 2)));
      if (kind == "twice, with other outcomes") {
        rows.y = rows.x.leftCols(3).rowwise().sum() + normals(2 * n, 1, random);
      }
      const LabelledRows test = draw_sparse_regression(100, 100, random);
      const auto [model, summary] = fit<Gaussian>(rows.x, rows.y);
      CHECK(summary.observations == static_cast<double>(rows.y.size()));
      held_out += get_outcome_summary(summary).held_out_loss / seed_count;
      error += compute_mse(model.outcome_mean(test.x), test.y) / seed_count;
      covered += compute_coverage(model.predictive(test.x), test.y, false) / seed_count;
    }
    CAPTURE(kind);
    CHECK(error < 1.7);  // The noise is 1, and the mean gives 4.
    CHECK(relative_error(held_out, error) < 0.25);
    CHECK(std::abs(covered - 0.9) < 0.05);
  }
}

TEST_CASE("copies of sparse or mostly missing rows are not taken for the cells of a design") {
  Random random(5);
  MatrixXd sparse = MatrixXd::Zero(200, 1000);
  for (Index entry = 0; entry < 5 * 200; ++entry) {
    sparse(entry % 200, random.below(1000)) = random.normal();
  }
  for (const MatrixXd& x : {sparse, with_missing(normals(200, 20, random), 0.8)}) {
    // Neighbouring copies would otherwise fall in different folds.
    std::vector<Index> rows = make_sequence(400);
    std::ranges::transform(rows, rows.begin(), [](Index i) { return i / 2; });
    const std::vector<Index> folds = assign_folds(MatrixXd(x(rows, Eigen::seqN(0, x.cols()))));
    for (Index i = 0; i < 200; ++i) {
      const auto first = static_cast<std::size_t>(2 * i);
      if (x.row(i).array().isFinite().any()) {  // An empty row repeats nothing.
        CHECK(folds[first] == folds[first + 1]);
      }
    }
  }
}

TEST_CASE("a table of frequencies is fitted as the rows that it counts") {
  // Four doses with 100 trials each, as one row for the successes and one for the failures.
  const VectorXd successes = vec({10, 80, 30, 60});
  LabelledRows table{MatrixXd::Zero(8, 4), vec({1, 1, 1, 1, 0, 0, 0, 0})};
  table.x << MatrixXd::Identity(4, 4), MatrixXd::Identity(4, 4);
  VectorXd frequencies(8);
  frequencies << successes, 100 - successes.array();
  const LabelledRows rows = table.select(expand_to_rows(frequencies));
  const auto counted = fit<Bernoulli>(table.x, table.y, {.frequencies = frequencies});
  const auto repeated = fit<Bernoulli>(rows.x, rows.y);
  for (const auto& fitted : {counted, repeated}) {
    // Each rate has a standard error of up to 0.05.
    CHECK((fitted.model.outcome_mean(table.x.topRows(4)) - successes / 100).cwiseAbs().maxCoeff() <
          0.05);
  }
  CHECK(relative_error(get_outcome_summary(counted.summary).held_out_loss,
                       get_outcome_summary(repeated.summary).held_out_loss) < 0.005);
}

TEST_CASE("the levels of a wide indicator design are not held out whole", "[long]") {
  constexpr Index levels = 90;
  Random random(2);
  const VectorXd means = normals(levels, 1, random);
  MatrixXd x = MatrixXd::Zero(10 * levels, levels);
  for (Index i = 0; i < x.rows(); ++i) {
    x(i, i % levels) = 1;
  }
  const auto [model, summary] = fit<Gaussian>(x, x * means + 0.3 * normals(x.rows(), 1, random));
  CHECK(relative_error(get_outcome_summary(summary).held_out_loss, 0.09 * (1 + 1.0 / 9)) < 0.2);
  CHECK(compute_mse(model.outcome_mean(x), x * means) < 2 * 0.09 / 10);  // Twice a mean's variance.
}

TEST_CASE("rows sorted by class or by a measurement are fitted as shuffled ones", "[long]") {
  Random random(1);
  const MatrixXd loadings = normals(200, 3, random);
  const MatrixXd means = normals(30, 200, random);
  const LabelledRows sorted = draw_sorted_classes(loadings, means, 8, random);
  const LabelledRows shuffled = sorted.select(draw_permutation(240, random));
  const LabelledRows test = draw_sorted_classes(loadings, means, 4, random);
  const auto classes = fit<Categorical>(sorted.x, sorted.y);
  CHECK(classes.summary.dependence.groups == 0);
  CHECK(compute_log_loss(classes.model.probabilities(test.x), test.y) < 0.02);

  const auto compute_error = [&](const LabelledRows& rows) {
    return compute_mse(fit<Gaussian>(rows.x, rows.y).model.outcome_mean(test.x), test.y);
  };
  CHECK(relative_error(compute_error(sorted), compute_error(shuffled)) < 0.05);
}

TEST_CASE("replicates within sorted classes are found, and no run holds out a class", "[long]") {
  Random random(3);
  const MatrixXd loadings = normals(60, 3, random);
  const MatrixXd means = normals(12, 60, random);
  std::vector<Index> triplicates = make_sequence(3 * 12 * 6);
  for (Index& row : triplicates) {
    row /= 3;
  }
  LabelledRows rows = draw_sorted_classes(loadings, means, 6, random).select(triplicates);
  rows.x += 0.1 * normals(rows.x.rows(), 60, random);
  const LabelledRows test = draw_sorted_classes(loadings, means, 10, random);
  const auto [model, summary] = fit<Categorical>(rows.x, rows.y);
  CHECK(summary.dependence.groups >= 2 * 12);
  CHECK(summary.dependence.lag == 1);
  CHECK(compute_log_loss(model.probabilities(test.x), test.y) < 0.3);  // Chance gives 2.5.
}

TEST_CASE("rows sorted by a covariate are not taken for a time series") {
  Random random(4);
  const LabelledRows rows = draw_sparse_regression(400, 6, random);
  for (Index j = 0; j < 6; ++j) {
    const LabelledRows sorted = rows.select(argsort(rows.x.col(j)));
    CHECK(fit<Gaussian>(sorted.x, sorted.y).summary.dependence.groups == 0);
    CHECK(fit<Gaussian>(sorted.x.leftCols(j + 1), sorted.y).summary.dependence.groups == 0);
  }
}

TEST_CASE("a missing value does not repeat a value that equals its column's mean") {
  MatrixXd x(6, 2);
  x << 0, 1, missing, 1, 1, 2, -1, 3, 2, 5, -2, 8;
  CHECK(fit_factors(x).summary.dependence.repeats == 0);
  x(0, 0) = missing;
  CHECK(fit_factors(x).summary.dependence.repeats == 1);
}

}  // namespace lfm::test
