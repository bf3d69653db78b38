#pragma once

#include <lfm/detail/core/linalg/decompositions.hpp>
#include <lfm/detail/core/linalg/entrywise.hpp>
#include <lfm/detail/core/numerics/numbering.hpp>
#include <lfm/detail/fit/data/strata.hpp>

// Measures the correlation between neighbouring rows, as in a time series or replicate scans. The
// order of a sorted file also makes neighbours alike, but says nothing about their dependence, so
// what a sort can explain is removed first.
namespace lfm::detail {

/// The leading principal components, each of length 1, up to a quarter as many as the rows.
template <class Real>
Matrix<Real> compute_unit_components(Matrix<Real> values) {
  constexpr Real min_relative_eigenvalue = Real(1e-12);  // A smaller one is rounding error.
  constexpr Index min_rows_per_component = 4;
  for (Index c = 0; c < values.cols(); ++c) {
    const View<Real> column = writable(values).col(c);
    const Real mean = sum_entries(column) / static_cast<Real>(column.rows);
    for (Index i = 0; i < column.rows; ++i) {
      column[i] -= mean;
    }
  }
  const Spectrum<Real> spectrum = symmetric_eigen(cross(values, values));
  const Index rank =
      count_entries_above(spectrum.values, min_relative_eigenvalue * spectrum.values(0));
  const Index retained = std::min(rank, values.rows() / min_rows_per_component);
  return product(values, generate_matrix(values.cols(), retained, [&](Index j, Index c) {
                   return spectrum.vectors(j, c) / std::sqrt(spectrum.values(c));
                 }));
}

/// The inner product of each row of `values` with the row `lag` later.
template <class Real>
Vector<Real> compute_lagged_products(View<const Real> values, Index lag) {
  const Index pair_count = std::max<Index>(values.rows - lag, 0);
  return dot_rows(values.middle_rows(0, pair_count),
                  values.middle_rows(values.rows - pair_count, pair_count));
}

/// The mean autocorrelation of columns of length 1.
template <class Real>
Real compute_autocorrelation(View<const Real> components, Index lag) {
  const Index pair_count = std::max<Index>(components.rows - lag, 0);
  return dot(components.middle_rows(0, pair_count),
             components.middle_rows(components.rows - pair_count, pair_count)) /
         static_cast<Real>(std::max<Index>(components.cols, 1));
}

/// `values` less their mean in each stratum.
template <class Real>
Matrix<Real> subtract_stratum_means(Matrix<Real> values, const Strata& strata) {
  const std::vector<Index> sizes = strata.count_rows(values.rows());
  for (Index c = 0; c < values.cols() && !strata.labels.empty(); ++c) {
    Vector<Real> sums = make_zeros<Real>(strata.size);
    for (Index i = 0; i < values.rows(); ++i) {
      sums(strata[i]) += values(i, c);
    }
    for (Index i = 0; i < values.rows(); ++i) {
      values(i, c) -=
          sums(strata[i]) / static_cast<Real>(sizes[static_cast<std::size_t>(strata[i])]);
    }
  }
  return values;
}

/// `components` without the one combination that is most autocorrelated. A sort by a covariate
/// accounts for one such direction, and dependent rows have many.
template <class Real>
Matrix<Real> remove_sort_direction(const Matrix<Real>& components) {
  const Index pair_count = components.rows() - 1;
  if (components.cols() == 0) {
    return components;
  }
  const Matrix<Real> lagged = cross(view(components).middle_rows(0, pair_count),
                                    view(components).middle_rows(1, pair_count));
  const Spectrum<Real> spectrum =
      symmetric_eigen(plus_scaled(lagged, 1, view(lagged).transposed()));
  return product(view(components), view(spectrum.vectors).middle_cols(1, components.cols() - 1));
}

struct SerialCorrelation {
  /// The last lag at which rows are clearly positively correlated; 0 if they are independent.
  Index last_lag = 0;
  Index strongest_lag = 0;
  double strongest = 0;
};

/// Tests the sum of the squared autocorrelations of the unit `components` (Box and Pierce 1970).
/// The rows are independent if it is negligible, or within three times what chance gives. Pairs
/// with equal `labels` are already held out together, and do not count. Subtracting the means of
/// the `strata` has made the rows of each negatively correlated, which is allowed for.
template <class Real>
SerialCorrelation test_serial_correlation(const Matrix<Real>& components,
                                          const std::vector<Index>& labels, const Strata& strata) {
  constexpr Index max_lag = 12;
  constexpr double negligible_sum = 0.01;
  constexpr double negligible_correlation = 0.03;
  constexpr double min_standard_errors = 2;  // For one lag to count as correlated.
  constexpr double min_ratio_to_chance = 3;  // For the sum over all lags.
  const Index n = components.rows();
  const std::vector<Index> sizes = strata.count_rows(n);
  const Index stratum_count =
      sum_over(count(sizes), [&](Index s) { return sizes[static_cast<std::size_t>(s)] > 0; });
  const auto residual_rows = static_cast<double>(n - stratum_count);
  const double null_variance =
      1 / std::max(residual_rows * static_cast<double>(components.cols()), 1.0);
  SerialCorrelation result{.last_lag = 1};
  double sum = 0;
  for (Index lag = 1; lag <= max_lag && components.cols() > 0; ++lag) {
    const Vector<Real> products = compute_lagged_products(view(components), lag);
    double correlation = 0;
    for (Index i = 0; i < products.size(); ++i) {
      if (labels[static_cast<std::size_t>(i)] != labels[static_cast<std::size_t>(i + lag)]) {
        const auto size = static_cast<double>(sizes[static_cast<std::size_t>(strata[i])]);
        correlation += static_cast<double>(products(i)) / static_cast<double>(components.cols()) +
                       (strata[i] == strata[i + lag] ? 1 / (size * residual_rows) : 0);
      }
    }
    sum += square(correlation);
    if (correlation >
        std::max(negligible_correlation, min_standard_errors * std::sqrt(null_variance))) {
      result.last_lag = lag;
    }
    if (std::abs(correlation) > std::abs(result.strongest)) {
      result.strongest = correlation;
      result.strongest_lag = lag;
    }
  }
  return sum > negligible_sum + min_ratio_to_chance * max_lag * null_variance ? result
                                                                              : SerialCorrelation();
}

/// Correlated `noise` shows dependence at any lag. Replicate scans may share only their `signal`,
/// and then for a few rows; a signal that drifts slowly biases no held-out loss.
template <class Real>
SerialCorrelation find_serial_correlation(const Matrix<Real>& signal, const Matrix<Real>& noise,
                                          const std::vector<Index>& labels, const Strata& strata) {
  constexpr Index max_replicate_lag = 4;
  const SerialCorrelation in_noise =
      test_serial_correlation(remove_sort_direction(noise), labels, strata);
  if (in_noise.last_lag > 0) {
    return in_noise;
  }
  const SerialCorrelation in_signal =
      test_serial_correlation(remove_sort_direction(signal), labels, strata);
  return in_signal.last_lag <= max_replicate_lag && in_signal.strongest > 0 ? in_signal
                                                                            : SerialCorrelation();
}

/// Consecutive rows that are held out together.
struct RowRuns {
  std::vector<Index> ends;        ///< One past the last row of each run.
  double variance_inflation = 1;  ///< Of a covariance, by the correlation between rows.
};

/// The length of the longest start of `run` that holds at most half of the rows of each class.
inline Index limit_run_by_class(Range run, const Strata& classes,
                                const std::vector<Index>& class_sizes) {
  Numbering number;
  std::vector<Index> counts(static_cast<std::size_t>(run.size));
  for (Index i = run.first; i < run.end(); ++i) {
    const Index class_rows = ++counts[static_cast<std::size_t>(number(classes[i]))];
    if (2 * class_rows > class_sizes[static_cast<std::size_t>(classes[i])]) {
      return std::max<Index>(i - run.first, 1);
    }
  }
  return run.size;
}

/// Cuts the rows into at least six runs, of about three times the lag at which the correlation of
/// the `components` ends. Each is cut where the next row is least like the last, so replicates stay
/// together, and none holds out most of a class.
template <class Real>
RowRuns cut_into_runs(const Matrix<Real>& components, Index last_lag, const Strata& strata) {
  constexpr Index min_runs = 6;
  constexpr Index max_correlation_length = 200;
  constexpr Index correlation_lengths_per_run = 3;
  constexpr Real negligible_correlation = Real(0.05);
  const Index n = components.rows();
  const Matrix<Real> directions = normalise_rows(components);
  RowRuns result;
  const double null_square = 1 / static_cast<double>(components.cols() + 1);
  Index lag = 1;
  for (;
       lag < std::min(n / min_runs, max_correlation_length) &&
       (lag <= last_lag || compute_autocorrelation(view(components), lag) > negligible_correlation);
       ++lag) {
    const double mean_square =
        static_cast<double>(sum_squares(compute_lagged_products(view(directions), lag))) /
        static_cast<double>(n - lag);
    result.variance_inflation += 2 * std::max((mean_square - null_square) / (1 - null_square), 0.0);
  }
  const std::vector<Index> class_sizes = strata.count_rows(n);
  const Index length =
      std::max<Index>(std::min(correlation_lengths_per_run * lag, n / min_runs), 2);
  const Index max_deviation = length / 3;  // Of a run's size from `length`.
  const Vector<Real> similarities = compute_lagged_products(view(directions), 1);
  for (Index first = 0; first < n; first = result.ends.back()) {
    const Index earliest = first + length - max_deviation - 1;
    Index last = n - 1;
    if (earliest + length < n) {
      last = earliest +
             find_min_index(view(similarities).middle_rows(earliest, 2 * max_deviation + 1));
    }
    Range run{first, last + 1 - first};
    run.size = strata.are_classes ? limit_run_by_class(run, strata, class_sizes) : run.size;
    result.ends.push_back(run.end());
  }
  return result;
}

}  // namespace lfm::detail
