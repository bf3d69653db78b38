#pragma once

#include <lfm/detail/core/linalg/ordering.hpp>
#include <lfm/detail/core/numerics/random.hpp>
#include <lfm/detail/fit/data/columns.hpp>
#include <lfm/detail/fit/data/duplicates.hpp>

// Finds the rows that equal an earlier row. A repeat is a frequency: the later stages see each
// distinct row once, with the total weight of its occurrences.
namespace lfm::detail {

/// A few numbers for each row of all processes.
template <class Real>
struct RowSketch {
  Matrix<Real> projections;  ///< Random combinations of the standardised, active columns.
  Vector<Real> regressors;   ///< One of the regressors and the offset.
  Vector<Real> weights;
  Vector<Real> frequencies;
  Vector<Real> labels;  ///< The option `groups`, or NaN.
  /// A random sum over the missing active columns. The projections take those for their means.
  Vector<Real> missing_codes;
};

/// Adds to each entry of `sums` the `codes` of the active columns that its row of `block` lacks.
template <class Scalar, class Real>
void add_missing_codes(const Block<Scalar>& block, const Columns<Real>& columns,
                       View<const Real> codes, View<Real> sums) {
  constexpr Index max_entries = 1 << 20;
  for_each_piece({0, sums.rows}, block.is_sparse() ? sums.rows : max_entries / block.cols() + 1,
                 [&](Range rows) {
                   const MissingPattern<Scalar> missing =
                       columns.missing_in(block.middle_rows(rows), columns.is_active);
                   for (Index i = 0; i < rows.size; ++i) {
                     for (const int j : missing[i]) {
                       sums[rows.first + i] += codes[j];
                     }
                   }
                 });
}

/// Sketches the first `max_rows` rows, in one pass.
template <class Scalar, class Real>
RowSketch<Real> sketch_rows(Dataset<Scalar>& data, const Columns<Real>& columns, Index max_rows) {
  constexpr Index max_projections = 32;
  const Index m = std::min(columns.size(), max_projections);
  const Index width = m + (columns.regressors.empty() ? 0 : 1);
  Random random(4);
  Matrix<Real> directions = make_zeros<Real>(columns.size(), width);
  add_scaled(writable(directions).middle_cols(0, m),
             1 / std::sqrt(static_cast<Real>(columns.size())),
             normal_matrix<Real>(columns.size(), m, random));
  AlignedMatrix<Real> weights = on_all_columns(directions, columns);
  for (const Index j : columns.regressors) {
    weights.writable()(j, m) = static_cast<Real>(random.normal()) / columns.sd(j);
  }
  const Index n = std::clamp<Index>(max_rows - data.first_row(), 0, data.local_rows());
  const Matrix<Real> codes = normal_matrix<Real>(columns.has_nan ? data.cols() : 0, 1, random);
  auto table = zero_matrix<Matrix<Real>>(n, m + 5);
  data.next_pass().for_each_block([&](const Block<Scalar>& block) {
    if (const Index rows = std::min(block.rows(), n - block.first_row()); rows > 0) {
      block.middle_rows({0, rows}).project(
          columns.mean.data(), columns.has_nan, weights.view(),
          writable(table).block(block.first_row(), 0, rows, width));
      if (columns.has_nan) {
        add_missing_codes(block, columns, view(codes),
                          writable(table).block(block.first_row(), m + 4, rows, 1));
      }
    }
  });
  const FitOptions<Scalar>& options = data.options();
  for (Index i = 0; i < n; ++i) {
    table(i, m + 1) = data.weight(i);
    table(i, m + 2) = options.frequencies.size() == 0 ? 1 : options.frequencies(i);
    table(i, m + 3) = options.groups.empty()
                          ? not_a_number<Real>
                          : static_cast<Real>(options.groups[static_cast<std::size_t>(i)]);
  }
  table = data.communicator().stack(std::move(table));
  const auto copy_column = [&](Index c) { return to_vector(view(table).col(c)); };
  return {to_matrix(view(table).middle_cols(0, m)),
          copy_column(m),
          copy_column(m + 1),
          copy_column(m + 2),
          copy_column(m + 3),
          copy_column(m + 4)};
}

/// For each row, the first row with positive weight and the same `signatures`, which may be itself.
template <class Real>
std::vector<Index> find_originals(const Matrix<Real>& signatures, const Vector<Real>& weights) {
  constexpr Real rounding = Real(1e-9);  // Of the signatures, whose entries have variance near 1.
  std::vector<Index> originals;
  std::vector<Index> used;
  for (Index i = 0; i < weights.size(); ++i) {
    originals.push_back(i);
    if (weights(i) > 0) {
      used.push_back(i);
    }
  }
  for (const Duplicate pair :
       find_duplicates<Real>(select_rows(signatures, used), rounding,
                             [](Duplicate candidate) { return candidate.ratio > 0; })) {
    originals[static_cast<std::size_t>(used[static_cast<std::size_t>(pair.column)])] =
        used[static_cast<std::size_t>(pair.original)];
  }
  return originals;
}

template <class Real>
struct RepeatedRows {
  std::vector<Index> originals;  ///< The first row that is equal in all columns.
  /// The first that is equal in the active columns, whatever its regressors are.
  std::vector<Index> active_originals;
  std::vector<Index> distinct;  ///< The rows with positive weight that are their own original.
  Vector<Real> weights;         ///< Of each row as it was given.
  Vector<Real> frequencies;
  Vector<Real> merged_weights;  ///< Of all occurrences of a distinct row, and 0 for the others.
  Index repeat_count = 0;
  bool has_frequencies = false;
  /// Whether rows are equal by chance, as the cells of a design are. Their occurrences are then
  /// independent observations; otherwise they are copies of one.
  bool is_design = false;

  Index original(Index row) const { return originals[static_cast<std::size_t>(row)]; }

  /// The factor that limits the total weight of copies to the number of distinct rows.
  Real compute_weight_scale() const {
    return is_design || (repeat_count == 0 && !has_frequencies)
               ? 1
               : std::min(static_cast<Real>(distinct.size()) / sum_entries(weights), Real(1));
  }
};

/// The logarithm of the probability that two rows would be equal if each column were permuted
/// independently. It takes a pass over evenly spaced distinct rows and active columns.
template <class Scalar, class Real>
double estimate_log_match_probability(Dataset<Scalar>& data, const Columns<Real>& columns,
                                      const RepeatedRows<Real>& repeats) {
  constexpr Index max_rows = 256;
  constexpr Index max_columns = 256;
  const Index height = std::min(count(repeats.distinct), max_rows);
  const Index width = std::min(columns.size(), max_columns);
  const auto row_index = [&](Index r) {
    return repeats.distinct[static_cast<std::size_t>(Count{r} * count(repeats.distinct) / height)];
  };
  Matrix<Real> values = make_zeros<Real>(height, width);
  Index next = 0;
  data.next_pass().for_each_block([&](const Block<Scalar>& block) {
    const Index first = data.first_row() + block.first_row();
    for (; next < height && row_index(next) < first + block.rows(); ++next) {
      for (Index c = 0; c < width && row_index(next) >= first; ++c) {
        const Real value = block(row_index(next) - first,
                                 columns[static_cast<Index>(Count{c} * columns.size() / width)]);
        values(next, c) = std::isnan(value) ? infinity<Real> : value;
      }
    }
  });
  data.communicator().sum(values);

  // Each distinct row counts once, or a row with a high frequency would pass for a common cell.
  double log_match_probability = 0;
  for (Index c = 0; c < width; ++c) {
    const View<const Real> column = view(values).col(c);
    const std::vector<Index> order = compute_stable_order(column);
    double probability = 0;
    for (Index first = 0, end = 0; first < height; first = end) {
      end = find_end_of_ties(column, order, first);
      probability += square(static_cast<double>(end - first) / static_cast<double>(height));
    }
    log_match_probability += std::log(probability);
  }
  return log_match_probability * static_cast<double>(columns.size()) / static_cast<double>(width);
}

/// Whether chance explains the equal rows: it would give a quarter of their pairs. The columns of a
/// design often determine each other, so one pair is enough if the cells are larger than copying
/// or resampling makes them.
template <class Real>
bool are_equal_by_chance(const RepeatedRows<Real>& repeats, double match_probability) {
  constexpr double min_cell_rows = 5;
  constexpr double min_chance_fraction = 0.25;
  Vector<Real> cell_rows = make_zeros<Real>(repeats.frequencies.size());
  for (Index i = 0; const Index original : repeats.active_originals) {
    cell_rows(original) += repeats.frequencies(i++);
  }
  const auto total = static_cast<double>(sum_entries(cell_rows));
  const double observed_pairs = (static_cast<double>(sum_squares(cell_rows)) - total) / 2;
  const double expected_pairs = match_probability * square(total) / 2;
  const bool has_large_cells =
      total >= min_cell_rows * static_cast<double>(count_entries_above(cell_rows, 0));
  return expected_pairs > 1 &&
         (has_large_cells || expected_pairs >= min_chance_fraction * observed_pairs);
}

template <class Scalar, class Real>
RepeatedRows<Real> find_repeated_rows(Dataset<Scalar>& data, const Columns<Real>& columns,
                                      const RowSketch<Real>& sketch) {
  RepeatedRows<Real> repeats;
  repeats.weights = sketch.weights;
  repeats.frequencies = sketch.frequencies;
  Matrix<Real> signatures = sketch.projections;
  add_scaled(writable(signatures).col(0), 1, sketch.missing_codes);
  repeats.active_originals = find_originals(signatures, sketch.weights);
  repeats.originals =
      columns.regressors.empty()
          ? repeats.active_originals
          : find_originals(side_by_side(std::move(signatures), view(sketch.regressors)),
                           sketch.weights);
  repeats.merged_weights = make_zeros<Real>(sketch.weights.size());
  bool has_equal_rows = false;
  for (Index i = 0; i < sketch.weights.size(); ++i) {
    has_equal_rows = has_equal_rows || repeats.active_originals[static_cast<std::size_t>(i)] != i;
    if (sketch.weights(i) == 0) {
      repeats.frequencies(i) = 0;
      continue;
    }
    repeats.merged_weights(repeats.original(i)) += sketch.weights(i);
    repeats.has_frequencies = repeats.has_frequencies || sketch.frequencies(i) != 1;
    if (repeats.original(i) == i) {
      repeats.distinct.push_back(i);
    } else {
      ++repeats.repeat_count;
    }
  }
  repeats.is_design =
      (has_equal_rows || repeats.has_frequencies) &&
      are_equal_by_chance(repeats,
                          std::exp(estimate_log_match_probability(data, columns, repeats)));
  return repeats;
}

}  // namespace lfm::detail
