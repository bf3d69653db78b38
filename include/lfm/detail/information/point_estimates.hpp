#pragma once

#include <lfm/detail/information/loss_sums.hpp>

namespace lfm {

template <std::floating_point Scalar>
struct Estimated;

}  // namespace lfm

// Means over sampled points, by cell, from which the losses are estimated.
namespace lfm::detail {

/// The mean over each group of the points' class probabilities, which are the columns of `points`.
template <class Real>
struct GroupMeans {
  Matrix<Real> means;  ///< Classes x groups.
  Vector<Real> sizes;
  Real bias = 0;  ///< What reusing the points takes off an entropy.

  GroupMeans(const Matrix<Real>& points, const std::vector<Index>& group, Index groups)
      : means(make_zeros<Real>(points.rows(), groups)), sizes(make_zeros<Real>(groups)) {
    for (Index i = 0; const Index g : group) {
      for (Index y = 0; y < points.rows(); ++y) {
        means(y, g) += points(y, i);
      }
      sizes(g) += 1;
      ++i;
    }
    for (Index g = 0; g < groups; ++g) {
      for (Index y = 0; y < points.rows(); ++y) {
        means(y, g) /= sizes(g);
      }
    }
    for (Index i = 0; const Index g : group) {
      const auto term = [&](Index y) {
        return means(y, g) > 0 ? square(points(y, i) - means(y, g)) / means(y, g) : 0;
      };
      if (sizes(g) > 1) {
        bias += sum_over(points.rows(), term) / (sizes(g) - 1);
      }
      ++i;
    }
    bias /= 2 * static_cast<Real>(points.cols());
  }

  template <class Scalar>
  Scalar compute_singleton_fraction() const {
    const Index singleton_count = sum_over(sizes.size(), [&](Index g) { return sizes(g) == 1; });
    return static_cast<Scalar>(static_cast<Real>(singleton_count) / sum_entries(sizes));
  }
};

/// The mean of `term(i)` over the points.
template <class Scalar>
Estimated<Scalar> estimate_mean(Index n, Wide<Scalar> correction,
                                FunctionRef<Wide<Scalar>(Index)> term) {
  using Real = Wide<Scalar>;
  const Vector<Real> terms = generate_vector(n, term);
  const Real mean = sum_entries(terms) / static_cast<Real>(n);
  const Real variance =
      sum_over(n, [&](Index i) { return square(terms(i) - mean); }) / static_cast<Real>(n - 1);
  return {static_cast<Scalar>(mean + correction),
          static_cast<Scalar>(std::sqrt(variance / static_cast<Real>(n)))};
}

/// Points grouped by cell, and by cell and MAP class.
template <class Scalar>
struct GroupedPoints {
  using Real = Wide<Scalar>;
  Matrix<Real> points;
  Grouping groups;
  GroupMeans<Real> by_cell;
  GroupMeans<Real> by_pair;

  GroupedPoints(Matrix<Real> probabilities, const std::vector<Index>& cells,
                const std::vector<Index>& rule)
      : points(std::move(probabilities)),
        groups("estimate_losses", cells, rule, points.rows()),
        by_cell(points, groups.cell, groups.cells.size()),
        by_pair(points, groups.pair, groups.pairs.size()) {}

  Index cell(Index i) const { return groups.cell[static_cast<std::size_t>(i)]; }

  /// The mean over classes, under point i's probabilities, of log(finer / its cell's mean).
  Real gain(Index i, View<const Real> finer) const {
    Real sum = 0;
    for (Index y = 0; y < points.rows(); ++y) {
      sum += points(y, i) > 0 ? points(y, i) * std::log(finer[y] / by_cell.means(y, cell(i))) : 0;
    }
    return sum;
  }

  Estimated<Scalar> weak() const {
    return estimate_mean<Scalar>(points.cols(), by_cell.bias - by_pair.bias, [&](Index i) {
      return gain(i, view(by_pair.means).col(groups.pair[static_cast<std::size_t>(i)]));
    });
  }
};

/// Validates class probabilities, one row a point, and returns them one column a point.
template <class Derived>
Matrix<Wide<typename Derived::Scalar>> check_posteriors(std::string_view name,
                                                        const Eigen::DenseBase<Derived>& input) {
  using Scalar = typename Derived::Scalar;
  if (input.rows() < 2 || input.cols() == 0) {
    invalid("estimate_losses", name, " is ", input.rows(), " x ", input.cols(),
            " but needs 2 points and a class");
  }
  const Matrix<Scalar> stored = input;
  check_probabilities("estimate_losses", name, view(stored));
  Matrix<Wide<Scalar>> points = to_matrix<Wide<Scalar>>(view(stored).transposed());
  for (Index i = 0; i < points.cols(); ++i) {
    if (const auto total = sum_entries(view(points).col(i)); !is_normalised<Scalar>(total)) {
      out_of_domain("estimate_losses", "row ", i, " of ", name, " sums to ", total,
                    " but must sum to 1");
    }
  }
  return points;
}

template <class Real>
std::vector<Index> compute_map_rule(const Matrix<Real>& points) {
  std::vector<Index> rule;
  for (Index i = 0; i < points.cols(); ++i) {
    rule.push_back(find_max_index(view(points).col(i)));
  }
  return rule;
}

/// `sample` is a `LabelledCells`.
template <class Labelled>
void check_labels(std::string_view function_name, std::string_view name, const Labelled& sample,
                  Index classes) {
  check_size(function_name, join(name, ".labels"), count(sample.labels), "entries",
             count(sample.cells), "cell");
  check_entries(
      function_name, join(name, ".labels"),
      View<const Index>{sample.labels.data(), count(sample.labels), 1},
      [&](Index label) { return label >= 0 && label < classes; },
      join("must be from 0 to ", classes - 1));
}

}  // namespace lfm::detail
