#pragma once

#include <lfm/detail/core/linalg/simd.hpp>
#include <lfm/detail/core/numerics/quadrature.hpp>
#include <optional>

// The Poisson-lognormal distribution (Bulmer 1974): a Poisson count whose log mean is normal.
namespace lfm::detail {

/// The tails at a whole `count` of the Poisson distribution.
template <class Real>
Tails<Real> poisson_tails(Real count, Real mean) {
  static constexpr auto inverse_factorials = [] {
    std::array<Real, 64> table{1};
    for (std::size_t i = 1; i < table.size(); ++i) {
      table[i] = table[i - 1] / static_cast<Real>(i);
    }
    return table;
  }();
  if (count < inverse_factorials.size() && mean < 500) {
    Real sum = 0;
    for (auto i = static_cast<std::size_t>(count) + 1; i-- > 0;) {
      sum = sum * mean + inverse_factorials[i];
    }
    const Real lower = sum * std::exp(-mean);
    if (lower < Real(0.999)) {
      return {lower, 1 - lower};
    }
  }
  const Tails<Real> waiting_time = gamma_tails(count + 1, mean);
  return {waiting_time.upper, waiting_time.lower};
}

/// Walks up the counts of a Poisson with a normal log mean, keeping the probability at each node of
/// a trapezoid rule. For small counts this gives a quantile in less time than one tail takes. Its
/// errors are absolute, about 1e-13, so it does not serve the far tails.
template <class Real>
class CountWalk {
 public:
  /// Where a walk ended: the count, and the sum of P(y <= t) over the counts t below it.
  struct End {
    Real count = 0;
    Real cdf = 0;
    Real below = 0;
  };

  /// Stops at the first count whose distribution function reaches `p`, or at `last`. There is no
  /// result if that would be slow.
  static std::optional<End> to(Normal<Real> eta, Real p, Real last) {
    const Real step = Real(0.8) / std::sqrt(1 + square(eta.sd) * (last + 8));
    if (!(last <= 400 && Real(15.2) / step < most_nodes - 1 && eta.mean > -30)) {
      return std::nullopt;
    }
    const Index size = round_up(static_cast<Index>(Real(15.2) / step) + 1, 8);
    Nodes rates(size);
    Nodes masses(size);
    const Real growth = std::exp(eta.sd * step);
    Real t = -step * static_cast<Real>(size - 1) / 2;
    Real rate = std::exp(eta.mean + eta.sd * t);
    for (Index j = 0; j < size; ++j, t += step, rate *= growth) {
      rates(j) = std::min(rate, Real(600));  // No count up to 400 is possible there.
      masses(j) = -rates(j) - t * t / 2;
    }
    masses = masses.exp() * (step * normal_density(Real(0)));
    End end;
    dispatch<Real>(Kernel{rates.data(), masses.data(), size, p, last, &end}, 8);
    return end;
  }

 private:
  static constexpr int most_nodes = 128;
  using Nodes = Eigen::Array<Real, Eigen::Dynamic, 1, 0, most_nodes>;

  struct Kernel {
    const Real* rates;
    Real* masses;
    Index size;
    Real p;
    Real last;
    End* end;

    template <int Lanes>
    LFM_INLINE void run() const {
      using S = Simd<Real, Lanes>;
      End at;
      for (;; at.count += 1) {
        typename S::Vec sum{};
        const Real shrink = 1 / (at.count + 1);
        for (Index j = 0; j < size; j += Lanes) {
          typename S::Vec mass;
          typename S::Vec rate;
          S::load(mass, masses + j);
          S::load(rate, rates + j);
          sum += mass;
          mass *= rate * shrink;
          std::memcpy(masses + j, &mass, sizeof mass);
        }
        at.below += at.cdf;
        at.cdf += S::sum(sum);
        if (at.cdf >= p || at.count >= last) {
          break;
        }
      }
      *end = at;
    }
  };
};

template <class Real>
struct PoissonLognormal {
  Normal<Real> eta;

  Real mean() const { return std::exp(eta.mean + square(eta.sd) / 2); }
  Real variance() const { return mean() + square(mean()) * std::expm1(square(eta.sd)); }
  Real density(Real y) const { return std::exp(log_density(y)); }

  Real log_density(Real y) const {
    const LogPoissonMass<Real> log_mass(y);
    if (const Real rate = std::exp(eta.mean); is_point() && rate > vast && std::isfinite(rate)) {
      return -(square(y - rate) / rate + std::log(2 * std::numbers::pi_v<Real> * rate)) / 2;
    }
    if (is_point()) {
      return log_mass(eta.mean);
    }
    if (y > vast) {
      const Normal<Real> log_y = log_count(y);
      return -square((std::log(y) - log_y.mean) / log_y.sd) / 2 +
             std::log(normal_density(Real(0)) / (y * log_y.sd));
    }
    const auto joint = [&](Real at) { return log_mass(at) - square((at - eta.mean) / eta.sd) / 2; };
    const Real mode = joint_mode(y);
    const Real peak = joint(mode);
    if (!(peak > Real(-1e9))) {
      return peak;  // The area is lost in its rounding.
    }
    const Real area = log_concave_integral([&](Real at) { return std::exp(joint(at) - peak); },
                                           mode, step(y, mode));
    return peak + std::log(area * normal_density(Real(0)) / eta.sd);
  }

  Tails<Real> tails(Real t) const {
    if (t < 0 || std::isinf(t)) {
      return t < 0 ? Tails<Real>{0, 1} : Tails<Real>{1, 0};
    }
    const Real count = std::floor(t);
    if (is_point()) {
      return poisson_tails(count, std::exp(eta.mean));
    }
    if (count > vast) {
      const Real z = (std::log(count) - eta.mean) / log_count(count).sd;
      return {normal_cdf(z), normal_cdf(-z)};
    }
    const bool lower = std::log(count + Real(0.7)) < eta.mean;
    const Real rare = rarer_tail(count, lower);
    return lower ? Tails<Real>{rare, 1 - rare} : Tails<Real>{1 - rare, rare};
  }

  /// The p-quantile, if it is small and central enough to be found by a walk.
  std::optional<Real> quick_quantile(Real p) const {
    if (eta.sd == 0 || std::min(p, 1 - p) < Real(1e-3)) {
      return std::nullopt;
    }
    const Real high = std::exp(eta.mean + (p > Real(0.95) ? Real(3.1) : Real(1.7)) * eta.sd);
    const auto end = CountWalk<Real>::to(eta, p, high + 3 * std::sqrt(high) + 3);
    return end && end->cdf >= p ? std::optional(end->count) : std::nullopt;
  }

  PartialMoments<Real> partial_moments(Real action) const {
    const Real count = std::floor(action);
    if (const auto end =
            count >= 0 && eta.sd > 0 ? CountWalk<Real>::to(eta, 2, count) : std::nullopt) {
      const Real below = end->below + (action - count) * end->cdf;
      const Real above = below + mean() - action;
      if (std::min(below, above) > Real(1e-3) * action) {
        return {below, above};
      }
    }
    // Weighting by e^eta shifts a normal eta by its variance, so the partial means are tails too.
    const Tails<Real> plain = tails(action);
    const Tails<Real> tilted =
        PoissonLognormal{{eta.mean + square(eta.sd), eta.sd}}.tails(action - 1);
    return {std::max(Real(0), action * plain.lower - mean() * tilted.lower),
            std::max(Real(0), mean() * tilted.upper - action * plain.upper)};
  }

 private:
  /// Beyond this count log y is normal to within rounding, and a trapezoid's steps are lost in it.
  static constexpr Real vast = Real(1e13);
  Normal<Real> log_count(Real y) const { return {eta.mean, std::sqrt(square(eta.sd) + 1 / y)}; }

  /// Whether the spread of eta is too small to show in any probability.
  bool is_point() const {
    return eta.sd == 0 || square(eta.sd) * (1 + std::exp(eta.mean)) < 4 * epsilon<Real>;
  }

  /// The eta that best explains a count, by Newton's method from above.
  Real joint_mode(Real count) const {
    const Real precision = 1 / square(eta.sd);
    const Real by_count = std::log(count + std::abs(eta.mean) * precision + 1);
    Real at =
        std::min({std::max(eta.mean, std::log(count + 1)), by_count, eta.mean + count / precision});
    for (int iteration = 0; iteration < 100; ++iteration) {
      const Real rate = std::exp(at);
      const Real move = (count - rate - (at - eta.mean) * precision) / (rate + precision);
      at += move;
      if (!(square(move) * (rate + precision) > Real(0.01))) {
        break;
      }
    }
    return at;
  }

  /// A trapezoid step that resolves both factors of the integrand to about 1e-13.
  Real step(Real count, Real mode) const {
    return Real(0.72) / std::sqrt(std::max(count + 1, std::exp(mode)) + 1 / square(eta.sd) + 7);
  }

  /// y <= count exactly when a gamma waiting time exceeds e^eta. Integrating over the narrower of
  /// the two laws leaves the wider one as a smooth distribution function.
  Real rarer_tail(Real count, bool lower) const {
    const Real mode = joint_mode(count);
    if (square(eta.sd) * (count + 1) < 1) {
      return log_concave_integral(
          [&](Real at) {
            const Tails<Real> given = poisson_tails(count, std::exp(at));
            return normal_density((at - eta.mean) / eta.sd) / eta.sd *
                   (lower ? given.lower : given.upper);
          },
          mode, step(count, mode));
    }
    const LogPoissonMass<Real> log_mass(count);
    const Real scale = (lower ? 1 : -1) / eta.sd;
    return log_concave_integral(
        [&](Real at) { return std::exp(log_mass(at) + at) * normal_cdf((at - eta.mean) * scale); },
        mode, step(count, mode));
  }
};

}  // namespace lfm::detail
