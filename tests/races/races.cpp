// Runs each kind of parallel work once, for ThreadSanitizer to watch.
#include <omp.h>

#include <lfm/lfm.hpp>
#include <thread>

#include "support/models.hpp"

int main() {
  using namespace lfm;
  using namespace lfm::test;
  omp_set_num_threads(2);
  Random random(1);
  // Wide rows, so that paired starts each make their own passes.
  const FitSummary paired =
      fit_factors(random_rows(20, 60, 2), {.factors = 3, .starts = 5}).summary;

  // Wide rows again for the learners, then the splits of a network.
  const Sample<double> wide = three_factor_rows(100, normals(300, 3, random), random);
  const auto curved = fit<Gaussian, Network>(wide.covariates, wide.outcome,
                                             {.factors = 3, .network = {.max_epochs = 2}});

  const Sample<double> sample = three_factor_rows(1100, normals(48, 3, random), random);
  MatrixXd x = with_missing(sample.covariates, 0.02);
  const auto model = fit<Gaussian>(x, sample.outcome + sample.covariates.col(0)).model;
  x(Eigen::seqN(0, 11, 100), 1).setConstant(-9999);
  Diagnosis<double> diagnosis;
  VectorXd variances;
  {
    const std::jthread other([&] { variances = model.outcome_variance(x); });
    diagnosis = diagnose(model.factors(), x);
  }
  return paired.starts == 5 && curved.summary.factors == 3 && diagnosis.cells.size() >= 11 &&
                 variances.allFinite()
             ? 0
             : 1;
}
