#pragma once

#include <algorithm>
#include <lfm/detail/core/linalg/operations.hpp>
#include <vector>

namespace lfm::detail {

/// The row indices of `keys` in ascending lexicographic order, with ties in their original order.
/// No key may be NaN. Sorting through this function compiles `std::sort` once for each number type.
template <class Real>
std::vector<Index> compute_stable_order(View<const Real> keys) {
  std::vector<Index> order = make_indices(keys.rows);
  std::sort(order.data(), order.data() + order.size(), [&keys](Index a, Index b) {
    for (Index c = 0; c < keys.cols; ++c) {
      if (keys(a, c) != keys(b, c)) {
        return keys(a, c) < keys(b, c);
      }
    }
    return a < b;
  });
  return order;
}

/// The end of the run of equal keys that starts at position `first` of the sorted `order`.
template <class Real>
Index find_end_of_ties(View<const Real> keys, const std::vector<Index>& order, Index first) {
  const Index* const rows = order.data();
  Index end = first + 1;
  while (end < count(order) && keys[rows[end]] == keys[rows[first]]) {
    ++end;
  }
  return end;
}

}  // namespace lfm::detail
