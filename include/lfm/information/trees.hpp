#pragma once

#include <lfm/detail/information/tree_grower.hpp>
#include <lfm/information/grids.hpp>

// The tree-structured and asymmetric partitions: one tree of median splits on cyclic axes (after
// Gonzalez et al. 2021), grown in two orders. The asymmetric order is this library's stand-in for
// Silva and Tobar's scheme.
namespace lfm {

/// When a tree stops growing.
struct TreeOptions {
  Index cells = std::numeric_limits<Index>::max();  ///< At most this many.
  Index min_points = 1;                             ///< At least this many points in each.
};

/// Splits the fullest cell at its median, again and again. Trees of growing size are nested.
/// Costs O(n log K) for K cells.
template <class Derived>
[[nodiscard]] Partition<typename Derived::Scalar> tree_partition(
    const Eigen::DenseBase<Derived>& points, TreeOptions options) {
  constexpr std::string_view function_name = "tree_partition";
  return detail::TreeGrower(function_name, detail::check_points(function_name, points), nullptr,
                            options.cells, options.min_points)
      .grow();
}

/// Splits the cell with most points outside its commonest label, and never a pure one. With a
/// classifier's decisions as the `labels`, cells crowd along its boundary: the operation loss falls
/// fast while the information loss levels off.
template <class Derived>
[[nodiscard]] Partition<typename Derived::Scalar> asymmetric_partition(
    const Eigen::DenseBase<Derived>& points, const std::vector<Index>& labels,
    TreeOptions options) {
  constexpr std::string_view function_name = "asymmetric_partition";
  return detail::TreeGrower(function_name, detail::check_points(function_name, points), &labels,
                            options.cells, options.min_points)
      .grow();
}

}  // namespace lfm
