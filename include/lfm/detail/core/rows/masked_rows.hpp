#pragma once

#include <lfm/detail/core/linalg/kernels/range.hpp>
#include <lfm/detail/core/rows/block.hpp>
#include <span>

namespace lfm::detail {

/// The entries in `row`, of `entries` in ascending order.
inline std::span<const EntryIndex> get_row_entries(std::span<const EntryIndex> entries, Index row) {
  const EntryIndex* const end = entries.data() + entries.size();
  const auto precedes = [](EntryIndex entry, Index bound) { return entry.row < bound; };
  const EntryIndex* const first = std::lower_bound(entries.data(), end, row, precedes);
  return {first, std::lower_bound(first, end, row + 1, precedes)};
}

/// A copy of some rows of a block, dense or sparse as it is, with NaN in place of some entries.
template <class Scalar>
class MaskedRows {
 public:
  /// `rows` and `masked` ascend, and each of `masked` is in one of `rows`.
  MaskedRows(const Block<Scalar>& source, std::span<const Index> rows,
             std::span<const EntryIndex> masked)
      : source_(source), row_count_(count(rows)), first_row_(source.first_row() + rows.front()) {
    values_.reserve(source.is_sparse() ? 0 : rows.size() * static_cast<std::size_t>(source.cols()));
    for (const Index row : rows) {
      const std::span<const EntryIndex> entries = get_row_entries(masked, row);
      source.is_sparse() ? append_sparse(row, entries) : append_dense(row, entries);
    }
  }

  Block<Scalar> block() const {
    if (!source_.is_sparse()) {
      return Block<Scalar>(
          View<const Scalar>{values_.data(), row_count_, source_.cols(), source_.cols(), 1},
          first_row_);
    }
    SparseRows<Scalar> sparse = source_.sparse();
    sparse.starts = starts_.data();
    sparse.columns = columns_.data();
    sparse.values = values_.data();
    sparse.rows = row_count_;
    return Block<Scalar>(sparse, first_row_);
  }

 private:
  void append_dense(Index row, std::span<const EntryIndex> masked) {
    const std::size_t offset = values_.size();
    values_.resize(offset + static_cast<std::size_t>(source_.cols()));
    Scalar* copy = values_.data() + offset;
    const View<const Scalar> x = source_.dense();
    for (Index j = 0; j < x.cols; ++j) {
      copy[j] = x(row, j);
    }
    for (const EntryIndex entry : masked) {
      copy[entry.column] = not_a_number<Scalar>;
    }
  }

  /// A masked entry may be a zero that is not stored.
  void append_sparse(Index row, std::span<const EntryIndex> masked) {
    const auto append = [&](Index column, Scalar value) {
      columns_.push_back(static_cast<int>(column));
      values_.push_back(value);
    };
    auto next = masked.begin();
    source_.sparse().for_each_in_row(row, [&](Index column, Scalar value) {
      bool is_masked = false;
      for (; next != masked.end() && next->column <= column; ++next) {
        append(next->column, not_a_number<Scalar>);
        is_masked = next->column == column;
      }
      if (!is_masked) {
        append(column, value);
      }
    });
    for (; next != masked.end(); ++next) {
      append(next->column, not_a_number<Scalar>);
    }
    starts_.push_back(static_cast<int>(columns_.size()));
  }

  Block<Scalar> source_;
  Index row_count_;
  Index first_row_;
  std::vector<Scalar> values_;
  std::vector<int> columns_;
  std::vector<int> starts_{0};
};

}  // namespace lfm::detail
