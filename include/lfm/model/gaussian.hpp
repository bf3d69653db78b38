#pragma once

#include <lfm/detail/model/marginals/gaussian.hpp>
#include <lfm/model/family.hpp>

namespace lfm {

/// A continuous outcome: y ~ N(eta, noise_variance).
template <std::floating_point S>
class Gaussian {
 public:
  /// The number type.
  using Scalar = S;
  /// The real line.
  static constexpr Support support{};

  /// The variance may be zero.
  explicit Gaussian(Scalar noise_variance) : noise_variance_(noise_variance) {
    detail::check_not_negative("Gaussian", "noise_variance", noise_variance);
  }

  /// Var(y|z).
  [[nodiscard]] Scalar noise_variance() const { return noise_variance_; }
  /// E[y|eta].
  [[nodiscard]] Scalar mean(Scalar eta) const { return eta; }
  /// Var(y|eta).
  [[nodiscard]] Scalar variance(Scalar /*eta*/) const { return noise_variance_; }
  /// P(Y <= y | eta).
  [[nodiscard]] Scalar cdf(Scalar y, Scalar eta) const {
    return static_cast<Scalar>(marginal({eta, 0}).tails(y).lower);
  }
  /// log p(y|eta).
  [[nodiscard]] Scalar log_density(Scalar y, Scalar eta) const {
    if (noise_variance_ == 0) {
      return y == eta ? detail::infinity<Scalar> : -detail::infinity<Scalar>;
    }
    return -(detail::square(y - eta) / noise_variance_ +
             std::log(2 * std::numbers::pi_v<Scalar> * noise_variance_)) /
           2;
  }
  /// The distribution of y for a normal eta, in closed form.
  [[nodiscard]] detail::GaussianMarginal<detail::Wide<Scalar>> marginal(
      detail::Normal<detail::Wide<Scalar>> eta) const {
    return {eta.mean, noise_variance_ + detail::square(eta.sd)};
  }

 private:
  Scalar noise_variance_;
};

}  // namespace lfm
