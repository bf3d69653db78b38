#pragma once

#include <lfm/model/family.hpp>

namespace lfm {

/// An outcome that is one of the classes 0, 1, ... Each has its own natural parameter, and their
/// softmax gives the probabilities.
template <std::floating_point S = double>
struct Categorical {
  /// The number type.
  using Scalar = S;
  /// There are at most 1,000 classes.
  static constexpr Support support{.discrete = true, .lowest = 0, .highest = 999};
};

namespace detail {

template <class F>
concept HasClasses = std::same_as<F, Categorical<typename F::Scalar>>;

}  // namespace detail

/// What an outcome can follow: a `Family` with one natural parameter, or `Categorical`.
template <class F>
concept OutcomeFamily = Family<F> || detail::HasClasses<F>;

}  // namespace lfm
