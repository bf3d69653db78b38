// The calls on a known model that race.py times. Each returns a number to check against the peer's.
#include <omp.h>

#include "arrays.hpp"

namespace {

template <class Scalar>
std::optional<lfm::GaussianLinearModel<Scalar>>& stored() {
  static std::optional<lfm::GaussianLinearModel<Scalar>> model;
  return model;
}

template <class Scalar>
std::optional<lfm::LinearMap<Scalar>>& stored_map() {
  static std::optional<lfm::LinearMap<Scalar>> map;
  return map;
}

template <class X>
const auto& model_for(const X& /*x*/) {
  return stored<typename X::Scalar>().value();
}

/// Adds the bits of every value, on the widest vectors and in eight streams: the limit for any
/// pass.
struct ReadKernel {
  const std::uint64_t* words;
  lfm::Index size;
  std::uint64_t* total;

  template <int Lanes>
  LFM_INLINE void run() const {
    using S = lfm::detail::Simd<std::uint64_t, Lanes>;
    const lfm::Index stream = size / 8;
    typename S::Vec sum{};
    for (lfm::Index at = 0; at + Lanes <= stream; at += Lanes) {
      LFM_UNROLL for (lfm::Index s = 0; s < 8; ++s) {
        typename S::Vec next;
        S::load(next, words + s * stream + at);
        sum += next;
      }
    }
    *total = S::sum(sum);
  }
};

template <class F, class Loss>
double decide_with(const Array& x, double intercept, const Loss& loss) {
  const auto& known = stored<double>().value();
  const lfm::Model model(known.factors(), F(),
                         lfm::Linear<double>(known.natural_parameter().alpha(), intercept));
  return lfm::best_action(model.predictive(x.matrix()), loss).expected_loss.mean();
}

}  // namespace

extern "C" {

double set_threads(lfm::Index threads) {
  omp_set_num_threads(static_cast<int>(threads));
  return 0;
}

/// Returns the width that is then in use.
double limit_vectors(lfm::Index bytes) {
  using lfm::detail::VectorWidth;
  const VectorWidth width =
      std::min(lfm::detail::widest_vectors(), static_cast<VectorWidth>(bytes));
  return std::to_underlying(lfm::detail::vector_width() = width);
}

double set_model(Array loadings, Array noise, Array mean, Array alpha) {
  return loadings.visit([&]<class L>(const L& matrix) {
    using S = typename L::Scalar;
    stored<S>().reset();
    stored<S>().emplace(lfm::FactorModel<S>(matrix, noise.matrix<S>(), mean.matrix<S>()),
                        lfm::Gaussian<S>(1), lfm::Linear<S>(alpha.matrix<S>()));
    return 0.0;
  });
}

double diagnose(Array x) {
  return lfm::diagnose(stored<double>().value().factors(), x.matrix()).p_value(0);
}

double read_once(Array x) {
  std::uint64_t total = 0;
#pragma omp parallel reduction(+ : total)
  {
    const lfm::Index size = x.rows * x.cols * x.item_size / 8 / omp_get_num_threads();
    lfm::detail::dispatch<double>(
        ReadKernel{static_cast<std::uint64_t*>(x.data) + size * omp_get_thread_num(), size, &total},
        size);
  }
  return static_cast<double>(total);
}

double scores(Array x) {
  return x.visit(
      [](const auto& rows) { return model_for(rows).factors().factor_mean(rows)(0, 0); });
}

double outcome_mean(Array x) {
  return x.visit([](const auto& rows) { return model_for(rows).outcome_mean(rows)(0); });
}

double log_density(Array x) {
  return x.visit([](const auto& rows) { return model_for(rows).factors().log_density(rows)(0); });
}

double score_one_row(Array x, lfm::Index repeats) {
  return x.visit([&]<class X>(const X& column) {
    const auto& factors = model_for(column).factors();
    const lfm::Vector<typename X::Scalar> row = column;
    lfm::Vector<typename X::Scalar> out(factors.factor_count());
    for (lfm::Index i = 0; i < repeats; ++i) {
      factors.factor_mean(row, out);
      asm volatile("" : : "r"(out.data()) : "memory");
    }
    return out(0);
  });
}

double set_map(Array map) {
  return map.visit([]<class A>(const A& rows) {
    stored_map<typename A::Scalar>().emplace(rows);
    return 0.0;
  });
}

/// `like` gives the number type.
double both_lemmas(Array like) {
  return like.visit([]<class A>(const A& rows) {
    const auto audit = lfm::sufficiency(model_for(rows), stored_map<typename A::Scalar>().value());
    return audit.excess_risk + audit.nuisance;
  });
}

double audit_own_map() {
  const auto& model = stored<double>().value();
  const auto map = lfm::factor_mean_map(model.factors());
  return lfm::sufficiency(model, map).sine + lfm::nuisance_information(model.factors(), map);
}

double decide_bernoulli(Array x) {
  return decide_with<lfm::Bernoulli<double>>(x, 0, lfm::ZeroOneLoss<double>());
}

double decide_poisson(Array x) {
  return decide_with<lfm::Poisson<double>>(x, 2, lfm::CheckLoss<double>(0.9));
}

double simulate(lfm::Index n) {
  std::mt19937_64 engine(1);
  return lfm::simulate(stored<double>().value().factors(), n, engine).covariates(0, 0);
}

double fit_tree(Array points, lfm::Index cells) {
  return static_cast<double>(lfm::tree_partition(points.matrix(), {.cells = cells}).size());
}

double assign_grid(Array points, Array corners, lfm::Index bins) {
  return static_cast<double>(
      lfm::product_partition(corners.matrix(), bins).cells(points.matrix()).back());
}
}
