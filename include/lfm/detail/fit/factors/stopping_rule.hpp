#pragma once

#include <algorithm>
#include <cmath>
#include <lfm/detail/core/types.hpp>
#include <span>

// When an iteration has converged, by Aitken's extrapolation (Bohning et al. 1994): gains that fall
// by the ratio r leave gain r / (1 - r) still to come. Gains are taken over stretches of a fifth of
// the run, since the gains of a long run are irregular.
namespace lfm::detail {

/// Reads the `history` of a falling objective.
template <class Real>
struct StoppingRule {
  std::span<const Real> history;

  /// The gain of the stretch that is `back` before the last one; infinite before the run began.
  Real gain(std::size_t back = 0) const {
    constexpr std::size_t stretch_count = 5;
    const std::size_t stretch = std::max<std::size_t>(history.size() / stretch_count, 1);
    if ((back + 1) * stretch >= history.size()) {
      return infinity<Real>;
    }
    const std::size_t end = history.size() - 1 - back * stretch;
    return std::max(history[end - stretch] - history[end], Real(0));
  }

  Real ratio(std::size_t back = 0) const {
    return gain(back) < gain(back + 1) && std::isfinite(gain(back + 1))
               ? gain(back) / gain(back + 1)
               : 1;
  }

  /// At the slower of the last two ratios. A slow mode can hide behind a fast one, so the ratio is
  /// taken to lie from 1% to 99.9%.
  Real remaining() const {
    constexpr Real min_ratio = Real(0.01);
    constexpr Real max_ratio = Real(0.999);
    const Real r = std::clamp(std::max(ratio(0), ratio(1)), min_ratio, max_ratio);
    return gain() * r / (1 - r);
  }

  bool has_converged(Real tolerance, Real rounding) const {
    return remaining() <= tolerance || gain() <= rounding;
  }

  /// Whether convergence is slow enough for acceleration to repay its cost.
  bool is_slow() const {
    constexpr Real min_slow_ratio = Real(0.02);
    return history.size() > 2 && ratio() > min_slow_ratio;
  }
};

}  // namespace lfm::detail
