#pragma once

#include <lfm/detail/model/marginals/categorical.hpp>
#include <lfm/detail/model/marginals/numeric.hpp>
#include <lfm/model/categorical.hpp>

// Selects the marginal distribution of an outcome family.
namespace lfm::detail {

/// The family's own `marginal(eta)` if it has one, and otherwise quadrature.
template <Family F>
auto marginal_of(const F& family, Normal<Wide<typename F::Scalar>> eta) {
  if constexpr (requires { family.marginal(eta); }) {
    return family.marginal(eta);
  } else {
    return NumericMarginal<F>(family, eta);
  }
}

template <HasClasses F>
ClassMarginal<Wide<typename F::Scalar>> marginal_type(const F&);
template <Family F>
auto marginal_type(const F& family) -> decltype(marginal_of(family, {}));

/// What a `Predictive` of this family holds.
template <class F>
using MarginalOf = decltype(marginal_type(std::declval<const F&>()));

}  // namespace lfm::detail
