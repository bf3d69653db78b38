#pragma once

#include <lfm/detail/core/numerics/logistic_normal.hpp>
#include <lfm/detail/model/marginals/bernoulli.hpp>
#include <lfm/model/family.hpp>

namespace lfm {

/// A binary outcome: P(y = 1) = 1 / (1 + e^-eta).
template <std::floating_point S = double>
struct Bernoulli {
  /// The number type.
  using Scalar = S;
  /// 0 and 1.
  static constexpr Support support{true, 0, 1};

  /// E[y|eta].
  [[nodiscard]] Scalar mean(Scalar eta) const { return detail::logistic(eta); }
  /// Var(y|eta).
  [[nodiscard]] Scalar variance(Scalar eta) const { return mean(eta) * mean(-eta); }
  /// P(Y <= y | eta).
  [[nodiscard]] Scalar cdf(Scalar y, Scalar eta) const {
    return static_cast<Scalar>(marginal({eta, 0}).tails(y).lower);
  }
  /// log P(y|eta).
  [[nodiscard]] Scalar log_density(Scalar y, Scalar eta) const {
    return support.contains(y) ? -detail::softplus(y == 0 ? eta : -eta) : -detail::infinity<Scalar>;
  }
  /// The distribution of y for a normal eta.
  [[nodiscard]] detail::BernoulliMarginal<detail::Wide<Scalar>> marginal(
      detail::Normal<detail::Wide<Scalar>> eta) const {
    const auto [zero, one] = detail::logistic_normal(eta);
    return {zero, one};
  }
};

}  // namespace lfm
