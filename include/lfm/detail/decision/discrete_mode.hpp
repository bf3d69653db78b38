#pragma once

#include <lfm/model/predictive.hpp>

namespace lfm::detail {

/// The most probable integer in [low, high], by a local search from a few quantiles.
template <OutcomeFamily F, class Scalar>
Scalar discrete_mode(const Predictive<F>& y, Scalar low, Scalar high) {
  if constexpr (HasClasses<F>) {
    Scalar best = low;  // Classes have no order to search along.
    for (auto c = static_cast<Index>(low); c < y.probabilities().size(); ++c) {
      const auto candidate = static_cast<Scalar>(c);
      best = candidate <= high && y.density(candidate) > y.density(best) ? candidate : best;
    }
    return best;
  }
  if (high - low <= 1) {
    return low + static_cast<Scalar>(y.density(high) > y.density(low));
  }
  const auto is_decreasing = [&](Scalar t) {
    const Scalar mass = y.density(t);
    return mass > 0 ? y.density(t + 1) <= mass : t > y.mean();
  };
  Scalar best = first_integer(is_decreasing, y.mean(), low, high);
  best = y.density(low) > y.density(best) ? low : best;  // Extra zeros make a second mode.
  for (int start = 0; y.is_mixture() && start < 16; ++start) {
    const Scalar guess = y.quantile((static_cast<Scalar>(start) + Scalar(0.5)) / 16);
    const Scalar peak = first_integer(is_decreasing, guess, low, high);
    best = y.density(peak) > y.density(best) ? peak : best;
  }
  return best;
}

}  // namespace lfm::detail
