#pragma once

#include <lfm/detail/core/rows/rows.hpp>

namespace lfm {

/// A division of space into boxes, by cuts across one axis at a time. Intervals are (a, b], and the
/// outer ones reach to infinity, so every point has a cell.
///
/// It is a graph of nodes, each of which cuts one axis into bins. A bin adds its `offset` to the
/// cell's number and leads to a later node, or ends the walk. A tree has a node for each split; a
/// grid has one for each axis, however many cells it has.
template <std::floating_point S>
class Partition {
 public:
  /// The number type.
  using Scalar = S;

  /// What follows from landing in a bin.
  struct Bin {
    Index offset = 0;  ///< Added to the cell's number.
    Index next = 0;    ///< The node to go on to, or 0 to stop.
  };

  /// Cuts on one axis.
  struct Node {
    Index axis = 0;            ///< The coordinate that is compared.
    std::vector<Scalar> cuts;  ///< Ascending.
    std::vector<Bin> bins;     ///< One more than the cuts.
  };

  /// From nodes, of which the first is the root and each leads only to later ones.
  Partition(Index dimension, std::vector<Node> nodes)
      : dimension_(dimension), nodes_(std::move(nodes)) {
    constexpr std::string_view function_name = "Partition";
    if (dimension < 1 || nodes_.empty()) {
      detail::invalid(function_name, "dimension is ", dimension, " with ", nodes_.size(),
                      " nodes, but both must be at least 1");
    }
    std::vector<Index> highest(nodes_.size());
    for (std::size_t n = nodes_.size(); n-- > 0;) {
      const Node& node = nodes_[n];
      detail::check_ascending(function_name, "cuts", node.cuts);
      bool valid =
          node.axis >= 0 && node.axis < dimension && node.bins.size() == node.cuts.size() + 1;
      for (const Bin& bin : node.bins) {
        const auto next = static_cast<std::size_t>(bin.next);
        valid = valid && (next == 0 || (next > n && next < nodes_.size())) && bin.offset >= 0;
        const Index below = valid && next != 0 ? highest[next] : 0;
        valid = valid && bin.offset < std::numeric_limits<Index>::max() - below;
        highest[n] = valid ? std::max(highest[n], bin.offset + below) : 0;
      }
      if (!valid) {
        detail::invalid(function_name, "nodes[", n, "] needs an axis below ", dimension,
                        ", one more bin than cuts, ",
                        "and bins that lead to later nodes with offsets that are countable");
      }
    }
    size_ = highest[0] + 1;
    is_grid_ = std::all_of(nodes_.begin(), nodes_.end(), [](const Node& node) {
      return std::all_of(node.bins.begin(), node.bins.end(),
                         [&](Bin bin) { return bin.next == node.bins[0].next; });
    });
  }

  /// The number of coordinates of a point.
  [[nodiscard]] Index dimension() const { return dimension_; }
  /// The number of cells, which ties in the data can make fewer than were asked for.
  [[nodiscard]] Index size() const { return size_; }
  /// The graph.
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

  /// The cell of one point, from 0 to `size() - 1`.
  template <Observation<S> X>
  [[nodiscard]] Index operator()(const X& point) const {
    const auto& values = detail::in_memory(point);
    check(detail::as_row(values), {0, 1});
    return walk(detail::as_row(values), 0);
  }

  /// The cell of each row.
  template <class Derived>
  [[nodiscard]] std::vector<Index> cells(const Eigen::DenseBase<Derived>& points) const {
    const auto& values = detail::in_memory(points);
    const detail::View<const Scalar> x = detail::view(values);
    std::vector<Index> result(static_cast<std::size_t>(x.rows));
    check(x, {});
    detail::parallel_for(detail::Split(x.rows, 32 * dimension_), [&](detail::Range part) {
      detail::for_each_piece(part, 480, [&](detail::Range rows) {
        check(x, rows);
        assign(x.middle_rows(rows.first, rows.size), result.data() + rows.first);
      });
    });
    return result;
  }

 private:
  /// The bin of a value, by a binary search whose branches do not depend on the data.
  static const Bin& bin_of(const Node& node, Scalar value) {
    std::size_t first = 0;
    for (std::size_t size = node.bins.size(); size > 1; size -= size / 2) {
      first += static_cast<std::size_t>(node.cuts[first + size / 2 - 1] < value) * (size / 2);
    }
    return node.bins[first];
  }

  const Node& node(Index number) const { return nodes_[static_cast<std::size_t>(number)]; }

  void check(detail::View<const Scalar> x, detail::Range rows) const {
    detail::check_size("Partition", "points", x.cols, "columns", dimension_, "axis");
    if (x.middle_rows(rows.first, rows.size).eigen().hasNaN()) {
      detail::check_entries(
          "Partition", "points", x, [](Scalar value) { return !std::isnan(value); },
          "must be a number to have a cell");
    }
  }

  Index walk(detail::View<const Scalar> x, Index row) const {
    Bin at;
    do {
      const Bin& bin = bin_of(node(at.next), x(row, node(at.next).axis));
      at = {at.offset + bin.offset, bin.next};
    } while (at.next != 0);
    return at.offset;
  }

  void assign(detail::View<const Scalar> x, Index* cells) const {
    if (!is_grid_) {
      for (Index i = 0; i < x.rows; ++i) {
        cells[i] = walk(x, i);
      }
      return;
    }
    // All points take the same path, so their searches can overlap.
    Index at = 0;
    do {
      const Node& current = node(at);
      for (Index i = 0; i < x.rows; ++i) {
        cells[i] += bin_of(current, x(i, current.axis)).offset;
      }
      at = current.bins[0].next;
    } while (at != 0);
  }

  Index dimension_;
  std::vector<Node> nodes_;
  Index size_ = 0;
  bool is_grid_ = false;
};

}  // namespace lfm
