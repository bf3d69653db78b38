#pragma once

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(_M_FP_FAST)
#error \
    "lfm marks missing values with NaN, which -ffast-math and -ffinite-math-only hide. \
Compile the files that include lfm with -fno-fast-math."
#elifdef __ASSOCIATIVE_MATH__
#error \
    "lfm needs sums rounded as written, which -fassociative-math and -funsafe-math-optimizations \
change. Compile the files that include lfm with -fno-associative-math."
#endif

#include <Eigen/Core>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

/// Representation learning in linear factor models. Observations are rows, NaN is a missing
/// value, and information is in nats.
namespace lfm {

/// Sizes and positions, counted from 0.
using Index = Eigen::Index;

/// A dense matrix, column-major whatever Eigen's default is.
template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;

/// A dense column vector.
template <class Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

namespace detail {

/// Any Eigen matrix or expression. A deduction guide on it matches exactly, and so is never tied
/// with a constructor.
template <class T>
concept EigenObject = requires { T::RowsAtCompileTime; };

/// For products of sizes, which an `Index` that was configured as int cannot hold.
using Count = std::int64_t;

/// The type in which long sums and small decompositions are carried out.
template <class Scalar>
using Wide = std::common_type_t<Scalar, double>;

template <class Scalar>
inline constexpr Scalar epsilon = std::numeric_limits<Scalar>::epsilon();

/// The rounding to expect in inputs. Even long doubles have usually been doubles on their way.
template <class Scalar>
inline constexpr Wide<Scalar> input_rounding =
    std::is_same_v<Scalar, float> ? epsilon<float> : epsilon<double>;

template <class Scalar>
inline constexpr Scalar infinity = std::numeric_limits<Scalar>::infinity();

template <class Scalar>
inline constexpr Scalar not_a_number = std::numeric_limits<Scalar>::quiet_NaN();

/// A matrix in the wide type, without a copy if it already is.
template <class Scalar>
Matrix<Wide<Scalar>> in_wide_type(Matrix<Scalar> matrix) {
  if constexpr (std::is_same_v<Scalar, Wide<Scalar>>) {
    return matrix;
  } else {
    return matrix.template cast<Wide<Scalar>>();
  }
}

template <class Scalar>
constexpr Scalar square(Scalar value) {
  return value * value;
}

constexpr Index round_up(Index value, Index multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// The size of a standard container, signed like every other size here.
template <class Container>
Index count(const Container& container) {
  return static_cast<Index>(container.size());
}

}  // namespace detail
}  // namespace lfm
