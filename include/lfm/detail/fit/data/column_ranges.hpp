#pragma once

#include <lfm/detail/fit/data/dataset.hpp>
#include <lfm/model/training_range.hpp>
#include <mutex>

namespace lfm::detail {

/// Collects each column's smallest and largest value over the rows with positive weight.
template <class Scalar>
class ColumnRanges {
 public:
  explicit ColumnRanges(const Dataset<Scalar>& data) : data_(data), total_(make_empty()) {}

  /// Any thread may call this.
  void add(const Block<Scalar>& panel) {
    TrainingRange<Scalar> part = make_empty();
    Scalar* minimum = part.minimum.data();
    Scalar* maximum = part.maximum.data();
    const auto include = [=](Index j, Scalar value) {
      minimum[j] = value < minimum[j] ? value : minimum[j];
      maximum[j] = value > maximum[j] ? value : maximum[j];
    };
    std::vector<Index> rows;
    for (Index i = 0; i < panel.rows(); ++i) {
      if (data_.weight(panel.first_row() + i) > 0) {
        rows.push_back(i);
      }
    }
    panel.is_sparse() ? visit_sparse(panel.sparse(), rows, include)
                      : visit_dense(panel.dense(), rows, include);
    const std::scoped_lock lock(mutex_);
    widen(total_, part);
  }

  /// The ranges over all processes, widened to hold an `existing` one. The `exempt` columns, and
  /// those without a value, have no limits.
  TrainingRange<Scalar> finish(const TrainingRange<Scalar>& existing,
                               const std::vector<Index>& exempt) {
    using Real = Wide<Scalar>;
    const Index k = data_.cols();
    Matrix<Real> local = make_zeros<Real>(1, 2 * k);
    assign(writable(local).middle_cols(0, k).transposed(), total_.minimum);
    assign(writable(local).middle_cols(k, k).transposed(), total_.maximum);
    const Matrix<Real> all = data_.communicator().stack(std::move(local));
    for (Index j = 0; j < k; ++j) {
      total_.minimum(j) = static_cast<Scalar>(find_min(view(all).col(j)));
      total_.maximum(j) = static_cast<Scalar>(find_max(view(all).col(k + j)));
    }
    widen(total_, existing);
    const auto remove_limits = [&](Index j) {
      total_.minimum(j) = -infinity<Scalar>;
      total_.maximum(j) = infinity<Scalar>;
    };
    for (Index j = 0; j < k; ++j) {
      if (total_.minimum(j) > total_.maximum(j)) {
        remove_limits(j);
      }
    }
    for (const Index j : exempt) {
      remove_limits(j);
    }
    return std::move(total_);
  }

 private:
  TrainingRange<Scalar> make_empty() const {
    return {make_constant(data_.cols(), infinity<Scalar>),
            make_constant(data_.cols(), -infinity<Scalar>)};
  }

  static void widen(TrainingRange<Scalar>& range, const TrainingRange<Scalar>& other) {
    for (Index j = 0; j < other.minimum.size(); ++j) {
      range.minimum(j) = std::min(range.minimum(j), other.minimum(j));
      range.maximum(j) = std::max(range.maximum(j), other.maximum(j));
    }
  }

  /// In tiles of columns, which suit either storage order.
  template <class Include>
  static void visit_dense(View<const Scalar> x, const std::vector<Index>& rows,
                          const Include& include) {
    parallel_for(Split(x.cols, x.rows, 256), [&](Range part) {
      const Index tile_width = x.by_rows() ? part.size : 8;
      for (Index first = part.first; first < part.end(); first += tile_width) {
        const Index end = std::min(first + tile_width, part.end());
        for (const Index i : rows) {
          for (Index j = first; j < end; ++j) {
            include(j, x(i, j));
          }
        }
      }
    });
  }

  template <class Include>
  static void visit_sparse(const SparseRows<Scalar>& x, const std::vector<Index>& rows,
                           const Include& include) {
    std::vector<Index> stored(static_cast<std::size_t>(x.cols));
    for (const Index i : rows) {
      x.for_each_in_row(i, [&](Index j, Scalar value) {
        include(j, value);
        ++stored[static_cast<std::size_t>(j)];
      });
    }
    for (Index j = 0; j < x.cols; ++j) {
      if (stored[static_cast<std::size_t>(j)] < count(rows)) {
        include(j, 0);
      }
    }
  }

  const Dataset<Scalar>& data_;
  TrainingRange<Scalar> total_;
  std::mutex mutex_;
};

}  // namespace lfm::detail
