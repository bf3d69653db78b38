#pragma once

#include <cmath>
#include <lfm/detail/core/types.hpp>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>
#include <vector>

namespace lfm::detail {

/// P(Y <= t) and P(Y > t). Each is computed in its own right, since 1 - p keeps no small digits.
template <class Real>
struct Tails {
  Real lower;
  Real upper;
};

/// E max(a - y, 0) and E max(y - a, 0) for an action a.
template <class Real>
struct PartialMoments {
  Real below;
  Real above;
};

template <class Real>
Real normal_density(Real t) {
  return std::exp(-t * t / 2) * (std::numbers::inv_sqrtpi_v<Real> / std::numbers::sqrt2_v<Real>);
}

template <class Real>
Real normal_cdf(Real t) {
  return std::erfc(-t / std::numbers::sqrt2_v<Real>) / 2;
}

template <class Real>
Real normal_quantile(Real p) {
  const Real sign = p > Real(0.5) ? -1 : 1;
  const Real tail = std::min(p, 1 - p);
  Real t = Eigen::numext::ndtri(static_cast<double>(tail));
  if constexpr (std::is_same_v<Real, long double>) {
    t -= (normal_cdf(t) - tail) / normal_density(t);
  }
  return sign * t;
}

template <class Real>
Real logistic(Real eta) {
  return 1 / (1 + std::exp(-eta));
}

/// log(1 + e^eta).
template <class Real>
Real softplus(Real eta) {
  return std::max(eta, Real(0)) + std::log1p(std::exp(-std::abs(eta)));
}

/// log(x^a e^-x / Gamma(a + 1)) as a function of log x: the log Poisson mass for a whole a. It is
/// measured from its peak at x = a, since the three terms cancel for large a (Loader 2000).
template <class Real>
class LogPoissonMass {
 public:
  explicit LogPoissonMass(Real a) : a_(a), log_a_(a > 0 ? std::log(a) : 0) {
    if (a < 20) {
      peak_ = a * log_a_ - a - std::log(std::tgamma(a + 1));
    } else {
      const Real r = 1 / (a * a);
      const Real stirling =
          (1 - r * (Real(1) / 30 - r * (Real(1) / 105 - r * (Real(1) / 140 - r / 99)))) / (12 * a);
      peak_ = -(std::log(2 * std::numbers::pi_v<Real>) + log_a_) / 2 - stirling;
    }
  }

  Real operator()(Real log_x) const {
    const Real v = log_x - log_a_;
    return a_ > 0 ? peak_ + a_ * (v - std::expm1(v)) : -std::exp(log_x);
  }

 private:
  Real a_;
  Real log_a_;
  Real peak_;
};

/// The tails at x of the gamma distribution with shape a. Eigen's igamma stops its series early,
/// and is 4.5% off at a = x = 1e6.
template <class Real>
Tails<Real> gamma_tails(Real a, Real x) {
  if (!(x > 0) || std::isinf(x)) {
    return x > 0 ? Tails<Real>{1, 0} : Tails<Real>{0, 1};
  }
  if (a == Real(0.5)) {
    return {std::erf(std::sqrt(x)), std::erfc(std::sqrt(x))};
  }
  if (a > Real(1e9)) {  // Wilson and Hilferty's cube root, whose error falls as 1 / a.
    const Real t = (std::expm1(std::log1p((x - a) / a) / 3) + 1 / (9 * a)) * 3 * std::sqrt(a);
    return {normal_cdf(t), normal_cdf(-t)};
  }
  const Real mass = std::exp(LogPoissonMass<Real>(a)(std::log(x)));
  if (x < a + 1) {
    Real sum = 1;
    for (Real term = 1, n = a + 1; term > epsilon<Real> * sum / 16; n += 1) {
      sum += term *= x / n;
    }
    return {mass * sum, 1 - mass * sum};
  }
  // Legendre's continued fraction, by Lentz's recurrence.
  Real b = x + 1 - a;
  Real numerator = infinity<Real>;
  Real denominator = 1 / b;
  Real fraction = denominator;
  for (Real n = 1, step = 0; std::abs(step - 1) > 2 * epsilon<Real>; n += 1) {
    b += 2;
    denominator = 1 / (b + n * (a - n) * denominator);
    numerator = b + n * (a - n) / numerator;
    fraction *= step = numerator * denominator;
  }
  return {1 - a * mass * fraction, a * mass * fraction};
}

/// P(F > f), for the F distribution with these degrees of freedom.
inline double f_upper(double f, double numerator, double denominator) {
  if (denominator > 1e6 || !(f > 0) || std::isinf(f)) {
    return gamma_tails(numerator / 2, numerator * f / 2).upper;
  }
  return Eigen::numext::betainc(denominator / 2, numerator / 2,
                                denominator / (denominator + numerator * f));
}

/// A factor on a normal's variance, and its weight in a mixture.
struct VarianceScale {
  double weight;
  double scale;
};

/// Student's distribution as a mixture of normals: the trapezoid rule over the log of a gamma
/// precision, cut off at weights of 1e-6. That leaves it every moment, and so every expected loss.
inline std::vector<VarianceScale> student_mixture(double degrees) {
  const double step = std::min(1.2 * std::sqrt(2 / degrees), 0.7);
  std::vector<VarianceScale> mixture;
  double total = 0;
  for (int node = -24; node <= 8; ++node) {
    const double weight = std::exp(degrees / 2 * (node * step - std::expm1(node * step)));
    if (weight > 1e-6) {
      mixture.push_back({weight, std::exp(-node * step)});
      total += weight;
    }
  }
  for (VarianceScale& part : mixture) {
    part.weight /= total;
  }
  return mixture;
}

}  // namespace lfm::detail
