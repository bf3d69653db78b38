#pragma once

#include <lfm/detail/core/numerics/random.hpp>
#include <lfm/model/factor_model.hpp>
#include <random>

namespace lfm {

template <std::floating_point Scalar>
struct Sample;

}  // namespace lfm

// Draws the factors and covariates of a factor model.
namespace lfm::detail {

template <std::uniform_random_bit_generator Engine>
std::uint64_t draw_seed(Engine& engine) {
  const auto first = static_cast<std::uint64_t>(engine());
  return scramble(first) + static_cast<std::uint64_t>(engine());
}

/// Fills each column from a stream of its own, as `shift(j) + scale(j) N(0, 1)`.
template <class Scalar, class Shift, class Scale>
Matrix<Scalar> draw_normal_columns(Index rows, Index cols, std::uint64_t seed, const Shift& shift,
                                   const Scale& scale) {
  Matrix<Scalar> values = large_matrix<Matrix<Scalar>>(rows, cols);
  parallel_each(cols, Count{32} * rows, [&](Index j) {
    Random random(seed, j);
    const Scalar mean = shift(j);
    const Scalar sd = scale(j);
    Scalar* const column = values.data() + j * rows;
    for (Index i = 0; i < rows; ++i) {
      column[i] = mean + sd * static_cast<Scalar>(random.normal());
    }
  });
  return values;
}

template <class Scalar>
Sample<Scalar> draw_covariates(const FactorModel<Scalar>& factors, Index n,
                               std::uint64_t factor_seed, std::uint64_t noise_seed) {
  Sample<Scalar> sample;
  sample.factors = draw_normal_columns<Scalar>(
      n, factors.factor_count(), factor_seed, [](Index) { return Scalar(0); },
      [](Index) { return Scalar(1); });
  sample.covariates = draw_normal_columns<Scalar>(
      n, factors.covariate_count(), noise_seed, [&](Index j) { return factors.mean()(j); },
      [&](Index j) { return std::sqrt(factors.noise_variances()(j)); });
  const Matrix<Scalar> by_factor = to_matrix(view(factors.loadings()).transposed());
  parallel_for(Split(by_factor.cols(), Count{n} * by_factor.rows(), 8), [&](Range part) {
    for_each_piece(part, 48, [&](Range cols) {
      multiply_add(Centred<Scalar, Scalar>{view(sample.factors)},
                   view(by_factor).middle_cols(cols.first, cols.size),
                   writable(sample.covariates).middle_cols(cols.first, cols.size));
    });
  });
  const View<Scalar> x = writable(sample.covariates);
  for (const auto terms : by_column(factors.duplicates())) {
    fill(x.col(terms.front().column), factors.mean()(terms.front().column));
    for (const auto [copy, original, ratio] : terms) {
      for (Index i = 0; i < n; ++i) {
        x(i, copy) += static_cast<Scalar>(ratio) * (x(i, original) - factors.mean()(original));
      }
    }
  }
  return sample;
}

}  // namespace lfm::detail
