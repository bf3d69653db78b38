#pragma once

#include <lfm/detail/core/numerics/logistic_normal.hpp>
#include <lfm/model/gaussian.hpp>
#include <lfm/model/network.hpp>

// The exact mean of a network with one hidden layer, for normal factors. Each unit's input is
// normal, so its mean is an integral in one dimension, whatever d is.

namespace lfm::detail {

/// E eta for each row of `means`, when the factors of row i have the variance root(i) root(i)'.
template <class Scalar, class Real = Wide<Scalar>>
Vector<Real> network_means(const Network<Scalar>& network, View<const Scalar> means,
                           std::type_identity_t<FunctionRef<const Matrix<Real>&(Index)>> root) {
  const Layer<Scalar>& hidden = network.layers().front();
  const Layer<Scalar>& output = network.layers().back();
  const Index units = hidden.biases.size();
  const Vector<Real> weights = to_vector<Real>(view(output.weights).row_vector(0));
  Vector<Real> results(means.rows);
  const auto compute = [&](Range rows) {
    Matrix<Real> storage(rows.size * units, 2);  // The mean and variance for each row and unit.
    const View<Real> inputs = writable(storage);
    const View<Real> values{inputs.data, rows.size, 2 * units, 1, rows.size};
    assign(
        values.middle_cols(0, units),
        apply_layer(hidden, means.middle_rows(rows.first, rows.size), false, network.activation()));
    Vector<Real> variances;
    for (Index i = rows.first; i < rows.end(); ++i) {
      if (i == rows.first || &root(i) != &root(i - 1)) {
        const Matrix<Real> deviations = product(view(hidden.weights), view(root(i)));
        variances = dot_rows(deviations, deviations);
      }
      assign(values.middle_cols(units, units).row_vector(i - rows.first), variances);
    }
    if (network.activation() == Activation::tanh) {
      scale_entries(inputs.col(0), 2);  // tanh(t) = logistic(2 t) - logistic(-2 t).
      scale_entries(inputs.col(1), 4);
      logistic_normals(inputs);
      for (Index i = 0; i < inputs.rows; ++i) {
        inputs(i, 0) = inputs(i, 1) - inputs(i, 0);
      }
    } else {
      for (Index i = 0; i < inputs.rows; ++i) {
        inputs(i, 0) = GaussianMarginal<Real>{inputs(i, 0), inputs(i, 1)}.partial_moments(0).above;
      }
    }
    const View<Real> out = writable(results).middle_rows(rows.first, rows.size);
    fill(out, output.biases(0));
    multiply_add(Centred<Real, Real>{view(values).middle_cols(0, units)}, view(weights), out);
  };
  parallel_for(Split(means.rows, 200 * units),
               [&](Range part) { for_each_piece(part, 192, compute); });
  return results;
}

}  // namespace lfm::detail
