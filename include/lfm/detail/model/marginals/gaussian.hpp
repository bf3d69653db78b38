#pragma once

#include <lfm/detail/core/numerics/special.hpp>

namespace lfm::detail {

/// The distribution of a Gaussian outcome when eta is normal.
template <class Real>
struct GaussianMarginal {
  Real location;
  Real squared_scale;

  Real mean() const { return location; }
  Real variance() const { return squared_scale; }
  Real quantile(Real p) const { return location + std::sqrt(squared_scale) * normal_quantile(p); }
  Real density(Real y) const {
    if (squared_scale == 0) {
      return y == location ? infinity<Real> : 0;
    }
    return normal_density(standardise(y)) / std::sqrt(squared_scale);
  }

  Tails<Real> tails(Real t) const {
    const Real z = standardise(t);
    return {normal_cdf(z), normal_cdf(-z)};
  }

  PartialMoments<Real> partial_moments(Real action) const {
    const Real offset = action - location;
    const Real z = std::abs(standardise(action));
    const Real tail_moment =
        std::isfinite(z) ? std::sqrt(squared_scale) * (normal_density(z) - z * normal_cdf(-z)) : 0;
    return {tail_moment + std::max(offset, Real(0)), tail_moment + std::max(-offset, Real(0))};
  }

  Real standardise(Real t) const {
    if (squared_scale == 0) {
      return t >= location ? infinity<Real> : -infinity<Real>;
    }
    return (t - location) / std::sqrt(squared_scale);
  }
};

}  // namespace lfm::detail
