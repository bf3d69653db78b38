#pragma once

#include <lfm/detail/information/loss_sums.hpp>
#include <lfm/detail/representation/index_variances.hpp>

// Entropies and error rates of a binary outcome whose logit is normal.
namespace lfm::detail {

/// The distribution of the logit's conditional mean, and its conditional variance.
template <class Real>
struct ConditionalLogit {
  Normal<Real> conditional_mean;
  Real residual;

  Tails<Real> classes(Real logit) const {
    return logistic_normal<Real>({logit, std::sqrt(residual)});
  }

  /// The mean of f over the conditional mean, which bends at 0 on the scales given.
  Real average(const Function<Real>& f, Real fine_scale = 0) const {
    std::vector<Real> breaks = breaks_around(Real(0), std::sqrt(1 + residual));
    for (const Real point : breaks_around(Real(0), fine_scale)) {
      breaks.push_back(point);
    }
    return normal_expectation<Real>(f, conditional_mean, Real(1e-10), std::move(breaks), 9,
                                    Real(1e-14))
        .value;
  }

  Real entropy() const {
    return average([&](Real logit) {
      const auto [zero, one] = classes(logit);
      return -relative_term(zero, Real(1)) - relative_term(one, Real(1));
    });
  }

  Real error() const {
    return average([&](Real logit) { return classes(-std::abs(logit)).upper; });
  }
};

template <class Scalar, class Real = Wide<Scalar>>
ConditionalLogit<Real> logit_given_x(const Model<Bernoulli<Scalar>>& model) {
  const IndexVariances<Real> index = index_variances(model);
  return {{model.natural_parameter().intercept(), std::sqrt(index.retained)},
          index.residual + Access::typical_noise(model)};
}

template <class Scalar, class Real>
InformationLosses<Scalar> compare_with_x(const LossSums<Real>& sums,
                                         const ConditionalLogit<Real>& x) {
  const ConditionalLogit<Real> unconditional{{x.conditional_mean.mean, 0},
                                             square(x.conditional_mean.sd) + x.residual};
  return sums.template result<Scalar>(unconditional.entropy(), x.entropy(), x.error());
}

/// P(R = r, Y = y) in row r and column y, when the logit given x is normal with mean `logit` and
/// variance `discarded`: the masses on each side of R's boundary at 0.
template <class Real>
Matrix<Real> compute_rule_class_masses(const ConditionalLogit<Real>& x, Real logit, Real discarded,
                                       Real low = -infinity<Real>, Real high = infinity<Real>) {
  Matrix<Real> masses = make_zeros<Real>(2, 2);
  const Real sd = std::sqrt(discarded);
  if (sd == 0) {
    const auto [zero, one] = x.classes(logit);
    if (logit > low && logit <= high) {
      masses(logit > 0 ? 1 : 0, 0) = zero;
      masses(logit > 0 ? 1 : 0, 1) = one;
    }
    return masses;
  }
  for (Index r = 0; r < 2; ++r) {
    const Real from = std::max((std::max(low, r == 1 ? 0 : low) - logit) / sd, Real(-8.5));
    const Real to = std::min((std::min(high, r == 0 ? 0 : high) - logit) / sd, Real(8.5));
    if (from < to) {
      // On each side of the boundary the class that R does not name is the rarer.
      AdaptiveIntegral<Real> error_mass(
          [&](Real t) { return normal_density(t) * x.classes(-std::abs(logit + sd * t)).upper; });
      std::vector<Real> breaks{-3, 0, 3};
      if (const Real scale = std::sqrt(1 + x.residual) / sd; scale < 1) {
        breaks = breaks_around(-logit / sd, scale);
      }
      error_mass.add_panels(from, to, std::move(breaks));
      const Real side =
          from > 0 ? normal_cdf(-from) - normal_cdf(-to) : normal_cdf(to) - normal_cdf(from);
      masses(r, 1 - r) = error_mass.refine(Real(1e-9), Real(1e-13)).value;
      masses(r, r) = std::max(side - masses(r, 1 - r), Real(0));
    }
  }
  return masses;
}

}  // namespace lfm::detail
