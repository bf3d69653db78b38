#include "support/catch.hpp"
#include "support/simulation.hpp"

namespace lfm::test {

TEST_CASE("the default finds the true number of factors", "[long]") {
  for (const auto& [n, k, most] :
       {std::array<Index, 3>{200, 12, 3}, {300, 60, 8}, {100, 1000, 8}, {100, 20000, 5}}) {
    CAPTURE(n, k);
    int right = 0;
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      const Index d = static_cast<Index>(seed) % (most + 1);
      right += choose_factors(random_rows(n, k, d, seed)).factors == d ? 1 : 0;
    }
    CHECK(right >= 19);
  }
  CHECK(fit_factors(random_rows(400, 300, 25)).model.factor_count() == 25);
}

TEST_CASE("very many rows, or very few values, do not change the number of factors", "[long]") {
  struct Shape {
    Index n, k, d;
    double missing_fraction;
  };
  for (const auto& [n, k, d, missing_fraction] : {Shape{10000, 20, 5, 0},
                                                  {50000, 12, 3, 0},
                                                  {30000, 60, 8, 0},
                                                  {400, 200, 5, 0.9},
                                                  {1000, 50, 4, 0.8},
                                                  {200, 500, 3, 0.9},
                                                  {300, 40, 0, 0.7}}) {
    CAPTURE(n, k, missing_fraction);
    Random random(1, n);
    const FactorRows rows = draw_factor_rows(n, normals(k, d, random), random);
    const MatrixXd x = with_missing(rows.x, missing_fraction);
    CHECK(fit_factors(x).model.factor_count() == d);
    CHECK(fit<Gaussian>(x, rows.index + normals(n, 1, random)).summary.factors == d);
  }
}

TEST_CASE("the choice copes with holes, and flags the cap") {
  const MatrixXd x = random_rows(200, 30, 4);
  CHECK(fit_factors(with_missing(x, 0.2)).model.factor_count() == 4);
  CHECK_FALSE(choose_factors(x).at_cap);
  const auto capped = fit_factors(x, {.max_factors = 2});
  CHECK(capped.summary.report().contains("at the cap"));
  CHECK(capped.model.factor_count() == 2);
}

TEST_CASE("a hole does not lower the cap on d", "[long]") {
  MatrixXd x = random_rows(600, 100, 25);
  x(0, 0) = missing;
  CHECK(choose_factors(x).factors == 25);
}

}  // namespace lfm::test
