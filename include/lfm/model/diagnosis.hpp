#pragma once

#include <lfm/detail/core/types.hpp>
#include <optional>
#include <vector>

namespace lfm {

/// A value that the rest of its row cannot account for.
struct WildCell {
  Index row;          ///< In X.
  Index column;       ///< In X.
  double deviations;  ///< How far it lies above its prediction, in standard deviations.
};

/// How well each of some rows follows a factor model.
template <std::floating_point Scalar>
struct Diagnosis {
  Vector<Scalar> t_squared;     ///< Hotelling's: how extreme its scores are. About d on average.
  Vector<Scalar> residual;      ///< What no scores explain, squared and whitened. About k - d.
  Vector<Scalar> p_value;       ///< For the most extreme of those two and its worst cell.
  std::vector<WildCell> cells;  ///< By row, worst first. One clean row in 10,000 has any.
};

/// The options of `diagnose`.
struct DiagnoseOptions {
  /// Whether the model was fitted to these rows, which then follow it more closely than new ones.
  /// By default it was if their residuals sum to zero, as only those of all its training rows do.
  std::optional<bool> are_training_rows{};
};

}  // namespace lfm
