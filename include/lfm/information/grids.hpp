#pragma once

#include <lfm/detail/information/cuts.hpp>
#include <lfm/information/partition.hpp>
#include <numeric>
#include <span>

// The product and Gessaman partitions. The names are Silva and Tobar's; the details are this
// library's own.
namespace lfm {

/// A grid with the given ascending cuts on each axis. Cells are numbered with the last axis
/// fastest.
template <std::floating_point Scalar>
[[nodiscard]] Partition<Scalar> product_partition(std::vector<std::vector<Scalar>> cuts) {
  std::vector<typename Partition<Scalar>::Node> nodes(cuts.size());
  Index stride = 1;
  for (std::size_t axis = cuts.size(); axis-- > 0;) {
    auto& node = nodes[axis];
    detail::check_ascending("product_partition", detail::join("cuts[", axis, "]"), cuts[axis]);
    node.axis = static_cast<Index>(axis);
    std::unique_copy(cuts[axis].begin(), cuts[axis].end(), std::back_inserter(node.cuts));
    const Index step = stride;
    stride = detail::multiply_cell_count("product_partition", stride, detail::count(node.cuts) + 1);
    for (Index offset = 0; offset < stride; offset += step) {
      node.bins.push_back({offset, axis + 1 < cuts.size() ? node.axis + 1 : 0});
    }
  }
  return {detail::count(cuts), std::move(nodes)};
}

/// A grid with `bins` equal intervals on each axis, between the least and greatest of the points.
/// Two corners as the points give a grid on a chosen box.
template <class Derived>
[[nodiscard]] Partition<typename Derived::Scalar> product_partition(
    const Eigen::DenseBase<Derived>& points, Index bins) {
  using Scalar = typename Derived::Scalar;
  using Real = detail::Wide<Scalar>;
  constexpr std::string_view function_name = "product_partition";
  const Matrix<Scalar> x = detail::check_points(function_name, points);
  if (bins < 1 || bins > (1 << 24)) {
    detail::invalid(function_name, "bins is ", bins, " but must be from 1 to 2^24");
  }
  std::vector<std::vector<Scalar>> cuts;
  for (Index axis = 0, cells = 1; axis < x.cols(); ++axis) {
    const Real low = x.col(axis).minCoeff();
    const Real width = x.col(axis).maxCoeff() - low;
    cells = detail::multiply_cell_count(function_name, cells, width > 0 ? bins : 1);
    cuts.emplace_back();
    for (Index j = 1; j < bins && width > 0; ++j) {
      cuts.back().push_back(
          static_cast<Scalar>(low + width * static_cast<Real>(j) / static_cast<Real>(bins)));
    }
  }
  return product_partition(std::move(cuts));
}

/// Gessaman's cells of equal counts: `bins` slabs along axis 0, each cut separately along axis 1,
/// and so on. Costs O(d n log n).
template <class Derived>
[[nodiscard]] Partition<typename Derived::Scalar> gessaman_partition(
    const Eigen::DenseBase<Derived>& points, Index bins) {
  using Scalar = typename Derived::Scalar;
  constexpr std::string_view function_name = "gessaman_partition";
  const Matrix<Scalar> x = detail::check_points(function_name, points);
  detail::check_at_least(function_name, "bins", bins, 1);
  for (Index axis = 0, cells = 1; axis < x.cols(); ++axis) {
    cells = detail::multiply_cell_count(function_name, cells, bins);
  }
  std::vector<int> order(static_cast<std::size_t>(x.rows()));
  std::ranges::iota(order, 0);
  // Slabs are taken in the order in which they were made, so the last axis numbers the cells.
  std::vector<typename Partition<Scalar>::Node> nodes(1);
  std::vector<std::span<int>> slabs{order};
  std::vector<Scalar> values;
  Index cells = 0;
  for (std::size_t n = 0; n < nodes.size(); ++n) {
    const Index axis = nodes[n].axis;
    std::span<int> rest = slabs[n];
    std::ranges::sort(rest, [&](int a, int b) { return x(a, axis) < x(b, axis); });
    values.resize(rest.size());
    std::ranges::transform(rest, values.begin(), [&](int i) { return x(i, axis); });
    const Index m = detail::count(rest);
    const Index pieces = std::min(bins, m);
    const auto close = [&](Scalar cut) {
      const auto size = static_cast<std::size_t>(
          std::partition_point(rest.begin(), rest.end(), [&](int i) { return x(i, axis) <= cut; }) -
          rest.begin());
      if (axis + 1 == x.cols()) {
        nodes[n].bins.push_back({cells++, 0});
      } else {
        nodes[n].bins.push_back({0, detail::count(nodes)});
        nodes.push_back({axis + 1, {}, {}});
        slabs.push_back(rest.first(size));
      }
      rest = rest.subspan(size);
    };
    for (Index j = 1; j < pieces && x(rest.front(), axis) < values.back(); ++j) {
      const auto rank = static_cast<std::size_t>((detail::Count{j} * m + pieces - 1) / pieces);
      const std::optional<Scalar> cut =
          detail::below_largest<Scalar>(values[rank - 1], values.back(), values);
      if (cut && (nodes[n].cuts.empty() || *cut > nodes[n].cuts.back())) {
        nodes[n].cuts.push_back(*cut);
        close(*cut);
      }
    }
    close(values.back());
  }
  return {x.cols(), std::move(nodes)};
}

}  // namespace lfm
