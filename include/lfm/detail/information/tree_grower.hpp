#pragma once

#include <lfm/detail/core/numerics/numbering.hpp>
#include <lfm/detail/information/cuts.hpp>
#include <lfm/information/partition.hpp>
#include <numeric>
#include <queue>
#include <utility>

// Grows a tree of median splits on cyclic axes.
namespace lfm::detail {

/// The value of the given rank, counted from 0, among `values`, which it overwrites. The median's
/// comparisons cannot be predicted, so unlike `std::nth_element` it does not branch on them.
template <class Scalar>
Scalar select_rank(std::span<Scalar> values, std::size_t rank) {
  for (int round = 0; values.size() > 4 && round < 64; ++round) {
    const std::size_t size = values.size();
    const Scalar a = values[size / 4];
    const Scalar b = values[size / 2];
    const Scalar pivot = std::clamp(values[size - 1 - size / 4], std::min(a, b), std::max(a, b));
    std::size_t below = 0;
    std::size_t above = 0;
    for (Scalar& slot : values) {
      const Scalar value = std::exchange(slot, values[below]);
      values[below] = value;
      below += static_cast<std::size_t>(value < pivot);
      above += static_cast<std::size_t>(value > pivot);
    }
    if (rank >= below && rank < size - above) {
      return pivot;
    }
    values = rank < below ? values.first(below) : values.subspan(below);
    rank -= rank < below ? 0 : below;
    if (below == 0) {
      break;  // The pivot was the least value, so another round might gain nothing.
    }
  }
  std::nth_element(values.begin(), values.begin() + static_cast<Index>(rank), values.end());
  return values[rank];
}

template <class Scalar>
class TreeGrower {
 public:
  /// With `labels`, the leaf with most points outside its commonest label is split next.
  TreeGrower(std::string_view function_name, Matrix<Scalar> points,
             const std::vector<Index>* labels, Index max_cells, Index min_points)
      : x_(std::move(points)),
        max_cells_(max_cells),
        min_points_(min_points),
        order_(static_cast<std::size_t>(x_.rows())),
        upper_order_(order_.size()),
        values_(order_.size()),
        scratch_(order_.size()) {
    check_at_least(function_name, "cells", max_cells, 1);
    check_at_least(function_name, "min_points", min_points, 1);
    std::ranges::iota(order_, 0);
    if (labels != nullptr) {
      check_size(function_name, "labels", count(*labels), "entries", x_.rows(), "point");
      check_entries(
          function_name, "labels", View<const Index>{labels->data(), count(*labels), 1},
          [](Index label) { return label >= 0; }, "must not be negative");
      Numbering numbers;
      std::ranges::transform(*labels, std::back_inserter(labels_), std::ref(numbers));
      tally_.resize(static_cast<std::size_t>(numbers.size()));
    }
  }

  Partition<Scalar> grow() {
    open({{0, x_.rows()}, 0, -1, 0});
    for (Index cells = 1; cells < max_cells_ && !open_.empty();) {
      // A leaf's cut depends on its own points alone, so those next in line are cut together.
      std::vector<Leaf> next;
      const Index top_priority = open_.top().priority;
      while (!open_.empty() && count(next) < max_cells_ - cells &&
             open_.top().priority > top_priority / 2) {
        next.push_back(open_.top());
        open_.pop();
      }
      parallel_each(count(next), 64 * next[0].points.size,
                    [&](Index i) { cut(next[static_cast<std::size_t>(i)]); });
      // A new child that outranks the rest sends them back to wait, with their cuts.
      for (const Leaf& leaf : next) {
        if (!open_.empty() && leaf < open_.top()) {
          open_.push(leaf);
        } else if (leaf.lower > 0) {
          split(leaf);
          ++cells;
        }
      }
    }
    if (nodes_.empty()) {
      nodes_.push_back({0, {}, {{}}});
    }
    number_leaves();
    return {x_.cols(), std::move(nodes_)};
  }

 private:
  struct Leaf {
    Range points;
    Index axis;    ///< To try first, and once cut, the one that was.
    Index parent;  ///< Its node, or -1.
    std::size_t side;
    Index priority = 0;
    Index age = 0;
    Index lower = -1;  ///< Points below the cut: 0 if there can be none, -1 if not yet known.
    Scalar threshold = 0;

    bool operator<(const Leaf& other) const {
      return priority != other.priority ? priority < other.priority : age > other.age;
    }
  };

  template <class T>
  static std::span<T> part(std::vector<T>& all, Range range) {
    return {all.data() + range.first, static_cast<std::size_t>(range.size)};
  }

  void open(Leaf leaf) {
    leaf.age = ages_++;
    leaf.priority = leaf.points.size;
    if (!labels_.empty()) {
      const auto tally = [&](int i) -> Index& {
        return tally_[static_cast<std::size_t>(labels_[static_cast<std::size_t>(i)])];
      };
      Index max_label_count = 0;
      for (const int i : part(order_, leaf.points)) {
        max_label_count = std::max(max_label_count, ++tally(i));
      }
      for (const int i : part(order_, leaf.points)) {
        tally(i) = 0;
      }
      leaf.priority -= max_label_count;
    }
    if (leaf.priority > 0 && leaf.points.size / 2 >= min_points_) {
      open_.push(leaf);
    }
  }

  void cut(Leaf& leaf) {
    if (leaf.lower >= 0) {
      return;
    }
    const std::span<int> points = part(order_, leaf.points);
    const std::span<Scalar> values = part(values_, leaf.points);
    const std::span<Scalar> scratch = part(scratch_, leaf.points);
    for (Index tried = 0; tried < x_.cols(); ++tried, leaf.axis = (leaf.axis + 1) % x_.cols()) {
      const Scalar* column = &x_(0, leaf.axis);
      Scalar largest = column[points[0]];
      for (std::size_t i = 0; i < points.size(); ++i) {
        largest = std::max(largest, scratch[i] = values[i] = column[points[i]]);
      }
      const std::optional<Scalar> threshold =
          below_largest<Scalar>(select_rank(scratch, (points.size() - 1) / 2), largest, values);
      leaf.threshold = threshold.value_or(0);
      leaf.lower = threshold ? divide(leaf.points, leaf.threshold) : 0;
      if (std::min(leaf.lower, leaf.points.size - leaf.lower) >= min_points_) {
        return;
      }
    }
    leaf.lower = 0;
  }

  /// Moves the points at or below the cut to the front, and counts them. Each side keeps its order,
  /// so that later reads of the coordinates run forwards through memory.
  Index divide(Range range, Scalar threshold) {
    int* const points = order_.data() + range.first;
    int* const upper = upper_order_.data() + range.first;
    const Scalar* const values = values_.data() + range.first;
    Index lower = 0;
    for (Index i = 0; i < range.size; ++i) {
      upper[i - lower] = points[lower] = points[i];
      lower += static_cast<Index>(values[i] <= threshold);
    }
    std::copy_n(upper, range.size - lower, points + lower);
    return lower;
  }

  void split(const Leaf& leaf) {
    const Index node = count(nodes_);
    nodes_.push_back({leaf.axis, {leaf.threshold}, {{}, {}}});
    if (leaf.parent >= 0) {
      nodes_[static_cast<std::size_t>(leaf.parent)].bins[leaf.side].next = node;
    }
    const Index axis = (leaf.axis + 1) % x_.cols();
    open({{leaf.points.first, leaf.lower}, axis, node, 0});
    open({{leaf.points.first + leaf.lower, leaf.points.size - leaf.lower}, axis, node, 1});
  }

  /// Numbers the cells from the lowest side up: the upper bin skips the leaves of the lower one.
  void number_leaves() {
    std::vector<Index> leaves(nodes_.size());
    for (std::size_t n = nodes_.size(); n-- > 0;) {
      for (auto& bin : nodes_[n].bins) {
        bin.offset = leaves[n];
        leaves[n] += bin.next == 0 ? 1 : leaves[static_cast<std::size_t>(bin.next)];
      }
    }
  }

  Matrix<Scalar> x_;
  Index max_cells_;
  Index min_points_;
  std::vector<int> order_;
  std::vector<int> upper_order_;
  std::vector<Scalar> values_;
  std::vector<Scalar> scratch_;
  std::vector<Index> labels_;
  std::vector<Index> tally_;
  std::priority_queue<Leaf> open_;
  std::vector<typename Partition<Scalar>::Node> nodes_;
  Index ages_ = 0;
};

}  // namespace lfm::detail
