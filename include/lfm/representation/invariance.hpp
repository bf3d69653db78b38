#pragma once

#include <lfm/detail/representation/row_space.hpp>

namespace lfm {

/// I(Ax; v), in nats: what a map lets through about the covariates' noise (Lemma 2). It is infinite
/// when some combination of Ax is pure noise, as for every map of rank above d, and keeps its
/// relative accuracy when it is tiny. Costs O(k p (p + d)).
template <std::floating_point Scalar>
[[nodiscard]] Scalar nuisance_information(const FactorModel<Scalar>& factors,
                                          const LinearMap<Scalar>& map) {
  return detail::RowSpace<Scalar>("nuisance_information", factors, map).nuisance();
}

}  // namespace lfm
