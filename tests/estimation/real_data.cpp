#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/simulation.hpp"

namespace lfm::test {
namespace {

/// The folder of real data sets, or nothing, with a word to ctest, if there is none.
std::string data_folder() {
  const char* folder = std::getenv("LFM_DATA_DIR");  // NOLINT(concurrency-mt-unsafe)
  if (folder == nullptr || !std::ifstream(std::string(folder) + "/peers.json")) {
    WARN("skipped: LFM_DATA_DIR does not name the real data sets");
    return "";
  }
  return std::string(folder) + "/";
}

struct DataSet {
  MatrixXd x;
  VectorXd y;
};

DataSet read_set(const std::string& path, const Json& left_out, const Json& outcome,
                 bool complete_rows = true) {
  std::ifstream file(path);
  std::vector<std::string> names;
  Json rows = Json::array();
  Json outcomes = Json::array();
  for (std::string line; std::getline(file, line);) {
    if (complete_rows && !names.empty() && line.contains("NA")) {
      continue;
    }
    const bool is_header = names.empty();
    std::istringstream cells(line);
    Json row;
    std::size_t column = 0;
    for (std::string cell; std::getline(cells, cell, ','); ++column) {
      if (is_header) {
        names.push_back(cell);
      } else if (outcome == names[column] ||
                 std::count(left_out.begin(), left_out.end(), names[column]) == 0) {
        (outcome == names[column] ? outcomes : row)
            .push_back(cell == "NA" ? missing : std::stod(cell));
      }
    }
    if (!is_header) {
      rows.push_back(row);
    }
  }
  return {matrix_of(rows), vector_of(outcomes)};
}

std::array<DataSet, 2> split(const DataSet& all, const Json& rule) {
  const Index n = all.x.rows();
  std::array<std::vector<Index>, 2> rows;
  for (Index i = 0; i < n; ++i) {
    const bool is_tested = rule == "every_4th" ? i % 4 == 3 : i >= n - n / 4;
    rows.at(is_tested ? 1 : 0).push_back(i);
  }
  const auto all_columns = Eigen::seqN(0, all.x.cols());
  return {DataSet{all.x(rows[0], all_columns), all.y(rows[0])},
          DataSet{all.x(rows[1], all_columns), all.y(rows[1])}};
}

double paper_error(const std::array<DataSet, 2>& parts, Index d) {
  const auto fitted =
      fit<Gaussian<double>>(parts[0].x, parts[0].y, {.factors = d, .direct_effects = false});
  return (fitted.model.outcome_mean(parts[1].x) - parts[1].y).squaredNorm() /
         static_cast<double>(parts[1].y.size());
}

/// The test loss in the peers' measure, and that measure's name.
std::pair<double, std::string> test_loss(const std::array<DataSet, 2>& parts, const Json& family,
                                         Index d) {
  const auto y = parts[1].y.array();
  if (family == "binomial") {
    const Eigen::ArrayXd p =
        fit<Bernoulli<double>>(parts[0].x, parts[0].y, {.factors = d, .direct_effects = false})
            .model.outcome_mean(parts[1].x);
    return {-(y * p + (1 - y) * (1 - p)).log().mean(), "log_loss"};
  }
  if (family == "poisson") {
    const auto fitted =
        fit<Poisson<double>>(parts[0].x, parts[0].y, {.factors = d, .direct_effects = false});
    const MatrixXd bounds = fitted.prediction_interval(parts[0].x, 0.9);
    const double covered =
        ((parts[0].y - bounds.col(0)).array() * (bounds.col(1) - parts[0].y).array() >= 0)
            .cast<double>()
            .mean();
    WARN("90% intervals cover " << covered << " of the training counts");
    CHECK((covered >= 0.85 && covered <= 0.97));
    const Eigen::ArrayXd mean = fitted.model.outcome_mean(parts[1].x);
    return {2 * (y * (y / mean).log() - y + mean).mean(), "deviance"};
  }
  return {paper_error(parts, d), "mse"};
}

/// The default fit against the paper's model with the d that is best in hindsight.
void check_default(const std::array<DataSet, 2>& parts, Index most) {
  double best = detail::infinity<double>;
  for (Index d = 1; d <= most; ++d) {
    best = std::min(best, paper_error(parts, d));
  }
  const double error =
      squared_error(fit<Gaussian>(parts[0].x, parts[0].y).model, {parts[1].x, {}, parts[1].y});
  CHECK(error <= 1.1 * best);
}

struct Tested {
  double loss = 0;
  double covered = 0;
};

/// The training and the tested rows of one of ten splits. Sample s, of `scans` rows, is tested in
/// fold s % 5, and again in fold 5 + (s + s / 5) % 5.
std::array<std::vector<Index>, 2> rows_of_fold(Index n, Index fold, Index scans = 1) {
  std::array<std::vector<Index>, 2> rows;
  for (Index i = 0; i < n; ++i) {
    const Index s = i / scans;
    rows.at((fold < 5 ? s : s + s / 5) % 5 == fold % 5 ? 1 : 0).push_back(i);
  }
  return rows;
}

template <class F>
Tested ten_splits(const std::string& path) {
  const DataSet all = read_set(path, {}, {});
  const Index n = all.x.rows();
  Tested sum;
  for (Index fold = 0; fold < 10; ++fold) {
    const auto rows = rows_of_fold(n, fold);
    const auto covariates = Eigen::seqN(1, all.x.cols() - 1);
    const auto model = fit<F>(all.x(rows[0], covariates), all.x(rows[0], 0)).model;
    const PredictiveBatch<F> ys = model.predictive(all.x(rows[1], covariates));
    for (Index at = 0; const Index i : rows[1]) {
      const Predictive<F> y = ys[at++];
      sum.loss += F::support.discrete ? -y.log_density(all.x(i, 0))
                                      : detail::square(y.mean() - all.x(i, 0));
      sum.covered += std::abs(y.cdf(all.x(i, 0)) - 0.5) <= 0.45 ? 1 : 0;
    }
  }
  return {sum.loss / static_cast<double>(2 * n), sum.covered / static_cast<double>(2 * n)};
}

}  // namespace

TEST_CASE("likelihoods and test losses stand beside the peers'", "[data]") {
  const std::string folder = data_folder();
  const Json sets =
      folder.empty() ? Json::object() : Json::parse(std::ifstream(folder + "peers.json"))["sets"];
  for (const Json& set : sets) {
    const DataSet all =
        read_set(folder + set["file"].get<std::string>(), set["not_covariates"], set["outcome"]);
    for (const Index d : set["d"].get<std::vector<Index>>()) {
      CAPTURE(set["file"], d);
      const Json& theirs = set["fits"][std::to_string(d)];
      const FitOptions<double> options{.factors = d, .noise_floor = 0.005};
      const auto found = set["kind"] == "rows"
                             ? fit_factors(all.x, options)
                             : fit_factors(Covariance<double>(all.x, set["n"]), options);
      CHECK(found.summary.status == Status::converged);
      CHECK(found.summary.log_likelihood >= number(theirs["best"]["loglik"]) - 1e-4);
      if (theirs.contains("test")) {
        const auto [loss, measure] = test_loss(split(all, set["split"]["rule"]), set["family"], d);
        const double peer = theirs["test"]["sklearn_std"][measure];
        WARN(set["file"] << " d = " << d << ": " << measure << " " << loss << ", scikit-learn "
                         << peer);
        CHECK(loss <= 1.05 * peer);
      }
    }
  }
}

TEST_CASE("Harman's 24 tests give factanal's results", "[data]") {
  if (const std::string folder = data_folder(); !folder.empty()) {
    const Covariance<double> given(read_set(folder + "harman74_cor.csv", {}, {}).x, 145);
    const Json fits =
        Json::parse(std::ifstream(folder + "peers.json"))["sets"]["harman74_cor"]["fits"];
    for (const Index d : {4, 5}) {
      const Json& theirs = fits[std::to_string(d)]["factanal"];
      const FactorModel<double> model = fit_factors(given, {.factors = d}).model;
      CHECK((model.noise_variances() - vector_of(theirs["uniquenesses"])).cwiseAbs().maxCoeff() <
            5e-4);
      CHECK((rotate(model, varimax(model)).loadings() - matrix_of(theirs["varimax_loadings"]))
                .cwiseAbs()
                .maxCoeff() < 5e-4);
      const LikelihoodRatioTest test = likelihood_ratio_test(given, model);
      CHECK(std::abs(test.chi_square - number(theirs["chisq"])) < 5e-4);
      CHECK(test.degrees_of_freedom == theirs["dof"].get<Index>());
      CHECK(std::abs(test.p_value - number(theirs["pvalue"])) < 1e-6);
    }
  }
}

TEST_CASE("FRED-MD fits with all its holes", "[data]") {
  if (const std::string folder = data_folder(); !folder.empty()) {
    const MatrixXd x = read_set(folder + "fred_md.csv", {"date"}, "ip_growth_next", false).x;
    const auto found = fit_factors(x, {.factors = 8});
    CHECK(found.summary.status == Status::converged);
    CHECK(found.summary.observations == 727);
    CHECK(std::abs(found.summary.log_likelihood - dense_log_likelihood(found.model, x)) < 1e-7);
  }
}

TEST_CASE("the default is as good as the best d on meat spectra", "[long]") {
  check_default(
      split(read_set("../examples/data/tecator.csv", {"water", "protein"}, "fat"), "every_4th"),
      30);
}

TEST_CASE("a code in a new meat spectrum does not throw the prediction", "[long]") {
  const auto [training, test] =
      split(read_set("../examples/data/tecator.csv", {"water", "protein"}, "fat"), "last_quarter");
  const auto model = fit<Gaussian>(training.x, training.y).model;
  MatrixXd coded = test.x;
  for (Index i = 0; i < coded.rows(); ++i) {
    coded(i, (7 * i) % 100) = -9999;
  }
  CHECK(compute_mse(model.outcome_mean(coded), test.y) <
        1.5 * compute_mse(model.outcome_mean(test.x), test.y));
}

TEST_CASE("entries beyond the training range do not spoil real forecasts", "[data]") {
  if (const std::string directory = data_folder(); !directory.empty()) {
    const auto [past, future] = split(
        read_set(directory + "fred_md.csv", {"date"}, "ip_growth_next", false), "last_quarter");
    const Index rows = future.y.size() - 1;  // The last month has no outcome.
    // The training mean gives 0.54.
    CHECK(compute_mse(fit<Gaussian>(past.x, past.y).model.outcome_mean(future.x.topRows(rows)),
                      future.y.head(rows)) < 0.47);
    // The best tuned linear peer has 1.9.
    CHECK(ten_splits<Gaussian<double>>(directory + "wide/chemprocess.csv").loss < 1.9);
  }
}

TEST_CASE("spoken letters are told apart in the order of their file", "[data]") {
  if (const std::string directory = data_folder(); !directory.empty()) {
    const MatrixXd table = read_set(directory + "wide/isolet.csv", {}, {}).x;
    const LabelledRows all{table.rightCols(table.cols() - 1), table.col(0)};
    const auto rows = rows_of_fold(table.rows(), 0);
    const LabelledRows training = all.select(rows[0]);
    const LabelledRows test = all.select(rows[1]);
    const auto model = fit<Categorical>(training.x, training.y).model;
    // The best tuned peer has 0.164 over five folds, and one fold has a standard error of 0.03.
    CHECK(compute_log_loss(model.probabilities(test.x), test.y) < 0.164 + 2 * 0.03);
  }
}

TEST_CASE("the safest portfolio of real stocks is about as risky as forecast", "[data]") {
  if (const std::string folder = data_folder(); !folder.empty()) {
    const MatrixXd returns = read_set(folder + "stock_returns.csv", {}, {}).x;
    // The volatilities of the best of four POET settings, in hindsight.
    for (const auto& [days, poet] : {std::pair{120, 8.22}, {250, 8.02}, {500, 8.07}}) {
      double realised = 0;
      double predicted = 0;
      for (Index day = 537; day <= 1197; day += 60) {
        const CovarianceOperator covariance(
            fit_covariance(returns.middleRows(day - days, days)).model);
        VectorXd weights = covariance.solve(VectorXd::Ones(returns.cols()));
        weights /= weights.sum();
        const VectorXd gains = returns.middleRows(day, 60) * weights;
        realised += (gains.array() - gains.mean()).square().sum() / 59;
        predicted += covariance.variance(weights).total;
      }
      CHECK(std::sqrt(252 * realised / 12) <= poet);
      CHECK(std::sqrt(realised / predicted) <= 1.45);
    }
  }
}

TEST_CASE("six oils are told apart in samples that were held out whole", "[data]") {
  if (const std::string folder = data_folder(); !folder.empty()) {
    const DataSet all = read_set(folder + "wide/mayonnaise_all.csv", {"sample"}, "oil");
    const auto columns = Eigen::seqN(0, all.x.cols());
    double loss = 0;
    for (Index fold = 0; fold < 10; ++fold) {
      const auto [training, test] = rows_of_fold(all.x.rows(), fold, 3);
      const auto model = fit<Categorical>(all.x(training, columns), all.y(training)).model;
      for (const Index i : test) {
        loss -= model.predictive(all.x.row(i)).log_density(all.y(i));
      }
    }
    CHECK(loss / static_cast<double>(2 * all.x.rows()) <= 0.08);
  }
}

TEST_CASE("the default beats the best of seven tuned peers on real data", "[data]") {
  if (const std::string folder = data_folder(); !folder.empty()) {
    // The least loss of cv.glmnet at alpha 0, 0.5 and 1, and of PLS and ridge, raw and
    // standardised.
    for (const auto& [name, best] : {std::pair{"gasoline", 0.0522},
                                     {"tecator_fat", 6.13},
                                     {"mash_ethanol", 1.789},
                                     {"permeability", 133.1}}) {
      CAPTURE(name);
      const Tested tested = ten_splits<Gaussian<double>>(folder + "wide/" + name + ".csv");
      CHECK(tested.loss < best);
      CHECK(tested.covered >= 0.87);
    }
    CHECK(ten_splits<Bernoulli<double>>(folder + "wide/alzheimer.csv").loss < 0.327);
  }
}

}  // namespace lfm::test
