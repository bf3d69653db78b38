#pragma once

#include <lfm/detail/fit/data/dataset_folds.hpp>
#include <vector>

namespace lfm {

/// The options of `assign_folds`, to be named in this order.
struct FoldOptions {
  /// The number of folds, at least 2.
  Index folds = 5;
  /// A label for each row, or empty. Rows that share one share a fold.
  std::vector<Index> groups{};
  /// The class or outcome of each row, or empty. Each value, and NaN, is spread over the folds.
  Vector<double> strata{};
};

/// The cross-validation fold of each row of X, from 0, by the rule that `fit` uses. Groups and
/// repeated rows are never divided, unless rows repeat by chance as the cells of a design do.
/// Strata are balanced. Without any of these, row i is in fold i % folds. Rows in time order need
/// consecutive blocks instead.
///
/// \code
/// std::vector<Eigen::Index> folds = lfm::assign_folds(X, {.folds = 10, .strata = labels});
/// \endcode
template <class X>
  requires(Observations<X, typename X::Scalar> && !detail::Distributed<X>)
[[nodiscard]] std::vector<Index> assign_folds(const X& x, const FoldOptions& options = {}) {
  using Scalar = typename X::Scalar;
  return detail::with_dataset("assign_folds", x, FitOptions<Scalar>{.groups = options.groups},
                              "groups", [&](detail::Dataset<Scalar>& data) {
                                return detail::assign_dataset_folds(data, options.folds,
                                                                    options.strata);
                              });
}

}  // namespace lfm
