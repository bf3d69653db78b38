#ifdef _OPENMP
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {

TEST_CASE("results are the same on 1, 2 and 3 threads") {
  Random random(1);
  Sample<double> sample = three_factor_rows(900, normals(700, 3, random), random);
  sample.outcome += sample.covariates.col(0);
  const int usual = omp_get_max_threads();
  for (const MatrixXd& x : {sample.covariates, with_missing(sample.covariates, 0.02),
                            MatrixXd(sample.covariates.leftCols(30))}) {
    const auto results = [&](int threads) {
      omp_set_num_threads(threads);
      REQUIRE(detail::available_threads() == threads);
      const auto model = fit<Gaussian>(x, sample.outcome).model;
      MatrixXd all(x.rows(), 6);
      all << model.prediction_interval(x, 0.9), fit_factors(x).model.log_density(x),
          draw(model, x.rows(), 1).outcome, diagnose(fit_covariance(x).model, x).residual,
          fit<Categorical>(model.factors(), x, sample.outcome.array().abs().floor().min(2))
              .model.probabilities(x)
              .col(0);
      return all;
    };
    const MatrixXd alone = results(1);
    CHECK(results(2) == alone);
    CHECK(results(3) == alone);
  }
  omp_set_num_threads(usual);
}

TEST_CASE("a forked child scores and fits after its parent has used threads") {
  const int usual = omp_get_max_threads();
  omp_set_num_threads(2);
  const MatrixXd x = random_rows(3000, 200, 3);
  const FactorModel<double> model = fit_factors(x, {.factors = 3}).model;
  const MatrixXd expected = model.factor_mean(x);
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    constexpr unsigned timeout_seconds = 60;
    alarm(timeout_seconds);
    const bool is_same = model.factor_mean(x) == expected &&
                         fit<Gaussian>(x.topRows(300), x.col(0).head(300)).summary.factors == 3;
    _exit(is_same ? 0 : 1);
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  CHECK(detail::available_threads() == 2);
  omp_set_num_threads(usual);
}

}  // namespace lfm::test
#endif
