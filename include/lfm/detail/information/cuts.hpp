#pragma once

#include <lfm/detail/core/checks.hpp>
#include <optional>
#include <span>

// What the functions that fit a partition share.
namespace lfm::detail {

/// A column-major copy of points that a partition can be fitted on.
template <class Derived>
Matrix<typename Derived::Scalar> check_points(std::string_view function_name,
                                              const Eigen::DenseBase<Derived>& points) {
  if (points.size() == 0 || points.rows() > std::numeric_limits<int>::max()) {
    invalid(function_name, "points is ", points.rows(), " x ", points.cols(),
            " but needs an axis and from 1 to 2^31 - 1 rows");
  }
  auto stored = large_matrix<Matrix<typename Derived::Scalar>>(points.rows(), points.cols());
  stored = points;
  if (!all_finite(view(stored))) {
    check_finite(function_name, "points", view(stored));
  }
  return stored;
}

/// cells times bins, unless that is too many to number.
inline Index multiply_cell_count(std::string_view function_name, Index cells, Index bins) {
  if (cells > std::numeric_limits<Index>::max() / 2 / bins) {
    invalid(function_name, "the number of cells, ", cells, " times ", bins,
            " and more, overflows; use fewer bins or axes");
  }
  return cells * bins;
}

/// A `cut` among `values`, stepped down if it is their `largest`, so that neither side is empty.
/// There is none if all are equal.
template <class Scalar>
std::optional<Scalar> below_largest(Scalar cut, Scalar largest, std::span<const Scalar> values) {
  if (cut < largest) {
    return cut;
  }
  Scalar below = -infinity<Scalar>;
  for (const Scalar value : values) {
    below = value < largest ? std::max(below, value) : below;
  }
  return std::isinf(below) ? std::nullopt : std::optional(below);
}

}  // namespace lfm::detail
