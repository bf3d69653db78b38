#pragma once

#include <lfm/detail/core/numerics/search.hpp>
#include <lfm/detail/fit/objective/scalar_objective.hpp>

namespace lfm::detail {

/// The objective of a family `F`. A built-in family specialises this template, with its
/// constructors and `make_family`. Any other is fitted by finite differences of its own members,
/// and uncertainty in eta enters to second order.
template <class F>
class FamilyObjective final : public ScalarObjective<Wide<typename F::Scalar>> {
 public:
  using Scalar = typename F::Scalar;
  using Real = Wide<Scalar>;

  FamilyObjective()
    requires std::default_initializable<F>
      : FamilyObjective(F()) {}
  explicit FamilyObjective(F family)
      : ScalarObjective<Real>(OutcomeScale::continuous), family_(std::move(family)) {}

  /// The fitted family. This one's own parameters are kept as they were given.
  F make_family(Real /*dispersion*/) const { return family_; }

  Real compute_mean(Real eta) const override { return family_.mean(static_cast<Scalar>(eta)); }
  Real invert_mean(Real mean, Real /*row_count*/) const override {
    constexpr Real max_eta = 1e12;
    return find_root<Real>([&](Real eta) { return compute_mean(eta) - mean; }, 0, 1, -max_eta,
                           max_eta);
  }

  LinkTerms<Real> compute_terms(Real y, Normal<Real> eta) const override {
    const auto loss = [&](Real point) -> Real {
      return -family_.log_density(static_cast<Scalar>(y), static_cast<Scalar>(point));
    };
    const Real derivative = differentiate_mean(eta.mean);
    const Real tilt =
        derivative > 0
            ? differentiate([&](Real point) { return differentiate_mean(point); }, eta.mean) /
                  derivative
            : 0;
    const Real shifted = eta.mean + tilt * square(eta.sd) / 2;
    const Real variance = family_.variance(static_cast<Scalar>(shifted));
    return {loss(shifted), -differentiate(loss, shifted),
            variance > 0 ? square(differentiate_mean(shifted)) / variance : 0, tilt};
  }

  /// The units of eta are unknown, so the prior is centred on the fit of a constant. It is as wide
  /// as 100 of those units, or 100 times the error that one row leaves, if that is more.
  Prior<Real> make_prior(const TrainingSet<Real>& data) const override {
    constexpr Real width = 100;
    const Real intercept = this->estimate_intercept(data);
    const Real information = compute_terms(data.outcome(0), {intercept, 0}).information;
    return {(information > 0 ? std::min(information, Real(1)) : 1) / square(width), intercept};
  }

  Real differentiate_mean(Real eta) const override {
    return differentiate([&](Real point) { return compute_mean(point); }, eta);
  }

 private:
  /// The fourth root of epsilon balances rounding and truncation in a second difference.
  template <class Function>
  static Real differentiate(const Function& function, Real point) {
    const Real step = std::pow(Real{epsilon<Scalar>}, Real(0.25)) * (1 + std::abs(point) / 16);
    return (function(point + step) - function(point - step)) / (2 * step);
  }

  F family_;
};

}  // namespace lfm::detail
