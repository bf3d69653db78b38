#pragma once

#include <cmath>
#include <lfm/detail/core/linalg/simd.hpp>
#include <lfm/detail/core/linalg/view.hpp>

namespace lfm::detail {

/// The implicit QR iteration with Wilkinson's shift (Golub and Van Loan 2013, section 8.3.5), on a
/// symmetric tridiagonal matrix whose largest entry is near 1. It leaves the eigenvalues in
/// `diagonal`, and applies its rotations to the columns of `vectors`, an `AlignedMatrix`.
template <class Real>
struct TridiagonalQrKernel {
  Real* diagonal;
  Real* subdiagonal;
  View<Real> vectors;

  template <int Lanes>
  LFM_INLINE void run() const {
    constexpr Index max_sweeps_per_value = 30;  // Two or three are usual.
    Index end = vectors.cols - 1;
    for (Index sweep = 0; sweep < max_sweeps_per_value * vectors.cols; ++sweep) {
      while (end > 0 && is_negligible(end - 1)) {
        --end;
      }
      if (end == 0) {
        return;
      }
      Index start = end - 1;
      while (start > 0 && !is_negligible(start - 1)) {
        --start;
      }
      chase_bulge<Lanes>(start, end);
    }
  }

  bool is_negligible(Index j) const {
    const Real size = std::abs(diagonal[j]) + std::abs(diagonal[j + 1]) + square(epsilon<Real>);
    return !(square(subdiagonal[j]) > square(epsilon<Real>) * size);
  }

  template <int Lanes>
  LFM_INLINE void chase_bulge(Index start, Index end) const {
    constexpr Real min_square = std::numeric_limits<Real>::min() / epsilon<Real>;
    const Real half_gap = (diagonal[end - 1] - diagonal[end]) / 2;
    const Real coupling = square(subdiagonal[end - 1]);
    const Real shift =
        diagonal[end] -
        coupling / (half_gap + std::copysign(std::sqrt(square(half_gap) + coupling), half_gap));
    Real x = diagonal[start] - shift;
    Real bulge = subdiagonal[start];
    for (Index j = start; j < end && square(x) + square(bulge) > min_square; ++j) {
      const Real length = std::sqrt(square(x) + square(bulge));
      const Real c = x / length;
      const Real s = -bulge / length;
      if (j > start) {
        subdiagonal[j - 1] = length;
      }
      const Real gap = diagonal[j] - diagonal[j + 1];
      const Real transfer = s * (s * gap + 2 * c * subdiagonal[j]);
      diagonal[j] -= transfer;
      diagonal[j + 1] += transfer;
      x = subdiagonal[j] = c * s * gap + (c - s) * (c + s) * subdiagonal[j];
      if (j + 1 < end) {
        bulge = -s * subdiagonal[j + 1];
        subdiagonal[j + 1] *= c;
      }
      rotate<Lanes>(&vectors(0, j), &vectors(0, j + 1), c, s);
    }
  }

  template <int Lanes>
  LFM_INLINE void rotate(Real* first, Real* second, Real c, Real s) const {
    using S = Simd<Real, Lanes>;
    for (Index i = 0, rows = vectors.rows; i < rows; i += Lanes) {
      typename S::Vec a;
      typename S::Vec b;
      S::load(a, first + i);
      S::load(b, second + i);
      S::store(first + i, c * a - s * b);
      S::store(second + i, s * a + c * b);
    }
  }
};

}  // namespace lfm::detail
