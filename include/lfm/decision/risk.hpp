#pragma once

#include <lfm/decision/best_action.hpp>
#include <lfm/detail/decision/bayes_risk.hpp>

namespace lfm {

/// The least expected loss that a decision rule can reach, averaged over x.
template <std::floating_point Scalar>
struct Risk {
  Scalar value;              ///< In the units of the loss.
  Scalar integration_error;  ///< An estimate of the absolute error of `value`.
};

/// The risk of the best rule that sees all of x (Definition 3).
template <Family F, class Natural, Loss<typename F::Scalar> L,
          Actions<typename F::Scalar> A = RealLine<typename F::Scalar>>
[[nodiscard]] Risk<typename F::Scalar> risk(const Model<F, Natural>& model, const L& loss,
                                            const A& actions = {}) {
  return detail::compute_bayes_risk(model, detail::compute_revealed(model), loss, actions);
}

/// The risk of the best rule that sees only map(x). Its excess over `risk(model, loss)` is what
/// the compression costs in that loss.
template <Family F, class Natural, Loss<typename F::Scalar> L,
          Actions<typename F::Scalar> A = RealLine<typename F::Scalar>>
[[nodiscard]] Risk<typename F::Scalar> risk(const Model<F, Natural>& model,
                                            const LinearMap<typename F::Scalar>& map, const L& loss,
                                            const A& actions = {}) {
  const detail::RowSpace<typename F::Scalar> space("risk", model.factors(), map);
  return detail::compute_bayes_risk(model, detail::compute_revealed(model, &space), loss, actions);
}

}  // namespace lfm
