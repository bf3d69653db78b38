#pragma once

#include <lfm/detail/model/sampling.hpp>
#include <lfm/model/model.hpp>

namespace lfm {

/// Rows drawn from a model.
template <std::floating_point Scalar>
struct Sample {
  Matrix<Scalar> covariates;  ///< n x k.
  Matrix<Scalar> factors;     ///< n x d.
  Vector<Scalar> outcome;     ///< n; empty for a `FactorModel`.
};

/// Draws `n` rows. They depend on the state of `engine` alone: not on the number of threads, nor
/// on the standard library.
template <std::floating_point Scalar, std::uniform_random_bit_generator Engine>
[[nodiscard]] Sample<Scalar> simulate(const FactorModel<Scalar>& factors, Index n, Engine& engine) {
  if (n < 0) {
    detail::invalid("simulate", "n is ", n, " but must not be negative");
  }
  const std::uint64_t factor_seed = detail::draw_seed(engine);
  return detail::draw_covariates(factors, n, factor_seed, detail::draw_seed(engine));
}

/// Draws `n` rows with their outcomes.
template <Family F, class Natural, std::uniform_random_bit_generator Engine>
[[nodiscard]] Sample<typename F::Scalar> simulate(const Model<F, Natural>& model, Index n,
                                                  Engine& engine) {
  using Scalar = typename F::Scalar;
  using Real = detail::Wide<Scalar>;
  Sample<Scalar> sample = simulate(model.factors(), n, engine);
  sample.outcome = detail::natural_at_rows(model.natural_parameter(), sample.factors);
  if (model.has_direct_effects()) {
    const Vector<Scalar> gamma = model.direct_effects();
    detail::multiply_add(detail::Centred<Scalar, Scalar>{detail::view(sample.covariates),
                                                         model.factors().mean().data()},
                         detail::view(gamma), detail::writable(sample.outcome));
  }
  const std::uint64_t seed = detail::draw_seed(engine);
  const Real noise_sd = std::sqrt(model.natural_noise_variance());
  detail::parallel_each(n, 1000, [&](Index i) {
    detail::Random random(seed, i);
    const Predictive<F> y(model.family(), sample.outcome(i) + noise_sd * random.normal(), 0);
    const Scalar below_one = 1 - detail::epsilon<Scalar> / 2;
    sample.outcome(i) = y.quantile(std::min(static_cast<Scalar>(random.uniform()), below_one));
  });
  return sample;
}

}  // namespace lfm
