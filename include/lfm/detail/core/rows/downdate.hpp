#pragma once

#include <lfm/detail/core/rows/missing_sums.hpp>

// Conditioning on the observed entries of a row, for scoring and for the E step alike. In the basis
// where Var(z|x) = I for a complete row, a row's precision is M = whole - sum of l_j l_j' over its
// missing covariates, and its scores are M^-1 b, where b is its product with zeros in their place.
namespace lfm::detail {

/// Solves those systems for a group of rows at once, one in each lane of a vector.
template <class Real>
class Downdate {
 public:
  /// Each row has `height` products, of which the first d are b. `whole` is a diagonal.
  Downdate(Vector<Real> diagonal, Index height)
      : whole(std::move(diagonal)),
        precisions(height, whole.size()),
        products(height, 2),
        explained(1, 1) {}

  /// Takes the sums from missing_sums[first] and the products of `rows`, and leaves each M
  /// factored, M^-1 b in place of b, and b'M^-1 b in `explained`.
  template <class Scalar>
  void solve(MissingSums<Real>& missing_sums, Index first, std::span<const Index> rows,
             View<const Scalar> input) {
    missing_sums.interleave(first, precisions);
    const View<Real> lanes = by_lane(count(rows));
    for (Index c = 0; c < lanes.cols; ++c) {
      for (Index lane = 0; const Index row : rows) {
        lanes(lane++, c) = input(row, c);
      }
    }
    dispatch_vectorised<Real>(Kernel{*this});
  }

  template <class Scalar>
  void write_products(std::span<const Index> rows, View<Scalar> to) {
    const View<Real> lanes = by_lane(count(rows));
    for (Index c = 0; c < lanes.cols; ++c) {
      for (Index lane = 0; const Index row : rows) {
        to(row, c) = static_cast<Scalar>(lanes(lane++, c));
      }
    }
  }

  Ldl<Real> precision(Index lane) { return {precisions[lane].middle_rows(0, whole.size())}; }

  /// Whether a row retains at least `fraction` of the precision of each factor. Otherwise the
  /// subtraction has lost digits.
  bool keeps(Index lane, Real fraction) {
    return precision(lane).has_pivots_above([&](Index j) { return fraction * whole(j); });
  }

  Vector<Real> whole;
  Matrix<Real> to_basis;         ///< If the products are in another basis: b = to_basis' products,
  Matrix<Real> from_basis;       ///< and the result is from_basis M^-1 b.
  Interleaved<Real> precisions;  ///< Below each M, minus the sums for the further products.
  Interleaved<Real> products;
  Interleaved<Real> explained;

 private:
  View<Real> by_lane(Index rows) {
    return {products[0].data, rows, products[0].rows, 1, Interleaved<Real>::size};
  }

  struct Kernel {
    Downdate& group;

    template <int Lanes>
    LFM_INLINE void run() const {
      using Vec = typename Simd<Real, Lanes>::Vec;
      const Index d = group.whole.size();
      const bool changes_basis = group.to_basis.size() > 0;
      for (Index lane = 0; lane < Interleaved<Real>::size; lane += Lanes) {
        const Ldl<Vec> precision{group.precisions.template lanes<Lanes>(lane).middle_rows(0, d)};
        const View<Vec> input = group.products.template lanes<Lanes>(lane);
        const View<Vec> b = changes_basis ? input.middle_cols(1, 1) : input;
        for (Index c = 0; c < d; ++c) {
          precision.a(c, c) += group.whole(c);
        }
        precision.factor();
        multiply(view(group.to_basis).transposed(), input, b);
        precision.forward(b);
        Vec sum{};
        for (Index c = 0; c < d; ++c) {
          sum += b(c, 0) * b(c, 0) * precision.a(c, c);
        }
        group.explained.template lanes<Lanes>(lane)(0, 0) = sum;
        precision.backward(b);
        multiply(view(group.from_basis), b, input);
      }
    }

    template <class Vec>
    LFM_INLINE static void multiply(View<const Real> matrix, View<Vec> from, View<Vec> to) {
      for (Index i = 0; i < matrix.rows; ++i) {
        Vec sum{};
        for (Index c = 0; c < matrix.cols; ++c) {
          sum += matrix(i, c) * from(c, 0);
        }
        to(i, 0) = sum;
      }
    }
  };
};

}  // namespace lfm::detail
