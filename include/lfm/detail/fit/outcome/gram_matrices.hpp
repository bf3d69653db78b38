#pragma once

#include <lfm/detail/fit/data/covariates.hpp>
#include <lfm/detail/fit/outcome/completed_block.hpp>

// The Gram matrices of a completed X, from its blocks.
namespace lfm::detail {

/// Whether a Gram matrix is faster to form entry by entry than by dense products.
inline bool is_sparse_enough(Count entries, Index rows, Index cols) {
  return 8 * entries < Count{rows} * cols;
}

/// Centring fills a sparse matrix, so its columns are shifted back by their means. One whose mean
/// exceeds its standard deviation would then lose digits; it is mostly nonzero, and stays centred.
template <class Real>
class SparseShift {
 public:
  SparseShift(Vector<Real> means, const Vector<Real>& sd) : shifts_(std::move(means)) {
    for (Index j = 0; j < sd.size(); ++j) {
      is_centred_.push_back(std::abs(shifts_(j)) > sd(j) ? 1 : 0);
      if (is_centred_.back() != 0) {
        centred_.push_back(j);
        shifts_(j) = 0;
      }
    }
  }

  const Vector<Real>& shifts() const { return shifts_; }

  /// Calls `visit(j, value)` for the entries of a shifted `row` that may not be zero.
  template <class Scalar, class Visit>
  void for_each_entry(const CompletedBlock<Scalar>& x, Index row, const Visit& visit) const {
    x.block.middle_rows({row, 1}).for_each_entry([&](Index, Index j, Scalar value) {
      if (is_centred_[static_cast<std::size_t>(j)] == 0) {
        visit(j, std::isnan(value) ? x.impute(row, j) + shifts_(j) : value);
      }
    });
    for (const Index j : centred_) {
      visit(j, x(row, j));
    }
  }

 private:
  Vector<Real> shifts_;
  std::vector<char> is_centred_;
  std::vector<Index> centred_;
};

/// X'WX for one request. Dense rows are buffered, so that the size of the blocks does not matter.
template <class Real>
class ColumnGram {
 public:
  explicit ColumnGram(const GramRequest<Real>& request)
      : request_(&request),
        gram_(make_zeros<Real>(count(request.columns), count(request.columns))),
        buffer_(make_zeros<Real>(std::min(count(*request.rows), max_buffer_rows), gram_.cols())) {}

  /// Adds the requested rows of `x`, which starts at row `start` of them all.
  template <class Scalar>
  void add(const CompletedBlock<Scalar>& x, Index start, const SparseShift<Real>& shift) {
    const BlockRows selected(*request_->rows, start, x.block.rows());
    std::vector<Index> rows;
    std::vector<Real> weights;
    for (Index r = selected.offset; const Index i : selected.indices) {
      if (const Real weight = request_->weights(r++); weight > 0) {
        rows.push_back(i);
        weights.push_back(weight);
      }
    }
    if (x.block.is_sparse() &&
        is_sparse_enough(x.block.sparse().entries(), x.block.rows(), x.block.cols())) {
      add_sparse(x, rows, weights, shift);
      return;
    }
    for (Index first = 0, size = 0; first < count(rows); first += size) {
      size = std::min(count(rows) - first, buffer_.rows() - count(buffer_weights_));
      x.copy({rows.data() + first, rows.data() + first + size}, request_->columns,
             writable(buffer_).middle_rows(count(buffer_weights_), size));
      buffer_weights_.insert(buffer_weights_.end(), weights.begin() + first,
                             weights.begin() + first + size);
      if (count(buffer_weights_) == buffer_.rows()) {
        flush();
      }
    }
  }

  Matrix<Real> finish() {
    flush();
    buffer_ = Matrix<Real>();
    return std::move(gram_);
  }

 private:
  static constexpr Index max_buffer_rows = 1000;

  void flush() {
    const View<const Real> rows = view(buffer_).middle_rows(0, count(buffer_weights_));
    if (rows.rows > 0) {
      add_scaled(gram_, 1, cross(rows, rows, buffer_weights_.data()));
    }
    buffer_weights_.clear();
  }

  /// With shifted rows u and shifts s, sums w (u - s)(u - s)' as w u u' less two rank-one terms.
  template <class Scalar>
  void add_sparse(const CompletedBlock<Scalar>& x, const std::vector<Index>& rows,
                  const std::vector<Real>& weights, const SparseShift<Real>& shift) {
    std::vector<Index> positions(static_cast<std::size_t>(x.block.cols()), -1);
    for (Index c = 0; const Index j : request_->columns) {
      positions[static_cast<std::size_t>(j)] = c++;
    }
    const View<Real> gram = writable(gram_);
    Vector<Real> sums = make_zeros<Real>(gram.rows);
    Real total = 0;
    std::vector<Index> columns;
    std::vector<Real> values;
    for (std::size_t r = 0; r < rows.size(); ++r) {
      columns.clear();
      values.clear();
      shift.for_each_entry(x, rows[r], [&](Index j, Real value) {
        if (const Index c = positions[static_cast<std::size_t>(j)]; c >= 0) {
          columns.push_back(c);
          values.push_back(value);
        }
      });
      total += weights[r];
      for (std::size_t b = 0; b < columns.size(); ++b) {
        const Real weighted = weights[r] * values[b];
        sums(columns[b]) += weighted;
        for (std::size_t a = 0; a < columns.size(); ++a) {
          gram(columns[a], columns[b]) += weighted * values[a];
        }
      }
    }
    const Vector<Real> shifts = select_entries(shift.shifts(), request_->columns);
    for (Index c = 0; c < gram.cols; ++c) {
      add_scaled(gram.col(c), -shifts(c), sums);
      add_scaled(gram.col(c), total * shifts(c) - sums(c), shifts);
    }
  }

  const GramRequest<Real>* request_;
  Matrix<Real> gram_;
  Matrix<Real> buffer_;
  std::vector<Real> buffer_weights_;
};

/// X diag(s) X' for each column s of `column_weights`. Each row of `entries` holds the row, the
/// column and the value of an entry of X.
template <class Real>
std::vector<Matrix<Real>> compute_sparse_row_grams(View<const Real> entries, Index row_count,
                                                   const Matrix<Real>& column_weights) {
  // Each entry is linked to the previous one of its column.
  std::vector<Index> last(static_cast<std::size_t>(column_weights.rows()), -1);
  std::vector<Index> previous;
  previous.reserve(static_cast<std::size_t>(entries.rows));
  for (Index e = 0; e < entries.rows; ++e) {
    previous.push_back(std::exchange(last[static_cast<std::size_t>(entries(e, 1))], e));
  }
  std::vector<Matrix<Real>> grams(static_cast<std::size_t>(column_weights.cols()),
                                  make_zeros<Real>(row_count, row_count));
  parallel_each(count(grams), 64 * Count{entries.rows}, [&](Index c) {
    const View<Real> gram = writable(grams[static_cast<std::size_t>(c)]);
    std::vector<Index> rows;
    std::vector<Real> values;
    for (Index j = 0; const Index end : last) {
      rows.clear();
      values.clear();
      for (Index e = end; e >= 0; e = previous[static_cast<std::size_t>(e)]) {
        rows.push_back(static_cast<Index>(entries(e, 0)));
        values.push_back(entries(e, 2));
      }
      const Real weight = column_weights(j++, c);
      for (std::size_t b = 0; b < rows.size(); ++b) {
        for (std::size_t a = 0; a < rows.size(); ++a) {
          gram(rows[a], rows[b]) += weight * values[b] * values[a];
        }
      }
    }
  });
  return grams;
}

}  // namespace lfm::detail
