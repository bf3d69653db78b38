#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

void check_same_fit(const FactorFit<double>& got, const FactorFit<double>& expected) {
  CHECK(got.summary.status == Status::converged);
  CHECK(std::abs(got.summary.log_likelihood - expected.summary.log_likelihood) < 1e-6);
  CHECK(relative_error(got.model.loadings(), expected.model.loadings()) < 1e-3);
  CHECK(relative_error(got.model.mean(), expected.model.mean()) < 1e-3);
}

}  // namespace

TEST_CASE("layouts, sparse matrices and chunks give the same fit") {
  for (const auto& [n, k] : {std::pair<Index, Index>{101, 10}, {700, 900}}) {
    for (const double share : {0.0, 0.05}) {
      CAPTURE(n, k, share);
      MatrixXd x = with_missing(random_rows(n, k, 2), share);
      x = (x.array() < 0).select(0, x);
      x.col(1).array() += 1e8;
      const FitOptions<double> options{.factors = 2, .starts = 1};
      const auto expected = fit_factors(x, options);
      check_same_fit(fit_factors(RowMajor(x), options), expected);
      check_same_fit(fit_factors(Eigen::SparseMatrix<double>(x.sparseView()), options), expected);
      check_same_fit(fit_factors(in_chunks(x, k == 10 ? 10 : 333), options), expected);
      if (k == 10) {
        check_same_fit(fit_factors(in_chunks(x, 1), options), expected);
        on_each_width([&] { check_same_fit(fit_factors(x, options), expected); });
      }
    }
  }
}

TEST_CASE("a covariance matrix and float rows give the same fit") {
  const Eigen::MatrixXf narrow = random_rows(300, 70, 3).cast<float>();
  const MatrixXd x = with_column(narrow.cast<double>(), -3 * narrow.col(0).cast<double>());
  const auto expected = fit_factors(x, {.factors = 3});
  const MatrixXd centred = x.rowwise() - x.colwise().mean();
  check_same_fit(
      fit_factors(Covariance<double>(centred.transpose() * centred / 300, 300, x.colwise().mean()),
                  {.factors = 3}),
      expected);
  const auto found = fit_factors(narrow, {.factors = 3});
  CHECK(std::abs(found.summary.log_likelihood - expected.summary.log_likelihood) < 1e-6);
  CHECK(relative_error(found.model.loadings(), expected.model.loadings().topRows(70)) < 1e-5);
}

TEST_CASE("weights and frequencies stand for repeated rows") {
  for (const double share : {0.0, 0.1}) {
    const MatrixXd x = with_missing(random_rows(120, 15, 2), share);
    MatrixXd repeated = x;
    repeated.row(0) = x.row(1);
    VectorXd weights = VectorXd::Ones(120);
    weights.head(2) << 0, 2;
    const auto expected = fit_factors(repeated, {.factors = 2});
    check_same_fit(fit_factors(x, {.factors = 2, .weights = weights}), expected);
    check_same_fit(fit_factors(x, {.factors = 2, .weights = weights / 1000}), expected);
    check_same_fit(fit_factors(in_chunks(x, 7), {.factors = 2, .frequencies = weights}), expected);
  }
}

TEST_CASE("strong factors stream in few passes, which are reported", "[long]") {
  const Model model(random_factors(1000, 4, 1), Gaussian<double>(1),
                    Linear<double>(vec({1, 0, 2, 0})));
  const Sample<double> sample = draw(model, 2000, 2);
  Index passes = 0;
  const Chunks<double> source(1000, [&](const BlockVisitor<double>& visit) {
    in_chunks(sample.covariates, 300 + ++passes).for_each_block(visit);
  });
  const FitOptions<> options{.factors = 4, .direct_effects = false};
  const auto fitted = fit<Gaussian<double>>(source, sample.outcome, options);
  CHECK(fitted.summary.passes == passes);
  CHECK(passes <= 8);
  const auto expected = fit<Gaussian<double>>(sample.covariates, sample.outcome, options);
  CHECK(relative_error(fitted.prediction_interval(source, 0.9),
                       expected.prediction_interval(sample.covariates, 0.9)) < 1e-6);
  CHECK(choose_factors(source).factors == 4);
}

TEST_CASE("a source that misbehaves is reported") {
  const MatrixXd x = random_rows(50, 10, 2);
  const auto fit_with_second_pass = [&](const std::function<MatrixXd()>& rows) {
    int pass = 0;
    return fit_factors(
        Chunks<double>(10,
                       [&](const BlockVisitor<double>& visit) { visit(++pass == 1 ? x : rows()); }),
        {.factors = 2});
  };
  MatrixXd edited = x;
  edited(20, 3) += 1e-9;
  CHECK_ERROR(std::runtime_error, "after 49 of 50 rows",
              fit_with_second_pass([&] { return x.topRows(49).eval(); }));
  CHECK_ERROR(std::runtime_error, "more than the 50 rows",
              fit_with_second_pass([&] { return x.replicate(2, 1).eval(); }));
  CHECK_ERROR(std::runtime_error, "other values", fit_with_second_pass([&] { return edited; }));
  CHECK_ERROR(std::runtime_error, "another order",
              fit_with_second_pass([&] { return x.colwise().reverse().eval(); }));
  MatrixXd swapped = x;
  swapped.col(2).swap(swapped.col(3));
  MatrixXd shuffled = x;
  shuffled.col(2).reverseInPlace();
  MatrixXd negated = x;
  negated.col(2) *= -1;
  for (const MatrixXd& other : {swapped, shuffled, negated}) {
    CHECK_ERROR(std::runtime_error, "other values", fit_with_second_pass([&] { return other; }));
  }
  CHECK_ERROR(std::invalid_argument, "9 columns",
              fit_with_second_pass([&] { return x.leftCols(9).eval(); }));
  CHECK_ERROR(std::out_of_range, "disk",
              fit_with_second_pass([]() -> MatrixXd { throw std::out_of_range("disk"); }));
}

TEST_CASE("the kind of source changes neither the choice of d nor its cost") {
  for (const Index n : {200, 220}) {
    const MatrixXd x = random_rows(n, 700, 3);
    const auto expected = fit_factors(x);
    const auto streamed = fit_factors(in_chunks(x, 64));
    CHECK(streamed.summary.passes == expected.summary.passes);
    CHECK(streamed.summary.passes <= 12);
    CHECK(relative_error(streamed.model.loadings(), expected.model.loadings()) < 1e-9);
  }
}

}  // namespace lfm::test
