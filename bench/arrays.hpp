#pragma once

#include <lfm/lfm.hpp>

/// A NumPy matrix, as `library.py` describes it.
struct Array {
  void* data;
  lfm::Index rows;
  lfm::Index cols;
  lfm::Index row_stride;
  lfm::Index col_stride;
  lfm::Index item_size;

  template <class Scalar = double>
  auto matrix() const {
    return lfm::detail::View<Scalar>{static_cast<Scalar*>(data), rows, cols, row_stride, col_stride}
        .eigen();
  }

  /// For results, which are doubles stored by columns.
  Eigen::Map<Eigen::MatrixXd> by_columns() const {
    return {static_cast<double*>(data), rows, cols};
  }

  /// Returns `work(matrix)` in the array's own number type.
  template <class Work>
  double visit(const Work& work) const {
    return item_size == sizeof(float) ? work(matrix<float>()) : work(matrix<double>());
  }
};
