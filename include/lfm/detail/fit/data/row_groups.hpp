#pragma once

#include <lfm/detail/core/numerics/numbering.hpp>
#include <lfm/detail/fit/data/repeated_rows.hpp>
#include <lfm/detail/fit/data/serial_correlation.hpp>
#include <lfm/estimation/summary.hpp>
#include <vector>

// Groups the rows that are not independent. Holding out one of them alone would understate the
// error, so each group is held out whole.
namespace lfm::detail {

/// Union-find over rows.
class DisjointSets {
 public:
  explicit DisjointSets(Index size) : parents_(make_indices(size)) {}

  void unite(Index a, Index b) { parent(find(a)) = find(b); }

  Index find(Index row) {
    while (parent(row) != row) {
      row = parent(row) = parent(parent(row));
    }
    return row;
  }

  /// The representative of each of `rows`.
  std::vector<Index> find(std::vector<Index> rows) {
    for (Index& row : rows) {
      row = find(row);
    }
    return rows;
  }

  std::vector<Index> find_all() { return find(parents_); }

 private:
  Index& parent(Index row) { return parents_[static_cast<std::size_t>(row)]; }

  std::vector<Index> parents_;
};

template <class Real>
struct RowGroups {
  RepeatedRows<Real> repeats{};
  std::vector<Index> labels{};  ///< For the rows of all processes; equal within a group.
  bool has_user_labels = false;
  RowDependence summary{};
  double independence = 1;  ///< The effective number of rows over the number of distinct ones.
};

/// Unites the rows that are copies of one observation, and those that share one of the `labels`.
template <class Real>
DisjointSets group_repeats_and_labels(const RepeatedRows<Real>& repeats,
                                      const Vector<Real>& labels) {
  DisjointSets sets(labels.size());
  std::vector<Index> labelled_rows;
  for (Index i = 0; i < labels.size(); ++i) {
    if (!repeats.is_design) {
      sets.unite(i, repeats.active_originals[static_cast<std::size_t>(i)]);
    }
    if (repeats.weights(i) > 0 && !std::isnan(labels(i))) {
      labelled_rows.push_back(i);
    }
  }
  const Vector<Real> keys = select_entries(labels, labelled_rows);
  const std::vector<Index> order = compute_stable_order(view(keys));
  for (std::size_t i = 1; i < order.size(); ++i) {
    if (keys(order[i]) == keys(order[i - 1])) {
      sets.unite(labelled_rows[static_cast<std::size_t>(order[i])],
                 labelled_rows[static_cast<std::size_t>(order[i - 1])]);
    }
  }
  return sets;
}

inline Index count_distinct(const std::vector<Index>& labels) {
  Numbering number;
  for (const Index label : labels) {
    number(label);
  }
  return number.size();
}

/// By how much the groups that `labels` gives inflate the variance of the components' means.
template <class Real>
double estimate_group_inflation(const Matrix<Real>& components, const std::vector<Index>& labels) {
  if (components.size() == 0) {
    return infinity<double>;
  }
  Numbering number;
  Matrix<Real> sums = make_zeros<Real>(components.rows(), components.cols());
  for (Index i = 0; const Index label : labels) {
    add_scaled(writable(sums).row_vector(number(label)), 1, view(components).row_vector(i++));
  }
  return std::max(static_cast<double>(sum_squares(sums) / sum_squares(components)), 1.0);
}

/// Whether the leading `components` are as autocorrelated as random walks.
template <class Real>
bool is_trending(const Matrix<Real>& components) {
  constexpr Index max_components = 5;
  // The autocorrelation of a random walk of n rows falls short of 1 by a multiple of 1 / n.
  constexpr Real max_scaled_deficit = 12;
  constexpr Index min_rows = 120;  // The threshold is never under 0.9.
  const View<const Real> leading =
      view(components).middle_cols(0, std::min(components.cols(), max_components));
  return compute_autocorrelation(leading, 1) >
         1 - max_scaled_deficit / static_cast<Real>(std::max(components.rows(), min_rows));
}

/// Groups repeats, the caller's labels, and runs of correlated neighbours. `ordering` holds the
/// strata of the outcome by which the rows may be sorted.
template <class Real>
RowGroups<Real> build_row_groups(const RowSketch<Real>& sketch, RepeatedRows<Real> repeats,
                                 const Strata& ordering) {
  constexpr double min_effective_rows = 12;  // However long the correlation lasts.
  DisjointSets sets = group_repeats_and_labels(repeats, sketch.labels);
  // Each occurrence of a design's cell is an observation.
  std::vector<Index> rows = repeats.is_design ? std::vector<Index>() : repeats.distinct;
  for (Index i = 0; repeats.is_design && i < sketch.weights.size(); ++i) {
    if (sketch.weights(i) > 0) {
      rows.push_back(i);
    }
  }
  const auto n = static_cast<double>(rows.size());
  Strata strata{{}, ordering.size, ordering.are_classes};
  for (std::size_t i = 0; i < rows.size() && !ordering.labels.empty(); ++i) {
    strata.labels.push_back(ordering[rows[i]]);
  }
  RowGroups<Real> groups;
  groups.has_user_labels = count_entries_above(sketch.labels, -infinity<Real>) > 0;  // Not NaN.
  RowDependence& summary = groups.summary;
  summary.repeats = repeats.repeat_count;
  summary.effective_rows = static_cast<double>(count_distinct(sets.find(rows)));

  const Matrix<Real> projections = select_rows(sketch.projections, rows);
  const Matrix<Real> components =
      compute_unit_components(subtract_stratum_means(projections, strata));
  // The stronger half holds the factors, and the weaker half is mostly the covariates' noise.
  const Index half = (components.cols() + 1) / 2;
  const Index noise_count = std::min(std::max<Index>(half, 2), components.cols());
  const Matrix<Real> signal = to_matrix(view(components).middle_cols(0, half));
  const Matrix<Real> noise =
      to_matrix(view(components).middle_cols(components.cols() - noise_count, noise_count));
  if (groups.has_user_labels) {
    summary.effective_rows =
        std::max(summary.effective_rows, n / estimate_group_inflation(noise, sets.find(rows)));
  }
  const SerialCorrelation serial =
      repeats.is_design ? SerialCorrelation()
                        : find_serial_correlation(signal, noise, sets.find(rows), strata);
  if (serial.last_lag > 0) {
    summary.autocorrelation = serial.strongest;
    summary.lag = serial.strongest_lag;
    summary.trending = is_trending(compute_unit_components(projections));
    const RowRuns cut = cut_into_runs(signal, serial.last_lag, strata);
    for (Index first = 0; const Index end : cut.ends) {
      for (Index i = first + 1; i < end; ++i) {
        sets.unite(rows[static_cast<std::size_t>(i)], rows[static_cast<std::size_t>(first)]);
      }
      first = end;
    }
    summary.effective_rows =
        std::min(summary.effective_rows, std::max(n / cut.variance_inflation, min_effective_rows));
  }
  groups.independence = summary.effective_rows / n;
  const Index group_count = count_distinct(sets.find(rows));
  summary.groups = group_count < count(repeats.distinct) + repeats.repeat_count ? group_count : 0;
  groups.labels = sets.find_all();
  groups.repeats = std::move(repeats);
  return groups;
}

/// Groups the first `max_rows` rows, in one pass, or two if any repeat.
template <class Scalar, class Real>
RowGroups<Real> group_rows(Dataset<Scalar>& data, const Columns<Real>& columns, Index max_rows,
                           const Strata& ordering = {}) {
  const RowSketch<Real> sketch = sketch_rows(data, columns, max_rows);
  return count_entries_above(sketch.weights, 0) > 0
             ? build_row_groups(sketch, find_repeated_rows(data, columns, sketch), ordering)
             : RowGroups<Real>();
}

}  // namespace lfm::detail
