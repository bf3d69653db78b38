#pragma once

#include <lfm/decision/actions.hpp>
#include <lfm/decision/expected_loss.hpp>
#include <lfm/detail/decision/action_search.hpp>
#include <lfm/detail/decision/check_actions.hpp>

namespace lfm {

/// The best action and what it costs: numbers for one row, and vectors for a batch.
template <class T>
struct Decision {
  T action;         ///< Of listed actions that tie, the first.
  T expected_loss;  ///< The least expected loss.
};

/// The action with the least expected loss, over the real line unless `actions` says otherwise.
/// The library's losses are solved exactly. A callable over an interval is searched, which finds
/// each valley of the expected loss that is about as wide as the outcome's spread or as its
/// distance from the likely outcomes.
template <OutcomeFamily F, Loss<typename F::Scalar> L,
          Actions<typename F::Scalar> A = RealLine<typename F::Scalar>>
[[nodiscard]] Decision<typename F::Scalar> best_action(const Predictive<F>& y, const L& loss,
                                                       const A& actions = {}) {
  using Scalar = typename F::Scalar;
  detail::check_actions("best_action", actions);
  detail::LossCurve<F, L> curve("best_action", y, loss);
  detail::Point<detail::Wide<Scalar>> best{0, detail::infinity<Scalar>};
  const auto consider = [&](Scalar action) {
    if (const auto value = curve(action); value < best.value || std::isinf(best.value)) {
      best = {action, value};
    }
  };
  if constexpr (std::same_as<A, std::vector<Scalar>>) {
    std::for_each(actions.begin(), actions.end(), consider);
  } else if constexpr (std::same_as<L, CostMatrix<Scalar>>) {
    for (Index column = 0; column < loss.costs().cols(); ++column) {
      if (const auto action = static_cast<Scalar>(column);
          action >= actions.lowest && action <= actions.highest) {
        consider(action);
      }
    }
    if (std::isinf(best.value)) {
      detail::invalid("best_action", "actions holds none of the columns of the cost matrix");
    }
  } else if (const std::optional<Scalar> closed_form =
                 detail::find_closed_form_action(y, loss, actions)) {
    consider(*closed_form);
  } else {
    best = detail::search_actions(y, curve, actions);
  }
  return {static_cast<Scalar>(best.at), curve.check_finite_loss(best.value, best.at)};
}

/// The best action of every row.
template <OutcomeFamily F, Loss<typename F::Scalar> L,
          Actions<typename F::Scalar> A = RealLine<typename F::Scalar>>
[[nodiscard]] Decision<Vector<typename F::Scalar>> best_action(const PredictiveBatch<F>& ys,
                                                               const L& loss,
                                                               const A& actions = {}) {
  using Scalar = typename F::Scalar;
  detail::check_actions("best_action", actions);
  Decision<Vector<Scalar>> best{Vector<Scalar>(ys.size()), Vector<Scalar>(ys.size())};
  ys.for_each([&](Index i, const Predictive<F>& y) {
    const Decision<Scalar> one = best_action(y, loss, actions);
    best.action(i) = one.action;
    best.expected_loss(i) = one.expected_loss;
  });
  return best;
}

}  // namespace lfm
