#pragma once

#include <lfm/decision/losses.hpp>
#include <lfm/model/predictive.hpp>
#include <optional>

namespace lfm::detail {

/// The expected loss of one action after another under one distribution: a closed form for the
/// library's losses, and an adaptive integral or sum for any other.
template <OutcomeFamily F, class L>
class LossCurve {
 public:
  using Scalar = typename F::Scalar;
  using Real = Wide<Scalar>;

  LossCurve(std::string_view function_name, const Predictive<F>& y, const L& loss)
      : function_name_(function_name), y_(y), loss_(loss) {}

  /// Infinite where the expectation does not exist.
  Real operator()(Real action) {
    if constexpr (std::same_as<L, SquaredLoss<Scalar>>) {
      return y_.mean_squared_error(action);
    } else if constexpr (std::same_as<L, AbsoluteLoss<Scalar>>) {
      const auto [below, above] = y_.partial_moments(action);
      return below + above;
    } else if constexpr (std::same_as<L, CheckLoss<Scalar>>) {
      const auto [below, above] = y_.partial_moments(action);
      return (1 - Real{loss_.tau()}) * below + loss_.tau() * above;
    } else if constexpr (std::same_as<L, ZeroOneLoss<Scalar>>) {
      return compute_miss_probability(static_cast<Scalar>(action));
    } else if constexpr (F::support.is_binary()) {
      return weighted(y_.density(0), 0, action) + weighted(y_.density(1), 1, action);
    } else {
      if (!average_) {
        average_.emplace(y_);
      }
      return (*average_)([&](Real y) { return weighted(1, y, action); }, action);
    }
  }

  /// `value` in the model's number type. Throws if it is not finite.
  Scalar check_finite_loss(Real value, Real action) const {
    if (!std::isfinite(static_cast<Scalar>(value))) {
      out_of_domain(function_name_, "loss has no finite expectation at the action ", action);
    }
    return static_cast<Scalar>(value);
  }

 private:
  Real weighted(Real probability, Real y, Real action) const {
    const auto value =
        static_cast<Real>(loss_(static_cast<Scalar>(y), static_cast<Scalar>(action)));
    if (std::isnan(value)) {
      out_of_domain(function_name_, "loss returned NaN for the outcome ", y, " and the action ",
                    action);
    }
    return probability == 0 ? 0 : probability * value;
  }

  Real compute_miss_probability(Scalar action) const {
    if (!F::support.discrete) {
      return y_.variance() == 0 && y_.mean() == action ? 0 : 1;
    }

    if (F::support.is_binary() && F::support.contains(action)) {
      return y_.density(1 - action);
    }
    const Scalar hit = y_.density(action);
    return hit < Scalar(0.9) ? 1 - hit : y_.cdf(action - 1) + y_.survival(action);
  }

  std::string_view function_name_;
  const Predictive<F>& y_;
  const L& loss_;
  std::optional<typename Predictive<F>::Averager> average_;
};

}  // namespace lfm::detail
