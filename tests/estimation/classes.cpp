#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

struct Classified {
  MatrixXd x;
  VectorXd labels;
  MatrixXd truth;  ///< Given z and x.
};

/// Classes that follow three factors, and with `direct` each its own covariate too.
Classified classified(Index n, Index classes, double direct) {
  Random random(2, classes);
  const Sample<double> rows = three_factor_rows(n, normals(40, 3, random), random);
  MatrixXd p = (rows.factors * normals(3, classes, random)).array().exp();
  p.leftCols(2).array() *= (direct * rows.covariates.leftCols(2)).array().exp();
  p.array().colwise() /= VectorXd(p.rowwise().sum()).array();
  VectorXd labels(n);
  for (Index i = 0; i < n; ++i) {
    Index c = 0;
    for (double left = random.uniform() - p(i, 0); left > 0 && c + 1 < classes;) {
      left -= p(i, ++c);
    }
    labels(i) = static_cast<double>(c);
  }
  return {rows.covariates, labels, p};
}

double class_log_loss(const MatrixXd& p, const VectorXd& labels) {
  return -VectorXd::NullaryExpr(labels.size(), [&](Index i) {
            return std::log(p(i, static_cast<Index>(labels(i))));
          }).mean();
}

}  // namespace

TEST_CASE("two classes are the Bernoulli fit") {
  for (const double direct : {0.0, 2.0}) {
    const Classified rows = classified(120, 2, direct);
    const MatrixXd x = with_missing(rows.x.topRows(20), 0.02);
    const auto classes = fit<Categorical>(rows.x, rows.labels.cast<int>()).model;
    const auto binary = fit<Bernoulli>(rows.x, rows.labels).model;
    CHECK(relative_error(classes.probabilities(x).col(1), binary.outcome_mean(x)) < 1e-10);
    const LinearMap first(MatrixXd::Identity(3, 40));
    CHECK(relative_error(information_losses(classes, first).weak,
                         information_losses(binary, first).weak) < 1e-8);
  }
}

TEST_CASE("rare and absent classes get small probabilities, and bad labels an error") {
  Classified rows = classified(100, 3, 0);
  rows.labels(7) = 4;
  rows.labels(8) = missing;
  const MatrixXd p = fit<Categorical>(rows.x, rows.labels).model.probabilities(rows.x);
  REQUIRE(p.cols() == 5);
  CHECK(relative_error(p.rowwise().sum(), VectorXd::Ones(100)) < 1e-12);
  CHECK((p.minCoeff() > 0 && p.col(3).mean() < 0.01));
  CHECK((p.col(4).mean() > 0.003 && p.col(4).mean() < 0.04));

  CHECK_ERROR(std::domain_error, "labels(0) is",
              fit<Categorical>(rows.x, rows.labels.array() + 0.5));
  CHECK_ERROR(std::domain_error, "from 0 to 999", fit<Categorical>(rows.x, rows.labels * 1e6));
  CHECK_ERROR(std::invalid_argument, "fewer than two",
              fit<Categorical>(rows.x, VectorXd::Ones(100)));
  CHECK_ERROR(std::invalid_argument, "offset",
              fit<Categorical>(rows.x, rows.labels, {.offset = 1}));
}

TEST_CASE("classes that take turns in the file are all learnt") {
  Random random(1);
  const VectorXd labels =
      VectorXd::NullaryExpr(100, [](Index i) { return static_cast<double>(i % 5); });
  MatrixXd x = normals(100, 20, random);
  for (Index i = 0; i < 100; ++i) {
    x.row(i).segment(4 * (i % 5), 4).array() += 3;
  }
  const auto model = fit<Categorical>(x.topRows(75), labels.head(75)).model;
  CHECK(class_log_loss(model.probabilities(x.bottomRows(25)), labels.tail(25)) < 0.1);
  const auto chunked = fit<Categorical>(in_chunks(x, 7), labels).model;
  CHECK(relative_error(chunked.probabilities(x),
                       fit<Categorical>(x, labels).model.probabilities(x)) < 1e-5);
}

TEST_CASE("class probabilities are near the truth, and calibrated", "[long]") {
  for (const auto& [classes, direct, gaps] :
       {std::tuple{4, 0.0, 0.0}, {4, 1.5, 0.0}, {4, 1.5, 0.1}, {30, 0.0, 0.0}}) {
    CAPTURE(classes, direct, gaps);
    const Classified rows = classified(4000, classes, direct);
    const MatrixXd x = with_missing(rows.x, gaps);
    const VectorXd tested = rows.labels.tail(3000);
    const MatrixXd p = fit<Categorical>(x.topRows(1000), rows.labels.head(1000))
                           .model.probabilities(x.bottomRows(3000));
    CHECK(class_log_loss(p, tested) <
          class_log_loss(rows.truth.bottomRows(3000), tested) + 0.15 + gaps);
    // Calibrated probabilities expect the log loss that they get, to its standard error of 0.02.
    CHECK(std::abs(class_log_loss(p, tested) + (p.array() * p.array().log()).sum() / 3000) < 0.08);
  }
}

}  // namespace lfm::test
