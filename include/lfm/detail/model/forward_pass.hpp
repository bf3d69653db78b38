#pragma once

#include <lfm/detail/core/linalg/kernels/exp.hpp>
#include <lfm/detail/core/linalg/tall.hpp>
#include <lfm/model/layer.hpp>

// Evaluates the layers of a network.
namespace lfm::detail {

template <class Scalar>
Matrix<Scalar> activated(Matrix<Scalar> out, Activation activation) {
  if (activation == Activation::relu) {
    out = out.cwiseMax(Scalar(0));
  } else {
    dispatch<Scalar>(TanhKernel<Scalar>{out.data(), out.size()}, out.size());
  }
  return out;
}

/// A layer's outputs for each row of `inputs`, through `activation` if it is hidden.
template <class Scalar>
Matrix<Scalar> apply_layer(const Layer<Scalar>& layer, View<const Scalar> inputs, bool hidden,
                           Activation activation) {
  Matrix<Scalar> out(inputs.rows, layer.biases.size());
  for (Index unit = 0; unit < out.cols(); ++unit) {
    std::fill_n(out.data() + unit * out.rows(), out.rows(), layer.biases(unit));
  }
  const Matrix<Scalar> by_input = to_matrix(view(layer.weights).transposed());
  multiply_add(Centred<Scalar, Scalar>{inputs}, view(by_input), writable(out));
  return hidden ? activated(std::move(out), activation) : std::move(out);
}

}  // namespace lfm::detail
