#pragma once

#include <lfm/detail/core/linalg/operations.hpp>
#include <lfm/model/network.hpp>

namespace lfm::detail {

/// Adam (Kingma and Ba 2015), over the weights and biases of all layers.
template <class Real>
class Adam {
 public:
  using Layers = std::vector<Layer<Real>>;

  explicit Adam(Layers shape) : means_(std::move(shape)) {
    for (Layer<Real>& layer : means_) {
      fill(layer.weights, 0);
      fill(layer.biases, 0);
    }
    squares_ = means_;
  }

  void take_step(Layers& layers, const Layers& gradient, Real learning_rate) {
    steps_ += 1;
    const Real step_size = learning_rate * std::sqrt(1 - std::pow(square_decay, steps_)) /
                           (1 - std::pow(mean_decay, steps_));
    const auto update = [&](Index size, Real* values, const Real* derivatives, Real* means,
                            Real* squares) {
      for (Index i = 0; i < size; ++i) {
        means[i] += (1 - mean_decay) * (derivatives[i] - means[i]);
        squares[i] += (1 - square_decay) * (square(derivatives[i]) - squares[i]);
        values[i] -= step_size * means[i] / std::sqrt(squares[i] + min_square);
      }
    };
    for (std::size_t l = 0; l < layers.size(); ++l) {
      update(layers[l].weights.size(), layers[l].weights.data(), gradient[l].weights.data(),
             means_[l].weights.data(), squares_[l].weights.data());
      update(layers[l].biases.size(), layers[l].biases.data(), gradient[l].biases.data(),
             means_[l].biases.data(), squares_[l].biases.data());
    }
  }

 private:
  static constexpr Real mean_decay = Real(0.9);
  // Shorter than the paper's 0.999, or the huge first gradients of large counts stall the steps.
  static constexpr Real square_decay = Real(0.99);
  static constexpr Real min_square = Real(1e-16);

  Layers means_;
  Layers squares_;
  Real steps_ = 0;
};

}  // namespace lfm::detail
