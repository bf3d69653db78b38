#pragma once

#include <lfm/detail/model/marginals/poisson.hpp>
#include <lfm/model/family.hpp>

namespace lfm {

/// A count: y is Poisson with mean e^eta, and may have extra zeros (Lambert 1992).
template <std::floating_point S = double>
class Poisson {
 public:
  /// The number type.
  using Scalar = S;
  /// 0, 1, 2 and so on.
  static constexpr Support support{.discrete = true, .lowest = 0};

  Poisson() = default;

  /// A count is zero with the probability `extra_zeros`, and otherwise Poisson with a mean that is
  /// raised to keep E[y|eta] = e^eta.
  explicit Poisson(Scalar extra_zeros) : extra_zeros_(extra_zeros) {
    if (extra_zeros != 0) {
      detail::check_open_unit("Poisson", "extra_zeros", extra_zeros);
    }
  }

  /// The probability of a zero whatever eta is.
  [[nodiscard]] Scalar extra_zeros() const { return extra_zeros_; }
  /// E[y|eta].
  [[nodiscard]] Scalar mean(Scalar eta) const { return std::exp(eta); }
  /// Var(y|eta).
  [[nodiscard]] Scalar variance(Scalar eta) const {
    return mean(eta) * (1 + (extra_zeros_ > 0 ? mean(eta) * extra_zeros_ / (1 - extra_zeros_) : 0));
  }
  /// P(Y <= y | eta).
  [[nodiscard]] Scalar cdf(Scalar y, Scalar eta) const {
    return static_cast<Scalar>(marginal({eta, 0}).tails(y).lower);
  }
  /// log P(y|eta).
  [[nodiscard]] Scalar log_density(Scalar y, Scalar eta) const {
    return support.contains(y) ? static_cast<Scalar>(marginal({eta, 0}).log_density(y))
                               : -detail::infinity<Scalar>;
  }
  /// The distribution of y for a normal eta.
  [[nodiscard]] detail::PoissonMarginal<detail::Wide<Scalar>> marginal(
      detail::Normal<detail::Wide<Scalar>> eta) const {
    const detail::Wide<Scalar> zero = extra_zeros_;
    return {{{zero > 0 ? eta.mean - std::log1p(-zero) : eta.mean, eta.sd}}, zero};
  }

 private:
  Scalar extra_zeros_ = 0;
};

}  // namespace lfm
