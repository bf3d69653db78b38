#pragma once

#include <lfm/detail/information/point_estimates.hpp>
#include <lfm/information/losses.hpp>

// The losses of any quantizer, from points. The estimators are this library's own.
namespace lfm {

/// An estimate that is a mean over points.
template <std::floating_point Scalar>
struct Estimated {
  Scalar value;           ///< With any correction for bias.
  Scalar standard_error;  ///< The points' standard deviation over sqrt(n).
};

/// The losses of a quantizer when the posterior is known.
template <std::floating_point Scalar>
struct EstimatedLosses {
  Estimated<Scalar> information;  ///< H(Y|U) - H(Y|X).
  Estimated<Scalar> operation;    ///< The rise in Bayes error.
  Estimated<Scalar> weak;         ///< I(R; Y | U).
  Scalar lone_share;              ///< Of points alone in their cell. Aim at 100 points a cell.
};

/// The losses of a quantizer against a reference classifier, from labels. Each loss lies between
/// its two ends, and either may be negative if the reference is poor, which no standard error
/// shows.
template <std::floating_point Scalar>
struct BracketedLosses {
  Estimated<Scalar> information_low;   ///< With the cells' frequencies from the test points.
  Estimated<Scalar> information_high;  ///< With those from the training points.
  Estimated<Scalar> information;  ///< The low end corrected; sound with 150 or more points a cell.
  Estimated<Scalar> operation_low;   ///< With the cells' classes from the test points.
  Estimated<Scalar> operation_high;  ///< With those from the training points.
  Estimated<Scalar> weak;            ///< I(R; Y | U), for the reference's R.
  Scalar lone_share;                 ///< Of test points alone in their cell.
};

/// The cell and the class of each of some points.
struct LabelledCells {
  std::vector<Index> cells;   ///< Any numbers that are not negative.
  std::vector<Index> labels;  ///< From 0 to the number of classes - 1.
};

/// The cell of each row of `points` under a `Partition`, or any callable from a point to its cell.
template <class Quantizer, class Derived>
  requires std::invocable<const Quantizer&, const Vector<typename Derived::Scalar>&>
[[nodiscard]] std::vector<Index> cells_of(const Quantizer& quantizer,
                                          const Eigen::DenseBase<Derived>& points) {
  if constexpr (requires { quantizer.cells(points); }) {
    return quantizer.cells(points);
  } else {
    std::vector<Index> cells;
    Vector<typename Derived::Scalar> point;
    for (Index i = 0; i < points.rows(); ++i) {
      point = points.row(i).transpose();
      if (point.hasNaN()) {
        detail::out_of_domain("cells_of", "row ", i, " of points holds NaN, which has no cell");
      }
      cells.push_back(static_cast<Index>(quantizer(point)));
    }
    return cells;
  }
}

/// Estimates the losses from points drawn from X, which the quantizer was not fitted on: row i of
/// `posteriors` is P(y | x_i), and `cells[i]` is its cell. Costs O(n M) for M classes.
template <class Derived>
[[nodiscard]] EstimatedLosses<typename Derived::Scalar> estimate_losses(
    const Eigen::DenseBase<Derived>& posteriors, const std::vector<Index>& cells) {
  using Scalar = typename Derived::Scalar;
  using Real = detail::Wide<Scalar>;
  Matrix<Real> points = detail::check_posteriors("posteriors", posteriors);
  const std::vector<Index> rule = detail::compute_map_rule(points);
  const detail::GroupedPoints<Scalar> all(std::move(points), cells, rule);
  const Index n = all.points.cols();
  // The cell's class errs low when the point has a vote in it, and high when it has none.
  const auto regret = [&](Index i) {
    const detail::View<const Real> p = detail::view(all.points).col(i);
    const detail::View<const Real> mean = detail::view(all.by_cell.means).col(all.cell(i));
    const Real size = all.by_cell.sizes(all.cell(i));
    const Index with = detail::find_max_index(mean);
    Index without = size > 1 ? 0 : with;
    for (Index y = 1; size > 1 && y < p.rows; ++y) {
      without = size * mean[y] - p[y] > size * mean[without] - p[without] ? y : without;
    }
    return detail::find_max(p) - (p[with] + p[without]) / 2;
  };
  return {detail::estimate_mean<Scalar>(
              n, all.by_cell.bias,
              [&](Index i) { return all.gain(i, detail::view(all.points).col(i)); }),
          detail::estimate_mean<Scalar>(n, 0, regret), all.weak(),
          all.by_cell.template compute_singleton_fraction<Scalar>()};
}

/// Class probabilities for the points in `cells`, from the frequencies in `training` with a half
/// added to each count. Those of a finer partition make a reference that needs no model.
template <std::floating_point Scalar = double>
[[nodiscard]] Matrix<Scalar> cell_posteriors(const LabelledCells& training,
                                             const std::vector<Index>& cells, Index classes) {
  detail::check_at_least("cell_posteriors", "classes", classes, 1);
  detail::check_labels("cell_posteriors", "training", training, classes);
  detail::Numbering numbers;
  std::vector<Index> cell_indices;
  std::ranges::transform(cells, std::back_inserter(cell_indices), std::ref(numbers));
  Matrix<double> counts =
      detail::generate_matrix(numbers.size(), classes, [](Index, Index) { return 0.5; });
  for (std::size_t i = 0; i < training.cells.size(); ++i) {
    if (const Index cell = numbers(training.cells[i]); cell < counts.rows()) {
      counts(cell, training.labels[i]) += 1;
    }
  }
  Matrix<Scalar> posteriors(detail::count(cells), classes);
  for (Index i = 0; const Index cell : cell_indices) {
    const double total = detail::sum_entries(detail::view(counts).row_vector(cell));
    for (Index y = 0; y < classes; ++y) {
      posteriors(i, y) = static_cast<Scalar>(counts(cell, y) / total);
    }
    ++i;
  }
  return posteriors;
}

/// Estimates the losses from labelled points. `reference` holds the class probabilities of the
/// `test` points under a model that, like the quantizer, was fitted on the `training` points.
template <class Derived>
[[nodiscard]] BracketedLosses<typename Derived::Scalar> estimate_losses(
    const LabelledCells& training, const LabelledCells& test,
    const Eigen::DenseBase<Derived>& reference) {
  using Scalar = typename Derived::Scalar;
  using Real = detail::Wide<Scalar>;
  const Matrix<Real> probabilities = detail::check_posteriors("reference", reference);
  const Index n = probabilities.cols();
  detail::check_labels("estimate_losses", "training", training, probabilities.rows());
  detail::check_labels("estimate_losses", "test", test, probabilities.rows());
  detail::check_size("estimate_losses", "reference", n, "rows", detail::count(test.cells),
                     "test point");
  const auto label = [&](Index i) { return test.labels[static_cast<std::size_t>(i)]; };
  const std::vector<Index> rule = detail::compute_map_rule(probabilities);
  for (Index i = 0; i < n; ++i) {
    if (probabilities(label(i), i) == 0) {
      detail::out_of_domain("estimate_losses", "reference(", i, ", ", label(i),
                            ") is 0 for a label that occurred");
    }
  }
  const detail::GroupedPoints<Scalar> all(
      detail::generate_matrix(probabilities.rows(), n,
                              [&](Index y, Index i) { return Real(y == label(i) ? 1 : 0); }),
      test.cells, rule);

  const Matrix<Real> posteriors = cell_posteriors<Real>(training, test.cells, probabilities.rows());
  const Matrix<Real> trained = detail::to_matrix(detail::view(posteriors).transposed());
  const Matrix<Real> tested = detail::generate_matrix(
      probabilities.rows(), n, [&](Index y, Index i) { return all.by_cell.means(y, all.cell(i)); });
  const auto information = [&](const Matrix<Real>& frequencies, Real correction) {
    return detail::estimate_mean<Scalar>(n, correction, [&](Index i) {
      return std::log(probabilities(label(i), i) / frequencies(label(i), i));
    });
  };
  const auto operation = [&](const Matrix<Real>& frequencies) {
    return detail::estimate_mean<Scalar>(n, 0, [&](Index i) {
      const bool cell_right = detail::find_max_index(detail::view(frequencies).col(i)) == label(i);
      return Real(rule[static_cast<std::size_t>(i)] == label(i) ? 1 : 0) - (cell_right ? 1 : 0);
    });
  };
  return {information(tested, 0),
          information(trained, 0),
          information(tested, all.by_cell.bias),
          operation(tested),
          operation(trained),
          all.weak(),
          all.by_cell.template compute_singleton_fraction<Scalar>()};
}

}  // namespace lfm
