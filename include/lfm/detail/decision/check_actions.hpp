#pragma once

#include <lfm/decision/actions.hpp>
#include <lfm/detail/core/checks.hpp>

namespace lfm::detail {

template <class Scalar>
void check_actions(std::string_view function_name, Interval<Scalar> range) {
  if (!(range.lowest <= range.highest) || range.lowest == infinity<Scalar> ||
      range.highest == -infinity<Scalar>) {
    invalid(function_name, "actions is the interval from ", range.lowest, " to ", range.highest,
            ", which is empty");
  }
}

template <class Scalar>
void check_actions(std::string_view function_name, const std::vector<Scalar>& actions) {
  if (actions.empty()) {
    invalid(function_name, "actions is empty but needs at least one action");
  }
  check_finite(function_name, "actions", View<const Scalar>{actions.data(), count(actions), 1});
}

}  // namespace lfm::detail
