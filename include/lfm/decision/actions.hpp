#pragma once

#include <lfm/detail/core/types.hpp>
#include <vector>

namespace lfm {

/// The actions from `lowest` to `highest`, both included; by default the real line.
template <std::floating_point Scalar = double>
struct Interval {
  Scalar lowest = -detail::infinity<Scalar>;  ///< The least action.
  Scalar highest = detail::infinity<Scalar>;  ///< The greatest action.
};

/// Every action. As the default it keeps bare braces, which could mean a list or an interval, from
/// compiling.
template <std::floating_point Scalar>
struct RealLine : Interval<Scalar> {
  RealLine() = default;
};

/// A set of actions: an `Interval`, or a `std::vector` that lists them.
template <class A, class Scalar>
concept Actions = std::derived_from<A, Interval<Scalar>> || std::same_as<A, std::vector<Scalar>>;

}  // namespace lfm
