#pragma once

#include <lfm/decision/losses.hpp>
#include <lfm/detail/decision/loss_curve.hpp>
#include <lfm/model/predictive_batch.hpp>

namespace lfm {

/// E loss(y, action). Throws `std::domain_error` if the loss returns NaN or has no finite
/// expectation. A callable may bend or jump anywhere, and is integrated to about 1e-10, but a bump
/// narrower than 0.06 standard deviations of y may be missed.
template <OutcomeFamily F, Loss<typename F::Scalar> L>
[[nodiscard]] typename F::Scalar expected_loss(const Predictive<F>& y, const L& loss,
                                               typename F::Scalar action) {
  detail::check_finite("expected_loss", "action", action);
  detail::LossCurve<F, L> curve("expected_loss", y, loss);
  return curve.check_finite_loss(curve(action), action);
}

/// The expected loss of each row's own action.
template <OutcomeFamily F, Loss<typename F::Scalar> L>
[[nodiscard]] Vector<typename F::Scalar> expected_loss(const PredictiveBatch<F>& ys, const L& loss,
                                                       const Vector<typename F::Scalar>& actions) {
  detail::check_size("expected_loss", "actions", actions.size(), "entries", ys.size(), "row");
  detail::check_finite("expected_loss", "actions", detail::view(actions));
  Vector<typename F::Scalar> losses(ys.size());
  ys.for_each(
      [&](Index i, const Predictive<F>& y) { losses(i) = expected_loss(y, loss, actions(i)); });
  return losses;
}

/// The expected loss of one action for every row.
template <OutcomeFamily F, Loss<typename F::Scalar> L>
[[nodiscard]] Vector<typename F::Scalar> expected_loss(const PredictiveBatch<F>& ys, const L& loss,
                                                       typename F::Scalar action) {
  return ys.map([&](const Predictive<F>& y) { return expected_loss(y, loss, action); });
}

}  // namespace lfm
