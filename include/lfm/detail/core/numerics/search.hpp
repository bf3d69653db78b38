#pragma once

#include <lfm/detail/core/numerics/quadrature.hpp>
#include <utility>

// Searches along one variable.
namespace lfm::detail {

/// The least whole number in [low, high] at which `holds`, which turns true once and stays so.
/// Doubling steps from `guess` make the cost logarithmic in the guess's error.
template <class Real, class Predicate>
Real first_integer(const Predicate& holds, Real guess, Real low, Real high) {
  guess = std::clamp(std::round(guess), low, high);
  Real fails = low - 1;
  Real passes = high;
  const bool downwards = guess == high || holds(guess);
  (downwards ? passes : fails) = guess;
  for (Real step = 1;; step *= 2) {
    const Real next = downwards ? guess - step : guess + step;
    if (next == (downwards ? passes : fails)) {
      continue;  // Too large for this step to show.
    }
    if (!(next > fails && next < passes)) {
      break;
    }
    const bool found = holds(next);
    (found ? passes : fails) = next;
    if (found != downwards) {
      break;
    }
  }
  while (true) {
    const Real middle = std::floor(fails + (passes - fails) / 2);
    if (!(middle > fails && middle < passes)) {
      return passes;
    }
    (holds(middle) ? passes : fails) = middle;
  }
}

/// Where the rising function f passes zero in [low, high], or the nearer end if it does not. The
/// search starts at `guess` with steps of `scale`, then runs the Illinois method.
template <class Real>
Real find_root(const Function<Real>& f, Real guess, Real scale, Real low, Real high) {
  Real a = std::clamp(guess, low, high);
  Real fa = f(a);
  Real b = a;
  Real fb = fa;
  const Real end = fa < 0 ? high : low;
  for (Real step = fa < 0 ? scale : -scale; (fb < 0) == (fa < 0); step *= 2) {
    if (b == end || step == 0 || !std::isfinite(step)) {
      return b;
    }
    a = std::exchange(b, std::clamp(b + step, low, high));
    fa = std::exchange(fb, f(b));
  }
  for (int step = 0; step < 300 && fb != 0; ++step) {
    Real next = b - fb * (b - a) / (fb - fa);
    if (step % 6 == 5 || !(next > std::min(a, b) && next < std::max(a, b))) {
      next = a + (b - a) / 2;
    }
    if (std::abs(b - a) <= 4 * epsilon<Real> * std::abs(b) || next == a || next == b) {
      break;
    }
    const Real value = f(next);
    if ((value < 0) == (fb < 0)) {
      fa /= 2;
    } else {
      a = b;
      fa = fb;
    }
    b = next;
    fb = value;
  }
  return b;
}

template <class Real>
struct Point {
  Real at;
  Real value;
};

/// A local minimum of f in [low, high] that is no worse than `best`, to within `tolerance`: steps
/// to the vertex of a parabola while those shrink, and golden sections otherwise (Brent 1973).
template <class Real>
Point<Real> minimise(const Function<Real>& f, Real low, Point<Real> best, Real high,
                     Real tolerance) {
  Point<Real> second = best;
  Point<Real> third = best;
  Real step = 0;
  Real earlier = 0;
  for (int evaluation = 0; evaluation < 200; ++evaluation) {
    const Real least = tolerance + 4 * epsilon<Real> * std::abs(best.at);
    if (std::max(best.at - low, high - best.at) <= 2 * least) {
      break;
    }
    const Real r = (best.at - second.at) * (best.value - third.value);
    const Real q = (best.at - third.at) * (best.value - second.value);
    const Real vertex = ((best.at - third.at) * q - (best.at - second.at) * r) / (2 * (r - q));
    if (std::abs(vertex) < std::abs(earlier) / 2 && best.at + vertex > low + least &&
        best.at + vertex < high - least) {
      earlier = std::exchange(step, vertex);
    } else {
      earlier = (best.at - low > high - best.at ? low : high) - best.at;
      step = Real(0.381966) * earlier;
    }
    Point<Real> next{best.at + std::copysign(std::max(std::abs(step), least), step), 0};
    next.value = f(next.at);
    if (next.value < best.value) {
      (next.at < best.at ? high : low) = best.at;
      third = std::exchange(second, std::exchange(best, next));
      continue;
    }
    (next.at < best.at ? low : high) = next.at;
    if (next.value <= second.value || second.at == best.at) {
      third = std::exchange(second, next);
    } else if (next.value <= third.value || third.at == best.at || third.at == second.at) {
      third = next;
    }
  }
  return best;
}

}  // namespace lfm::detail
