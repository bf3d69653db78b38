#pragma once

#include <lfm/detail/core/checks.hpp>

namespace lfm {

/// A loss: any callable that takes the outcome and the action. Batches call it from several
/// threads at once.
template <class L, class Scalar>
concept Loss = requires(const L& loss, Scalar y, Scalar action) {
  { loss(y, action) } -> std::convertible_to<Scalar>;
};

/// (y - a)^2, for which the mean is best.
template <std::floating_point Scalar = double>
struct SquaredLoss {
  /// The loss of `action` when the outcome is `y`.
  Scalar operator()(Scalar y, Scalar action) const { return detail::square(y - action); }
};

/// |y - a|, for which the median is best.
template <std::floating_point Scalar = double>
struct AbsoluteLoss {
  /// The loss of `action` when the outcome is `y`.
  Scalar operator()(Scalar y, Scalar action) const { return std::abs(y - action); }
};

/// (y - a)(tau - 1{y < a}), for which the tau-quantile is best.
template <std::floating_point Scalar>
class CheckLoss {
 public:
  /// `tau` lies strictly between 0 and 1.
  explicit CheckLoss(Scalar tau) : tau_(tau) { detail::check_open_unit("CheckLoss", "tau", tau); }

  /// The cost of each unit by which y exceeds the action.
  [[nodiscard]] Scalar tau() const { return tau_; }
  /// The loss of `action` when the outcome is `y`.
  Scalar operator()(Scalar y, Scalar action) const {
    return (y - action) * (y < action ? tau_ - 1 : tau_);
  }

 private:
  Scalar tau_;
};

/// 1{y != a}, for which the mode is best.
template <std::floating_point Scalar = double>
struct ZeroOneLoss {
  /// The loss of `action` when the outcome is `y`.
  Scalar operator()(Scalar y, Scalar action) const { return y == action ? 0 : 1; }
};

/// A table of losses with a row for each outcome 0, 1, ... and a column for each action 0, 1, ...
/// `best_action` chooses among its columns.
template <std::floating_point Scalar>
class CostMatrix {
 public:
  /// costs(y, a) is the loss of action a when the outcome is y.
  explicit CostMatrix(Matrix<Scalar> costs) : costs_(std::move(costs)) {
    if (costs_.size() == 0) {
      detail::invalid("CostMatrix", "costs is empty but needs an outcome and an action");
    }
    detail::check_finite("CostMatrix", "costs", detail::view(costs_));
  }

  /// The table.
  [[nodiscard]] const Matrix<Scalar>& costs() const { return costs_; }

  /// The loss of `action` when the outcome is `y`.
  Scalar operator()(Scalar y, Scalar action) const {
    return costs_(position("outcome", y, costs_.rows()), position("action", action, costs_.cols()));
  }

 private:
  static Index position(std::string_view name, Scalar value, Index size) {
    if (!(value >= 0 && value < static_cast<Scalar>(size) && value == std::floor(value))) {
      detail::out_of_domain("CostMatrix", "costs has no entry for the ", name, " ", value,
                            ", only for 0 to ", size - 1);
    }
    return static_cast<Index>(value);
  }

  Matrix<Scalar> costs_;
};

/// Takes the number type from the table.
template <detail::EigenObject Costs>
CostMatrix(const Costs&) -> CostMatrix<typename Costs::Scalar>;

}  // namespace lfm
