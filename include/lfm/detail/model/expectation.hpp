#pragma once

#include <lfm/model/family.hpp>

// E f(y) for an arbitrary f. Panels double in width on their way out from the mean, until the
// probability is spent; a sum that is still growing there has no finite expectation.
namespace lfm::detail {

/// What the integrator needs to know of the outcome.
template <class Real>
struct Density {
  Function<Real> at;
  std::function<Tails<Real>(Real)> tails;
  Support support;
  Real mean;
  Real sd;
  Real tolerance;
  Real tiny;  ///< The least distance from 0 at which the density can be asked for.
};

template <class Real>
class Expectation {
 public:
  /// `kink` is a point where f may bend or jump.
  Expectation(const Density<Real>& y, const Function<Real>& f, Real kink)
      : y_(y),
        f_(f),
        kink_(kink),
        integral_(
            [this](Real at) { return term(at, y_.support.contains(at) ? y_.at(at) : 0, y_.sd); },
            y.support.discrete ? sum_over_integers<Real> : gauss_kronrod<Real, true>) {}
  Expectation(const Expectation&) = delete;
  Expectation(Expectation&&) = delete;
  Expectation& operator=(const Expectation&) = delete;
  Expectation& operator=(Expectation&&) = delete;
  ~Expectation() = default;

  /// The expectation; not finite if it does not exist.
  Real value() {
    const Real start = y_.support.discrete ? std::floor(y_.mean) : y_.mean;
    const bool settled = walk(start, 1) && walk(start, -1);
    Integral<Real> total = integral_.refine(y_.tolerance);
    total.add(near_limits_);
    const bool converged =
        total.error <= std::max(Real(1e-5), 100 * y_.tolerance) * total.magnitude;
    const bool decays = total.magnitude < Real(1e-60) || far_term_ <= Real(1e-6) * total.magnitude;
    return settled && converged && decays ? total.value : infinity<Real>;
  }

 private:
  static constexpr Real nearly_spent = Real(1e-90);
  static constexpr Real spent = Real(1e-140);

  /// The integrand, where `density` times `scale` is a probability. It notes what is still added
  /// when that is nearly spent.
  Real term(Real at, Real density, Real scale) {
    if (!(density * scale > spent)) {
      return 0;
    }
    const Real value = density * f_(at);
    alive_ = true;
    if (density * scale < nearly_spent) {
      far_term_ = std::max(far_term_, std::abs(value) * scale);
    }
    return value;
  }

  /// Adds panels from `edge` in one direction; false if they never stop mattering.
  bool walk(Real edge, Real direction) {
    const bool discrete = y_.support.discrete;
    const Real limit = direction > 0 ? y_.support.highest + (discrete ? 1 : 0) : y_.support.lowest;
    Real width = discrete ? std::exp2(std::ceil(std::log2(std::max(y_.sd, Real(2))))) : y_.sd;
    for (int panel = 0; direction * (limit - edge) > 0; ++panel) {
      if (!discrete && direction * (limit - edge) <= width) {
        approach(limit, edge - limit);
        return true;
      }
      const Real next = direction * (limit - edge) > width ? edge + direction * width : limit;
      alive_ = false;
      const Real added = add(std::min(edge, next), std::max(edge, next));
      magnitude_ += added;
      if ((panel >= 3 && !alive_) || !std::isfinite(added)) {
        return added <= Real(1e-9) * magnitude_;
      }
      edge = next;
      width *= panel == 0 ? 1 : 2;
    }
    return true;
  }

  /// Adds the stretch of length |gap| beside a limit of the support. The density may be infinite
  /// there, so it is integrated over the log of the distance, and the last sliver is taken from
  /// the distribution function.
  void approach(Real limit, Real gap) {
    const auto at = [&](Real depth) { return limit + gap * std::exp(-depth); };
    AdaptiveIntegral<Real> integral(
        [&](Real depth) {
          return term(at(depth), y_.at(at(depth)) * std::abs(gap) * std::exp(-depth), 1);
        },
        gauss_kronrod<Real, true>);
    const Real deepest = std::max(
        Real(1), std::log(std::abs(gap) / std::max(y_.tiny, Real(1e-10) * std::abs(limit))));
    std::vector<Real> breaks{Real(0.25), Real(0.5), 1, 2, 4, 8, 16, 32, 64, 128, 256};
    if ((kink_ - limit) / gap > 0) {
      breaks.push_back(std::log(gap / (kink_ - limit)));
    }
    integral.add_panels(0, deepest, std::move(breaks));
    near_limits_.add(integral.refine(y_.tolerance));
    const Tails<Real> tails = y_.tails(at(deepest));
    if (const Real sliver = gap > 0 ? tails.lower : tails.upper; sliver > spent) {
      const Real last = sliver * f_(at(deepest));
      near_limits_.add({last, std::abs(last), std::abs(last - sliver * f_(at(deepest - 1)))});
    }
  }

  /// Adds [low, high), cut at the kink, and returns its magnitude.
  Real add(Real low, Real high) {
    const Real cut = y_.support.discrete ? std::floor(kink_) : kink_;
    return cut > low && cut < high ? add_whole(low, cut) + add_whole(cut, high)
                                   : add_whole(low, high);
  }

  Real add_whole(Real low, Real high) {
    if (!y_.support.discrete || std::abs(high) > Real(0x1p44)) {
      // Panels near the mean are short, so that only a very narrow feature is stepped over.
      const Real middle = low + (high - low) / 2;
      const bool too_long = std::abs(middle - y_.mean) < 4 * y_.sd &&
                            high - low > Real(0.6) * y_.sd && middle > low && middle < high;
      return too_long ? add_whole(low, middle) + add_whole(middle, high)
                      : integral_.add_panel(low, high).magnitude;
    }
    // Counts near the mean are summed one by one, so that no single value is stepped over.
    const bool near = std::min(std::abs(low - y_.mean), std::abs(high - y_.mean)) < 6 * y_.sd + 2;
    const Real longest = near && high - low <= 2048 ? 64 : infinity<Real>;
    Real magnitude = 0;
    while (low < high) {
      const Real length = high - low <= 64
                              ? high - low
                              : std::min(longest, std::exp2(std::floor(std::log2(high - low))));
      magnitude += integral_.add_panel(low, low + length).magnitude;
      low += length;
    }
    return magnitude;
  }

  const Density<Real>& y_;
  const Function<Real>& f_;
  Real kink_;
  Integral<Real> near_limits_;
  bool alive_ = false;
  Real far_term_ = 0;
  Real magnitude_ = 0;
  AdaptiveIntegral<Real> integral_;
};

}  // namespace lfm::detail
