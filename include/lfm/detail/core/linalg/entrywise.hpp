#pragma once

#include <algorithm>
#include <lfm/detail/core/linalg/operations.hpp>
#include <utility>

// Operations that the factor fit needs beyond those of operations.hpp.
namespace lfm::detail {

/// The top left `rows` x `cols` block of `matrix`, without a copy if that is all of it.
template <class Real>
Matrix<Real> truncate_matrix(Matrix<Real> matrix, Index rows, Index cols) {
  if (rows == matrix.rows() && cols == matrix.cols()) {
    return matrix;
  }
  return to_matrix(view(matrix).block(0, 0, rows, cols));
}

/// The entries of a column-major matrix as one column.
template <class Real>
View<Real> flatten_entries(Matrix<Real>& matrix) {
  return {matrix.data(), matrix.size(), 1, 1, matrix.size()};
}

template <class Plain>
Plain square_entries(Plain values) {
  const auto factors = view(values);  // A move leaves the entries at their address.
  return multiply_entries(std::move(values), factors);
}

/// Multiplies row i of `values` by factors[i].
template <class Real>
void scale_rows_in_place(View<Real> values, View<const Real> factors) {
  factors.col_stride = 0;
  ViewOperations<Real>::multiply(values, factors);
}

/// Limits each entry to the range from `lower` to `upper`. NaN stays NaN.
template <class Plain>
Plain clamp_entries(Plain values, ScalarOf<Plain> lower,
                    ScalarOf<Plain> upper = infinity<ScalarOf<Plain>>) {
  auto* const entries = values.data();
  for (Index i = 0, size = values.size(); i < size; ++i) {
    entries[i] = std::min(std::max(entries[i], lower), upper);
  }
  return values;
}

/// `matrix` with each row scaled to length 1, unless it is zero.
template <class Real>
Matrix<Real> normalise_rows(Matrix<Real> matrix) {
  const Vector<Real> lengths = compute_sqrt(dot_rows(matrix, matrix));
  return multiply_entries(std::move(matrix), generate_vector(lengths.size(), [&](Index i) {
                            return lengths(i) > 0 ? 1 / lengths(i) : 1;
                          }));
}

/// How many entries of a column exceed `threshold`.
template <class Real>
Index count_entries_above(const Vector<Real>& values, std::type_identity_t<Real> threshold) {
  const Real* const entries = values.data();
  return sum_over(values.size(), [&](Index i) { return entries[i] > threshold; });
}

template <class Real>
Real sum_reciprocals(const Vector<Real>& values) {
  return sum_entries(compute_reciprocals(values));
}

template <class Real>
Real average_entries(const Vector<Real>& values) {
  return sum_entries(values) / static_cast<Real>(values.size());
}

}  // namespace lfm::detail
