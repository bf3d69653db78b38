#pragma once

#include <algorithm>
#include <cstdint>
#include <lfm/detail/core/linalg/memory.hpp>

namespace lfm::detail {

/// The half-open range of `size` positions from `first`.
struct Range {
  Index first = 0;
  Index size = 0;
  Index end() const { return first + size; }
};

/// A strided matrix in someone else's memory. Unlike Eigen's maps, one type serves every layout,
/// block and transpose, so the code behind it compiles once.
template <class T>
struct View {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = 0;

  bool operator==(const View&) const = default;
  T& operator()(Index row, Index col) const { return data[row * row_stride + col * col_stride]; }
  /// An entry of the first column.
  T& operator[](Index row) const { return data[row * row_stride]; }

  View block(Index row, Index col, Index height, Index width) const {
    T* first = data == nullptr ? nullptr : data + row * row_stride + col * col_stride;
    return {first, height, width, row_stride, col_stride};
  }
  View middle_rows(Index first, Index height) const { return block(first, 0, height, cols); }
  View middle_cols(Index first, Index width) const { return block(0, first, rows, width); }
  View col(Index index) const { return middle_cols(index, 1); }
  /// A row, as a column vector.
  View row_vector(Index index) const { return middle_rows(index, 1).transposed(); }
  View diagonal() const { return {data, std::min(rows, cols), 1, row_stride + col_stride, 0}; }
  View transposed() const { return {data, cols, rows, col_stride, row_stride}; }
  View<const T> read_only() const { return {data, rows, cols, row_stride, col_stride}; }

  /// Whether each row, rather than each column, is one run of memory.
  bool by_rows() const { return col_stride == 1 && (row_stride != 1 || cols > rows); }

  auto eigen() const {
    using Plain = Matrix<std::remove_const_t<T>>;
    using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
    return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>, 0, Stride>(
        data, rows, cols, Stride(col_stride, row_stride));
  }
};

template <class Dense>
View<const typename Dense::Scalar> view(const Dense& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), matrix.rowStride(), matrix.colStride()};
}

template <class T>
View<const T> view(View<T> values) {
  return {values.data, values.rows, values.cols, values.row_stride, values.col_stride};
}

template <class T>
View<T> writable(View<T> values) {
  return values;
}

template <class Dense>
View<typename Dense::Scalar> writable(Dense& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), matrix.rowStride(), matrix.colStride()};
}

/// Whether a column-major matrix holds neither NaN nor an infinity.
template <class Scalar>
bool all_finite(View<const Scalar> values) {
  Scalar zero = 0;
  for (Index c = 0; c < values.cols && values.rows > 0; ++c) {
    zero += (Eigen::Map<const Vector<Scalar>>(&values(0, c), values.rows) * Scalar(0)).sum();
  }
  return zero == 0;
}

template <class Scalar>
void set_zero(View<Scalar> values) {
  for (Index c = 0; c < values.cols && values.rows > 0; ++c) {
    std::fill_n(&values(0, c), values.rows, Scalar(0));
  }
}

/// A matrix whose columns start on cache lines and never a whole page apart, which spares the
/// kernel split loads and cache-set conflicts. The padding below each column is zero.
template <class Scalar>
class AlignedMatrix {
 public:
  static constexpr Index line = 64 / sizeof(Scalar);

  /// The distance between columns of `rows` rows. A matrix of that many rows has no padding.
  static Index stride_for(Index rows) {
    const Index stride = round_up(rows, line);
    return stride + (stride % (16 * line) == 0 ? line : 0);
  }

  AlignedMatrix() = default;
  AlignedMatrix(Index rows, Index cols) : rows_(rows), cols_(cols), stride_(stride_for(rows)) {
    storage_ = zero_matrix<Vector<Scalar>>(stride_ * cols + line, 1);
  }
  AlignedMatrix(const AlignedMatrix& other) : AlignedMatrix(other.rows_, other.cols_) {
    std::copy_n(other.view().data, stride_ * cols_, writable().data);
  }
  AlignedMatrix(AlignedMatrix&&) noexcept = default;
  AlignedMatrix& operator=(const AlignedMatrix& other) {
    *this = AlignedMatrix(other);
    return *this;
  }
  AlignedMatrix& operator=(AlignedMatrix&&) noexcept = default;
  ~AlignedMatrix() = default;

  void set_zero() { std::fill_n(storage_.data(), storage_.size(), Scalar(0)); }

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  View<Scalar> writable() { return {storage_.data() + offset(), rows_, cols_, 1, stride_}; }
  View<const Scalar> view() const { return {storage_.data() + offset(), rows_, cols_, 1, stride_}; }

  Eigen::Map<Matrix<Scalar>, 0, Eigen::OuterStride<>> eigen() {
    return {writable().data, rows_, cols_, Eigen::OuterStride<>(stride_)};
  }
  Eigen::Map<const Matrix<Scalar>, 0, Eigen::OuterStride<>> eigen() const {
    return {view().data, rows_, cols_, Eigen::OuterStride<>(stride_)};
  }

 private:
  Index offset() const {
    const auto address = reinterpret_cast<std::uintptr_t>(storage_.data());
    return static_cast<Index>((64 - address % 64) % 64 / sizeof(Scalar));
  }

  Index rows_ = 0;
  Index cols_ = 0;
  Index stride_ = 0;
  Vector<Scalar> storage_;
};

}  // namespace lfm::detail
