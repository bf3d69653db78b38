#include "support/reference.hpp"

#include "support/catch.hpp"
#include "support/classes.hpp"

namespace lfm::test {
namespace {

void check_losses(const InformationLosses<double>& got, const Json& test) {
  const std::vector<std::pair<const char*, double>> fields{
      {"entropy", got.entropy},
      {"conditional_entropy_x", got.conditional_entropy_x},
      {"conditional_entropy_u", got.conditional_entropy_u},
      {"information_x", got.entropy - got.conditional_entropy_x},
      {"information_u", got.entropy - got.conditional_entropy_u},
      {"bayes_error_x", got.bayes_error_x},
      {"bayes_error_u", got.bayes_error_u},
      {"il", got.information},
      {"ol", got.operation},
      {"wil", got.weak},
      {"bound", got.bound},
      {"bound_quadratic", 2 * got.operation * got.operation}};
  for (const auto& field : fields) {
    CAPTURE(field.first);
    CHECK(std::abs(field.second - number(test["expected"][field.first])) <=
          number(test["tolerance"]));
  }
  CHECK(got.cellwise_bound <= got.weak + number(test["tolerance"]));
  CHECK(got.bound <= got.cellwise_bound + number(test["tolerance"]));
}

Model<Bernoulli<double>> classifier_of(const Json& test) {
  Model model(factors_of(test), Bernoulli<double>(),
              Linear<double>(vector_of(test["alpha"]), number(test["intercept"])));
  const VectorXd probes = matrix_of(test["probes"]["posterior"]).col(1);
  CHECK((model.outcome_mean(matrix_of(test["probes"]["x"])) - probes).norm() <=
        number(test["tolerance"]));
  return model;
}

}  // namespace

TEST_CASE("finite tables match the references") {
  const Json cases = reference("information_loss.json")["finite"];
  REQUIRE(cases.size() == 40);
  for (const Json& test : cases) {
    CAPTURE(test["name"]);
    const MatrixXd joint = matrix_of(test["joint"]);
    const auto losses = information_losses(joint, test["cell"].get<std::vector<Index>>());
    check_losses(losses, test);
    const auto error = [&](double got, const char* field) {
      return std::abs(got - number(test["expected"][field]));
    };
    CHECK(error(losses.cellwise_bound, "bound_cellwise") <= 1e-12);
    CHECK(error(entropy(joint.colwise().sum()), "entropy") <= 1e-12);
    CHECK(error(conditional_entropy(joint), "conditional_entropy_x") <= 1e-12);
    CHECK(error(mutual_information(joint), "information_x") <= 1e-12);
    CHECK(error(bayes_error(joint), "bayes_error_x") <= 1e-12);
    CHECK(map_rule(joint) == test["map_x"].get<std::vector<Index>>());
  }
}

TEST_CASE("maps and index partitions of a Bernoulli model match the references") {
  const Json cases = reference("information_loss.json");
  REQUIRE(cases["factor_linear"].size() == 30);
  for (const Json& test : cases["factor_linear"]) {
    CAPTURE(test["name"]);
    check_losses(information_losses(classifier_of(test), LinearMap<double>(matrix_of(test["map"]))),
                 test);
  }
  for (const Json& test : cases["factor_index"]) {
    CAPTURE(test["name"]);
    check_losses(information_losses(classifier_of(test), IndexCuts<double>{test["cuts"]}), test);
  }
}

TEST_CASE("estimates for normal classes agree with the references") {
  const Json cases = reference("information_loss.json")["gaussian"];
  REQUIRE(cases.size() == 14);
  for (const Json& test : cases) {
    CAPTURE(test["name"]);
    NormalClasses classes{vector_of(test["priors"]), matrix_of(test["means"]), {}};
    for (const Json& covariance : test["covariances"]) {
      classes.covariances.push_back(matrix_of(covariance));
    }
    const Partition<double> grid =
        product_partition(test["cuts"].get<std::vector<std::vector<double>>>());
    CHECK(grid.cells(matrix_of(test["probes"]["x"])) ==
          test["probes"]["cell"].get<std::vector<Index>>());
    CHECK(std::abs(conditional_entropy(matrix_of(test["cell_class_mass"])) -
                   number(test["expected"]["conditional_entropy_u"])) <= number(test["tolerance"]));
    // Four standard errors, since there are over a hundred comparisons.
    const auto check = [&](const char* field, Estimated<double> low, Estimated<double> high) {
      CAPTURE(field);
      CHECK(low.value - 4 * low.standard_error <= number(test["expected"][field]) + 1e-9);
      CHECK(high.value + 4 * high.standard_error >= number(test["expected"][field]) - 1e-9);
    };
    const auto first = classes.draw(30000, 1);
    const auto second = classes.draw(30000, 2);
    const MatrixXd posteriors = classes.posteriors(second.points);
    const auto known = estimate_losses(posteriors, grid.cells(second.points));
    check("il", known.information, known.information);
    check("ol", known.operation, known.operation);
    check("wil", known.weak, known.weak);
    const auto labelled = estimate_losses({grid.cells(first.points), first.labels},
                                          {grid.cells(second.points), second.labels}, posteriors);
    check("il", labelled.information_low, labelled.information_high);
    check("il", labelled.information, labelled.information);
    check("ol", labelled.operation_low, labelled.operation_high);
    check("wil", labelled.weak, labelled.weak);
  }
}

}  // namespace lfm::test
