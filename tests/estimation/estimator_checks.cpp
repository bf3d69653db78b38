#include "support/catch.hpp"
#include "support/estimators.hpp"

// The properties that every estimator must have on every shape, as in scikit-learn's
// check_estimator. Each check has a quick version, and a longer one tagged [long].
namespace lfm::test {
namespace {

struct CheckGrid {
  std::vector<ProblemShape> shapes;
  std::uint64_t seed_count;
};

/// Tall, square and wide, complete and incomplete.
CheckGrid make_quick_grid() { return {{{15, 6}, {120, 8, 0.2}, {30, 30}, {24, 80, 0.1}}, 1}; }
CheckGrid make_small_grid() {
  return {{{15, 100}, {15, 6, 0.3}, {20, 12, 0.5}, {40, 40, 0.3}, {30, 300}, {200, 8}}, 2};
}
CheckGrid make_large_grid() { return {{{2500, 20, 0.2}, {150, 150}, {60, 1200, 0.05}}, 1}; }

using CheckCase = std::function<void(const Problem&, Random&)>;

/// Runs `check` on each shape and seed, with the given `effects` in turn.
void for_each_problem(const Estimator& estimator, const CheckGrid& grid,
                      const std::vector<Effect>& effects, const CheckCase& check) {
  constexpr Index test_rows = 150;
  for (std::size_t turn = 0; const ProblemShape shape : grid.shapes) {
    for (std::uint64_t seed = 0; seed < grid.seed_count; ++seed) {
      const Effect effect = effects[turn++ % effects.size()];
      CAPTURE(estimator.name, shape.n, shape.k, shape.missing_fraction, seed, effect);
      Random random(seed, 9);
      check(make_problem(shape, estimator.response, effect, test_rows, seed), random);
    }
  }
}

void check_repeats(const Estimator& estimator, const Problem& problem, Random& random) {
  VectorXd frequencies = draw_bootstrap_frequencies(problem.training.y.size(), random);
  frequencies.head(problem_classes).array() += 1;
  const Problem repeated{problem.training.select(expand_to_rows(frequencies)), problem.test};
  const Evaluation expected = estimator.evaluate(problem, {.frequencies = frequencies});
  const Evaluation actual = estimator.evaluate(repeated);
  // A user's family is differentiated numerically, which magnifies rounding to about 1e-6.
  CHECK(relative_error(actual.predictions, expected.predictions) < 1e-5);
  if (estimator.response != Response::none) {
    CHECK(relative_error(actual.held_out_loss, expected.held_out_loss) < 1e-5);
  }
}

/// Changes the units and origins of X, and those of a measurement.
void check_units(const Estimator& estimator, const Problem& problem, const Evaluation& expected,
                 Random& random) {
  const Index k = problem.training.x.cols();
  const VectorXd units = (3 * normals(k, 1, random)).array().exp();
  const Eigen::RowVectorXd origins = 10 * normals(1, k, random);
  Problem changed = problem;
  for (LabelledRows* rows : {&changed.training, &changed.test}) {
    rows->x = (rows->x.rowwise() + origins) * units.asDiagonal();
  }
  const bool is_measurement = estimator.response == Response::gaussian;
  changed.training.y *= is_measurement ? 1000 : 1;
  MatrixXd actual = estimator.evaluate(changed).predictions / (is_measurement ? 1000 : 1);
  if (estimator.response == Response::none) {  // The Jacobian of the observed entries.
    actual += problem.test.x.array().isFinite().cast<double>().matrix() *
              units.array().log().matrix() / static_cast<double>(k);
  }
  // The prior on the loadings of fit_covariance uses the units, where the columns share them.
  CHECK(relative_error(actual, expected.predictions) <
        (estimator.name == "fit_covariance" ? 0.25 : 1e-3));
}

void check_class_labels(const Estimator& estimator, const Problem& problem,
                        const Evaluation& expected) {
  const bool is_binary = estimator.response == Response::binary;
  Problem relabelled = problem;
  relabelled.training.y = (is_binary ? 1 : problem_classes - 1) - problem.training.y.array();
  const MatrixXd p = estimator.evaluate(relabelled).predictions;
  // Quasi-Monte Carlo on incomplete rows is accurate to about 0.002.
  CHECK(relative_error(is_binary ? MatrixXd(1 - p.array()) : MatrixXd(p.rowwise().reverse()),
                       expected.predictions) < (is_binary ? 1e-6 : 0.01));
}

/// The problem with its rows sorted by the outcome, sorted by a covariate, shuffled, and with its
/// columns shuffled.
std::vector<Problem> make_reordered_problems(const Problem& problem, Random& random) {
  const auto& [x, y] = problem.training;
  const std::vector<Index> columns = draw_permutation(x.cols(), random);
  return {{problem.training.select(argsort(y)), problem.test},
          {problem.training.select(argsort(x.col(0).array().isNaN().select(0, x.col(0)))),
           problem.test},
          {problem.training.select(draw_permutation(y.size(), random)), problem.test},
          {{x(Eigen::seqN(0, x.rows()), columns), y},
           {problem.test.x(Eigen::seqN(0, problem.test.y.size()), columns), problem.test.y}}};
}

void check_invariances(const CheckGrid& grid) {
  for (const Estimator& estimator : list_estimators()) {
    std::vector<double> changes;
    for_each_problem(
        estimator, grid, {Effect::direct, Effect::factors, Effect::direct},
        [&](const Problem& problem, Random& random) {
          const Evaluation expected = estimator.evaluate(problem);
          check_repeats(estimator, problem, random);
          check_units(estimator, problem, expected, random);
          if (estimator.response == Response::binary || estimator.response == Response::classes) {
            check_class_labels(estimator, problem, expected);
          }
          for (const Problem& reordered : make_reordered_problems(problem, random)) {
            changes.push_back(
                relative_error(estimator.evaluate(reordered).test_loss, expected.test_loss));
            // Other folds can tip the choice between two fits whose held-out losses are a standard
            // error apart, which is sqrt(2 / n) of the loss.
            CAPTURE(changes.size() % 4);
            CHECK(changes.back() <
                  2 * std::sqrt(2 / static_cast<double>(problem.training.y.size())));
          }
        });
    CAPTURE(estimator.name);
    CHECK(Eigen::Map<VectorXd>(changes.data(), detail::count(changes)).mean() < 0.02);
  }
}

/// The mean of each figure over the problems of a grid.
struct CheckTotals {
  double problem_count = 0;
  double held_out_loss = 0;  ///< Over the baseline's loss, as the next is.
  double test_loss = 0;
  double coverage = 0;
};

void check_calibration(const CheckGrid& grid, const std::vector<Effect>& effects) {
  for (const Estimator& estimator : list_estimators()) {
    CheckTotals totals;
    double sampling_variance = 0;
    for_each_problem(estimator, grid, effects, [&](const Problem& problem, Random& /*random*/) {
      const Evaluation evaluation = estimator.evaluate(problem);
      const double baseline = compute_baseline_loss(estimator.response, problem);
      const auto n = static_cast<double>(problem.training.y.size());
      // Least squares on three useless scores adds chi-square(4) / (n - 5) of the loss, and one fit
      // in 10,000 has a chi-square over 23.5.
      CHECK(evaluation.test_loss / baseline < 1.05 + 23.5 / (n - 5));
      totals = {totals.problem_count + 1,
                totals.held_out_loss + evaluation.held_out_loss / baseline,
                totals.test_loss + evaluation.test_loss / baseline,
                totals.coverage + evaluation.coverage};
      sampling_variance += 2 / (n - 5) + 2 / static_cast<double>(problem.test.y.size());
    });
    CAPTURE(estimator.name);
    CHECK(totals.test_loss / totals.problem_count < 1.1);
    // Three standard errors of a mean of squared normal errors, and 5% for the optimism of tuning.
    const double standard_error = std::sqrt(sampling_variance) / totals.problem_count;
    if (estimator.response != Response::none) {
      CHECK(relative_error(totals.held_out_loss, totals.test_loss) < 0.05 + 3 * standard_error);
    }
    if (estimator.response == Response::gaussian || estimator.response == Response::count ||
        estimator.response == Response::positive) {
      // An error e in the variance moves the coverage by e / 6, and 40 rows measure it to 0.05.
      CHECK(std::abs(totals.coverage / totals.problem_count - 0.9) <
            0.01 + 3 * std::hypot(standard_error / 6, 0.05 / std::sqrt(totals.problem_count)));
    }
  }
}

const std::vector<Effect>& list_effects() {
  static const std::vector<Effect> effects{Effect::none, Effect::factors, Effect::direct};
  return effects;
}

}  // namespace

TEST_CASE("repeats, order, units and labels do not change any estimator", "[checks]") {
  check_invariances(make_quick_grid());
}

TEST_CASE("every estimator states its loss, covers, and is no worse than the mean", "[checks]") {
  check_calibration({make_quick_grid().shapes, 3}, list_effects());
}

TEST_CASE("the invariances hold on more shapes", "[checks][long]") {
  check_invariances(make_small_grid());
  check_invariances(make_large_grid());
}

TEST_CASE("the calibration holds on more shapes", "[checks][long]") {
  check_calibration({make_small_grid().shapes, 12}, list_effects());
  check_calibration({make_large_grid().shapes, 3}, list_effects());
}

}  // namespace lfm::test
