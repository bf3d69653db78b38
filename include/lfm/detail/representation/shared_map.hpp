#pragma once

#include <lfm/model/factor_model.hpp>
#include <lfm/representation/linear_map.hpp>

namespace lfm::detail {

/// The map x -> offset + weights'(x - mean), which shares both with a model.
template <class Scalar>
LinearMap<Scalar> make_shared_map(std::shared_ptr<const AlignedMatrix<Scalar>> weights,
                                  const FactorModel<Scalar>& factors, Scalar offset = 0) {
  Vector<Scalar> offsets = make_constant(weights->cols(), offset);
  return Access::make<LinearMap<Scalar>>(
      std::move(weights),
      std::shared_ptr<const Vector<Scalar>>(Access::state(factors), &factors.mean()),
      std::move(offsets));
}

}  // namespace lfm::detail
