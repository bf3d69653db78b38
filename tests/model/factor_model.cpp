#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {

TEST_CASE("scores weigh covariates by their precision, and condition on those observed") {
  const FactorModel<double> factors(vec({1, 2, 3}), vec({1, 1, 9}));
  CHECK(relative_error(factors.factor_mean(vec({1, 2, 6}))(0), 1) < 1e-14);
  CHECK(relative_error(factors.factor_covariance()(0, 0), 1.0 / 7) < 1e-14);
  CHECK(relative_error(factors.wlse(vec({1, 2, 6}))(0), 7.0 / 6) < 1e-14);
  const VectorXd partial = vec({1, 2, missing});
  CHECK(relative_error(factors.factor_mean(partial)(0), 5.0 / 6) < 1e-14);
  CHECK(relative_error(factors.factor_covariance(partial)(0, 0), 1.0 / 6) < 1e-14);
  CHECK(relative_error(factors.wlse(partial)(0), 1) < 1e-14);
  CHECK(relative_error(factors.impute(partial), vec({1, 2, 2.5})) < 1e-14);
  const VectorXd nothing = VectorXd::Constant(3, missing);
  CHECK(factors.factor_mean(nothing)(0) == 0);
  CHECK(factors.factor_covariance(nothing)(0, 0) == 1);
  CHECK(factors.log_density(nothing) == 0);
  CHECK(std::isnan(factors.wlse(nothing)(0)));
}

TEST_CASE("every kind of input gives the dense formulas' answer") {
  for (const auto& [n, k, d] : {std::array<Index, 3>{5, 7, 0}, {700, 33, 3}, {70, 150, 11}}) {
    const FactorModel<double> factors = random_factors(k, d, 3);
    for (const double share : {0.0, 0.002, 0.3}) {
      MatrixXd x = with_missing(draw(factors, n, 4).covariates, share);
      x = (x.array().abs() < 1).select(0, x);
      MatrixXd means(n, d);
      VectorXd densities(n);
      for (Index i = 0; i < n; ++i) {
        const DensePosterior dense = dense_posterior(factors, x.row(i).transpose());
        means.row(i) = dense.mean;
        densities(i) = dense.log_density;
      }
      const auto check = [&](const auto& input) {
        CHECK(relative_error(factors.factor_mean(input), means) < 1e-11);
        CHECK(relative_error(factors.log_density(input), densities) < 1e-11);
      };
      on_each_width([&] {
        check(x);
        check(RowMajor(x));
      });
      check(Eigen::SparseMatrix<double>(x.sparseView()));
      check(in_chunks(x, 17));
      check(2 * x / 2);
      CHECK(relative_error(factors.factor_mean(x.row(2)), means.row(2).transpose()) < 1e-11);
      CHECK(relative_error(factors.log_density(x.row(2)), densities(2)) < 1e-11);
    }
  }
}

TEST_CASE("scores move with the rows, and with nothing else in the batch") {
  const FactorModel<double> factors = random_factors(20, 3, 1);
  const MatrixXd x = draw(factors, 50, 2).covariates;
  const MatrixXd shifted = x.array() + 5;
  const VectorXd move = dense_posterior(factors, factors.mean().array() + 5).mean;
  CHECK(relative_error(factors.factor_mean(shifted) - factors.factor_mean(x),
                       move.transpose().replicate(50, 1)) < 1e-11);
  CHECK(relative_error(factors.factor_mean(x.topRows(1)), factors.factor_mean(x).topRows(1)) <
        1e-14);
}

TEST_CASE("the covariance operator agrees with the dense matrix") {
  const FactorModel<double> factors = random_factors(30, 4, 5);
  const CovarianceOperator covariance(factors);
  const MatrixXd dense = dense_covariance(factors);
  Random random(6);
  const MatrixXd v = normals(30, 3, random);
  const MatrixXd solved = dense.llt().solve(v);
  CHECK(relative_error(covariance.multiply(v), dense * v) < 1e-13);
  CHECK(relative_error(covariance.solve(v), solved) < 1e-12);
  CHECK(relative_error(covariance.log_determinant(),
                       2 * dense.llt().matrixLLT().diagonal().array().log().sum()) < 1e-13);
  CHECK(relative_error(factors.squared_mahalanobis(factors.mean() + v.col(0)),
                       v.col(0).dot(solved.col(0))) < 1e-12);
  CHECK(relative_error(factors.residuals(factors.mean() + v.col(0)),
                       factors.noise_variances().cwiseProduct(solved.col(0))) < 1e-12);
}

TEST_CASE("a vendor's risk model splits a portfolio's variance") {
  const auto factors = FactorModel<double>::from_exposures(MatrixXd{{1, 0}, {1, 1}, {0, 2}},
                                                           MatrixXd{{0.04, 0.01}, {0.01, 0.02}},
                                                           vec({0.01, 0.02, 0.03}));
  const VarianceSplit<double> split = CovarianceOperator(factors).variance(vec({0.5, 0.3, 0.2}));
  CHECK(relative_error(vec({split.total, split.factor, split.specific}),
                       vec({0.0521, 0.0466, 0.0055})) < 1e-14);
  CHECK_ERROR(std::domain_error, "semidefinite",
              FactorModel<double>::from_exposures(MatrixXd::Ones(3, 2), MatrixXd{{1, 2}, {2, 1}},
                                                  vec({1, 1, 1})));
}

TEST_CASE("outliers stand out, and the residuals point at them") {
  const FactorModel<double> factors = random_factors(20, 3, 7);
  MatrixXd x = draw(factors, 20000, 8).covariates;
  constexpr double limit = 37.566;  // The 99% point of chi-square with 20 degrees of freedom.
  CHECK(std::abs((factors.squared_mahalanobis(x).array() > limit).cast<double>().mean() - 0.01) <
        0.003);
  x(0, 11) += 10 * std::sqrt(factors.noise_variances()(11));
  Index spike = 0;
  factors.residuals(x.row(0)).cwiseAbs().maxCoeff(&spike);
  CHECK(spike == 11);
  CHECK(factors.squared_mahalanobis(x.row(0)) > limit);
}

TEST_CASE("a model too wide for any k x k matrix works") {
  constexpr Index k = 200000;  // Its covariance would take 320 GB.
  const FactorModel<double> factors = random_factors(k, 3, 9);
  const MatrixXd x = draw(factors, 4, 1).covariates;
  const CovarianceOperator covariance(factors);
  CHECK(std::abs(factors.squared_mahalanobis(x).mean() / k - 1) < 0.01);
  CHECK(factors.log_density(x).allFinite());
  CHECK(relative_error(covariance.multiply(covariance.solve(x.transpose())), x.transpose()) < 1e-9);
  CHECK(is_sufficient(Model(factors, Poisson<double>(), Linear<double>(vec({1, 2, 3}))),
                      wlse_map(factors)));
}

TEST_CASE("bad models and data are named") {
  const MatrixXd loadings = MatrixXd::Ones(3, 1);
  const VectorXd ones = VectorXd::Ones(3);
  constexpr double infinite = detail::infinity<double>;
  CHECK_ERROR(std::domain_error, "noise_variances(1) is 0",
              FactorModel<double>(loadings, vec({1, 0, 1})));
  CHECK_ERROR(std::domain_error, "loadings(2) is inf",
              FactorModel<double>(vec({1, 1, infinite}), ones));
  CHECK_ERROR(std::invalid_argument, "noise_variances has 2 entries",
              FactorModel<double>(loadings, vec({1, 1})));
  CHECK_ERROR(std::invalid_argument, "fewer factors",
              FactorModel<double>(MatrixXd::Ones(3, 3), ones));
  const FactorModel<double> factors(loadings, ones);
  CHECK_ERROR(std::invalid_argument, "factor_mean: X has 2 columns",
              factors.factor_mean(vec({1, 2})));
  CHECK_ERROR(std::domain_error, "X(1, 2) is inf",
              factors.log_density(MatrixXd{{0, missing, 0}, {0, 0, infinite}}));
  CHECK_ERROR(std::domain_error, "dependent columns",
              FactorModel<double>(MatrixXd::Ones(3, 2), ones).wlse(ones));
  CHECK_ERROR(std::invalid_argument, "alpha has 3 entries",
              Model(factors, Gaussian<double>(0), Linear<double>(ones)));
  CHECK_ERROR(std::domain_error, "noise_variance is -1", Gaussian<double>(-1));
}

TEST_CASE("slices of a matrix are data too") {
  const FactorModel<double> factors = random_factors(7, 2, 1);
  const MatrixXd x = draw(factors, 12, 1).covariates;
  const auto every_fourth = x(Eigen::seq(0, 11, 4), Eigen::seqN(0, 7));
  CHECK(relative_error(factors.factor_mean(every_fourth).row(1).transpose(),
                       dense_posterior(factors, x.row(4).transpose()).mean) < 1e-13);
  CHECK(LinearMap<double>(every_fourth).matrix().row(2) == x.row(8));
}

TEST_CASE("rows with holes agree with dense conditioning on every width and layout") {
  on_each_width([] {
    for (const auto& [k, d] : {std::pair<Index, Index>{20, 1}, {67, 9}, {131, 5}}) {
      const FactorModel<double> factors = random_factors(k, d, 1);
      const MatrixXd x =
          with_missing(draw(factors, 75, 1).covariates, 0.03 * static_cast<double>(d));
      const MatrixXd by_columns = factors.factor_mean(x);
      const MatrixXd by_rows = factors.factor_mean(RowMajor(x));
      for (Index i = 0; i < x.rows(); i += 2) {
        const VectorXd expected = dense_posterior(factors, x.row(i).transpose()).mean;
        CHECK((by_columns.row(i).transpose() - expected).norm() < 1e-11);
        CHECK((by_rows.row(i).transpose() - expected).norm() < 1e-11);
      }
    }
  });
}

}  // namespace lfm::test
