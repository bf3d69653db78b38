// Time against k, from 100 to ten million covariates, with 30 rows and three factors.
#include <benchmark/benchmark.h>

#include <lfm/lfm.hpp>

namespace {

constexpr lfm::Index d = 3;

lfm::GaussianLinearModel<double> model_of(lfm::Index k) {
  return {{Eigen::MatrixXd::Random(k, d), Eigen::VectorXd::Ones(k)},
          lfm::Gaussian<double>(1),
          lfm::Linear<double>(Eigen::VectorXd::Ones(d))};
}

Eigen::MatrixXd rows_of(const lfm::FactorModel<double>& factors) {
  std::mt19937_64 engine(1);
  return lfm::simulate(factors, 30, engine).covariates;
}

template <class Work>
void time(benchmark::State& state, const Work& work) {
  while (state.KeepRunning()) {
    auto result = work();
    benchmark::DoNotOptimize(result);
  }
  state.SetComplexityN(state.range(0));
}

void construct(benchmark::State& state) {
  const auto factors = model_of(state.range(0)).factors();
  time(state,
       [&] { return lfm::FactorModel<double>(factors.loadings(), factors.noise_variances()); });
}

void scores(benchmark::State& state) {
  const auto factors = model_of(state.range(0)).factors();
  time(state, [&, x = rows_of(factors)] { return factors.factor_mean(x); });
}

void both_lemmas(benchmark::State& state) {
  const auto model = model_of(state.range(0));
  const lfm::LinearMap<double> map(Eigen::MatrixXd::Random(d, state.range(0)));
  time(state, [&] {
    return lfm::sufficiency(model, map).information_loss +
           lfm::nuisance_information(model.factors(), map);
  });
}

void fit_factors(benchmark::State& state) {
  time(state, [x = rows_of(model_of(state.range(0)).factors())] {
    return lfm::fit_factors(x, {.factors = d, .starts = 1});
  });
}

void diagnose(benchmark::State& state) {
  const auto factors = model_of(state.range(0)).factors();
  time(state, [&, x = rows_of(factors)] { return lfm::diagnose(factors, x); });
}

void fit_covariance(benchmark::State& state) {
  time(state, [x = rows_of(model_of(state.range(0)).factors())] {
    return lfm::fit_covariance(x, {.factors = d});
  });
}

void fit_each(benchmark::State& state) {
  const Eigen::MatrixXd x = rows_of(model_of(state.range(0)).factors());
  time(state, [&] { return lfm::fit_each<lfm::Gaussian>(x, x.leftCols(2), {.factors = d}); });
}

void fit_classes(benchmark::State& state) {
  const Eigen::MatrixXd x = rows_of(model_of(state.range(0)).factors());
  const Eigen::VectorXi labels = Eigen::VectorXi::LinSpaced(30, 0, 2);
  time(state, [&] { return lfm::fit<lfm::Categorical>(x, labels, {.factors = d}); });
}

void over_k(benchmark::internal::Benchmark* benchmark) {
  benchmark->RangeMultiplier(10)
      ->Range(100, 10000000)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond)
      ->Complexity();
}

}  // namespace

BENCHMARK(construct)->Apply(over_k);
BENCHMARK(scores)->Apply(over_k);
BENCHMARK(both_lemmas)->Apply(over_k);
BENCHMARK(fit_factors)->Apply(over_k);
BENCHMARK(diagnose)->Apply(over_k);
BENCHMARK(fit_covariance)->Apply(over_k);
BENCHMARK(fit_each)->Apply(over_k);
BENCHMARK(fit_classes)->Apply(over_k);
BENCHMARK_MAIN();
