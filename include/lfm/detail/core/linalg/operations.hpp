#pragma once

#include <cmath>
#include <cstring>
#include <lfm/detail/core/linalg/view.hpp>
#include <vector>

// The entrywise operations, reductions and selections that the stages share. Each distinct Eigen
// expression compiles to about a hundred functions, so the stages use Eigen as storage and call
// these, which compile once for each number type. An argument is a matrix, a vector or a `View`.
namespace lfm::detail {

/// The number type of a matrix, vector or view.
template <class Values>
using ScalarOf = std::remove_cvref_t<decltype(*view(std::declval<const Values&>()).data)>;

/// A vector whose entry i is `entry(i)`.
template <class Entry>
auto generate_vector(Index size, const Entry& entry) {
  using Scalar = std::remove_cvref_t<decltype(entry(size))>;
  auto result = large_matrix<Vector<Scalar>>(size, 1);
  Scalar* const values = result.data();
  for (Index i = 0; i < size; ++i) {
    values[i] = entry(i);
  }
  return result;
}

/// A matrix whose entry (i, j) is `entry(i, j)`.
template <class Entry>
auto generate_matrix(Index rows, Index cols, const Entry& entry) {
  using Scalar = std::remove_cvref_t<decltype(entry(rows, cols))>;
  auto result = large_matrix<Matrix<Scalar>>(rows, cols);
  Scalar* value = result.data();
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) {
      *value++ = entry(i, j);
    }
  }
  return result;
}

/// The sum of `term(i)` for i from 0 to `size` - 1. Terms of type bool are counted.
template <class Term>
auto sum_over(Index size, const Term& term) {
  using Value = std::remove_cvref_t<decltype(term(size))>;
  std::conditional_t<std::is_same_v<Value, bool>, Index, Value> total = 0;
  for (Index i = 0; i < size; ++i) {
    total += static_cast<decltype(total)>(term(i));
  }
  return total;
}

/// The operations on views. Contiguous columns go through Eigen's vectorised loops.
template <class T>
struct ViewOperations {
  using In = View<const T>;

  static Eigen::Map<const Vector<T>> map_column(In values, Index j) {
    return {&values(0, j), values.rows};
  }

  [[gnu::noinline]] static void fill(View<T> to, T value) {
    for (Index j = 0; j < to.cols; ++j) {
      for (Index i = 0; i < to.rows; ++i) {
        to(i, j) = value;
      }
    }
  }

  template <class From>
  [[gnu::noinline]] static void assign(View<T> to, View<const From> from) {
    const bool is_contiguous =
        std::is_same_v<From, T> && to.row_stride == 1 && from.row_stride == 1;
    for (Index j = 0; j < to.cols && to.rows > 0; ++j) {
      if (is_contiguous) {
        std::memmove(&to(0, j), &from(0, j), sizeof(T) * static_cast<std::size_t>(to.rows));
        continue;
      }
      for (Index i = 0; i < to.rows; ++i) {
        to(i, j) = static_cast<T>(from(i, j));
      }
    }
  }

  [[gnu::noinline]] static void add_scaled(View<T> to, T factor, In from) {
    for (Index j = 0; j < to.cols && to.rows > 0; ++j) {
      if (to.row_stride == 1 && from.row_stride == 1) {
        Eigen::Map<Vector<T>>(&to(0, j), to.rows) += factor * map_column(from, j);
        continue;
      }
      for (Index i = 0; i < to.rows; ++i) {
        to(i, j) += factor * from(i, j);
      }
    }
  }

  /// A stride of 0 in `factors` repeats a row, a column or a single number.
  [[gnu::noinline]] static void multiply(View<T> values, In factors) {
    for (Index j = 0; j < values.cols && values.rows > 0; ++j) {
      Eigen::Map<Vector<T>> column(&values(0, j), values.rows);
      if (values.row_stride == 1 && factors.row_stride == 0) {
        column *= factors(0, j);
      } else if (values.row_stride == 1 && factors.row_stride == 1) {
        column = column.cwiseProduct(map_column(factors, j));
      } else {
        for (Index i = 0; i < values.rows; ++i) {
          values(i, j) *= factors(i, j);
        }
      }
    }
  }

  [[gnu::noinline]] static T dot(In a, In b) {
    T total = 0;
    for (Index j = 0; j < a.cols && a.rows > 0; ++j) {
      total += a.row_stride == 1 && b.row_stride == 1
                   ? map_column(a, j).dot(map_column(b, j))
                   : sum_over(a.rows, [&](Index i) { return a(i, j) * b(i, j); });
    }
    return total;
  }

  [[gnu::noinline]] static T sum(In values) {
    T total = 0;
    for (Index j = 0; j < values.cols && values.rows > 0; ++j) {
      total += values.row_stride == 1
                   ? map_column(values, j).sum()
                   : sum_over(values.rows, [&](Index i) { return values(i, j); });
    }
    return total;
  }

  /// The first index at which `sign` times the column `values` is least.
  [[gnu::noinline]] static Index find_extreme(In values, T sign) {
    Index best = 0;
    for (Index i = 1; i < values.rows; ++i) {
      best = sign * values[i] < sign * values[best] ? i : best;
    }
    return best;
  }

  [[gnu::noinline]] static Vector<T> dot_rows(In a, In b) {
    auto sums = zero_matrix<Vector<T>>(a.rows, 1);
    T* const sum = sums.data();
    for (Index j = 0; j < a.cols; ++j) {
      for (Index i = 0; i < a.rows; ++i) {
        sum[i] += a(i, j) * b(i, j);
      }
    }
    return sums;
  }

  template <class Plain>
  [[gnu::noinline]] static Plain select_rows(In values, const std::vector<Index>& rows) {
    auto result = large_matrix<Plain>(count(rows), values.cols);
    T* entry = result.data();
    for (Index j = 0; j < values.cols; ++j) {
      for (const Index i : rows) {
        *entry++ = values(i, j);
      }
    }
    return result;
  }
};

/// Sets every entry of `to` to `value`.
template <class To>
void fill(To&& to, ScalarOf<To> value) {
  ViewOperations<ScalarOf<To>>::fill(writable(to), value);
}

/// Copies `from` into `to`, which has its shape, and converts the number type.
template <class To, class From>
void assign(To&& to, const From& from) {
  ViewOperations<ScalarOf<To>>::assign(writable(to), view(from));
}

/// to += factor from.
template <class To, class From>
void add_scaled(To&& to, ScalarOf<To> factor, const From& from) {
  ViewOperations<ScalarOf<To>>::add_scaled(writable(to), factor, view(from));
}

/// values *= factor.
template <class Values>
void scale_entries(Values&& values, ScalarOf<Values> factor) {
  ViewOperations<ScalarOf<Values>>::multiply(writable(values), {&factor, 1, 1, 0, 0});
}

/// `a` times `b` entry by entry, or with each of its columns times `b` if that is one column.
template <class Plain, class Factors>
Plain multiply_entries(Plain a, const Factors& b) {
  View<const ScalarOf<Plain>> factors = view(b);
  factors.col_stride = factors.cols == 1 ? 0 : factors.col_stride;
  ViewOperations<ScalarOf<Plain>>::multiply(writable(a), factors);
  return a;
}

/// `matrix` with column j times scale(j).
template <class Real>
Matrix<Real> scale_columns(Matrix<Real> matrix, const Vector<Real>& scale) {
  ViewOperations<Real>::multiply(writable(matrix), {scale.data(), 1, scale.size(), 0, 1});
  return matrix;
}

/// a + factor b.
template <class Plain, class Other>
Plain plus_scaled(Plain a, ScalarOf<Plain> factor, const Other& b) {
  add_scaled(a, factor, b);
  return a;
}

template <class Scalar>
Vector<Scalar> make_constant(Index size, Scalar value) {
  auto result = large_matrix<Vector<Scalar>>(size, 1);
  fill(result, value);
  return result;
}

template <class Scalar>
Vector<Scalar> make_zeros(Index size) {
  return zero_matrix<Vector<Scalar>>(size, 1);
}

template <class Scalar>
Matrix<Scalar> make_zeros(Index rows, Index cols) {
  return zero_matrix<Matrix<Scalar>>(rows, cols);
}

template <class Scalar>
Matrix<Scalar> make_identity(Index size) {
  Matrix<Scalar> identity = make_zeros<Scalar>(size, size);
  fill(writable(identity).diagonal(), 1);
  return identity;
}

/// A copy of `values` in the number type `Scalar`, by default their own.
template <class Scalar = void, class Values>
auto to_matrix(const Values& values) {
  using Result = Matrix<std::conditional_t<std::is_void_v<Scalar>, ScalarOf<Values>, Scalar>>;
  auto result = large_matrix<Result>(view(values).rows, view(values).cols);
  assign(result, values);
  return result;
}

/// The same for one column.
template <class Scalar = void, class Values>
auto to_vector(const Values& values) {
  using Result = Vector<std::conditional_t<std::is_void_v<Scalar>, ScalarOf<Values>, Scalar>>;
  auto result = large_matrix<Result>(view(values).rows, 1);
  assign(result, values);
  return result;
}

/// The listed entries of a column.
template <class Values, class T = ScalarOf<Values>>
Vector<T> select_entries(const Values& values, const std::vector<Index>& indices) {
  return ViewOperations<T>::template select_rows<Vector<T>>(view(values), indices);
}

template <class Values, class T = ScalarOf<Values>>
Matrix<T> select_rows(const Values& values, const std::vector<Index>& rows) {
  return ViewOperations<T>::template select_rows<Matrix<T>>(view(values), rows);
}

template <class Values, class T = ScalarOf<Values>>
Matrix<T> select_columns(const Values& values, const std::vector<Index>& columns) {
  auto result = large_matrix<Matrix<T>>(view(values).rows, count(columns));
  for (Index c = 0; const Index j : columns) {
    assign(writable(result).col(c++), view(values).col(j));
  }
  return result;
}

/// The square root of each entry, with rounding below zero taken as zero.
template <class Real>
Vector<Real> compute_sqrt(Vector<Real> values) {
  for (Real* value = values.data(); value != values.data() + values.size(); ++value) {
    *value = std::sqrt(std::max(*value, Real(0)));
  }
  return values;
}

template <class Real>
Vector<Real> compute_reciprocals(Vector<Real> values) {
  values = values.cwiseInverse();
  return values;
}

/// The sum of the products of corresponding entries.
template <class A, class B>
ScalarOf<A> dot(const A& a, const B& b) {
  return ViewOperations<ScalarOf<A>>::dot(view(a), view(b));
}

/// The inner product of each row of `a` with that of `b`.
template <class A, class B>
Vector<ScalarOf<A>> dot_rows(const A& a, const B& b) {
  return ViewOperations<ScalarOf<A>>::dot_rows(view(a), view(b));
}

template <class Values>
ScalarOf<Values> sum_entries(const Values& values) {
  return ViewOperations<ScalarOf<Values>>::sum(view(values));
}

template <class Values>
ScalarOf<Values> sum_squares(const Values& values) {
  return dot(values, values);
}

/// The first index of the least entry of a column that is not empty.
template <class Values>
Index find_min_index(const Values& values) {
  return ViewOperations<ScalarOf<Values>>::find_extreme(view(values), 1);
}

template <class Values>
Index find_max_index(const Values& values) {
  return ViewOperations<ScalarOf<Values>>::find_extreme(view(values), -1);
}

template <class Values>
ScalarOf<Values> find_min(const Values& values) {
  return view(values)[find_min_index(values)];
}

template <class Values>
ScalarOf<Values> find_max(const Values& values) {
  return view(values)[find_max_index(values)];
}

/// The indices from 0 to `size` - 1.
inline std::vector<Index> make_indices(Index size) {
  std::vector<Index> indices(static_cast<std::size_t>(size));
  for (Index i = 0; Index& index : indices) {
    index = i++;
  }
  return indices;
}

}  // namespace lfm::detail
