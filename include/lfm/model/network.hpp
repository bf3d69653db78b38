#pragma once

#include <lfm/detail/core/checks.hpp>
#include <lfm/detail/core/linalg/decompositions.hpp>
#include <lfm/detail/model/forward_pass.hpp>

namespace lfm {

/// A feed-forward network as the natural parameter (Montiel Olea and Velez 2022, section 4.1).
template <std::floating_point Scalar>
class Network {
 public:
  /// Every layer but the last is followed by `activation`; the last has one output.
  Network(std::vector<Layer<Scalar>> layers, Activation activation)
      : layers_(std::move(layers)), activation_(activation) {
    constexpr std::string_view function_name = "Network";
    if (layers_.empty()) {
      detail::invalid(function_name, "layers is empty but needs at least the output layer");
    }
    Index inputs = factor_count();
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      const auto& [weights, biases] = layers_[i];
      const std::string name = detail::join("layers[", i, "]");
      detail::check_size(function_name, name + ".weights", weights.cols(), "columns", inputs,
                         "output of the layer before");
      detail::check_size(function_name, name + ".biases", biases.size(), "entries", weights.rows(),
                         "row of its weights");
      detail::check_finite(function_name, name + ".weights", detail::view(weights));
      detail::check_finite(function_name, name + ".biases", detail::view(biases));
      inputs = weights.rows();
    }
    if (inputs != 1) {
      detail::invalid(function_name, "the last of layers has ", inputs, " outputs but needs 1");
    }
  }

  /// From the input to the output.
  [[nodiscard]] const std::vector<Layer<Scalar>>& layers() const { return layers_; }
  /// What follows each hidden layer.
  [[nodiscard]] Activation activation() const { return activation_; }
  /// d.
  [[nodiscard]] Index factor_count() const { return layers_.front().weights.cols(); }

  /// An L with |eta(a) - eta(b)| <= L |a - b|: the product of the layers' spectral norms.
  [[nodiscard]] Scalar lipschitz_bound() const {
    using Real = detail::Wide<Scalar>;
    Real bound = 1;
    for (const Layer<Scalar>& layer : layers_) {
      const auto gram = detail::cross(detail::view(layer.weights), detail::view(layer.weights));
      bound *= gram.size() == 0 ? 0 : std::sqrt(detail::symmetric_eigen<Real>(gram).values(0));
    }
    return static_cast<Scalar>(bound);
  }

  /// eta at `z`.
  [[nodiscard]] Scalar operator()(const Vector<Scalar>& z) const {
    return at_rows(detail::to_matrix(detail::view(z).transposed()))(0);
  }

  /// eta at each row of `z`.
  [[nodiscard]] Vector<Scalar> at_rows(const Matrix<Scalar>& z) const {
    detail::check_size("Network", "z", z.cols(), "entries", factor_count(), "factor");
    Vector<Scalar> eta(z.rows());
    detail::for_each_piece({0, z.rows()}, 192, [&](detail::Range rows) {
      Matrix<Scalar> values = detail::to_matrix(detail::view(z).middle_rows(rows.first, rows.size));
      for (const Layer<Scalar>& layer : layers_) {
        values = detail::apply_layer(layer, detail::view(values), &layer != &layers_.back(),
                                     activation_);
      }
      detail::assign(detail::writable(eta).middle_rows(rows.first, rows.size), values);
    });
    return eta;
  }

 private:
  std::vector<Layer<Scalar>> layers_;
  Activation activation_;
};

}  // namespace lfm
