#pragma once

#include <lfm/detail/core/access.hpp>
#include <lfm/detail/model/expectation.hpp>
#include <lfm/detail/model/marginals/marginal.hpp>
#include <optional>
#include <span>
#include <unordered_map>

namespace lfm {

/// The distribution of an outcome whose natural parameter is normal, or a mixture of normals.
/// `Model::predictive` and `Model::plug_in` return one.
template <OutcomeFamily F>
class Predictive {
 public:
  /// The number type.
  using Scalar = typename F::Scalar;
  /// The type that the distribution computes in: at least double.
  using Real = detail::Wide<Scalar>;
  /// The values that y can take.
  static constexpr Support support = F::support;

  /// y given eta ~ N(eta_mean, eta_variance); the variance may be zero.
  Predictive(const F& family, Real eta_mean, Real eta_variance)
      : first_{1, detail::marginal_of(family, {eta_mean, checked_sd(eta_mean, eta_variance)})} {}

  /// y given a mixture of normals with the given positive weights, which sum to 1, their means and
  /// a common variance. `error` is the accuracy to which it stands for the true distribution of
  /// eta.
  Predictive(const F& family, const Vector<Real>& weights, const Vector<Real>& eta_means,
             Real eta_variance, Real error)
      : Predictive(family, first_mean(weights, eta_means), eta_variance) {
    first_.weight = weights(0);
    error_ = error;
    for (Index i = 1; i < weights.size(); ++i) {
      rest_.push_back(
          {weights(i), detail::marginal_of(family, {eta_means(i), std::sqrt(eta_variance)})});
    }
  }

  /// E y.
  [[nodiscard]] Scalar mean() const { return static_cast<Scalar>(wide_mean()); }
  /// Var y.
  [[nodiscard]] Scalar variance() const { return static_cast<Scalar>(wide_variance()); }
  /// P(y <= t).
  [[nodiscard]] Scalar cdf(Scalar t) const { return static_cast<Scalar>(tails(t).lower); }
  /// P(y > t), with all its digits when it is small.
  [[nodiscard]] Scalar survival(Scalar t) const { return static_cast<Scalar>(tails(t).upper); }

  /// The probability of a discrete outcome, or the density of a continuous one.
  [[nodiscard]] Scalar density(Scalar y) const { return static_cast<Scalar>(wide_density(y)); }

  /// The probability of each class.
  [[nodiscard]] const Vector<Real>& probabilities() const
    requires detail::HasClasses<F>
  {
    return first_.marginal.probabilities;
  }

  /// Its logarithm: minus infinity outside the support.
  [[nodiscard]] Scalar log_density(Scalar y) const {
    return static_cast<Scalar>(std::log(wide_density(y)));
  }

  /// The least t with P(y <= t) >= p, for p in (0, 1).
  [[nodiscard]] Scalar quantile(Scalar p) const {
    detail::check_open_unit("quantile", "p", p);
    if constexpr (requires { first_.marginal.quantile(p); }) {
      if (rest_.empty()) {
        return static_cast<Scalar>(first_.marginal.quantile(p));
      }
    }
    if constexpr (requires { first_.marginal.quick_quantile(p); }) {
      if (const auto quick = rest_.empty() ? first_.marginal.quick_quantile(p) : std::nullopt) {
        return static_cast<Scalar>(*quick);
      }
    }
    const auto surplus = [&](Real t) {
      const detail::Tails<Real> both = tails(t);
      return p > Scalar(0.5) ? (1 - Real{p}) - both.upper : both.lower - p;
    };
    const Real guess = approximate_quantile(p);
    if constexpr (support.discrete) {
      return static_cast<Scalar>(detail::first_integer<Real>(
          [&](Real t) { return surplus(t) >= 0; }, guess, support.lowest, support.highest));
    } else if constexpr (support.lowest == 0) {
      // In logarithms, since a skewed outcome's quantiles span hundreds of decades.
      return static_cast<Scalar>(std::exp(detail::find_root<Real>(
          [&](Real t) { return surplus(std::exp(t)); }, std::log(std::max(guess, Real(1e-300))),
          Real(0.25), -700, std::min<Real>(700, std::log(support.highest)))));
    } else {
      return static_cast<Scalar>(detail::find_root<Real>(
          surplus, guess, std::sqrt(wide_variance()) / 4, support.lowest, support.highest));
    }
  }

  /// An estimate of the error from integrating over the factors, in probabilities and in units of
  /// the standard deviation of y. It is 0 for a linear natural parameter and for a plug-in.
  [[nodiscard]] Scalar integration_error() const { return static_cast<Scalar>(error_); }

  /// Computes E f(y) for one f after another, keeping the probabilities that they share.
  class Averager {
   public:
    /// `y` must outlive the averager.
    explicit Averager(const Predictive& y) : y_(y) {}

    /// E f(y), or infinity if it does not exist. f may bend or jump at `kink`.
    Real operator()(const detail::Function<Real>& f, Real kink) {
      if constexpr (detail::HasClasses<F>) {
        Real total = 0;
        for (Index c = 0; c < y_.probabilities().size(); ++c) {
          const Real p = y_.probabilities()(c);
          total += p > 0 ? p * f(static_cast<Real>(c)) : 0;
        }
        return total;
      } else if constexpr (support.discrete) {
        return integrate([this](Real outcome) { return mass(outcome); }, nullptr, y_.wide_mean(),
                         y_.wide_variance(), f, kink);
      } else {
        return y_.sum([&](const Marginal& part) {
          return integrate([&](Real outcome) { return part.density(outcome); },
                           [&](Real outcome) { return part.tails(outcome); }, part.mean(),
                           part.variance(), f, kink);
        });
      }
    }

   private:
    Real mass(Real outcome) {
      const auto [entry, is_new] = masses_.try_emplace(outcome);
      return is_new ? entry->second = y_.wide_density(outcome) : entry->second;
    }

    static Real integrate(detail::Function<Real> density,
                          std::function<detail::Tails<Real>(Real)> tails, Real mean, Real variance,
                          const detail::Function<Real>& f, Real kink) {
      if (!std::isfinite(variance)) {
        return detail::infinity<Real>;
      }
      // If the standard deviation is lost in the mean's rounding, two points carry its first
      // moments.
      if (const Real sd = std::sqrt(variance); !(sd > Real(1e-9) * std::abs(mean))) {
        const auto evaluate = [&](Real y) { return f(support.discrete ? std::round(y) : y); };
        return (evaluate(mean - sd) + evaluate(mean + sd)) / 2;
      }
      const detail::Density<Real> distribution{
          std::move(density),
          std::move(tails),
          support,
          mean,
          std::max(std::sqrt(variance), Real(support.discrete)),
          detail::integration_tolerance<Scalar>,
          std::pow(std::max<Real>(std::numeric_limits<Scalar>::min(), Real(1e-300)), Real(0.8))};
      return detail::Expectation<Real>(distribution, f, kink).value();
    }

    const Predictive& y_;
    std::unordered_map<Real, Real> masses_;
  };

  /// E (y - action)^2.
  [[nodiscard]] Real mean_squared_error(Real action) const {
    return sum([&](const Marginal& part) {
      return part.variance() + detail::square(part.mean() - action);
    });
  }

  /// E max(action - y, 0) and E max(y - action, 0), as `below` and `above`.
  [[nodiscard]] detail::PartialMoments<Real> partial_moments(Real action) const {
    if constexpr (requires { first_.marginal.partial_moments(action); }) {
      return sum_pairs([&](const Marginal& part) { return part.partial_moments(action); });
    } else {
      Averager average(*this);
      return {average([&](Real y) { return std::max(action - y, Real(0)); }, action),
              average([&](Real y) { return std::max(y - action, Real(0)); }, action)};
    }
  }

  /// Whether eta is a mixture, which may give y several modes.
  [[nodiscard]] bool is_mixture() const { return !rest_.empty(); }

 private:
  friend detail::Access;
  using Marginal = detail::MarginalOf<F>;
  struct Component {
    Real weight;
    Marginal marginal;
  };

  explicit Predictive(Marginal marginal) : first_{1, std::move(marginal)} {}

  /// Student's distribution, for the Gaussian family.
  Predictive(Real mean, Real variance, std::span<const detail::VarianceScale> mixture)
      : first_{mixture[0].weight,
               {mean, detail::square(checked_sd(mean, variance)) * mixture[0].scale}} {
    rest_.reserve(mixture.size());
    for (const auto [weight, scale] : mixture.subspan(1)) {
      rest_.push_back({weight, {mean, variance * scale}});
    }
  }

  static Real first_mean(const Vector<Real>& weights, const Vector<Real>& eta_means) {
    detail::check_size("Predictive", "eta_means", eta_means.size(), "entries", weights.size(),
                       "weight");
    detail::check_finite("Predictive", "eta_means", detail::view(eta_means));
    if (!(std::abs(detail::sum_entries(weights) - 1) < Real(1e-6)) ||
        detail::find_min(weights) < 0) {
      detail::out_of_domain("Predictive", "weights must sum to 1, and none may be negative");
    }
    return eta_means(0);
  }

  static Real checked_sd(Real mean, Real variance) {
    detail::check_finite("Predictive", "the mean of eta", mean);
    detail::check_not_negative("Predictive", "the variance of eta", variance);
    return std::sqrt(variance);
  }

  template <class G>
  Real sum(const G& g) const {
    Real total = first_.weight * g(first_.marginal);
    for (const Component& part : rest_) {
      total += part.weight * g(part.marginal);
    }
    return total;
  }

  template <class G>
  auto sum_pairs(const G& g) const {
    auto [first, second] = g(first_.marginal);
    first *= first_.weight;
    second *= first_.weight;
    for (const Component& part : rest_) {
      const auto [a, b] = g(part.marginal);
      first += part.weight * a;
      second += part.weight * b;
    }
    return decltype(g(first_.marginal)){first, second};
  }

  Real wide_mean() const {
    return sum([](const Marginal& part) { return part.mean(); });
  }
  Real wide_variance() const { return mean_squared_error(wide_mean()); }

  Real wide_density(Real y) const {
    return support.contains(y) ? sum([&](const Marginal& part) { return part.density(y); }) : 0;
  }

  detail::Tails<Real> tails(Real t) const {
    if (std::isnan(t)) {
      detail::out_of_domain("cdf", "t is NaN but must be a number");
    }
    return sum_pairs([&](const Marginal& part) { return part.tails(t); });
  }

  /// From a normal with the same two moments, or a lognormal if y is never negative.
  Real approximate_quantile(Real p) const {
    const Real z = detail::normal_quantile(p);
    const Real mean = wide_mean();
    const Real variance = wide_variance();
    if (!std::isfinite(variance)) {
      if (support.discrete) {
        return 0;
      }
      detail::out_of_domain("quantile", "the natural parameter is so large that Var(y) overflows");
    }
    if (support.lowest != 0 || !(mean > 0)) {
      return mean + z * std::sqrt(variance);
    }
    const Real log_variance = std::log1p(variance / mean / mean);
    return mean * std::exp(z * std::sqrt(log_variance) - log_variance / 2);
  }

  Component first_;
  std::vector<Component> rest_;  // Apart from the first, so that one normal allocates nothing.
  Real error_ = 0;
};

}  // namespace lfm
