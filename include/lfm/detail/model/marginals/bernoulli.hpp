#pragma once

#include <lfm/detail/core/numerics/special.hpp>

namespace lfm::detail {

/// The distribution of a binary outcome, as the probabilities of 0 and 1.
template <class Real>
struct BernoulliMarginal {
  Real zero;
  Real one;

  Real mean() const { return one; }
  Real variance() const { return zero * one; }
  Real density(Real y) const { return (1 - y) * zero + y * one; }
  Real quantile(Real p) const { return (p > Real(0.5) ? one <= 1 - p : zero >= p) ? 0 : 1; }

  Tails<Real> tails(Real t) const {
    if (t < 0 || t >= 1) {
      return t < 0 ? Tails<Real>{0, 1} : Tails<Real>{1, 0};
    }
    return {zero, one};
  }

  PartialMoments<Real> partial_moments(Real action) const {
    const auto positive = [](Real value) { return std::max(value, Real(0)); };
    return {zero * positive(action) + one * positive(action - 1),
            zero * positive(-action) + one * positive(1 - action)};
  }
};

}  // namespace lfm::detail
