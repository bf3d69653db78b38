#pragma once

#include <Eigen/SparseCore>
#include <functional>
#include <lfm/detail/core/access.hpp>
#include <lfm/detail/core/checks.hpp>
#include <ranges>
#include <span>

// What the library accepts as data.
namespace lfm {

/// Receives the blocks of a row source, in order.
template <std::floating_point Scalar>
class BlockVisitor {
 public:
  /// Reads the next rows in place, in either storage order. They are not needed after the call.
  template <class Derived>
  void operator()(const Eigen::DenseBase<Derived>& rows) const;

 private:
  friend detail::Access;

  explicit BlockVisitor(std::function<void(detail::View<const Scalar>)> receive)
      : receive_(std::move(receive)) {}

  std::function<void(detail::View<const Scalar>)> receive_;
};

/// Rows that come in blocks and can be visited again: `for_each_block` passes the same rows in the
/// same order to its visitor every time.
template <class T>
concept RowSource = requires(const T& source, const BlockVisitor<typename T::Scalar>& visit) {
  { source.cols() } -> std::convertible_to<Index>;
  source.for_each_block(visit);
};

namespace detail {

template <class Derived>
void is_dense(const Eigen::DenseBase<Derived>&);
template <class Derived>
void is_sparse(const Eigen::SparseMatrixBase<Derived>&);

template <class T>
concept Dense = requires(const T& x) { is_dense(x); };
template <class T>
concept Sparse = requires(const T& x) { is_sparse(x); };

/// Whether an expression is read in place, through its pointer and strides. Eigen's own flag is
/// also set for slices and reshapes whose strides are wrong, so the kinds that are safe are listed.
template <class T>
inline constexpr bool is_strided = std::derived_from<T, Eigen::PlainObjectBase<T>>;
template <class T>
inline constexpr bool is_strided<const T> = is_strided<T>;
template <class T, int Options, class Stride>
inline constexpr bool is_strided<Eigen::Map<T, Options, Stride>> = true;
template <class T, int Options, class Stride>
inline constexpr bool is_strided<Eigen::Ref<T, Options, Stride>> = true;
template <class T, int Rows, int Cols, bool Panel>
inline constexpr bool is_strided<Eigen::Block<T, Rows, Cols, Panel>> = is_strided<T>;
template <class T>
inline constexpr bool is_strided<Eigen::Transpose<T>> = is_strided<T>;
template <class T>
inline constexpr bool is_strided<Eigen::MatrixWrapper<T>> = is_strided<T>;
template <class T>
inline constexpr bool is_strided<Eigen::ArrayWrapper<T>> = is_strided<T>;

/// A matrix that can hold X. Eigen 3.4's own choice is ill-formed for some slices.
template <class X>
using PlainMatrix =
    Eigen::Matrix<typename X::Scalar, X::RowsAtCompileTime == 1 ? 1 : Eigen::Dynamic,
                  X::ColsAtCompileTime == 1 ? 1 : Eigen::Dynamic,
                  X::RowsAtCompileTime == 1 && X::ColsAtCompileTime != 1 ? Eigen::RowMajor
                                                                         : Eigen::ColMajor>;

/// `x` itself if it is read in place, and otherwise the matrix that the expression stands for.
template <class Derived>
decltype(auto) in_memory(const Eigen::DenseBase<Derived>& x) {
  if constexpr (is_strided<Derived>) {
    return (x.derived());
  } else {
    return PlainMatrix<Derived>(x);
  }
}

template <class Compressed>
bool has_ascending_indices(const Compressed& x) {
  const int* inner = x.innerIndexPtr();
  const int* starts = x.outerIndexPtr();
  for (Index line = 0; line < x.outerSize(); ++line) {
    for (int entry = starts[line] + 1; entry < starts[line + 1]; ++entry) {
      if (inner[entry - 1] >= inner[entry]) {
        return false;
      }
    }
  }
  return true;
}

/// A compressed copy with ascending indices. A change of storage order is what sorts them.
template <int Order, class X>
Eigen::SparseMatrix<typename X::Scalar, Order, int> sorted_copy(std::string_view function_name,
                                                                const X& x) {
  using Other = Eigen::SparseMatrix<typename X::Scalar, Eigen::RowMajor - Order, int>;
  Eigen::SparseMatrix<typename X::Scalar, Order, int> copy;
  if constexpr (bool{X::IsRowMajor} == (Order == Eigen::RowMajor)) {
    copy = Other(x);
  } else {
    copy = x;
  }
  copy.makeCompressed();
  if (!has_ascending_indices(copy)) {
    invalid(function_name, "the sparse matrix stores an entry twice; sum its duplicates first");
  }
  return copy;
}

/// A vector of either orientation, as one row.
template <class Derived>
View<const typename Derived::Scalar> as_row(const Derived& x) {
  return {x.data(), 1, x.size(), x.size() * x.innerStride(), x.innerStride()};
}

}  // namespace detail

/// One observation: an Eigen vector type of either orientation.
template <class T, class Scalar>
concept Observation =
    detail::Dense<T> && std::same_as<typename T::Scalar, Scalar> && bool(T::IsVectorAtCompileTime);

/// Any number of observations, one a row: a dense or sparse Eigen matrix, or a row source.
template <class T, class Scalar>
concept Observations = std::same_as<typename T::Scalar, Scalar> && !Observation<T, Scalar> &&
                       (detail::Dense<T> || detail::Sparse<T> || RowSource<T>);

template <std::floating_point Scalar>
template <class Derived>
void BlockVisitor<Scalar>::operator()(const Eigen::DenseBase<Derived>& rows) const {
  const auto& values = detail::in_memory(rows);
  receive_(detail::view(values));
}

/// One observation or many. Functions give one result for the first and a row of results for each
/// of the second.
template <class T, class Scalar>
concept Data = Observation<T, Scalar> || Observations<T, Scalar>;

}  // namespace lfm
