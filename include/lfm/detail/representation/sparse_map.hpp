#pragma once

#include <Eigen/SparseCore>
#include <lfm/detail/model/duplicates.hpp>
#include <utility>

namespace lfm::detail {

template <class Real>
struct SparseEntry {
  int row;
  int column;
  Real value;
};

/// The entries of `map` in column order, with the weight of each duplicate added to its originals.
template <class Real, class Scalar>
std::vector<SparseEntry<Real>> fold_sparse_map(
    const Eigen::SparseMatrix<Scalar, Eigen::ColMajor, int>& map,
    const std::vector<Duplicate>& duplicates) {
  // A linked list, for each original, of the entries of `duplicates` that name it.
  std::vector<Index> first_term(duplicates.empty() ? 0 : static_cast<std::size_t>(map.cols()), -1);
  std::vector<Index> next_term(duplicates.size());
  for (std::size_t t = duplicates.size(); t-- > 0;) {
    next_term[t] = std::exchange(first_term[static_cast<std::size_t>(duplicates[t].original)],
                                 static_cast<Index>(t));
  }
  const int* const starts = map.outerIndexPtr();
  std::vector<SparseEntry<Real>> entries;
  entries.reserve(static_cast<std::size_t>(starts[map.cols()]));
  std::vector<Index> last_entries(static_cast<std::size_t>(map.rows()), -1);
  for (int j = 0; j < map.cols(); ++j) {
    const Index column_start = count(entries);
    const auto add_column = [&](Index source, Real ratio) {
      for (int offset = starts[source]; offset < starts[source + 1]; ++offset) {
        const int row = map.innerIndexPtr()[offset];
        Index& last_entry = last_entries[static_cast<std::size_t>(row)];
        if (last_entry < column_start) {
          last_entry = count(entries);
          entries.push_back({row, j, 0});
        }
        Real& weight = entries[static_cast<std::size_t>(last_entry)].value;
        weight = fold_weight(weight, ratio * map.valuePtr()[offset]);
      }
    };
    add_column(j, 1);
    for (Index t = duplicates.empty() ? -1 : first_term[static_cast<std::size_t>(j)]; t >= 0;
         t = next_term[static_cast<std::size_t>(t)]) {
      const Duplicate term = duplicates[static_cast<std::size_t>(t)];
      add_column(term.column, term.ratio);
    }
  }
  return entries;
}

/// A A', for the matrix A with `row_count` rows and these `entries` in column order.
template <class Real>
Matrix<Real> compute_row_gram(const std::vector<SparseEntry<Real>>& entries, Index row_count) {
  Matrix<Real> gram = make_zeros<Real>(row_count, row_count);
  const View<Real> sums = writable(gram);
  std::size_t column_start = 0;
  for (std::size_t a = 0; a < entries.size(); ++a) {
    column_start = entries[a].column == entries[column_start].column ? column_start : a;
    for (std::size_t b = column_start; b < entries.size() && entries[b].column == entries[a].column;
         ++b) {
      sums(entries[b].row, entries[a].row) += entries[a].value * entries[b].value;
    }
  }
  return gram;
}

}  // namespace lfm::detail
