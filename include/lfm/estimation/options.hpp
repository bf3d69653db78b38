#pragma once

#include <lfm/model/factor_model.hpp>
#include <lfm/model/network.hpp>
#include <optional>

namespace lfm {

/// How to choose the number of factors.
enum class Criterion {
  automatic,  ///< BIC; `fit` stops at 12 factors unless more stand out.
  bic,        ///< -2 log likelihood + parameters log n.
  bai_ng_1,   ///< IC_p1 of Bai and Ng (2002). All three need both n and k to be large.
  bai_ng_2,   ///< IC_p2.
  bai_ng_3    ///< IC_p3.
};

/// Where a fit stands after an iteration.
struct Progress {
  Index factors = 0;          ///< Of the model being fitted, which varies while d is chosen.
  Index start = 0;            ///< Counted from 0.
  Index iteration = 0;        ///< Within the start, counted from 1.
  double log_likelihood = 0;  ///< Mean per observation; NaN for principal components and epochs.
};

/// How `fit` trains a network, by Adam with early stopping.
struct NetworkOptions {
  std::vector<Index> hidden{32};             ///< The width of each hidden layer.
  Activation activation = Activation::tanh;  ///< What follows each of them.
  double held_out = 0.2;                     ///< The fraction of rows that decides when to stop.
  double learning_rate = 0.01;               ///< At first; it falls when progress stalls.
  Index max_epochs = 2000;                   ///< An epoch visits at most 16,384 rows.
  std::uint64_t seed = 0;                    ///< Of the split, the first weights and the batches.

  /// Member by member.
  bool operator==(const NetworkOptions&) const = default;
};

/// The options of the estimators, to be named in this order. Setting one that an estimator does not
/// use is an error.
template <std::floating_point Scalar = double>
struct FitOptions {
  /// d, below both k and the number of rows. Chosen by `criterion` if absent.
  std::optional<Index> factors{};
  /// Whether `fit` may let covariates act on eta directly. False gives the paper's model.
  bool direct_effects = true;
  /// Columns of X that enter eta without a penalty, and stay out of the factors.
  std::vector<Index> regressors{};
  /// A column that does the same with a coefficient of one, such as a log exposure.
  std::optional<Index> offset{};
  /// A label for each row. Rows that share one are not independent, and are held out together.
  std::vector<Index> groups{};
  /// Each noise variance stays >= noise_floor times its covariate's variance; from 1e-12 to
  /// below 1.
  double noise_floor = 1e-6;
  /// Converged means that the mean log likelihood is estimated to be within this of a maximum.
  double tolerance = 1e-7;
  /// For each start. Reaching it is a status, not an error.
  Index max_iterations = 2000;
  /// How many starts to try: by default 1 in `fit`, and elsewhere up to 8 by the shape of X.
  std::optional<Index> starts{};
  /// Used when `factors` is absent.
  Criterion criterion = Criterion::automatic;
  /// The largest d to consider. By default 20, doubled while it binds, up to 80.
  std::optional<Index> max_factors{};
  /// The relative importance of each row; their scale changes nothing. Empty means equal.
  Vector<Scalar> weights{};
  /// How often each row occurs, which is the same as repeating it. Empty means once each.
  Vector<Scalar> frequencies{};
  /// An earlier model to start from, which also sets `factors` if that is absent.
  std::optional<FactorModel<Scalar>> warm_start{};
  /// Called after each iteration on the factors and each epoch of a network. Returning false ends
  /// the fit with `Status::cancelled`.
  std::function<bool(const Progress&)> progress{};
  /// Used by `fit<Family, Network>`.
  NetworkOptions network{};
  /// Whether `fit` may exclude up to three isolated outcomes that lie far from all the others.
  bool exclude_outliers = true;
};

}  // namespace lfm
