#pragma once

#include <lfm/detail/core/checks.hpp>
#include <lfm/detail/core/rows/sparse.hpp>
#include <span>

namespace lfm::detail {

/// Consecutive rows of the data, dense or sparse, with the few operations that passes are made of.
template <class Scalar>
class Block {
 public:
  explicit Block(View<const Scalar> dense, Index first_row = 0)
      : dense_(dense), first_row_(first_row) {}
  explicit Block(const SparseRows<Scalar>& sparse, Index first_row = 0)
      : dense_{nullptr, sparse.rows, sparse.cols}, sparse_(sparse), first_row_(first_row) {}

  Index rows() const { return dense_.rows; }
  Index cols() const { return dense_.cols; }
  /// Where the block starts in the whole of the data.
  Index first_row() const { return first_row_; }
  bool is_sparse() const { return sparse_.starts != nullptr; }
  View<const Scalar> dense() const { return dense_; }
  const SparseRows<Scalar>& sparse() const { return sparse_; }

  Block middle_rows(Range rows) const {
    Block part(dense_.middle_rows(rows.first, rows.size), first_row_ + rows.first);
    if (is_sparse()) {
      part.sparse_ = sparse_;
      part.sparse_.starts += rows.first;
      part.sparse_.rows = rows.size;
    }
    return part;
  }

  Scalar operator()(Index row, Index col) const {
    if (!is_sparse()) {
      return dense_(row, col);
    }
    const int* end = sparse_.columns + sparse_.starts[row + 1];
    const int* entry = std::lower_bound(sparse_.columns + sparse_.starts[row], end, col);
    return entry != end && *entry == col ? sparse_.values[entry - sparse_.columns] : 0;
  }

  /// Calls `visit(row, column, value)` for each stored entry, row by row.
  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    for (Index i = 0; i < rows(); ++i) {
      if (is_sparse()) {
        sparse_.for_each_in_row(i, [&](Index j, Scalar value) { visit(i, j, value); });
      } else {
        for (Index j = 0; j < cols(); ++j) {
          visit(i, j, dense_(i, j));
        }
      }
    }
  }

  void reject_infinities(std::string_view function_name) const {
    for_each_entry([&](Index i, Index j, Scalar value) {
      if (std::isinf(value)) {
        out_of_domain(function_name, "X(", first_row_ + i, ", ", j, ") is ", value,
                      " but must be finite, or NaN for a missing value");
      }
    });
  }

  /// out += (X - centre) weights.
  template <class Acc>
  void project(const Acc* centre, bool skip_missing, View<const Acc> weights, View<Acc> out) const {
    if (is_sparse()) {
      CentredSparse<Scalar, Acc>(sparse_, centre, skip_missing).project(weights, out);
    } else {
      multiply_add(Centred<Scalar, Acc>{dense_, centre, skip_missing}, weights, out);
    }
  }

  /// out += (X - centre)' weights. It follows `project`, so a small panel is in cache, and the time
  /// is used to fetch the next.
  template <class Acc>
  void back_project(const Acc* centre, bool skip_missing, View<const Acc> weights,
                    View<Acc> out) const {
    if (is_sparse()) {
      CentredSparse<Scalar, Acc>(sparse_, centre, skip_missing).back_project(weights, out);
    } else {
      const bool cached =
          dense_.by_rows() && Count{rows()} * cols() * Count{sizeof(Scalar)} < (1 << 21);
      const Index next = cached ? rows() * dense_.row_stride : 0;
      multiply_add(Centred<Scalar, Acc>{dense_, centre, skip_missing, next}.transposed(), weights,
                   out);
    }
  }

  /// As `back_project`, and out(j, last) += sum over observed i of (scale(i) (X - centre)(i, j))^2.
  template <class Acc>
  void back_project_and_square(const Acc* centre, bool skip_missing, View<const Acc> weights,
                               const Acc* scale, View<Acc> out) const {
    const Index last = weights.cols;
    if (is_sparse()) {
      back_project(centre, skip_missing, weights, out.middle_cols(0, last));
      CentredSparse<Scalar, Acc>(sparse_, centre, true).add_column_squares(scale, &out(0, last));
      return;
    }
    // In tiles small enough for the second product to find them in cache.
    const auto x = Centred<Scalar, Acc>{dense_, centre, skip_missing}.transposed();
    const bool by_rows = dense_.by_rows();
    const Index height = by_rows ? 48 : 2048;
    const Index width = 32768 / std::min(height, rows());
    parallel_for(Split(cols(), Count{rows()} * (last + 4), by_rows ? 2048 : 48), [&](Range part) {
      for_each_piece(part, by_rows ? std::max<Index>(width, 1536) : width, [&](Range j) {
        for_each_piece({0, rows()}, height, [&](Range i) {
          const View<Acc> sums = out.middle_rows(j.first, j.size);
          multiply_add_serial(x.block(j, i), weights.middle_rows(i.first, i.size),
                              sums.middle_cols(0, last));
          add_squared_residuals(x.block(j, i), {}, {}, scale + i.first, sums.middle_cols(last, 1));
        });
      });
    });
  }

  /// out(i) += sum over observed j of (scale(j) (X - centre - scores loadings')(i, j))^2.
  void add_row_squares(const Scalar* centre, View<const Scalar> scores, View<const Scalar> loadings,
                       const Scalar* scale, View<Scalar> out) const {
    if (is_sparse()) {
      CentredSparse<Scalar, Scalar>(sparse_, centre, true)
          .add_row_squares(scores, loadings, scale, out.data);
    } else {
      add_squared_residuals(Centred<Scalar, Scalar>{dense_, centre}, scores, loadings, scale, out);
    }
  }

 private:
  View<const Scalar> dense_;
  SparseRows<Scalar> sparse_;
  Index first_row_ = 0;
};

/// out = the listed `columns` of a panel minus their means, with zero for a missing value.
template <class Scalar>
void copy_centred(const Block<Scalar>& panel, const Vector<Scalar>& mean,
                  std::span<const Index> columns, View<Scalar> out) {
  for (Index c = 0; const Index j : columns) {
    for (Index i = 0; i < out.rows; ++i) {
      out(i, c) = std::isnan(panel(i, j)) ? 0 : panel(i, j) - mean(j);
    }
    ++c;
  }
}

}  // namespace lfm::detail
