#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

struct Strain {
  Index n;
  Index k;
  double memory = 0;
  /// Changes the training rows, and may set options.
  std::function<void(Sample<double>&, FitOptions<>&, Random&)> change{};
};

struct Outcome {
  double covered = 0;  ///< By 90% intervals, on fresh independent rows.
  double error = 0;
  FitSummary last;
};

Outcome under(const Strain& strain, int seeds = 25) {
  Outcome sum;
  for (int seed = 0; seed < seeds; ++seed) {
    Random random(7, seed);
    const MatrixXd loadings = normals(strain.k, 3, random);
    const Sample<double> test = three_factor_rows(150, loadings, random);
    Sample<double> training = three_factor_rows(strain.n, loadings, random, strain.memory);
    FitOptions<> options;
    if (strain.change) {
      strain.change(training, options, random);
    }
    const auto fitted = fit<Gaussian>(training.covariates, training.outcome, options);
    const PredictiveBatch ys = fitted.model.predictive(test.covariates);
    for (Index i = 0; i < ys.size(); ++i) {
      sum.covered += std::abs(ys[i].cdf(test.outcome(i)) - 0.5) < 0.45 ? 1.0 / 150 / seeds : 0;
    }
    sum.error += squared_error(fitted.model, test) / seeds;
    sum.last = fitted.summary;
  }
  return sum;
}

/// Each row three times, with further noise.
auto in_triplicate(double noise, bool shuffled, bool labelled) {
  return [=](Sample<double>& sample, FitOptions<>& options, Random& random) {
    std::vector<Index> rows;
    for (Index i = 0; i < 3 * sample.outcome.size(); ++i) {
      rows.push_back(i / 3);
      std::swap(rows.back(), rows[static_cast<std::size_t>(shuffled ? random.below(i + 1) : i)]);
    }
    const Index k = sample.covariates.cols();
    sample = {sample.covariates(rows, Eigen::seqN(0, k)) +
                  noise * normals(detail::count(rows), k, random),
              {},
              sample.outcome(rows)};
    options.groups = labelled ? rows : std::vector<Index>();
  };
}

/// Counts with the mean exp(level + 0.4 z1) times `multiplier`.
Sample<double> counts(Index n, double level, std::uint64_t seed,
                      const std::function<double(Random&)>& multiplier) {
  Random same(1);
  Random random(seed);
  Sample<double> sample = three_factor_rows(n, normals(30, 3, same), random);
  sample.outcome = sample.factors.col(0).unaryExpr([&](double z) {
    const double times = multiplier(random);
    return times == 0 ? 0
                      : Predictive(Poisson(), level + 0.4 * z + std::log(times), 0)
                            .quantile(random.uniform());
  });
  return sample;
}

}  // namespace

TEST_CASE("intervals hold with few rows", "[long]") {
  for (const auto& [n, k] : {std::pair<Index, Index>{15, 30}, {30, 30}, {50, 100}}) {
    CAPTURE(n, k);
    CHECK(std::abs(under({n, k}, n < 20 ? 300 : 80).covered - 0.9) <= 0.03);
  }
}

TEST_CASE("intervals hold when rows repeat or are scanned again", "[long]") {
  const Outcome repeated = under({40, 200, 0, in_triplicate(0, true, false)});
  CHECK(std::abs(repeated.covered - 0.9) <= 0.05);
  CHECK(repeated.last.factors == 3);
  CHECK(repeated.last.report().contains("repeat an earlier one: 80"));
  const Outcome scanned = under({30, 200, 0, in_triplicate(0.1, false, false)});
  CHECK(std::abs(scanned.covered - 0.9) <= 0.05);
  CHECK(scanned.last.report().contains("neighbouring rows are correlated"));
  CHECK(std::abs(under({30, 200, 0, in_triplicate(0.1, true, true)}).covered - 0.9) <= 0.05);
}

TEST_CASE("intervals allow for rows in time, and trends are named", "[long]") {
  const Outcome persistent = under({200, 50, 0.95});
  CHECK(persistent.covered >= 0.8);
  CHECK(under({200, 50, 1}, 1).last.report().contains("trend like random walks"));
  CHECK_FALSE(under({200, 50, 0.6}, 1).last.dependence.trending);
  const auto sort_by_outcome = [](Sample<double>& sample, FitOptions<>&, Random&) {
    std::vector<Index> rows(200);
    std::ranges::iota(rows, 0);
    std::ranges::sort(rows, {}, [&](Index i) { return sample.outcome(i); });
    sample = {sample.covariates(rows, Eigen::seqN(0, 50)), {}, sample.outcome(rows)};
  };
  CHECK(under({200, 50, 0, sort_by_outcome}, 1).last.dependence.groups == 0);
}

TEST_CASE("weights are relative, and intervals follow their effective number", "[long]") {
  const auto survey = [](double scale) {
    return under({150, 50, 0, [=](Sample<double>&, FitOptions<>& options, Random& random) {
                    options.weights = scale * (1.5 * normals(150, 1, random)).array().exp();
                  }});
  };
  const Outcome plain = survey(1);
  CHECK(std::abs(plain.covered - 0.9) <= 0.05);
  CHECK(relative_error(survey(1000).error, plain.error) < 1e-8);
}

TEST_CASE("an outcome that is made of covariates gets its own small spread") {
  Random random(1);
  const MatrixXd loadings = normals(12, 3, random);
  const auto rows = [&] {
    Sample<double> sample = three_factor_rows(400, loadings, random);
    sample.outcome = sample.covariates.rowwise().sum() + 0.1 * normals(400, 1, random);
    return sample;
  };
  const Sample<double> training = rows();
  const Sample<double> test = rows();
  const auto model = fit<Gaussian>(training.covariates, training.outcome).model;
  CHECK(relative_error(std::sqrt(model.outcome_variance(test.covariates).mean()),
                       std::sqrt(squared_error(model, test))) < 0.2);

  // Every answer comes from one distribution, which widens away from the training rows.
  const VectorXd x = test.covariates.row(0);
  const Predictive y = model.predictive(x);
  CHECK(relative_error(model.prediction_interval(x, 0.9)(1),
                       best_action(y, CheckLoss(0.95)).action) < 1e-10);
  CHECK(relative_error(best_action(y, SquaredLoss()).expected_loss, model.outcome_variance(x)) <
        1e-10);
  CHECK(model.outcome_variance(x + 20 * VectorXd::Unit(12, 3)) > 1.5 * y.variance());
}

TEST_CASE("counts with extra zeros or gamma noise get sane spreads and quantiles", "[long]") {
  const std::function<double(Random&)> zeroed = [](Random& random) {
    return random.uniform() < 0.4 ? 0 : 1;
  };
  const std::function<double(Random&)> geometric = [](Random& random) {
    return -std::log(random.uniform());
  };
  for (const auto& multiplier : {zeroed, geometric}) {
    const Sample<double> training = counts(600, 3, 2, multiplier);
    const Sample<double> test = counts(600, 3, 3, multiplier);
    const auto model = fit<Poisson>(training.covariates, training.outcome).model;
    const PredictiveBatch ys = model.predictive(test.covariates);
    CHECK(relative_error(std::sqrt(ys.variance().mean()), std::sqrt(squared_error(model, test))) <
          1.0 / 3);
    CHECK(std::abs((test.outcome.array() <= ys.quantile(0.9).array()).cast<double>().mean() - 0.9) <
          0.05);
  }
  const Sample<double> sample = counts(600, 3, 2, zeroed);
  CHECK(std::abs(fit<Poisson>(sample.covariates, sample.outcome).model.family().extra_zeros() -
                 0.4) < 0.06);
}

TEST_CASE("a wild outcome is named, and does not ruin the fit") {
  const auto plain = [](Random&) { return 1.0; };
  const Sample<double> test = counts(300, 1, 3, plain);
  const auto check = [&]<class F>(std::type_identity<F>, double wild) {
    Sample<double> training = counts(300, 1, 2, plain);
    const auto clean = fit<F>(training.covariates, training.outcome);
    CHECK_FALSE(clean.summary.report().contains("wild"));
    training.outcome(41) = wild;
    const auto fitted = fit<F>(training.covariates, training.outcome);
    CHECK(fitted.summary.report().contains("wild outcome: row 41\n"));
    CHECK(squared_error(fitted.model, test) < 1.2 * squared_error(clean.model, test));
  };
  check(std::type_identity<Poisson<>>(), 500);
  check(std::type_identity<Poisson<>>(), 1e6);
  check(std::type_identity<Gaussian<double>>(), -9999);
}

TEST_CASE("a rare and strong cause is not taken for wild outcomes") {
  Random random(3, 5);
  Sample<double> rows = three_factor_rows(1000, normals(40, 3, random), random);
  for (Index i = 0; i < 1000; ++i) {
    rows.covariates(i, 7) = i % 33 == 0 ? 1 : 0;
  }
  rows.outcome += 30 * rows.covariates.col(7);
  for (const FitOptions<>& options : {FitOptions(), FitOptions{.regressors = {7}}}) {
    const auto fitted = fit<Gaussian>(rows.covariates, rows.outcome, options);
    CHECK_FALSE(fitted.summary.report().contains("wild"));
    CHECK(std::abs(fitted.model.coefficients()(7) - 30) < 1);

    VectorXd coded = rows.outcome;
    coded(41) = -999;
    CHECK(fit<Gaussian>(rows.covariates, coded, options)
              .summary.report()
              .contains("wild outcome: row 41\n"));
  }
}

TEST_CASE("the cells of a design are no repeats, sorted or not, and in few groups or none") {
  Random random(1);
  for (const bool is_sorted : {true, false}) {
    MatrixXd x = MatrixXd::Zero(200, 8);
    for (Index i = 0; i < 200; ++i) {
      x(i, is_sorted ? i / 25 : random.below(8)) = 1;
    }
    const VectorXd means = x * VectorXd::LinSpaced(8, 0, 20);
    const VectorXd y = means + 0.1 * normals(200, 1, random);
    const auto thirds = std::views::iota(Index{0}, Index{200}) |
                        std::views::transform([](Index i) { return i % 3; }) |
                        std::ranges::to<std::vector>();
    for (const FitOptions<>& options : {FitOptions(), FitOptions{.groups = thirds}}) {
      const MatrixXd indicators = x.rightCols(7);
      CHECK(squared_error(fit<Gaussian>(indicators, y, options).model, {indicators, {}, means}) <
            0.01);
    }
  }
}

TEST_CASE("weak factors cost little when d is not given", "[long]") {
  double chosen = 0;
  double given = 0;
  for (std::uint64_t seed = 0; seed < 15; ++seed) {
    Random random(seed, 5);
    const MatrixXd loadings = 0.09 * normals(3000, 3, random);
    const Sample<double> training = three_factor_rows(60, loadings, random);
    const Sample<double> test = three_factor_rows(100, loadings, random);
    chosen += squared_error(fit<Gaussian>(training.covariates, training.outcome).model, test);
    given += squared_error(
        fit<Gaussian>(training.covariates, training.outcome, {.factors = 3}).model, test);
  }
  CHECK(chosen <= 1.1 * given);
}

}  // namespace lfm::test
