#pragma once

#include <lfm/detail/fit/learner/network_training.hpp>
#include <lfm/detail/fit/objective/scalar_objective.hpp>

// Fits a network with early stopping. One split of a few rows would stop by chance, so up to five
// disjoint splits are trained in step, and their held-out rows are pooled. The first is the result.
namespace lfm::detail {

/// Told each epoch; false cancels.
using EpochCallback = std::function<bool(Index)>;

/// A trainer for each split. Each holds out whole groups, but not all of them.
template <class Real>
std::vector<NetworkTrainer<Real>> make_network_splits(const Link<Real>& link,
                                                      const TrainingSet<Real>& data,
                                                      const Vector<Real>& base,
                                                      const NetworkOptions& options) {
  constexpr Index min_held_out_rows = 500;  // They give a squared error to about 6%.
  constexpr double max_held_out_rows = 20000;
  const Index group_count = data.held_out.group_count();
  std::vector<Index> ranks = make_indices(group_count);
  Random random(options.seed);
  shuffle_indices(ranks, random);
  const double fraction =
      std::min(options.held_out, max_held_out_rows / static_cast<double>(data.size()));
  const Index split_size = std::min(
      static_cast<Index>(std::ceil(fraction * static_cast<double>(group_count))), group_count - 1);
  std::vector<NetworkTrainer<Real>> trainers;
  for (Index split = 0, row_count = 0;
       split < HeldOut::fold_count && split * split_size < group_count &&
       row_count < min_held_out_rows;
       ++split) {
    std::vector<Index> training;
    std::vector<Index> held_out;
    for (Index i = 0; i < data.size(); ++i) {
      const Index rank = ranks[static_cast<std::size_t>(data.held_out.group(i))];
      (rank / split_size == split ? held_out : training).push_back(i);
    }
    row_count += count(held_out);
    trainers.emplace_back(link, data, base, options, std::move(training), std::move(held_out));
  }
  return trainers;
}

/// Gives `fit` the predictions of the `trainers`, from `draws` draws of z for each held-out row.
/// `start` is the fit without a network.
template <class Real>
void pool_held_out_rows(const Link<Real>& link, const TrainingSet<Real>& data,
                        const std::vector<NetworkTrainer<Real>>& trainers, Index draws,
                        const HeldOutEta<Real>& start, Candidate<Real>& fit) {
  fill(fit.weights, 0);
  for (const NetworkTrainer<Real>& trainer : trainers) {
    const std::vector<Index>& rows = trainer.held_out_rows();
    HeldOutEta<Real> eta = trainer.predict_held_out(draws);
    add_scaled(eta.variances, 1, select_entries(start.variances, rows));
    const Vector<Real> losses = compute_row_losses(link, select_entries(data.outcome, rows), eta);
    for (Index r = 0; const Index i : rows) {
      fit.weights(i) = data.weights(i);
      fit.eta.means(i, 0) = eta.means(r, 0);
      fit.eta.variances(i) = eta.variances(r);
      fit.losses(i) = losses(r++);
    }
  }
}

/// Trains from `start` until the held-out loss has stalled several times, each of which lowers the
/// learning rate. The trainers end at the best epoch.
template <class Real>
Candidate<Real> train_networks(const Link<Real>& link, const TrainingSet<Real>& data,
                               const NetworkOptions& options, const EpochCallback& should_continue,
                               const Candidate<Real>& start,
                               std::vector<NetworkTrainer<Real>>& trainers) {
  constexpr Index validation_draws = 8;
  constexpr Index final_draws = 128;
  constexpr Index min_epoch_rows = 1024;
  constexpr Index max_epoch_rows = 16384;
  // A stall is this many steps, or epochs if they come first, that gain under `min_gain`.
  constexpr std::size_t stall_steps = 1024;
  constexpr std::size_t stall_epochs = 8;
  constexpr Real min_gain = Real(0.001);
  constexpr Real rate_decay = 3;
  constexpr int max_stalls = 4;
  const Index training_rows = data.size() - count(trainers.front().held_out_rows());
  const std::size_t steps =
      static_cast<std::size_t>(std::clamp(training_rows, min_epoch_rows, max_epoch_rows)) /
      NetworkTrainer<Real>::batch_size;
  Candidate<Real> fit = start;
  pool_held_out_rows(link, data, trainers, validation_draws, start.eta, fit);
  Real best_loss = fit.mean_loss();
  Real learning_rate = options.learning_rate;
  std::size_t idle_epochs = 0;
  int stalls = 0;
  fit.status = Status::iteration_limit;
  for (fit.iterations = 0;
       fit.status == Status::iteration_limit && fit.iterations < options.max_epochs;) {
    parallel_each(count(trainers), Count{1} << 20, [&](Index split) {
      trainers[static_cast<std::size_t>(split)].run_epoch(steps, learning_rate);
    });
    pool_held_out_rows(link, data, trainers, validation_draws, start.eta, fit);
    const Real loss = fit.mean_loss();
    idle_epochs = loss < best_loss * (1 - min_gain) ? 0 : idle_epochs + 1;
    if (loss < best_loss) {
      best_loss = loss;
      std::ranges::for_each(trainers, &NetworkTrainer<Real>::save_checkpoint);
    }
    if (idle_epochs == std::min(stall_steps / steps, stall_epochs)) {
      idle_epochs = 0;
      learning_rate /= rate_decay;
      std::ranges::for_each(trainers, &NetworkTrainer<Real>::restore_checkpoint);
      fit.status = ++stalls == max_stalls ? Status::converged : fit.status;
    }
    fit.status = should_continue(++fit.iterations) ? fit.status : Status::cancelled;
  }
  std::ranges::for_each(trainers, &NetworkTrainer<Real>::restore_checkpoint);
  pool_held_out_rows(link, data, trainers, final_draws, start.eta, fit);
  return fit;
}

/// Turns the linear `fit` into one without alpha, to which a network can be added. With direct
/// effects, alpha'E[z|x] becomes one of them.
template <class Real>
void remove_alpha(const Link<Real>& link, const OutcomeProblem<Real>& problem,
                  Candidate<Real>& fit) {
  const TrainingSet<Real>& data = problem.data;
  Predictor<Real>& predictor = fit.predictors.front();
  const View<Real> alpha = writable(predictor.coefficients).middle_rows(1, data.factors);
  if (problem.settings.direct_effects) {
    add_scaled(predictor.gamma, 1, problem.x.expand_factor_coefficients(alpha.read_only()));
  }
  fill(alpha, 0);
  if (fit.learners.empty()) {
    const Vector<Real> without_alpha =
        plus_scaled(linear_predictor(data.design, predictor.coefficients), 1, data.offset);
    for (Index i = 0; i < data.size(); ++i) {
      const Real shift = link.compute_variance_shift(std::exchange(fit.eta.variances(i), 0));
      fit.eta.means(i, 0) =
          problem.settings.direct_effects ? fit.eta.means(i, 0) + shift : without_alpha(i);
    }
  }
  fit.losses = compute_row_losses(link, data.outcome, fit.eta);
}

/// Adds a network of the factors to a linear `fit`. Beside direct effects its output stays zero
/// unless it clearly lowers the held-out loss.
template <class Real>
void add_network(const ScalarObjective<Real>& objective, const OutcomeProblem<Real>& problem,
                 const NetworkOptions& options, const EpochCallback& should_continue,
                 Candidate<Real>& fit) {
  const TrainingSet<Real>& data = problem.data;
  remove_alpha(objective, problem, fit);
  const Vector<Real> base = to_vector(fit.eta.means);
  std::vector<NetworkTrainer<Real>> trainers = make_network_splits(objective, data, base, options);
  fit.predictors.front().layers = trainers.front().get_layers();
  fit.predictors.front().activation = options.activation;
  Candidate<Real> trained =
      train_networks(objective, data, options, should_continue, fit, trainers);
  fit.status = trained.status = trained.status == Status::converged ? fit.status : trained.status;
  fit.iterations = trained.iterations;
  if (!problem.settings.direct_effects ||
      is_clearly_better(trained.losses, fit.losses,
                        objective.get_gain_per_parameter(trained.mean_loss()), trained.weights,
                        data.held_out)) {
    fit = std::move(trained);
    fit.predictors.front().layers = trainers.front().get_layers();
  }
}

}  // namespace lfm::detail
