#pragma once

#include <algorithm>
#include <cmath>
#include <lfm/detail/core/linalg/ordering.hpp>
#include <lfm/detail/core/numerics/numbering.hpp>
#include <vector>

// Divides rows by their outcome.
namespace lfm::detail {

struct Strata {
  std::vector<Index> labels{};  ///< From 0, for each row; empty if there is one stratum.
  Index size = 1;
  bool are_classes = false;

  Index operator[](Index row) const {
    return labels.empty() ? 0 : labels[static_cast<std::size_t>(row)];
  }

  /// The size of each stratum.
  std::vector<Index> count_rows(Index row_count) const {
    std::vector<Index> sizes(static_cast<std::size_t>(size));
    for (Index i = 0; i < row_count; ++i) {
      ++sizes[static_cast<std::size_t>((*this)[i])];
    }
    return sizes;
  }
};

/// A stratum for each class in order of first appearance, and one for the rows without a class.
template <class Real>
Strata stratify_classes(const Vector<Real>& classes) {
  Numbering number;
  Strata strata{.are_classes = true};
  for (Index i = 0; i < classes.size(); ++i) {
    strata.labels.push_back(number(std::isnan(classes(i)) ? -1 : static_cast<Index>(classes(i))));
  }
  strata.size = number.size();
  return strata;
}

/// Bins of at least `bin_rows` consecutive values of `outcome`. Equal values share a bin, and a
/// value that `level_rows` rows have is alone in its own. Stratum 0 holds the missing outcomes.
template <class Real>
Strata stratify_values(const Vector<Real>& outcome, Index bin_rows, Index level_rows) {
  std::vector<Index> rows;
  for (Index i = 0; i < outcome.size(); ++i) {
    if (!std::isnan(outcome(i))) {
      rows.push_back(i);
    }
  }
  const Vector<Real> values = select_entries(outcome, rows);
  const std::vector<Index> order = compute_stable_order(view(values));
  Strata strata{std::vector<Index>(static_cast<std::size_t>(outcome.size()))};
  Index filled = bin_rows;
  for (Index first = 0, end = 0; first < values.size(); first = end) {
    end = find_end_of_ties(view(values), order, first);
    const bool has_own_bin = end - first >= level_rows;
    if (filled >= bin_rows || has_own_bin) {
      ++strata.size;
      filled = 0;
    }
    for (Index i = first; i < end; ++i) {
      const Index row = rows[static_cast<std::size_t>(order[static_cast<std::size_t>(i)])];
      strata.labels[static_cast<std::size_t>(row)] = strata.size - 1;
    }
    filled += has_own_bin ? bin_rows : end - first;
  }
  return strata;
}

/// Whether at least nine in ten changes from one row to the next have the same sign, as in a sorted
/// file or a few sorted files joined.
template <class Real>
bool is_nearly_sorted(const Vector<Real>& outcome) {
  constexpr Index min_changes_per_reversal = 10;
  Index ascents = 0;
  Index descents = 0;
  Real previous = not_a_number<Real>;
  for (Index i = 0; i < outcome.size(); ++i) {
    const Real value = outcome(i);
    ascents += value > previous ? 1 : 0;
    descents += value < previous ? 1 : 0;
    previous = std::isnan(value) ? previous : value;
  }
  return min_changes_per_reversal * std::min(ascents, descents) <= ascents + descents;
}

/// The strata by which the rows may have been ordered: the classes, or bins of a sorted outcome. Of
/// several outcomes, that with the fewest changes of stratum from row to row is taken.
template <class Real>
Strata find_ordering_strata(const Matrix<Real>& outcomes, bool has_classes) {
  // Twenty bins leave under 1% of a monotone trend. Up to five equal outcomes in a row are more
  // often replicate scans than a level of the outcome.
  constexpr Index bin_count = 20;
  constexpr Index min_bin_rows = 10;
  constexpr Index min_level_rows = 6;
  const Index n = outcomes.rows();
  Strata best;
  Index min_changes = n;
  for (Index c = 0; c < outcomes.cols(); ++c) {
    const Vector<Real> outcome = to_vector(view(outcomes).col(c));
    if (!has_classes && !is_nearly_sorted(outcome)) {
      continue;
    }
    Strata strata = has_classes ? stratify_classes(outcome)
                                : stratify_values(outcome, std::max(n / bin_count, min_bin_rows),
                                                  min_level_rows);
    Index changes = 0;
    for (Index i = 1; i < n; ++i) {
      changes += strata[i] != strata[i - 1] ? 1 : 0;
    }
    if (changes > 0 && changes < min_changes) {
      min_changes = changes;
      best = std::move(strata);
    }
  }
  return best;
}

}  // namespace lfm::detail
