#pragma once

#include <lfm/detail/core/checks.hpp>
#include <lfm/detail/core/numerics/search.hpp>

namespace lfm {

/// The values that an outcome can take.
struct Support {
  bool discrete = false;                      ///< Whole numbers only.
  double lowest = -detail::infinity<double>;  ///< The lower limit.
  double highest = detail::infinity<double>;  ///< The upper limit.

  /// Whether the outcomes are 0 and 1.
  [[nodiscard]] constexpr bool is_binary() const { return discrete && lowest == 0 && highest == 1; }

  /// Whether `y` is a possible outcome.
  template <std::floating_point Scalar>
  [[nodiscard]] bool contains(Scalar y) const {
    if (is_binary()) {
      return y * (1 - y) == 0;  // Two comparisons would be two unpredictable branches.
    }
    const detail::Wide<Scalar> wide = y;
    return std::isfinite(y) && wide >= lowest && wide <= highest &&
           (!discrete || y == std::floor(y));
  }
};

/// The distribution of an outcome given its natural parameter eta. The mean must rise with eta.
/// These few members give a family every prediction and decision; `examples/gamma_family.cpp` adds
/// one.
template <class F>
concept Family = std::floating_point<typename F::Scalar> && std::copy_constructible<F> &&
                 requires(const F& family, typename F::Scalar y, typename F::Scalar eta) {
                   { F::support } -> std::convertible_to<Support>;
                   { family.mean(eta) } -> std::convertible_to<typename F::Scalar>;
                   { family.variance(eta) } -> std::convertible_to<typename F::Scalar>;
                   { family.cdf(y, eta) } -> std::convertible_to<typename F::Scalar>;
                   { family.log_density(y, eta) } -> std::convertible_to<typename F::Scalar>;
                 };

}  // namespace lfm
