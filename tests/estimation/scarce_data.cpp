#include "support/catch.hpp"
#include "support/simulation.hpp"

// Fits to few rows, few observed values or few events.
namespace lfm::test {

TEST_CASE("few rows with half their values missing give a bounded error", "[long]") {
  for (const auto& [n, has_near_duplicate] :
       std::views::cartesian_product(std::array<Index, 2>{20, 40}, std::array{false, true})) {
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
      Random random(seed, n);
      const MatrixXd loadings = normals(12, 2, random);
      const auto draw_rows = [&](Index row_count) {
        FactorRows rows = draw_factor_rows(row_count, loadings, random);
        if (has_near_duplicate) {
          rows.x.col(11) = rows.x.col(0) + 0.01 * normals(row_count, 1, random);
        }
        return LabelledRows{with_missing(rows.x, 0.5, random.bits()),
                            rows.index + 0.5 * normals(row_count, 1, random)};
      };
      const LabelledRows training = draw_rows(n);
      const LabelledRows test = draw_rows(200);
      CAPTURE(n, has_near_duplicate, seed);
      // The mean gives 1.25. Five factors are more than these values identify.
      for (const FitOptions<>& options : {FitOptions(), FitOptions{.factors = 5}}) {
        const auto model = fit<Gaussian>(training.x, training.y, options).model;
        CHECK(compute_mse(model.outcome_mean(test.x), test.y) < 3);
      }
    }
  }
}

TEST_CASE("rare positives keep their rate, and cost nothing against the constant", "[long]") {
  for (const Index n : {100, 200}) {
    double probability = 0;
    double rate = 0;
    double loss = 0;
    double constant_loss = 0;
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
      Random random(seed, n);
      const MatrixXd loadings = normals(100, 5, random);
      const FactorRows training = draw_factor_rows(n, loadings, random);
      const FactorRows test = draw_factor_rows(500, loadings, random);
      const VectorXd y = draw_bernoulli(1.5 * training.index.array() - 4.9, random);
      const VectorXd test_y = draw_bernoulli(1.5 * test.index.array() - 4.9, random);
      const VectorXd p = fit<Bernoulli>(training.x, y).model.outcome_mean(test.x);
      if (y.sum() == 0) {
        CHECK(p.mean() < 1 / static_cast<double>(n));
        continue;
      }
      probability += p.mean();
      rate += y.mean();
      loss += compute_log_loss(p, test_y);
      constant_loss += compute_log_loss(VectorXd::Constant(500, y.mean()), test_y);
    }
    CAPTURE(n);
    CHECK(relative_error(probability, rate) < 0.2);
    CHECK(loss < constant_loss);
  }
}

TEST_CASE("a rare class keeps its rate", "[long]") {
  Random random(6);
  const MatrixXd loadings = normals(40, 3, random);
  const VectorXd labels = VectorXd::NullaryExpr(
      200, [](Index i) { return i % 50 == 0 ? 2.0 : static_cast<double>(i % 2); });
  double rate = 0;
  for (int seed = 0; seed < 10; ++seed) {
    const auto model = fit<Categorical>(draw_factor_rows(200, loadings, random).x, labels).model;
    rate += model.probabilities(draw_factor_rows(200, loadings, random).x).col(2).mean() / 10;
  }
  CHECK(relative_error(rate, 0.02) < 0.15);
}

TEST_CASE("counts on a very few weighted rows are predicted at their own scale") {
  for (const auto& [k, seed] :
       std::views::cartesian_product(std::array<Index, 3>{3, 12, 50}, std::views::iota(0, 8))) {
    Random random(5, seed);
    const MatrixXd loadings = normals(k, 2, random);
    const MatrixXd x = draw_factor_rows(4, loadings, random).x;
    const MatrixXd test = draw_factor_rows(20, loadings, random).x;
    const VectorXd weights = normals(4, 1, random).array().exp();
    for (const std::optional<Index> d : {std::optional<Index>(), std::optional<Index>(2)}) {
      CAPTURE(k, seed, d.has_value());
      const auto model =
          fit<Poisson>(x, vec({21, 1, 1, 0}), {.factors = d, .weights = weights}).model;
      CHECK(model.outcome_mean(test).maxCoeff() < 2 * 21);
    }
  }
}

}  // namespace lfm::test
