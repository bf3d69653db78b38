#include <sys/resource.h>

#include "support/catch.hpp"
#include "support/simulation.hpp"

// The size of X chooses among the solvers, and must not change the answer.
namespace lfm::test {
namespace {

/// Rank 100, with loadings that fall as j^-1.5 and little noise. Every factor acts on y, whose
/// noise has the variance 0.01.
LabelledRows draw_decaying_spectrum(Index n, Index k) {
  constexpr Index rank = 100;
  Random random(1, k);
  const Matrix<double> loadings = detail::scale_columns<double>(
      normals(k, rank, random), VectorXd::LinSpaced(rank, 1, rank).array().pow(-1.5));
  const Matrix<double> factors = normals(n, rank, random);
  return {detail::plus_scaled(detail::outer(factors, loadings), 1e-3, normals(n, k, random)),
          (factors.rowwise().sum() + normals(n, 1, random)) / 10};
}

/// The test errors of fits to the first `n` rows and to one more.
std::pair<double, double> compare_with_one_more_row(Index n, Index k) {
  constexpr Index test_rows = 1000;
  const LabelledRows all = draw_decaying_spectrum(n + 1 + test_rows, k);
  const auto measure_error = [&](Index rows) {
    const auto [model, summary] = fit<Gaussian>(all.x.topRows(rows), all.y.head(rows));
    CHECK(summary.status == Status::converged);
    return compute_mse(model.outcome_mean(all.x.bottomRows(test_rows)), all.y.tail(test_rows));
  };
  return {measure_error(n), measure_error(n + 1)};
}

/// About one entry in `mean_gap` is nonzero, and a hundredth of those missing. The first column
/// is full, and has a large mean.
Eigen::SparseMatrix<double, Eigen::RowMajor> draw_sparse_rows(Index n, Index k, Index mean_gap,
                                                              Random& random) {
  Eigen::SparseMatrix<double, Eigen::RowMajor> x(n, k);
  for (Index i = 0; i < n; ++i) {
    x.startVec(i);
    x.insertBack(i, 0) = 1e6 + random.normal();
    for (Index j = 1 + random.below(mean_gap); j < k; j += 1 + random.below(2 * mean_gap)) {
      x.insertBack(i, j) = j > 20 && random.uniform() < 0.01 ? missing : 1 + random.normal();
    }
  }
  x.finalize();
  return x;
}

double get_peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

}  // namespace

TEST_CASE("one more row changes the error by under 3%", "[long]") {
  // The last three cross the ends of leave-one-out on tall and on wide data, and of the copy of X.
  for (const auto& [n, k] :
       {std::pair<Index, Index>{10485, 200}, {640, 700}, {2048, 200}, {2048, 2100}, {20971, 200}}) {
    CAPTURE(n, k);
    const auto [before, after] = compare_with_one_more_row(n, k);
    CHECK(relative_error(after, before) < 0.03);
    // The noise alone is 0.01, and a ridge that is stopped after 20 steps has 0.023 or more.
    CHECK(std::max(before, after) < 0.016);
  }
}

TEST_CASE("dense, sparse and chunked data too large to copy give the same fit", "[long]") {
  // Row Gram matrices, the folds' Gram matrices, and passes alone.
  for (const auto& [n, k] : {std::pair<Index, Index>{300, 15000}, {15000, 300}, {2200, 2100}}) {
    CAPTURE(n, k);
    Random random(2);
    const auto sparse = draw_sparse_rows(n, k, 20, random);
    const MatrixXd x = sparse;
    const VectorXd y = x.leftCols(10).rowwise().sum() + 0.3 * normals(n, 1, random);
    const FitOptions<> options{.factors = 1, .tolerance = 1e-2};
    const auto expected = fit<Gaussian>(x, y, options);
    CHECK(expected.model.has_direct_effects());
    for (const auto& actual :
         {fit<Gaussian>(sparse, y, options), fit<Gaussian>(in_chunks(x, 77), y, options)}) {
      CHECK(relative_error(actual.model.coefficients(), expected.model.coefficients()) < 1e-5);
      CHECK(relative_error(actual.summary.outcome.value().ridge,
                           expected.summary.outcome.value().ridge) < 1e-5);
    }
  }
}

// The peak is that of the process, so ctest runs this case alone.
TEST_CASE("smooth spectra take a few times their own memory", "[.memory]") {
  constexpr Index n = 161;
  constexpr Index k = 13025;
  constexpr Index bands = 40;
  Random random(3);
  const Matrix<double> shapes = detail::generate_matrix(k, bands, [](Index j, Index band) {
    return std::exp(
        -detail::square(static_cast<double>(j * bands) / k - static_cast<double>(band)) / 8);
  });
  const Matrix<double> amounts = normals(n, bands, random);
  const Matrix<double> x = detail::outer(amounts, shapes);
  const VectorXd y = amounts.col(20) + amounts.col(21) + 0.1 * normals(n, 1, random);
  const double before = get_peak_megabytes();
  const FitSummary summary = fit<Gaussian>(x, y).summary;
  CHECK(summary.outcome.value().status == Status::converged);
  CHECK(summary.outcome.value().held_out_loss < 0.5);
  CHECK(get_peak_megabytes() - before < 6 * 17);
}

}  // namespace lfm::test
