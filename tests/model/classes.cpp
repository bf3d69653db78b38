#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

Model<Categorical<double>> four_classes() {
  Random random(3);
  const Model model(random_factors(8, 2, 1), Categorical(), normals(2, 4, random),
                    vec({0, 0.5, -1, 0}));
  return model.with_direct_effects(0.3 * normals(8, 4, random));
}

/// The mean softmax over draws of z and the missing covariates, given the others.
VectorXd sampled_probabilities(const Model<Categorical<double>>& model, const VectorXd& x,
                               Index draws) {
  const FactorModel<double>& factors = model.factors();
  const DensePosterior posterior = dense_posterior(factors, x);
  Random random(9);
  const MatrixXd z = (normals(draws, 2, random) * posterior.covariance.llt().matrixU()).rowwise() +
                     posterior.mean.transpose();
  MatrixXd centred =
      z * factors.loadings().transpose() +
      normals(draws, x.size(), random) * factors.noise_variances().cwiseSqrt().asDiagonal();
  for (Index j = 0; j < x.size(); ++j) {
    if (!std::isnan(x(j))) {
      centred.col(j).setConstant(x(j) - factors.mean()(j));
    }
  }
  const MatrixXd odds = ((z * model.alpha() + centred * model.direct_effects()).rowwise() +
                         model.intercepts().transpose())
                            .array()
                            .exp();
  return (odds.array().colwise() / odds.rowwise().sum().array()).colwise().mean();
}

}  // namespace

TEST_CASE("class probabilities integrate out the factors and the missing covariates", "[long]") {
  const auto model = four_classes();
  for (const double share : {0.0, 0.5, 1.0}) {
    const VectorXd x = with_missing(draw(model.factors(), 1, 2).covariates, share).transpose();
    // The draws have a standard error of up to 0.001.
    CHECK((model.probabilities(x) - sampled_probabilities(model, x, 200000)).cwiseAbs().maxCoeff() <
          0.005);
  }
}

TEST_CASE("decisions among classes are sums over them") {
  const auto model = four_classes();
  const MatrixXd x = draw(model.factors(), 10, 2).covariates;
  const MatrixXd p = model.probabilities(x);
  Random random(4);
  const MatrixXd costs = normals(4, 3, random);
  const auto ys = model.predictive(x);
  CHECK(relative_error(best_action(ys, CostMatrix(costs)).expected_loss,
                       (p * costs).rowwise().minCoeff()) < 1e-12);
  const VectorXd errors = 1 - p.rowwise().maxCoeff().array();
  CHECK(relative_error(best_action(ys, ZeroOneLoss()).expected_loss, errors) < 1e-12);
  const auto miss = [](double y, double action) { return y == action ? 0.0 : 1.0; };
  CHECK(relative_error(best_action(ys, miss).expected_loss, errors) < 1e-12);
  CHECK(relative_error(ys.cdf(1), p.col(0) + p.col(1)) < 1e-12);
  CHECK_ERROR(std::domain_error, "outcome 3", best_action(ys[0], CostMatrix(costs.topRows(3))));
  CHECK_ERROR(std::invalid_argument, "gamma has 3 columns",
              model.with_direct_effects(MatrixXd::Zero(8, 3)));
}

TEST_CASE("a map's losses among classes are those of a fine table") {
  // Two correlated covariates on a grid, of which the map keeps the first.
  const FactorModel factors(vec({0.6, 0.6}), vec({0.64, 0.64}));
  const MatrixXd gamma{{0, 1, -1}, {0, 2, 1}};
  const auto model = Model(factors, Categorical(), MatrixXd::Zero(1, 3), vec({0, 0.3, -0.5}))
                         .with_direct_effects(gamma);
  constexpr Index side = 101;
  const VectorXd grid = VectorXd::LinSpaced(side, -5, 5);
  MatrixXd joint(side * side, 3);
  std::vector<Index> cells;
  for (Index point = 0; point < joint.rows(); ++point) {
    const double a = grid(cells.emplace_back(point / side));
    const double b = grid(point % side);
    const Eigen::RowVector3d odds =
        (a * gamma.row(0) + b * gamma.row(1) + model.intercepts().transpose()).array().exp();
    joint.row(point) =
        std::exp(-(a * a - 0.72 * a * b + b * b) / 2 / (1 - 0.36 * 0.36)) / odds.sum() * odds;
  }
  const auto exact = information_losses(MatrixXd(joint / joint.sum()), cells);
  const LinearMap first(MatrixXd{{1, 0}});
  const auto got = information_losses(model, first);
  CHECK(relative_error(got.information, exact.information) < 0.03);
  CHECK(relative_error(got.operation, exact.operation) < 0.03);
  CHECK(relative_error(got.weak, exact.weak) < 0.03);
  CHECK_FALSE(is_sufficient(model, first));

  const LinearMap both(MatrixXd{{1, 1}, {1, -1}});
  CHECK(is_sufficient(model, both));
  CHECK(information_losses(model, both).information < 1e-12);
}

}  // namespace lfm::test
