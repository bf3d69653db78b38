#include "support/catch.hpp"
#include "support/reference.hpp"

namespace lfm::test {
namespace {

template <class Scalar>
void check_maps(const GaussianLinearModel<Scalar>& model, const Json& maps) {
  for (const Json& entry : maps) {
    CAPTURE(entry["name"]);
    const Json& expected = entry["expected"];
    const LinearMap<Scalar> map(matrix_of(entry["A"]).cast<Scalar>());
    const Sufficiency<Scalar> audit = sufficiency(model, map);
    CHECK(audit.sufficient == expected["sufficient"].get<bool>());
    CHECK(audit.rank == expected["rank"].get<Index>());
    const auto check = [&](const std::string& field, Scalar value) {
      const auto got = static_cast<double>(value);
      const double wanted = number(expected[field]);
      const double allowed = number(entry["rtol"]) * std::abs(wanted) +
                             entry.value("atol", Json::object()).value(field, 0.0);
      CAPTURE(field, got, wanted);
      CHECK((std::isinf(wanted) ? got == wanted : std::abs(got - wanted) <= allowed));
    };
    check("information_loss", audit.information_loss);
    check("nuisance_information", audit.nuisance);
    check("excess_risk", audit.excess_risk);
    check("sufficiency_gap", audit.gap);
    check("sufficiency_sine", audit.sine);
    check("nuisance_information", nuisance_information(model.factors(), map));
  }
}

template <class Scalar>
void check_closed_forms(const Json& test) {
  CAPTURE(test["name"]);
  const FactorModel<Scalar> factors = factors_of<Scalar>(test);
  const Model model(
      factors, Gaussian<Scalar>(number(test["outcome_noise_variance"])),
      Linear<Scalar>(vector_of(test["alpha"]).cast<Scalar>(), number(test["intercept"])));
  const Json& expected = test["expected"];
  const double rtol = number(test["rtol"]);
  const auto check = [&](const char* field, Scalar value) {
    CAPTURE(field);
    CHECK(relative_error(static_cast<double>(value), number(expected[field])) <= rtol);
  };
  check("outcome_information", outcome_information(model));
  check("nuisance_information_outcome_mean",
        nuisance_information(factors, outcome_mean_map(model)));
  check("nuisance_information_factor_mean",
        nuisance_information(factors, factor_mean_map(factors)));
  check("nuisance_information_wlse", nuisance_information(factors, wlse_map(factors)));
  CHECK(relative_error(factors.factor_covariance(), matrix_of(expected["factor_covariance"])) <=
        rtol);
  // Long batches take other paths than short ones.
  for (const Index copies : {1, 20}) {
    const Matrix<Scalar> x = matrix_of(test["x"]).replicate(copies, 1).cast<Scalar>();
    const auto rows = [&](const char* field) -> MatrixXd {
      const Json& values = expected[field];
      return (values[0].is_number() ? MatrixXd(vector_of(values)) : matrix_of(values))
          .replicate(copies, 1);
    };
    CHECK(relative_error(factors.factor_mean(x), rows("factor_mean")) <= rtol);
    CHECK(relative_error(model.outcome_mean(x), rows("outcome_mean")) <= rtol);
    CHECK(relative_error(model.outcome_variance(x), rows("outcome_variance")) <= rtol);
    CHECK(relative_error(factors.log_density(x), rows("log_density")) <= rtol);
    const MatrixXd wlse = factors.wlse(x).template cast<double>();
    const auto absent = rows("wlse").array().isNaN().eval();
    CHECK((wlse.array().isNaN() == absent).all());
    CHECK(relative_error(MatrixXd(absent.select(0, wlse)),
                         MatrixXd(absent.select(0, rows("wlse")))) <= rtol);
  }
  check_maps(model, test["maps"]);
}

}  // namespace

TEST_CASE("closed forms match the 100-digit references") {
  const Json cases = reference("closed_forms.json")["cases"];
  REQUIRE(cases.size() == 16);
  for (const Json& test : cases) {
    on_each_width([&] { check_closed_forms<double>(test); });
    check_closed_forms<long double>(test);
  }
}

}  // namespace lfm::test
