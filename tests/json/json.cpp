#include <fstream>
#include <lfm/json.hpp>

#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

template <class T>
T round_trip(const T& value) {
  std::stringstream stream;
  save(value, stream);
  return load<T>(stream);
}

nlohmann::json kept(const std::string& name, int version = 1) {
  std::ifstream file(detail::join("json/version", version, "/", name, ".json"));
  return read_document(file);
}

/// Loads a kept file, and checks that nothing in it was lost.
template <class T>
T open_whole(const std::string& name, int version = 1) {
  nlohmann::json document = kept(name, version);
  T value = from_document<T>(document);
  document["version"] = format_version;
  CHECK(to_document(round_trip(value)) == document);
  return value;
}

}  // namespace

TEMPLATE_TEST_CASE("models and maps come back bit for bit", "", float, double, long double) {
  using Real = TestType;
  const FactorModel<Real> rough = random_factors<Real>(9, 2, 1);
  Vector<Real> noise = rough.noise_variances() / 3;
  noise(4) = std::numeric_limits<Real>::min();
  const FactorModel<Real> factors(rough.loadings() / 7, noise, rough.mean() / 11, {4},
                                  {{7, 2, -1.0 / 3}});
  const FactorModel<Real> loaded = round_trip(factors);
  CHECK(loaded.loadings() == factors.loadings());
  CHECK(loaded.noise_variances() == factors.noise_variances());
  CHECK(loaded.mean() == factors.mean());
  CHECK(loaded.ignored() == factors.ignored());
  CHECK(round_trip(factors.with_training_rows(59.5)).training_rows() == 59.5);
  CHECK(loaded.duplicates().at(0).ratio == -1.0 / 3);
  CHECK(round_trip(wlse_map(factors)).matrix() == wlse_map(factors).matrix());
}

TEST_CASE("version 1 files open") {
  const VectorXd x = vec({1, 2, 6});  // Here z given x is N(1, 1/7).
  CHECK(relative_error(
            open_whole<FactorModel<double>>("factor_model").factor_mean(vec({1, 2, 6, 99}))(0), 1) <
        1e-14);
  const auto gaussian = open_whole<Model<Gaussian<double>>>("gaussian_linear").predictive(x);
  CHECK(relative_error(vec({gaussian.mean(), gaussian.variance()}), vec({2.5, 0.25 + 4.0 / 7})) <
        1e-14);
  CHECK(relative_error(open_whole<Model<Poisson<double>>>("poisson_linear").outcome_mean(x),
                       std::exp(1.25 + 1.0 / 14)) < 1e-14);
  CHECK(open_whole<Model<Bernoulli<double>, Network<double>>>("bernoulli_network")
            .natural_parameter()(vec({0.25})) == 0.75);
  CHECK(open_whole<LinearMap<double>>("dense_map")(x) == vec({18, 4.5}));
  CHECK(open_whole<LinearMap<double>>("sparse_map")(x) == vec({18, 4.5}));
  CHECK(
      open_whole<Partition<double>>("partition").cells(MatrixXd{{0, 5}, {1, -1}, {1, 0}, {1, 2}}) ==
      std::vector<Index>{0, 1, 2, 3});
}

TEST_CASE("damaged files are refused with the cause") {
  using Saved = Model<Gaussian<double>>;
  const nlohmann::json good = kept("gaussian_linear");
  const auto from_text = [](const std::string& text) {
    std::istringstream stream(text);
    return load<Saved>(stream);
  };
  const auto edited = [&](const std::string& path, const nlohmann::json& value) {
    nlohmann::json document = good;
    document[nlohmann::json::json_pointer(path)] = value;
    return from_document<Saved>(document);
  };
  for (std::size_t length = 0; length < good.dump().size(); length += 13) {
    CHECK_ERROR(std::invalid_argument, "truncated", from_text(good.dump().substr(0, length)));
  }
  CHECK_ERROR(std::invalid_argument, "nested",
              from_text(std::string(100000, '[') + std::string(100000, ']')));
  CHECK_ERROR(std::invalid_argument, "has no \"format\"", from_text("[1]"));
  CHECK_ERROR(std::invalid_argument, "newer", edited("/version", format_version + 1));
  CHECK_ERROR(std::invalid_argument, "family.name is \"poisson\"",
              edited("/family/name", "poisson"));
  CHECK_ERROR(std::invalid_argument, "factors.loadings.values has 3",
              edited("/factors/loadings/rows", 2000000000));
  CHECK_ERROR(std::invalid_argument, "factors.mean at entry 1", edited("/factors/mean/1", "one"));
  CHECK_ERROR(std::domain_error, "noise_variances(2)", edited("/factors/noise_variances/2", -1));
  nlohmann::json loop = kept("partition");
  loop["nodes"][1]["next"][0] = 1;
  CHECK_ERROR(std::invalid_argument, "later nodes", from_document<Partition<double>>(loop));
}

TEST_CASE("version 2 files open") {
  const VectorXd x = vec({1, 2, 6});  // z given x is N(1, 1/7), at a squared distance of 2.
  const auto gaussian = open_whole<Model<Gaussian<double>>>("gaussian_linear", 2).predictive(x);
  // Direct effects add 0.5 + 1.5. The error is 0.01 + 0.02 + 2 x 0.005, with 2,000 degrees of
  // freedom.
  CHECK(relative_error(vec({gaussian.mean(), gaussian.variance()}),
                       vec({4.5, 0.25 + 4.0 / 7 + 0.04})) < 1e-14);
  CHECK(open_whole<Model<Poisson<double>>>("poisson_linear", 2).family().extra_zeros() == 0.25);
  CHECK(open_whole<Model<Bernoulli<double>, Network<double>>>("bernoulli_network", 2)
            .direct_effects() == vec({0.5, 0, 0.25}));
  // eta is (0, log 2, log 3) + (0, 0, log 5 / 6) x_2, and a quarter of labels are noise.
  CHECK(relative_error(open_whole<Model<Categorical<double>>>("categorical", 2).probabilities(x),
                       vec({3, 4, 17}) / 24) < 1e-14);
  CHECK(open_whole<FactorModel<double>>("factor_model", 2).covariate_count() == 4);
  CHECK(open_whole<LinearMap<double>>("dense_map", 2)(x) == vec({18, 4.5}));
  CHECK(open_whole<LinearMap<double>>("sparse_map", 2)(x) == vec({18, 4.5}));
  CHECK(open_whole<Partition<double>>("partition", 2).size() == 4);
}

TEST_CASE("version 3 files open, and only they have a training range") {
  const auto gaussian = open_whole<Model<Gaussian<double>>>("gaussian_linear", 3);
  CHECK(relative_error(gaussian.outcome_mean(vec({1, 2, 6})), 4.5) < 1e-14);
  CHECK(gaussian.estimation_error().regressor_variances == vec({0.25}));
  const auto factors = open_whole<FactorModel<double>>("factor_model", 3);
  CHECK(factors.training_range().maximum == vec({4, 7, detail::infinity<double>, 99}));
  CHECK(open_whole<Model<Poisson<double>>>("poisson_linear", 3).family().extra_zeros() == 0.25);
  CHECK(open_whole<Model<Bernoulli<double>, Network<double>>>("bernoulli_network", 3)
            .direct_effects() == vec({0.5, 0, 0.25}));
  CHECK(relative_error(
            open_whole<Model<Categorical<double>>>("categorical", 3).probabilities(vec({1, 2, 6})),
            vec({3, 4, 17}) / 24) < 1e-14);
  CHECK(open_whole<LinearMap<double>>("dense_map", 3)(vec({1, 2, 6})) == vec({18, 4.5}));
  CHECK(open_whole<LinearMap<double>>("sparse_map", 3)(vec({1, 2, 6})) == vec({18, 4.5}));
  CHECK(open_whole<Partition<double>>("partition", 3).size() == 4);

  const VectorXd x = vec({1, -9999, 6});
  // Earlier models extrapolate, as they always did: z is (1 - 2 x 9999 + 2) / 7.
  CHECK(relative_error(open_whole<Model<Gaussian<double>>>("gaussian_linear", 2).outcome_mean(x),
                       2.5 - 2 * 19995.0 / 7) < 1e-14);
  nlohmann::json annotated = kept("factor_model", 2);
  annotated["training_range"] = "a key of the user's own";
  CHECK(from_document<FactorModel<double>>(annotated).training_range().minimum.size() == 0);
}

TEST_CASE("the state of a stream does not change what is saved") {
  const FactorModel<double> factors = random_factors(3, 1, 1);
  std::ostringstream expected;
  save(factors, expected);
  std::ostringstream actual;
  actual << std::setfill('0') << std::setw(2) << std::hex << std::showpos;
  save(factors, actual);
  CHECK(actual.str() == expected.str());
}

TEST_CASE("a fitted model comes back with the same intervals") {
  Random random(1);
  const Sample<double> sample = three_factor_rows(40, normals(10, 3, random), random);
  const auto model = fit<Gaussian>(sample.covariates, sample.outcome + 2 * sample.covariates.col(0),
                                   {.regressors = {9}})
                         .model;
  REQUIRE(model.has_direct_effects());
  MatrixXd x = sample.covariates;
  x(0, 0) = -9999;
  const Fit<Gaussian<double>> loaded{round_trip(model), {}};
  CHECK(loaded.prediction_interval(x, 0.9) == model.prediction_interval(x, 0.9));
  CHECK(std::abs(loaded.model.outcome_mean(x.row(0))) < 20);
  CHECK(loaded.standard_errors() == Fit<Gaussian<double>>{model, {}}.standard_errors());
}

TEST_CASE("documents are read in turn, from a stream that throws too") {
  std::stringstream stream;
  save(LinearMap(MatrixXd{{1, 2}}), stream);
  stream << to_document(LinearMap(MatrixXd{{3, 4}}));
  stream.exceptions(std::ios::eofbit | std::ios::failbit | std::ios::badbit);
  CHECK(load<LinearMap<double>>(stream).matrix()(0, 1) == 2);
  CHECK(load<LinearMap<double>>(stream).matrix()(0, 1) == 4);
  CHECK_ERROR(std::invalid_argument, "truncated", load<LinearMap<double>>(stream));
}

TEST_CASE("a partition of very many cells loads", "[long]") {
  Random random(1);
  CHECK(round_trip(tree_partition(normals(100000, 2, random), {.cells = 100000})).size() == 100000);
}

}  // namespace lfm::test
