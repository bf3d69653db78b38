#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {

TEMPLATE_TEST_CASE("Propositions 1 and 2 hold on random models", "", float, double) {
  using Real = TestType;
  const double tolerance = 3000 * detail::epsilon<Real>;  // Allows for random Q's conditioning.
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed, 2);
    const Index d = 1 + random.below(6);
    const Index k = 2 * d + 2 + random.below(60);
    CAPTURE(seed, d, k);
    const FactorModel<Real> factors = random_factors<Real>(k, d, seed, std::exp(random.normal()));
    const Model model(factors, Gaussian<Real>(Real(0.3)),
                      Linear<Real>(normals(d, 1, random).cast<Real>(), 2));
    const Matrix<Real> remix = (normals(d, d, random) + 6 * MatrixXd::Identity(d, d)).cast<Real>();
    const Matrix<Real> x = draw(factors, 9, seed).covariates;
    Matrix<Real> padded(d + 2, k);
    padded << outcome_mean_map(model).matrix(), normals(d + 1, k, random).cast<Real>();
    const Real least = nuisance_information(factors, outcome_mean_map(model));
    const Real of_scores = nuisance_information(factors, factor_mean_map(factors));
    CHECK(least > 0);
    CHECK(relative_error(nuisance_information(factors, wlse_map(factors, remix)), of_scores) <
          tolerance);
    CHECK(relative_error(wlse_map(factors, remix)(x),
                         factors.wlse(x).lazyProduct(remix.transpose())) < tolerance);
    for (const LinearMap<Real>& map :
         {outcome_mean_map(model), factor_mean_map(factors), wlse_map(factors, remix),
          LinearMap<Real>(padded), LinearMap<Real>(padded.topRows(d))}) {
      const Sufficiency<Real> audit = sufficiency(model, map);
      CHECK(audit.sufficient);
      CHECK(nuisance_information(factors, map) >= least * (1 - tolerance));
      CHECK(relative_error(audit.decoder(map(x)), model.outcome_mean(x)) < tolerance);
    }
    CHECK(std::isinf(nuisance_information(factors, LinearMap<Real>(padded))));
    CHECK_FALSE(is_sufficient(model, LinearMap<Real>(padded.bottomRows(d + 1))));
  }
}

TEST_CASE("simulation agrees with the closed forms") {
  constexpr Index n = 200000;
  const FactorModel<double> factors = random_factors(8, 2, 1, 0.6);
  const Model model(factors, Gaussian<double>(0.25), Linear<double>(vec({1, -0.5}), 3));
  const Sample<double> sample = draw(model, n, 2);
  Random random(3);
  const LinearMap<double> map(normals(2, 8, random));
  const Sufficiency<double> audit = sufficiency(model, map);
  const double tolerance = 4 * std::sqrt(2.0 / n);  // Four standard errors of a variance.
  const double variance = model.outcome_variance(sample.covariates.row(0));
  CHECK(relative_error((sample.outcome - model.outcome_mean(sample.covariates)).squaredNorm() / n,
                       variance) < tolerance);
  CHECK(relative_error((sample.outcome - audit.decoder(map(sample.covariates))).squaredNorm() / n,
                       variance + audit.excess_risk) < tolerance);
  const MatrixXd errors = sample.factors - factors.factor_mean(sample.covariates);
  CHECK(relative_error(errors.transpose() * errors / n, factors.factor_covariance()) < tolerance);
  CHECK(draw(model, 5, 7).outcome == draw(model, 5, 7).outcome);
}

TEST_CASE("the first principal component can lose everything") {
  MatrixXd loadings = MatrixXd::Zero(6, 2);
  loadings.col(0).head(3).setConstant(10);
  loadings.col(1).tail(3).setOnes();
  const Model model(FactorModel<double>(loadings, VectorXd::Ones(6)), Gaussian<double>(0.25),
                    Linear<double>(vec({0, 1})));
  CHECK(std::abs(outcome_information(model) - 0.45815) < 5e-6);
  CHECK(std::abs(
            sufficiency(model, LinearMap<double>(MatrixXd{{1, 1, 1, 0, 0, 0}})).information_loss -
            0.45815) < 5e-6);
  CHECK(relative_error(model.outcome_variance(VectorXd::Zero(6)), 0.5) < 1e-14);
}

TEST_CASE("a tiny nuisance keeps its digits") {
  const FactorModel<double> factors(VectorXd::Constant(50, 1e5), VectorXd::Ones(50));
  CHECK(relative_error(nuisance_information(factors, wlse_map(factors)), 1e-12) < 1e-11);
}

TEST_CASE("a sparse map gives the dense one's answers") {
  const FactorModel<double> factors = random_factors(40, 4, 1);
  const Model model(factors, Gaussian<double>(0.5), Linear<double>(vec({1, 0, -1, 2})));
  Random random(2);
  MatrixXd a = normals(4, 40, random);
  a = (a.array().abs() < 1).select(0, a);
  a.row(3) = 4 * a.row(0);
  const LinearMap<double> dense(a, factors.mean());
  const LinearMap<double> sparse(Eigen::SparseMatrix<double>(a.sparseView()), factors.mean());
  MatrixXd x = draw(factors, 30, 3).covariates;
  x = (x.array().abs() < 0.3).select(0, x);
  const MatrixXd expected = (x.rowwise() - factors.mean().transpose()) * a.transpose();
  CHECK(relative_error(sparse(x), expected) < 1e-13);
  CHECK(relative_error(sparse(RowMajor(x)), expected) < 1e-13);
  CHECK(relative_error(sparse(Eigen::SparseMatrix<double>(x.sparseView())), expected) < 1e-13);
  const Sufficiency<double> audit = sufficiency(model, sparse);
  CHECK(audit.rank == 3);
  CHECK(relative_error(audit.excess_risk, sufficiency(model, dense).excess_risk) < 1e-11);
  CHECK(relative_error(audit.decoder(expected), sufficiency(model, dense).decoder(expected)) <
        1e-11);
  CHECK(relative_error(nuisance_information(factors, sparse),
                       nuisance_information(factors, dense)) < 1e-11);
  CHECK_ERROR(std::domain_error, "factor_mean", dense(with_missing(x, 0.1)));
  CHECK_ERROR(std::domain_error, "factor_mean", sparse(with_missing(x, 0.1)));
}

TEST_CASE("a rotation changes nothing observable") {
  const Model model(random_factors(15, 3, 1), Gaussian<double>(0.5),
                    Linear<double>(vec({1, 2, 3})));
  const auto turned = rotate(model, varimax(model.factors()));
  const MatrixXd x = draw(model, 10, 2).covariates;
  const LinearMap<double> map(x.topRows(2));
  CHECK(relative_error(turned.factors().loadings(), model.factors().loadings()) > 0.1);
  CHECK(relative_error(turned.factors().log_density(x), model.factors().log_density(x)) < 1e-12);
  CHECK(relative_error(turned.outcome_mean(x), model.outcome_mean(x)) < 1e-12);
  CHECK(relative_error(sufficiency(turned, map).information_loss,
                       sufficiency(model, map).information_loss) < 1e-12);
  CHECK(relative_error(nuisance_information(turned.factors(), map),
                       nuisance_information(model.factors(), map)) < 1e-12);
  CHECK_ERROR(std::domain_error, "orthogonal", rotate(model, MatrixXd::Ones(3, 3)));
}

}  // namespace lfm::test
