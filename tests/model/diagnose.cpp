#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {

TEST_CASE("a row's statistics are those of weighted least squares") {
  // With loadings (1, 2, 3) and noise (1, 1, 9), the WLSE of (1, 2, 6) is 7/6, of variance 7/6.
  const auto found = diagnose(FactorModel(vec({1, 2, 3}), vec({1, 1, 9})),
                              MatrixXd{{1, 2, 6}, {1, missing, missing}});
  CHECK(relative_error(found.t_squared, vec({7.0 / 6, 0.5})) < 1e-12);
  CHECK(relative_error(found.residual, vec({5.0 / 6, 0})) < 1e-12);
  CHECK(found.cells.empty());
}

TEST_CASE("dense rows get the verdicts of sparse ones, which are examined cell by cell") {
  for (const Index d : {0, 3}) {
    const FactorModel<double> factors = random_factors(37, d, 1);
    MatrixXd x = draw(factors, 29, 1).covariates;
    x(4, 2) = missing;
    x(28, 36) += 50;
    const auto expected = diagnose(factors, Eigen::SparseMatrix<double>(x.sparseView()));
    on_each_width([&] {
      for (const auto& found : {diagnose(factors, x), diagnose(factors, RowMajor(x))}) {
        CHECK(relative_error(found.p_value, expected.p_value) < 1e-9);
        CHECK(relative_error(found.residual, expected.residual) < 1e-9);
        REQUIRE(found.cells.size() == 1);
        CHECK((found.cells[0].row == 28 && found.cells[0].column == 36));
      }
    });
  }
}

TEST_CASE("a code is named alone, though it leaks into its whole row") {
  const FactorModel<double> factors = random_factors(30, 3, 1);
  MatrixXd x = with_missing(draw(factors, 40, 1).covariates, 0.1);
  x(7, 4) = -9999;
  x(7, 9) = 999;
  const auto found = diagnose(factors.with_training_rows(100), x);
  REQUIRE(found.cells.size() == 2);
  CHECK((found.cells[0].row == 7 && found.cells[0].column == 4 && found.cells[1].column == 9));
  CHECK((found.cells[0].deviations < 0 && found.p_value(7) < 1e-20));
}

TEST_CASE("one clean row in a hundred is flagged at 1%, and ten deviations are found", "[long]") {
  for (const auto& [n, k, gaps] : {std::tuple{60, 3000, 0.0}, {500, 30, 0.0}, {200, 200, 0.2}}) {
    CAPTURE(n, k);
    Index new_rows = 0;
    Index own_rows = 0;
    Index found = 0;
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      const FactorModel<double> truth = random_factors(k, 3, seed);
      const MatrixXd own = with_missing(draw(truth, n, seed).covariates, gaps, seed);
      MatrixXd x = with_missing(draw(truth, 500, seed + 99).covariates, gaps, seed + 5);
      const FactorModel<double> model = fit_factors(own, {.factors = 3}).model;
      new_rows += (diagnose(model, x).p_value.array() < 0.01).count();
      own_rows += (diagnose(model, own).p_value.array() < 0.01).count();
      x = draw(truth, 1, seed + 7).covariates;
      x(0, 5) += 10 * std::sqrt(truth.noise_variances()(5));
      found += std::ranges::contains(diagnose(model, x).cells, 5, &WildCell::column) ? 1 : 0;
    }
    // Three standard deviations of each count.
    CHECK(std::abs(new_rows - 50) < 22);
    CHECK(std::abs(static_cast<double>(own_rows) - n / 10.0) < 3 * std::sqrt(n / 10.0));
    CHECK(found == 10);
  }
}

}  // namespace lfm::test
