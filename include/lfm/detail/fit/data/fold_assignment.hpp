#pragma once

#include <algorithm>
#include <cmath>
#include <lfm/detail/core/linalg/ordering.hpp>
#include <lfm/detail/core/numerics/numbering.hpp>
#include <vector>

// Stratified group k-fold assignment, for the cross-validation inside a fit and for `assign_folds`.
namespace lfm::detail {

/// For each row, the number of rows with its value of `strata`.
template <class Real>
std::vector<Index> count_stratum_rows(View<const Real> strata) {
  const std::vector<Index> order = compute_stable_order(strata);
  std::vector<Index> sizes(order.size());
  for (Index first = 0, end = 0; first < strata.rows; first = end) {
    end = find_end_of_ties(strata, order, first);
    for (Index i = first; i < end; ++i) {
      sizes[static_cast<std::size_t>(order[static_cast<std::size_t>(i)])] = end - first;
    }
  }
  return sizes;
}

/// The fold of each group, whose stratum, key and size are a row of `table`.
template <class Real>
std::vector<Index> balance_folds(View<const Real> table, Index fold_count) {
  Matrix<Real> loads = make_zeros<Real>(fold_count, 2);
  const View<Real> stratum_rows = writable(loads).col(0);
  const View<Real> total_rows = writable(loads).col(1);
  const auto has_higher_load = [&](Index a, Index b) {
    if (stratum_rows[a] != stratum_rows[b]) {
      return stratum_rows[a] > stratum_rows[b];
    }
    return total_rows[a] != total_rows[b] ? total_rows[a] > total_rows[b] : a > b;
  };
  const auto push_fold = [&](std::vector<Index>& heap, Index fold) {
    heap.push_back(fold);
    std::push_heap(heap.data(), heap.data() + heap.size(), has_higher_load);
  };
  // Min-heaps of the folds without and with rows of the current stratum.
  std::vector<Index> unused = make_indices(fold_count);
  std::vector<Index> used;
  std::vector<Index> folds(static_cast<std::size_t>(table.rows));
  Real stratum = -infinity<Real>;
  for (const Index group : compute_stable_order(table.middle_cols(0, 2))) {
    for (; table(group, 0) != stratum && !used.empty(); used.pop_back()) {
      stratum_rows[used.back()] = 0;
      push_fold(unused, used.back());
    }
    stratum = table(group, 0);
    std::vector<Index>& heap = unused.empty() ? used : unused;
    std::pop_heap(heap.data(), heap.data() + heap.size(), has_higher_load);
    const Index fold = heap.back();
    heap.pop_back();
    stratum_rows[fold] += table(group, 2);
    total_rows[fold] += table(group, 2);
    push_fold(used, fold);
    folds[static_cast<std::size_t>(group)] = fold;
  }
  return folds;
}

/// The fold of each row. Rows with the same entry in `groups` share a fold. Stratum by stratum, in
/// ascending order, each group goes to the fold that has the fewest rows of that stratum, and then
/// the fewest rows in all. A group that spans strata belongs to its rarest one. `strata` may be
/// empty, and NaN is a stratum of its own. Within a stratum the groups go by their minimum of
/// `keys`, which may be empty too, and then by their first row.
inline std::vector<Index> assign_groups_to_folds(const std::vector<Index>& groups,
                                                 std::vector<double> strata, Index fold_count,
                                                 std::vector<double> keys = {}) {
  strata.resize(groups.size());
  keys.resize(groups.size());
  for (double& stratum : strata) {
    stratum = std::isnan(stratum) ? infinity<double> : stratum;
  }
  const std::vector<Index> stratum_sizes =
      count_stratum_rows(View<const double>{strata.data(), count(strata), 1});
  Matrix<double> storage = make_zeros<double>(count(groups), 3);
  const View<double> table = writable(storage);
  std::vector<Index> min_stratum_sizes(groups.size());
  Numbering number;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const Index group = number(groups[i]);
    const bool is_new = table(group, 2) == 0;
    Index& min_stratum_size = min_stratum_sizes[static_cast<std::size_t>(group)];
    if (is_new || stratum_sizes[i] < min_stratum_size) {
      min_stratum_size = stratum_sizes[i];
      table(group, 0) = strata[i];
    }
    table(group, 1) = is_new ? keys[i] : std::min(table(group, 1), keys[i]);
    ++table(group, 2);
  }
  const std::vector<Index> group_folds =
      balance_folds(view(table).middle_rows(0, number.size()), fold_count);
  std::vector<Index> folds = groups;
  for (Index& entry : folds) {
    entry = group_folds[static_cast<std::size_t>(number(entry))];
  }
  return folds;
}

}  // namespace lfm::detail
