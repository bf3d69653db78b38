#pragma once

#include <lfm/detail/core/numerics/poisson_lognormal.hpp>
#include <optional>

namespace lfm::detail {

/// A Poisson-lognormal count that is replaced by zero with the probability `zero`.
template <class Real>
struct PoissonMarginal {
  PoissonLognormal<Real> count;
  Real zero = 0;

  Real mean() const { return (1 - zero) * count.mean(); }
  Real variance() const {
    return (1 - zero) * (count.variance() + (zero > 0 ? zero * square(count.mean()) : 0));
  }
  Real density(Real y) const { return (1 - zero) * count.density(y) + (y == 0 ? zero : 0); }
  Real log_density(Real y) const {
    return y == 0 && zero > 0 ? std::log(density(y)) : std::log1p(-zero) + count.log_density(y);
  }

  Tails<Real> tails(Real t) const {
    const auto [lower, upper] = count.tails(t);
    return t < 0 ? Tails<Real>{0, 1} : Tails<Real>{zero + (1 - zero) * lower, (1 - zero) * upper};
  }

  std::optional<Real> quick_quantile(Real p) const {
    return p <= zero ? 0 : count.quick_quantile((p - zero) / (1 - zero));
  }

  PartialMoments<Real> partial_moments(Real action) const {
    const auto [below, above] = count.partial_moments(action);
    return {(1 - zero) * below + zero * std::max(action, Real(0)),
            (1 - zero) * above + zero * std::max(-action, Real(0))};
  }
};

}  // namespace lfm::detail
