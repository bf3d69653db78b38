#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <lfm/detail/core/numerics/special.hpp>
#include <vector>

namespace lfm::detail {

/// An integral, the integral of the absolute value, and an estimate of the error.
template <class Real>
struct Integral {
  Real value = 0;
  Real magnitude = 0;
  Real error = 0;

  void add(const Integral& other) {
    value += other.value;
    magnitude += other.magnitude;
    error += other.error;
  }
};

template <class Real>
using Function = std::function<Real(Real)>;

/// The 15-point Gauss-Kronrod rule, with its distance from the 7-point Gauss rule as the error.
/// Its nodes stop short of the edges. With `MayJump` the error also covers a jump out there, by how
/// far f at each edge is from the polynomial through the nodes.
template <class Real, bool MayJump = false>
Integral<Real> gauss_kronrod(const Function<Real>& f, Real low, Real high) {
  static constexpr std::array<long double, 8> nodes = {
      0.991455371120812639207L, 0.949107912342758524526L,
      0.864864423359769072790L, 0.741531185599394439864L,
      0.586087235467691130294L, 0.405845151377397166907L,
      0.207784955007898467601L, 0.0L};
  static constexpr std::array<long double, 8> kronrod = {
      0.022935322010529224964L, 0.063092092629978553291L, 0.104790010322250183840L,
      0.140653259715525918745L, 0.169004726639267902827L, 0.190350578064785409913L,
      0.204432940075298892414L, 0.209482141084727828013L};
  static constexpr std::array<long double, 8> gauss = {
      0.0L, 0.129484966168869693271L, 0.0L, 0.279705391489276667901L,
      0.0L, 0.381830050505118944950L, 0.0L, 0.417959183673469387755L};
  // Lagrange's weights at 1, of each node and of its mirror image.
  static constexpr auto at_edge = [] {
    std::array<std::array<long double, 2>, 8> weights{};
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      long double shared = nodes[i] > 0 ? 1 / (2 * square(nodes[i])) : 1;
      for (std::size_t j = 0; j + 1 < nodes.size(); ++j) {
        shared *= j == i ? 1 : (1 - square(nodes[j])) / (square(nodes[i]) - square(nodes[j]));
      }
      weights[i] = {shared * (1 + nodes[i]), shared * (1 - nodes[i])};
    }
    return weights;
  }();
  const Real half = (high - low) / 2;
  Integral<Real> sum;
  Real at_low = 0;
  Real at_high = 0;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Real offset = half * static_cast<Real>(nodes[i]);
    const Real left = half * f(low + half - offset);
    const Real right = i + 1 < nodes.size() ? half * f(low + half + offset) : 0;
    sum.value += static_cast<Real>(kronrod[i]) * (left + right);
    sum.magnitude += static_cast<Real>(kronrod[i]) * (std::abs(left) + std::abs(right));
    sum.error += static_cast<Real>(kronrod[i] - gauss[i]) * (left + right);
    at_low += static_cast<Real>(at_edge[i][0]) * left + static_cast<Real>(at_edge[i][1]) * right;
    at_high += static_cast<Real>(at_edge[i][0]) * right + static_cast<Real>(at_edge[i][1]) * left;
  }
  sum.error = std::abs(sum.error);
  if constexpr (MayJump) {
    const Real inside = Real(1e-11) * half;
    const Real misfit =
        std::abs(half * f(low + inside) - at_low) + std::abs(half * f(high - inside) - at_high);
    sum.error += std::isfinite(misfit) ? static_cast<Real>(1 - nodes[0]) * misfit : 0;
  }
  return sum;
}

/// The sum of f over the integers in [low, high), a range whose length is a power of two. A long
/// range takes trapezoid sums at five strides, extrapolated to a stride of one.
template <class Real>
Integral<Real> sum_over_integers(const Function<Real>& f, Real low, Real high) {
  if (std::max(-low, high) > Real(0x1p44)) {  // So far out, a sum is its integral.
    return gauss_kronrod<Real, true>([&](Real at) { return f(std::floor(at)); }, low, high);
  }
  constexpr std::size_t steps = 16;
  Integral<Real> sum;
  if (high - low <= 4 * steps) {
    for (Index i = 0; i < static_cast<Index>(high - low); ++i) {
      const Real term = f(low + static_cast<Real>(i));
      sum.add({term, std::abs(term), 0});
    }
    return sum;
  }
  const Real stride = (high - low) / steps;
  std::array<Real, steps + 1> values{};
  for (std::size_t i = 0; i <= steps; ++i) {
    values[i] = f(low + static_cast<Real>(i) * stride);
    sum.magnitude += stride * std::abs(values[i]);
  }
  std::array<Real, 5> table{};
  const auto node = [&](std::size_t level) { return square(stride * Real(1U << level)); };
  for (std::size_t level = 0; level < table.size(); ++level) {
    Real total = -(values.front() + values.back()) / 2;
    for (std::size_t i = 0; i <= steps; i += std::size_t{1} << level) {
      total += values[i];
    }
    table[level] = total * stride * Real(1U << level);
  }
  for (std::size_t order = 1; order < table.size(); ++order) {
    const Real before = table[0];
    for (std::size_t i = 0; i + order < table.size(); ++i) {
      table[i] += (table[i] - table[i + 1]) * (node(i) - 1) / (node(i + order) - node(i));
    }
    // The last corrections are damped by design, so a jump shows only in their multiple.
    sum.error = 64 * std::abs(table[0] - before);
  }
  sum.value = table[0] + (values.front() - values.back()) / 2;
  return sum;
}

/// Applies a rule to panels and keeps halving the worst one.
template <class Real>
class AdaptiveIntegral {
 public:
  using Rule = Integral<Real> (*)(const Function<Real>&, Real, Real);

  explicit AdaptiveIntegral(Function<Real> f, Rule rule = gauss_kronrod<Real>)
      : f_(std::move(f)), rule_(rule) {}

  Integral<Real> add_panel(Real low, Real high) {
    const Integral<Real> part = rule_(f_, low, high);
    panels_.push_back({low, high, part});
    std::push_heap(panels_.begin(), panels_.end(), by_error);
    return part;
  }

  /// Adds the panels between `breaks`, which may come in any order and are clamped to the limits.
  void add_panels(Real low, Real high, std::vector<Real> breaks) {
    breaks.push_back(high);
    std::ranges::sort(breaks);
    for (const Real next : breaks) {
      if (next > low && next <= high) {
        add_panel(low, next);
        low = next;
      }
    }
  }

  /// Refines until error <= tolerance * magnitude + floor, or `most` panels have been halved.
  Integral<Real> refine(Real tolerance, Real floor = 0, int most = 400) {
    for (int halved = 0;; ++halved) {
      Integral<Real> total;
      for (const Panel& panel : panels_) {
        total.add(panel.part);
      }
      if (halved == most || !(total.error > tolerance * total.magnitude + floor)) {
        return total;
      }
      std::pop_heap(panels_.begin(), panels_.end(), by_error);
      const Panel worst = panels_.back();
      panels_.pop_back();
      const Real middle = worst.low + (worst.high - worst.low) / 2;
      add_panel(worst.low, middle);
      add_panel(middle, worst.high);
    }
  }

 private:
  struct Panel {
    Real low;
    Real high;
    Integral<Real> part;
  };

  static bool by_error(const Panel& a, const Panel& b) { return a.part.error < b.part.error; }

  Function<Real> f_;
  Rule rule_;
  std::vector<Panel> panels_;
};

/// A normal distribution; a point if `sd` is 0.
template <class Real>
struct Normal {
  Real mean = 0;
  Real sd = 0;
};

/// Breaks that let an adaptive rule see a feature of the given width at `centre`.
template <class Real>
std::vector<Real> breaks_around(Real centre, Real width) {
  std::vector<Real> breaks{centre};
  for (const int multiple : {1, 3, 8, 32}) {
    breaks.push_back(centre - static_cast<Real>(multiple) * width);
    breaks.push_back(centre + static_cast<Real>(multiple) * width);
  }
  return breaks;
}

/// E f(eta) for a normal eta, within `reach` standard deviations. `breaks` marks where f bends.
template <class Real>
Integral<Real> normal_expectation(const Function<Real>& f, Normal<Real> eta, Real tolerance,
                                  std::vector<Real> breaks = {}, Real reach = 24, Real floor = 0) {
  if (eta.sd == 0) {
    const Real value = f(eta.mean);
    return {value, std::abs(value), 0};
  }
  for (Real& point : breaks) {
    point = std::isfinite(point) ? (point - eta.mean) / eta.sd : 0;
  }
  breaks.insert(breaks.end(), {-9, -4, -2, 0, 2, 4, 9});
  AdaptiveIntegral<Real> integral(
      [&](Real t) { return normal_density(t) * f(eta.mean + eta.sd * t); });
  integral.add_panels(-reach, reach, std::move(breaks));
  return integral.refine(tolerance, floor);
}

/// The integral of a log-concave function by the trapezoid rule, which for a smooth one converges
/// faster than any power of `step`. It walks out from `start` until the terms no longer count.
template <class Real, class F>
Real log_concave_integral(const F& f, Real start, Real step) {
  step = std::max(step, 4 * epsilon<Real> * std::abs(start));  // Or the walk would not move.
  Real sum = f(start);
  for (const Real direction : {step, -step}) {
    for (Real n = 1, term = infinity<Real>; term > Real(1e-15) * sum; n += 1) {
      sum += term = f(start + n * direction);
    }
  }
  return sum * step;
}

}  // namespace lfm::detail
