#pragma once

#include <lfm/detail/fit/data/fold_assignment.hpp>
#include <lfm/detail/fit/data/row_groups.hpp>
#include <limits>
#include <vector>

namespace lfm::detail {

/// The folds of `assign_folds`, which keep groups and repeated rows together.
template <class Scalar>
std::vector<Index> assign_dataset_folds(Dataset<Scalar>& data, Index fold_count,
                                        const Vector<double>& strata) {
  using Real = Wide<Scalar>;
  check_at_least(data.where(), "folds", fold_count, 2);
  const Columns<Real> columns = classify_columns<Scalar>(
      data.where(), MomentsPass<Scalar>(data, 1).finish(), data.options().noise_floor);
  if (strata.size() > 0) {
    check_size(data.where(), "strata", strata.size(), "entries", data.local_rows(), "row of X");
  }
  const RowSketch<Real> sketch = sketch_rows(data, columns, std::numeric_limits<Index>::max());
  RepeatedRows<Real> repeats = find_repeated_rows(data, columns, sketch);
  fill(repeats.weights, 1);  // A row without values still belongs to its group.
  const std::vector<Index> groups = group_repeats_and_labels(repeats, sketch.labels).find_all();
  if (const Index group_count = count_distinct(groups); group_count < fold_count) {
    invalid(data.where(), "folds is ", fold_count, " but X has ", group_count,
            group_count == count(groups) ? " rows" : " groups of rows, with repeats joined");
  }
  return assign_groups_to_folds(groups, {strata.data(), strata.data() + strata.size()}, fold_count);
}

}  // namespace lfm::detail
