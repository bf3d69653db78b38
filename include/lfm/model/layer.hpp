#pragma once

#include <lfm/detail/core/types.hpp>

namespace lfm {

/// The function that follows each hidden layer.
enum class Activation {
  relu,  ///< max(t, 0).
  tanh   ///< The hyperbolic tangent.
};

/// One affine layer of a network.
template <std::floating_point Scalar>
struct Layer {
  Matrix<Scalar> weights;  ///< Outputs x inputs.
  Vector<Scalar> biases;   ///< One for each output.
};

}  // namespace lfm
