#pragma once

#include <lfm/detail/core/numerics/random.hpp>
#include <lfm/detail/fit/learner/adam.hpp>
#include <lfm/detail/fit/objective/link.hpp>
#include <lfm/estimation/options.hpp>
#include <span>

// Trains a network by Adam on one split of the rows. Its output is added to a given eta and starts
// at zero. As in the linear case it fits E[y|x]: each row's prediction averages the network over
// antithetic draws of z given x, so that the network is a function of z itself.
namespace lfm::detail {

inline void shuffle_indices(std::span<Index> indices, Random& random) {
  for (std::size_t i = indices.size(); i > 1; --i) {
    std::swap(indices[i - 1],
              indices[static_cast<std::size_t>(random.below(static_cast<Index>(i)))]);
  }
}

template <class Real>
class NetworkTrainer {
 public:
  using Layers = std::vector<Layer<Real>>;
  static constexpr std::size_t batch_size = 64;

  /// The first four arguments must outlive it.
  NetworkTrainer(const Link<Real>& link, const TrainingSet<Real>& data, const Vector<Real>& base,
                 const NetworkOptions& options, std::vector<Index> training,
                 std::vector<Index> held_out)
      : link_(link),
        data_(data),
        base_(base),
        options_(options),
        random_(options.seed, 1),
        training_(std::move(training)),
        held_out_(std::move(held_out)),
        layers_(make_initial_layers()),
        mean_(layers_),
        best_(layers_),
        adam_(layers_) {
    if (link.is_quadratic()) {
      const Vector<Real> residuals = plus_scaled(data.outcome, -1, base_);
      output_scale_ = std::sqrt(data.average(multiply_entries(residuals, residuals)));
    }
    const Real mean_eta = link.invert_mean(data.average(data.outcome), data.total_weight());
    gradient_scale_ =
        static_cast<Real>(data.size()) / data.total_weight() /
        (std::max(link.compute_terms(data.outcome(0), {mean_eta, 0}).information, min_derivative) *
         (output_scale_ > 0 ? output_scale_ : 1));
  }

  const std::vector<Index>& held_out_rows() const { return held_out_; }

  /// The mean of the layers over the last epoch (Polyak and Juditsky 1992), which predicts.
  Layers get_layers() const {
    Layers layers = mean_;
    scale_entries(layers.back().weights, output_scale_);
    scale_entries(layers.back().biases, output_scale_);
    return layers;
  }

  void save_checkpoint() { best_ = mean_; }
  void restore_checkpoint() { layers_ = mean_ = best_; }

  void run_epoch(std::size_t steps, Real learning_rate) {
    for (std::size_t step = 0; step < steps; ++step) {
      if (remaining_rows_ < batch_size) {
        shuffle_indices(training_, random_);
        remaining_rows_ = training_.size();
      }
      const std::span<Index> rows =
          std::span(training_).last(remaining_rows_).first(std::min(batch_size, remaining_rows_));
      remaining_rows_ -= rows.size();
      adam_.take_step(layers_, compute_gradient(rows), learning_rate);
      const Real fraction = 1 / static_cast<Real>(step + 1);
      for (std::size_t l = 0; l < mean_.size(); ++l) {
        add_scaled(mean_[l].weights, fraction,
                   plus_scaled(layers_[l].weights, -1, mean_[l].weights));
        add_scaled(mean_[l].biases, fraction, plus_scaled(layers_[l].biases, -1, mean_[l].biases));
      }
    }
  }

  /// eta on the held-out rows, from `draws` draws each, the same ones every time.
  HeldOutEta<Real> predict_held_out(Index draws) const {
    const Index n = count(held_out_);
    HeldOutEta<Real> eta{make_zeros<Real>(n, 1), make_zeros<Real>(n)};
    const auto evaluate = [&](Range range) {
      Random random(options_.seed + 1, range.first);
      const auto rows = std::span(held_out_).subspan(static_cast<std::size_t>(range.first),
                                                     static_cast<std::size_t>(range.size));
      const Matrix<Real> etas = compute_etas(propagate(mean_, rows, draws, random).back(), rows);
      for (Index r = 0; r < range.size; ++r) {
        const Real mean = sum_entries(view(etas).col(r)) / static_cast<Real>(draws);
        eta.means(range.first + r, 0) = mean;
        eta.variances(range.first + r) =
            sum_over(draws, [&](Index draw) { return square(etas(draw, r) - mean); }) /
            static_cast<Real>(draws);
      }
    };
    parallel_for(Split(n, 256 * draws, 48),
                 [&](Range part) { for_each_piece(part, 512 / draws, evaluate, 4); });
    return eta;
  }

 private:
  static constexpr Index training_draws = 4;
  static constexpr Real min_derivative = Real(1e-15);

  Real differentiate_mean(Real eta) const {
    return std::max(link_.differentiate_mean(eta), min_derivative);
  }

  Layers make_initial_layers() {
    Layers layers;
    Index inputs = data_.factors;
    for (const Index width : options_.hidden) {
      Layer<Real> layer{normal_matrix<Real>(width, inputs, random_),
                        to_vector(normal_matrix<Real>(width, 1, random_))};
      scale_entries(layer.weights, 1 / std::sqrt(static_cast<Real>(std::max<Index>(inputs, 1))));
      scale_entries(layer.biases, Real(0.5));
      layers.push_back(std::move(layer));
      inputs = width;
    }
    layers.push_back({make_zeros<Real>(1, inputs), make_zeros<Real>(1)});
    return layers;
  }

  /// The inputs and each layer's outputs, with `draws` consecutive rows for each data row.
  std::vector<Matrix<Real>> propagate(const Layers& layers, std::span<const Index> rows,
                                      Index draws, Random& random) const {
    const Index d = data_.factors;
    std::vector<Matrix<Real>> values{make_zeros<Real>(count(rows) * draws, d)};
    const View<Real> inputs = writable(values.front());
    std::vector<Real> normals(static_cast<std::size_t>(d));
    for (Index index = 0; const Index row : rows) {
      const View<const Real> factor = data_.variance_factor(row);
      for (Index pair = 0; pair < draws / 2; ++pair, index += 2) {
        for (Real& normal : normals) {
          normal = static_cast<Real>(random.normal());
        }
        for (Index c = 0; c < d; ++c) {
          const Real deviation =
              sum_over(d, [&](Index j) { return factor(c, j) * normals.data()[j]; });
          inputs(index, c) = data_.scores()(row, c) + deviation;
          inputs(index + 1, c) = data_.scores()(row, c) - deviation;
        }
      }
    }
    for (const Layer<Real>& layer : layers) {
      values.push_back(
          apply_layer(layer, view(values.back()), &layer != &layers.back(), options_.activation));
    }
    return values;
  }

  /// eta at each draw, with a column for each data row.
  Matrix<Real> compute_etas(const Matrix<Real>& output, std::span<const Index> rows) const {
    const Index draws = output.size() / count(rows);
    return generate_matrix(draws, count(rows), [&](Index draw, Index r) {
      return output_scale_ * view(output)[r * draws + draw] +
             base_(rows[static_cast<std::size_t>(r)]);
    });
  }

  Layers compute_gradient(std::span<const Index> rows) {
    const std::vector<Matrix<Real>> values = propagate(layers_, rows, training_draws, random_);
    const Matrix<Real> etas = compute_etas(values.back(), rows);
    const Real scale = gradient_scale_ / static_cast<Real>(etas.size());
    Matrix<Real> deltas = make_zeros<Real>(etas.size(), 1);
    for (Index r = 0; const Index row : rows) {
      const Real mean =
          sum_over(training_draws, [&](Index draw) { return link_.compute_mean(etas(draw, r)); }) /
          training_draws;
      // The derivative of the loss in that mean.
      const Real eta = link_.invert_mean(mean, 1 / min_derivative);
      const Real derivative = -scale * data_.weights(row) *
                              link_.compute_terms(data_.outcome(row), {eta, 0}).score /
                              differentiate_mean(eta);
      for (Index draw = 0; draw < training_draws; ++draw) {
        deltas(r * training_draws + draw, 0) = derivative * differentiate_mean(etas(draw, r));
      }
      ++r;
    }
    Layers gradient(layers_.size());
    for (std::size_t l = layers_.size(); l-- > 0;) {
      gradient[l] = {cross(deltas, values[l]), generate_vector(deltas.cols(), [&](Index unit) {
                       return sum_entries(view(deltas).col(unit));
                     })};
      if (l > 0) {
        deltas = product(deltas, layers_[l].weights);
        Real* const delta = deltas.data();
        const Real* const output = values[l].data();
        for (Index i = 0; i < deltas.size(); ++i) {
          delta[i] *= options_.activation == Activation::relu ? (output[i] > 0 ? 1 : 0)
                                                              : 1 - square(output[i]);
        }
      }
    }
    return gradient;
  }

  const Link<Real>& link_;
  const TrainingSet<Real>& data_;
  const Vector<Real>& base_;
  const NetworkOptions& options_;
  Random random_;
  std::vector<Index> training_;
  std::vector<Index> held_out_;
  std::size_t remaining_rows_ = 0;  // Of `training_`, since its last shuffle.
  Layers layers_;  // eta = base + output_scale_ output, so that the layers work near unit size.
  Layers mean_;
  Layers best_;
  Adam<Real> adam_;
  Real output_scale_ = 1;
  Real gradient_scale_ = 1;
};

}  // namespace lfm::detail
