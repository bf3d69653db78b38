#pragma once

#include <lfm/model/family.hpp>

namespace lfm::detail {

/// The relative accuracy to ask of an integral over functions computed in `Scalar`.
template <class Scalar>
inline constexpr Wide<Scalar> integration_tolerance =
    std::max<Wide<Scalar>>(Wide<Scalar>(1e-10), 16 * Wide<Scalar>{epsilon<Scalar>});

/// How far eta must move for the mean of y to move by one standard deviation.
template <Family F, class Real>
Real compute_resolution(const F& family, Real eta) {
  using Scalar = typename F::Scalar;
  const auto point = static_cast<Scalar>(eta);
  const Scalar step = Scalar(1e-3) * (1 + std::abs(point));
  const Scalar slope = (family.mean(point + step) - family.mean(point - step)) / (2 * step);
  const Real width = std::sqrt(family.variance(point)) / slope;
  return std::isfinite(width) ? width : 1;
}

/// The distribution of y when eta is normal, for any family, by adaptive quadrature. A family
/// that can do better returns its own from a member `marginal(eta)`.
template <Family F>
class NumericMarginal {
 public:
  using Scalar = typename F::Scalar;
  using Real = Wide<Scalar>;

  NumericMarginal(F family, Normal<Real> eta) : family_(std::move(family)), eta_(eta) {
    mean_ = average([&](Scalar point) { return family_.mean(point); }, {});
    variance_ = average(
        [&](Scalar point) { return family_.variance(point) + square(family_.mean(point) - mean_); },
        {});
  }

  Real mean() const { return mean_; }
  Real variance() const { return variance_; }

  Tails<Real> tails(Real t) const {
    if (t < F::support.lowest || t >= F::support.highest) {
      return t < F::support.lowest ? Tails<Real>{0, 1} : Tails<Real>{1, 0};
    }
    const Real lower = average(
        [&](Scalar point) { return family_.cdf(static_cast<Scalar>(t), point); }, breaks_for(t));
    return {lower, lower < Real(0.999) ? 1 - lower : mass_above(t)};
  }

  Real density(Real y) const {
    return average(
        [&](Scalar point) {
          return std::exp(Real{family_.log_density(static_cast<Scalar>(y), point)});
        },
        breaks_for(y));
  }

 private:
  /// 1 - cdf keeps no digits in the far tail, so the density is summed over panels that double.
  Real mass_above(Real t) const {
    constexpr bool discrete = F::support.discrete;
    const auto inside = [&](Real y) { return F::support.contains(y) ? density(y) : 0; };
    AdaptiveIntegral<Real> tail(inside, discrete ? sum_over_integers<Real> : gauss_kronrod<Real>);
    const Real end = F::support.highest + (discrete ? 1 : 0);
    Real edge = discrete ? std::floor(t) + 1 : t;
    Real width = discrete ? 8 : std::max(std::sqrt(variance_) / 8, epsilon<Real> * std::abs(t));
    for (Real total = 0, added = 1; edge < end && added > Real(1e-13) * total; width *= 2) {
      total += added =
          tail.add_panel(edge, discrete ? edge + width : std::min(edge + width, end)).value;
      edge += width;
    }
    return tail.refine(integration_tolerance<Scalar>).value;
  }

  template <class G>
  Real average(const G& g, std::vector<Real> breaks) const {
    return normal_expectation<Real>(
               [&](Real point) -> Real { return g(static_cast<Scalar>(point)); }, eta_,
               integration_tolerance<Scalar>, std::move(breaks), 16)
        .value;
  }

  /// The likelihood of y may be far narrower than the distribution of eta, so its peak gets breaks.
  std::vector<Real> breaks_for(Real y) const {
    if (eta_.sd == 0) {
      return {};
    }
    const Real centre =
        find_root<Real>([&](Real point) { return family_.mean(static_cast<Scalar>(point)) - y; },
                        eta_.mean, eta_.sd, eta_.mean - 16 * eta_.sd, eta_.mean + 16 * eta_.sd);
    const Real width = compute_resolution(family_, centre);
    return width < eta_.sd ? breaks_around(centre, width) : std::vector<Real>{};
  }

  F family_;
  Normal<Real> eta_;
  Real mean_ = 0;
  Real variance_ = 0;
};

}  // namespace lfm::detail
