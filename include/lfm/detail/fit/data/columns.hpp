#pragma once

#include <algorithm>
#include <lfm/detail/core/linalg/entrywise.hpp>
#include <lfm/detail/core/linalg/ordering.hpp>
#include <lfm/detail/fit/data/moments.hpp>
#include <lfm/detail/model/ignored_columns.hpp>
#include <numbers>
#include <optional>
#include <span>
#include <vector>

// Decides which columns the estimator sees. It works on those alone, standardised, which is why
// its answer does not depend on units.
namespace lfm::detail {

/// The entry that has a `fraction` of the `values` below it.
template <class Real>
Real quantile_of(Vector<Real> values, double fraction) {
  const auto index = static_cast<Index>(fraction * static_cast<double>(values.size()));
  std::nth_element(values.data(), values.data() + index, values.data() + values.size());
  return values(index);
}

template <class Real>
struct Columns {
  Real observations = 0;
  Index rows = 0;
  bool has_nan = false;
  std::vector<int> incomplete;  ///< Of all k, those that lack a value in a row that counts.
  Vector<Real> mean;            ///< Of all k.
  Vector<Real> sd;              ///< Of all k; 0 for a constant or empty one.
  std::vector<char> is_active;  ///< Of all k; empty if they all are.
  std::vector<Index> active;    ///< The rest of the members have an entry for each of these.
  Vector<Real> observed;
  Vector<Real> counts;
  Matrix<Real> directions;        ///< Where to start looking for the factors; may have no columns.
  std::vector<Index> regressors;  ///< Excluded from the factors, as independent normals...
  Real regressor_deviance = 0;    ///< ...which add this to -2 log likelihood.
  std::vector<Index> constant;
  std::vector<Index> empty;
  std::vector<Index> scarce;
  std::vector<Duplicate> duplicates;

  Index size() const { return count(active); }
  Index operator[](Index position) const { return active[static_cast<std::size_t>(position)]; }
  bool is_complete() const { return size() == 0 || find_min(observed) == 1; }
  /// The fraction of the active columns' weight that has a value.
  Real observed_fraction() const { return average_entries(observed); }

  /// Whether so few columns lack values that a pass can look at just those.
  bool is_nearly_complete() const { return 32 * (count(incomplete) - 1) < sd.size(); }
  PanelUse panel_use() const {
    return is_nearly_complete() ? PanelUse::twice : PanelUse::row_by_row;
  }
  template <class Scalar>
  MissingPattern<Scalar> missing_in(const Block<Scalar>& panel,
                                    std::span<const char> is_included = {}) const {
    return is_nearly_complete() ? MissingPattern<Scalar>(panel, is_included, incomplete)
                                : MissingPattern<Scalar>(panel, is_included);
  }

  /// The position of a column among the active ones, if it is one.
  std::optional<Index> position(Index column) const {
    const auto match = std::ranges::lower_bound(active, column);
    return match != active.end() && *match == column
               ? std::optional(static_cast<Index>(match - active.begin()))
               : std::nullopt;
  }

  /// The entries of a k-vector for the active columns.
  Vector<Real> select(const Vector<Real>& all) const { return select_entries(all, active); }

  /// Excludes active columns as copies or sums of others, given by their positions and
  /// standardised.
  void exclude_duplicates(const std::vector<Duplicate>& copies) {
    if (copies.empty()) {
      return;
    }
    std::vector<char> is_copy(active.size());
    for (const Duplicate copy : copies) {
      is_copy[static_cast<std::size_t>(copy.column)] = 1;
      const Index column = (*this)[copy.column];
      const Index original = (*this)[copy.original];
      duplicates.push_back(
          {column, original, static_cast<double>(copy.ratio * sd(column) / sd(original))});
    }
    resolve_originals();
    remove(is_copy);
  }

  /// Excludes the columns with far fewer values than most, and too few for their parameters. The
  /// factors would fit one almost exactly, and it would then outweigh all others in any new row.
  void exclude_scarce(Index factors) {
    constexpr Index min_values_per_coefficient = 4;
    constexpr Real min_fraction_of_median = Real(0.5);
    if (is_complete()) {
      return;
    }
    const Real min_count = std::min(
        min_fraction_of_median * quantile_of(counts, 0.5),
        static_cast<Real>(min_values_per_coefficient * (factors + 1)) - Real{count_tolerance});
    std::vector<char> is_scarce(active.size());
    for (Index j = 0; j < size(); ++j) {
      if (counts(j) < min_count) {
        is_scarce[static_cast<std::size_t>(j)] = 1;
        scarce.push_back((*this)[j]);
      }
    }
    remove(is_scarce);
    std::vector<Duplicate> retained;
    for (const Duplicate& copy : duplicates) {
      if (position(copy.original)) {
        retained.push_back(copy);
      } else {
        scarce.push_back(copy.column);
      }
    }
    duplicates = std::move(retained);
  }

  void remove(const std::vector<char>& is_excluded) {
    std::vector<Index> retained;
    for (Index j = 0; j < size(); ++j) {
      if (is_excluded[static_cast<std::size_t>(j)] == 0) {
        active[retained.size()] = (*this)[j];
        retained.push_back(j);
      }
    }
    if (count(retained) < size()) {
      active.resize(retained.size());
      observed = select_entries(observed, retained);
      counts = select_entries(counts, retained);
      directions = select_rows(directions, retained);
      mark_active();
    }
  }

  void mark_active() {
    if (size() < sd.size()) {
      is_active.assign(static_cast<std::size_t>(sd.size()), 0);
      for (const Index j : active) {
        is_active[static_cast<std::size_t>(j)] = 1;
      }
    }
  }

  /// Sorts the duplicates by column, and replaces each original that is itself a copy or a sum by
  /// its own originals.
  void resolve_originals() {
    const Vector<Real> keys = generate_vector(count(duplicates), [&](Index i) {
      return static_cast<Real>(duplicates[static_cast<std::size_t>(i)].column);
    });
    std::vector<Duplicate> sorted;
    sorted.reserve(duplicates.size());
    for (const Index i : compute_stable_order(view(keys))) {
      sorted.push_back(duplicates[static_cast<std::size_t>(i)]);
    }
    // The terms of column j are those from offsets[j] to offsets[j + 1].
    std::vector<Index> offsets(static_cast<std::size_t>(sd.size() + 1));
    for (const Duplicate& copy : sorted) {
      ++offsets[static_cast<std::size_t>(copy.column + 1)];
    }
    for (std::size_t j = 1; j < offsets.size(); ++j) {
      offsets[j] += offsets[j - 1];
    }
    duplicates.clear();
    std::vector<Duplicate> pending;
    for (const Duplicate& first : sorted) {
      for (pending.push_back(first); !pending.empty();) {
        const Duplicate copy = pending.back();
        pending.pop_back();
        const auto original = static_cast<std::size_t>(copy.original);
        if (offsets[original] == offsets[original + 1]) {
          duplicates.push_back(copy);
        }
        for (Index i = offsets[original]; i < offsets[original + 1]; ++i) {
          const Duplicate& term = sorted[static_cast<std::size_t>(i)];
          pending.push_back({copy.column, term.original, copy.ratio * term.ratio});
        }
      }
    }
  }
};

/// The active columns of a dense block, standardised.
template <class Scalar, class Real>
Matrix<Real> standardised(const Block<Scalar>& block, const Columns<Real>& columns) {
  const View<const Scalar> x = block.dense();
  auto result = large_matrix<Matrix<Real>>(x.rows, columns.size());
  const View<Real> entries = writable(result);
  for (Index c = 0; const Index j : columns.active) {
    const Real mean = columns.mean(j);
    const Real scale = 1 / columns.sd(j);
    for (Index i = 0; i < x.rows; ++i) {
      entries(i, c) = (x(i, j) - mean) * scale;
    }
    ++c;
  }
  return result;
}

/// Directions on the standardised, active columns, as weights on all the columns of the data.
template <class Real>
AlignedMatrix<Real> on_all_columns(const Matrix<Real>& directions, const Columns<Real>& columns) {
  AlignedMatrix<Real> all(columns.sd.size(), directions.cols());
  const Vector<Real> scale = compute_reciprocals(columns.select(columns.sd));
  parallel_each(directions.cols(), 16 * columns.size(), [&](Index c) {
    const View<const Real> from = view(directions).col(c);
    const View<const Real> factors = view(scale);
    const View<Real> to = all.writable().col(c);
    for (Index j = 0; j < from.rows; ++j) {
      to[columns[j]] = from[j] * factors[j];
    }
  });
  return all;
}

/// Sums over the rows for all columns, as means for the standardised, active ones.
template <class Real>
Matrix<Real> on_active_columns(Matrix<Real> sums, const Columns<Real>& columns) {
  const Vector<Real> scale = generate_vector(
      columns.size(), [&](Index j) { return 1 / (columns.observations * columns.sd(columns[j])); });
  const Index width = sums.cols();
  parallel_each(width, 16 * columns.size(), [&](Index c) {
    const View<const Real> factors = view(scale);
    const View<Real> column = writable(sums).col(c);
    for (Index j = 0; j < factors.rows; ++j) {
      column[j] = column[columns[j]] * factors[j];
    }
  });
  return truncate_matrix(std::move(sums), columns.size(), width);
}

/// Sorts columns into empty, constant and active ones, and checks that a `Scalar` model can hold
/// them.
template <class Scalar, class Real>
Columns<Real> classify_columns(std::string_view function_name, Moments<Real> moments,
                               double noise_floor, const std::vector<Index>& regressors = {}) {
  if (moments.rows < 2) {
    invalid(function_name, "X has ", moments.rows,
            " rows with values and positive weight but needs at least 2");
  }
  std::vector<char> is_regressor(static_cast<std::size_t>(moments.mean.size()));
  for (const Index j : regressors) {
    is_regressor[static_cast<std::size_t>(j)] = 1;
  }
  Columns<Real> columns;
  columns.observations = moments.observations;
  columns.rows = moments.rows;
  columns.has_nan = moments.has_nan;
  columns.sd = compute_sqrt(moments.variance);
  columns.mean = std::move(moments.mean);
  for (Index j = 0; j < columns.sd.size(); ++j) {
    if (moments.observed(j) < 1) {
      columns.incomplete.push_back(static_cast<int>(j));
    }
    const Real variance = moments.variance(j);
    const Real rounding = 8 * epsilon<Real> * std::abs(columns.mean(j));
    const bool underflows = variance == 0 && moments.signatures.cols() > 0 &&
                            std::abs(moments.signatures(j, 0)) > 16 * rounding;
    if (moments.observed(j) == 0 || (columns.sd(j) <= rounding && !underflows)) {
      (moments.observed(j) == 0 ? columns.empty : columns.constant).push_back(j);
      columns.sd(j) = 0;
    } else if (variance * noise_floor >= std::numeric_limits<Scalar>::min() &&
               variance <= std::numeric_limits<Scalar>::max() / 16) {
      if (is_regressor[static_cast<std::size_t>(j)] != 0) {
        columns.regressors.push_back(j);
        columns.regressor_deviance +=
            moments.observed(j) * (1 + std::log(2 * std::numbers::pi_v<Real> * variance));
      } else {
        columns.active.push_back(j);
      }
    } else {
      out_of_domain(function_name, "column ", j, " of X is too ", variance < 1 ? "small" : "large",
                    " for its variance to be represented; change its units");
    }
  }
  if (columns.active.empty()) {
    out_of_domain(function_name, "every column of X is constant",
                  regressors.empty() ? " or empty" : ", empty or a regressor",
                  ", so there are no factors to fit");
  }
  columns.mark_active();
  columns.observed = columns.select(moments.observed);
  columns.counts = columns.select(moments.counts);
  const Index width = moments.signatures.cols();
  const View<Real> signatures = writable(moments.signatures);
  const View<const Real> sd = view(columns.sd);
  for (Index c = 0; c < width; ++c) {
    for (Index j = 0; j < columns.size(); ++j) {
      signatures(j, c) = signatures(columns[j], c) / sd[columns[j]];
    }
  }
  columns.directions = truncate_matrix(std::move(moments.signatures), columns.size(), width);
  return columns;
}

}  // namespace lfm::detail
