#pragma once

#include <lfm/detail/core/linalg/simd.hpp>
#include <lfm/detail/core/linalg/view.hpp>

namespace lfm::detail {

/// The factors L D L' of a positive definite matrix, in place of its lower triangle: L below the
/// diagonal and 1 / D on it. `T` is a number, or a vector with another matrix in each lane, which
/// is how rows with missing values each get their own at a fraction of the cost of Eigen's LLT.
/// Nothing is checked: the matrix was positive definite if the diagonal comes out positive.
template <class T>
struct Ldl {
  View<T> a;

  LFM_INLINE void factor() const {
    for (Index j = 0; j < a.rows; ++j) {
      const T reciprocal = 1 / a(j, j);
      a(j, j) = reciprocal;
      for (Index c = j + 1; c < a.rows; ++c) {
        const T multiplier = a(c, j) * reciprocal;
        for (Index i = c; i < a.rows; ++i) {
          a(i, c) -= multiplier * a(i, j);
        }
        a(c, j) = multiplier;
      }
    }
  }

  /// x <- L^-1 x, for one column.
  LFM_INLINE void forward(View<T> x) const {
    for (Index j = 0; j < a.rows; ++j) {
      const T solved = x(j, 0);
      for (Index i = j + 1; i < a.rows; ++i) {
        x(i, 0) -= a(i, j) * solved;
      }
    }
  }

  /// x <- (D L')^-1 x, which completes a solve.
  LFM_INLINE void backward(View<T> x) const {
    for (Index j = a.rows - 1; j >= 0; --j) {
      T value = x(j, 0) * a(j, j);
      for (Index i = a.rows - 1; i > j; --i) {
        value -= a(i, j) * x(i, 0);
      }
      x(j, 0) = value;
    }
  }

  /// All of (L D L')^-1, by Takahashi's recurrence from the last row up.
  LFM_INLINE void invert(View<T> inverse) const {
    for (Index j = a.rows - 1; j >= 0; --j) {
      for (Index i = a.rows - 1; i >= j; --i) {
        T value = i == j ? a(j, j) : T{};
        for (Index c = j + 1; c < a.rows; ++c) {
          value -= a(c, j) * inverse(c, i);
        }
        inverse(i, j) = inverse(j, i) = value;
      }
    }
  }

  /// Whether each pivot j is above `min_pivot(j)`.
  template <class MinPivot>
  bool has_pivots_above(const MinPivot& min_pivot) const {
    bool above = true;
    for (Index j = 0; j < a.rows; ++j) {
      above = above && a(j, j) > 0 && a(j, j) * min_pivot(j) < 1;
    }
    return above;
  }

  T log_determinant() const {
    T logarithm = 0;
    for (Index first = 0; first < a.rows; first += 8) {
      T product = 1;
      for (Index j = first; j < std::min(first + 8, a.rows); ++j) {
        product *= a(j, j);
      }
      logarithm -= std::log(product);
    }
    return logarithm;
  }
};

/// A small matrix for each of `size` rows of data, interleaved so that a vector holds the same
/// entry of several.
template <class Real>
class Interleaved {
 public:
  static constexpr Index size = 8;

  Interleaved(Index rows, Index cols) : rows_(rows), cols_(cols), entries_(size * rows * cols, 1) {}

  /// The i-th matrix.
  View<Real> operator[](Index i) {
    return {entries_.writable().data + i, rows_, cols_, size, size * rows_};
  }

  /// `Lanes` matrices from the i-th, as one matrix of vectors.
  template <int Lanes>
  LFM_INLINE View<typename Simd<Real, Lanes>::Vec> lanes(Index i) {
    return {reinterpret_cast<typename Simd<Real, Lanes>::Vec*>((*this)[i].data), rows_, cols_,
            size / Lanes, size / Lanes * rows_};
  }

 private:
  Index rows_;
  Index cols_;
  AlignedMatrix<Real> entries_;
};

}  // namespace lfm::detail
