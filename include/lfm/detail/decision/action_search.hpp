#pragma once

#include <lfm/decision/actions.hpp>
#include <lfm/detail/decision/discrete_mode.hpp>
#include <lfm/detail/decision/loss_curve.hpp>
#include <span>

// Minimises an expected loss over an interval of actions.
namespace lfm::detail {

/// Extends a scan from its last point towards `end`, in steps that grow. It goes a million times
/// `step`, since another local minimum may lie further out, and further while the loss still falls.
template <class Real>
void scan_outwards(const Function<Real>& curve, std::vector<Point<Real>>& points, Real step,
                   Real end) {
  for (int step_count = 0; points.back().at != end; ++step_count, step *= Real(1.5)) {
    const bool is_lowest =
        &*std::ranges::min_element(points, {}, &Point<Real>::value) == &points.back();
    if (!is_lowest && (step_count > 32 || std::isinf(points.back().value))) {
      return;
    }
    if (step_count == 170 || points.back().value == -infinity<Real>) {
      out_of_domain("best_action", "the expected loss still falls at the action ", points.back().at,
                    ", so no action is best; give an Interval");
    }
    const Real next =
        step > 0 ? std::min(points.back().at + step, end) : std::max(points.back().at + step, end);
    try {
      if (next != points.back().at) {
        points.push_back({next, curve(next)});
      }
    } catch (const std::domain_error&) {
      if (is_lowest) {
        throw;
      }
      return;  // A loss need not be defined far beyond its minima.
    }
  }
}

/// Minimises any expected loss: a scan over the likely outcomes and outwards, then Brent's method
/// in each of the lowest local minima that it shows.
template <class Real>
Point<Real> search_actions(const Function<Real>& curve, std::vector<Real> candidates, Real scale,
                           Interval<Real> range, bool try_integers) {
  for (Real& candidate : candidates) {
    candidate = std::clamp(candidate, range.lowest, range.highest);
  }
  std::ranges::sort(candidates);
  candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
  std::vector<Point<Real>> points;
  points.reserve(candidates.size());
  for (const Real candidate : candidates) {
    points.push_back({candidate, curve(candidate)});
  }
  scan_outwards(curve, points, scale / 2, range.highest);
  std::ranges::reverse(points);
  scan_outwards(curve, points, -scale / 2, range.lowest);
  std::ranges::reverse(points);

  const auto before = [&](std::size_t i) { return points[i == 0 ? i : i - 1]; };
  const auto after = [&](std::size_t i) { return points[std::min(i + 1, points.size() - 1)]; };
  std::vector<std::size_t> minima;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if ((i == 0 || points[i].value < before(i).value) && points[i].value <= after(i).value) {
      minima.push_back(i);
    }
  }
  std::ranges::stable_sort(minima, {}, [&](std::size_t i) { return points[i].value; });
  const auto by_value = [](Point<Real> a, Point<Real> b) { return a.value < b.value; };
  Point<Real> best = points[minima.front()];
  for (const std::size_t i : std::span(minima).first(std::min<std::size_t>(minima.size(), 8))) {
    const Real tolerance = Real(1e-9) * std::min(scale, after(i).at - before(i).at);
    best =
        std::min(best, minimise(curve, before(i).at, points[i], after(i).at, tolerance), by_value);
  }
  for (const Real integer : {std::floor(best.at), std::ceil(best.at)}) {
    if (try_integers && integer >= range.lowest && integer <= range.highest) {
      best = std::min(Point<Real>{integer, curve(integer)}, best, by_value);
    }
  }
  return best;
}

template <OutcomeFamily F, class L, class Scalar>
Point<Wide<Scalar>> search_actions(const Predictive<F>& y, LossCurve<F, L>& curve,
                                   Interval<Scalar> range) {
  using Real = Wide<Scalar>;
  std::vector<Real> candidates{y.mean(), 0};
  for (int z = -6; z <= 6; ++z) {
    candidates.push_back(y.quantile(normal_cdf(static_cast<Scalar>(z) / 2)));
  }
  // Evenly over the actions, or from their one limit to the mean.
  const Real low = std::isfinite(range.lowest) ? range.lowest : y.mean();
  const Real high = std::isfinite(range.highest) ? range.highest : y.mean();
  for (int i = 0; i <= 16; ++i) {
    candidates.push_back(low + (high - low) * i / 16);
  }
  if constexpr (HasClasses<F>) {
    for (Index c = 0; c < y.probabilities().size(); ++c) {
      candidates.push_back(static_cast<Real>(c));
    }
  } else if constexpr (F::support.discrete) {
    candidates.push_back(discrete_mode(y, static_cast<Scalar>(F::support.lowest),
                                       static_cast<Scalar>(F::support.highest)));
    // A loss with a tolerance does best between two outcomes.
    for (const Real integer : std::vector<Real>(candidates)) {
      candidates.insert(candidates.end(),
                        {std::round(integer) - Real(0.5), std::round(integer) + Real(0.5)});
    }
  }
  const Real sd = std::sqrt(Real{y.variance()});
  return search_actions<Real>(std::ref(curve), std::move(candidates),
                              F::support.discrete || sd == 0 ? std::max(sd, Real(1)) : sd,
                              {range.lowest, range.highest}, F::support.discrete);
}

/// The best action for the library's losses. The convex ones are best at the nearest end when
/// their free minimum is out of range.
template <OutcomeFamily F, class L, class Scalar>
std::optional<Scalar> find_closed_form_action(const Predictive<F>& y,
                                              [[maybe_unused]] const L& loss,
                                              Interval<Scalar> range) {
  const auto clamp = [&](Scalar free) { return std::clamp(free, range.lowest, range.highest); };
  if constexpr (std::same_as<L, SquaredLoss<Scalar>>) {
    return clamp(y.mean());
  } else if constexpr (std::same_as<L, AbsoluteLoss<Scalar>>) {
    return clamp(y.quantile(Scalar(0.5)));
  } else if constexpr (std::same_as<L, CheckLoss<Scalar>>) {
    return clamp(y.quantile(loss.tau()));
  } else if constexpr (std::same_as<L, ZeroOneLoss<Scalar>>) {
    const Scalar low = std::max(std::ceil(range.lowest), static_cast<Scalar>(F::support.lowest));
    const Scalar high =
        std::min(std::floor(range.highest), static_cast<Scalar>(F::support.highest));
    return F::support.discrete && low <= high ? discrete_mode(y, low, high) : clamp(y.mean());
  } else {
    return std::nullopt;
  }
}

}  // namespace lfm::detail
