#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

MatrixXd awkward_rows(Random& random, std::uint64_t seed) {
  const auto sometimes = [&] { return random.uniform() < 0.3; };
  const Index n = 1 + random.below(sometimes() ? 5 : 60);
  const Index k = 1 + random.below(sometimes() ? 70 : 14);
  const double strength = sometimes() ? std::pow(10.0, 5 * random.uniform()) : 1;
  MatrixXd x = draw(random_factors(k, random.below(std::min<Index>(k, 4)), seed, strength), n, seed)
                   .covariates;
  if (sometimes()) {
    x.array() /= normals(n, k, random).array();
  }
  if (sometimes()) {
    x = x.array().round().max(-1).min(1);
  }
  while (sometimes()) {
    x.col(random.below(k)) = 3 * x.col(random.below(k)) + (sometimes() ? 1 : 0) * x.col(0);
  }
  while (sometimes()) {
    x.col(random.below(k)).setConstant(random.normal());
  }
  for (Index j = sometimes() ? 0 : k; j < k; ++j) {
    x.col(j) *= std::pow(10.0, 200 * random.uniform() - 100);
  }
  return with_missing(x, sometimes() ? 0.9 * random.uniform() : 0, seed);
}

std::vector<Index> find_rows_with_values(const MatrixXd& x) {
  std::vector<Index> rows;
  for (Index i = 0; i < x.rows(); ++i) {
    if (x.row(i).array().isFinite().any()) {
      rows.push_back(i);
    }
  }
  return rows;
}

/// The documented requirements: a column that varies, and d below both dimensions of X.
bool is_valid_problem(const MatrixXd& x, const FitOptions<double>& options) {
  const auto varies = [](const VectorXd& column) {
    return column.maxCoeff<Eigen::PropagateNumbers>() > column.minCoeff<Eigen::PropagateNumbers>();
  };
  return std::ranges::any_of(x.colwise(), varies) &&
         options.factors.value_or(0) < std::min(x.cols(), detail::count(find_rows_with_values(x)));
}

void check_factor_fit(const MatrixXd& x, FitOptions<double> options) {
  const auto [model, summary] = fit_factors(x, options);
  CHECK(model.factor_mean(x).allFinite());
  const double mean = model.log_density(x).sum() / summary.observations;
  CHECK(std::abs(mean - summary.log_likelihood) < 1e-4);

  // A true claim of convergence leaves little to gain at a tolerance that is 1,000 times smaller.
  options.factors = summary.factors;
  options.starts = 1;
  const FitSummary usual = fit_factors(x, options).summary;
  if (usual.status == Status::converged) {
    options.tolerance /= 1000;
    CHECK(fit_factors(x, options).summary.history.back() < usual.history.back() + 0.01);
  }
  // Nor does a restart gain, if the model is the maximum itself: no prior or borrowing has moved
  // it.
  if (summary.status == Status::converged && summary.factors > 0 &&
      summary.log_likelihood == summary.history.back()) {
    CHECK(fit_factors(x, {.warm_start = model}).summary.history.back() <
          summary.history.back() + 0.01);
  }
}

void check_awkward_problems(std::uint64_t problems) {
  for (std::uint64_t seed = 0; seed < problems; ++seed) {
    CAPTURE(seed);
    Random random(seed, 3);
    const MatrixXd x = awkward_rows(random, seed);
    FitOptions<double> options;
    if (random.uniform() < 0.8) {
      options.factors = random.below(random.uniform() < 0.2 ? x.cols() + 1 : 4);
    }
    if (is_valid_problem(x, options)) {
      CHECK_NOTHROW(check_factor_fit(x, options));
    } else {
      CHECK_ERROR(std::logic_error, "lfm::fit_factors: ", fit_factors(x, options));
    }
  }
}

/// The same rows with an outcome that depends on their first column, or is constant.
template <class F>
void check_awkward_outcomes(std::uint64_t problems) {
  for (std::uint64_t seed = 0; seed < problems; ++seed) {
    CAPTURE(seed);
    Random random(seed, 4);
    const MatrixXd x = awkward_rows(random, seed);
    const double size = random.uniform() < 0.1 ? 0 : std::pow(10.0, 3 * random.uniform());
    const VectorXd drawn = x.col(0).unaryExpr([&](double value) {
      const double y = size * ((value > 0 ? 1 : -0.5) + random.normal());
      return F::support.discrete ? std::clamp(std::round(y), 0.0, F::support.highest) : y;
    });
    const VectorXd y = with_missing(drawn, 0.1, seed);
    FitOptions<double> options;
    if (random.uniform() < 0.5) {
      options.factors = random.below(4);
    }
    if (!is_valid_problem(x, options) ||
        y(find_rows_with_values(x)).array().isFinite().count() < 2) {
      CHECK_ERROR(std::logic_error, "lfm::fit: ", fit<F>(x, y, options));
      continue;
    }
    MatrixXd bounds;
    CHECK_NOTHROW(bounds = fit<F>(x, y, options).prediction_interval(x, 0.9));
    CHECK(bounds.allFinite());
    CHECK(
        (bounds.leftCols(bounds.cols() / 2).array() <= bounds.rightCols(bounds.cols() / 2).array())
            .all());
  }
}

void check_awkward_outcomes(std::uint64_t problems) {
  check_awkward_outcomes<Gaussian<double>>(problems);
  check_awkward_outcomes<Bernoulli<double>>(problems);
  check_awkward_outcomes<Poisson<double>>(problems);
}

}  // namespace

TEST_CASE("a few awkward problems, for the sanitizers") {
  check_awkward_problems(12);
  check_awkward_outcomes(6);
}

TEST_CASE("every valid awkward problem is fitted, and every other is refused", "[long]") {
  check_awkward_problems(300);
  check_awkward_outcomes(40);
}

TEST_CASE("ten thousand awkward problems", "[.][exhaustive]") { check_awkward_problems(10000); }

TEST_CASE("a thousand awkward outcomes in each family", "[.][exhaustive]") {
  check_awkward_outcomes(1000);
}

}  // namespace lfm::test
