#pragma once

#include <lfm/detail/core/linalg/operations.hpp>
#include <lfm/detail/core/rows/downdate.hpp>
#include <span>

namespace lfm::detail {

/// The part of the E step that each incomplete row needs for itself, for a group of rows at once.
/// Of a row's m products, the first d are its scores and the rest are with extra directions.
template <class Real>
class MissingMoments {
 public:
  MissingMoments(Index d, Index m)
      : rows_(make_constant<Real>(d, 1), m), covariances_(d, d), weights_(1, 1), maps_(m + 1, d) {}

  /// Turns the products with zeros of `rows` into their expectations, and returns the rows' part
  /// of the deviance. The matrices from sums[first] come as the sum over a row's missing covariates
  /// of table(:, j) l_j', and leave as the map from such an l_j to what its value adds.
  Real fill(MissingSums<Real>& sums, Index first, std::span<const Index> rows,
            const Vector<Real>& weights, View<Real> products) {
    // A precision is positive definite; only rounding, under an extreme signal, asks for jitter.
    for (Real jitter = 0;; jitter = 16 * (jitter + epsilon<Real>)) {
      detail::fill(rows_.whole, 1 + jitter);
      rows_.solve(sums, first, rows, products.read_only());
      if (sum_over(count(rows), [&](Index lane) { return rows_.keeps(lane, epsilon<Real>); }) ==
          count(rows)) {
        break;
      }
      if (jitter > 1) {
        return not_a_number<Real>;
      }
    }
    Real deviance = 0;
    for (Index lane = 0; const Index row : rows) {
      weights_[lane](0, 0) = weights(row);
      deviance +=
          weights(row) * (rows_.precision(lane).log_determinant() - rows_.explained[lane](0, 0));
      ++lane;
    }
    dispatch<Real>(Kernel{*this}, Interleaved<Real>::size);
    sums.assign(first, maps_);
    rows_.write_products(rows, products);
    return deviance;
  }

 private:
  struct Kernel {
    MissingMoments& group;

    template <int Lanes>
    LFM_INLINE void run() const {
      for (Index lane = 0; lane < Interleaved<Real>::size; lane += Lanes) {
        fill(group.rows_.precisions.template lanes<Lanes>(lane),
             group.covariances_.template lanes<Lanes>(lane),
             group.rows_.products.template lanes<Lanes>(lane),
             group.maps_.template lanes<Lanes>(lane), group.weights_.template lanes<Lanes>(lane));
      }
    }

    template <class Vec>
    LFM_INLINE static void fill(View<Vec> precision, View<Vec> covariance, View<Vec> t,
                                View<Vec> map, View<Vec> weights) {
      const Index d = precision.cols;
      const Index m = precision.rows;
      Ldl<Vec>{precision.middle_rows(0, d)}.invert(covariance);
      for (Index e = d; e < m; ++e) {
        for (Index a = 0; a < d; ++a) {
          t(e, 0) -= precision(e, a) * t(a, 0);
        }
      }
      const Vec weight = weights(0, 0);
      for (Index a = 0; a < d; ++a) {
        const Vec score = t(a, 0);
        for (Index b = 0; b < d; ++b) {
          map(b, a) = weight * (score * t(b, 0) + covariance(b, a));
        }
        for (Index e = d; e < m; ++e) {
          Vec sum = score * t(e, 0);
          for (Index b = 0; b < d; ++b) {
            sum -= covariance(b, a) * precision(e, b);
          }
          map(e, a) = weight * sum;
        }
        map(m, a) = weight * score;
      }
    }
  };

  Downdate<Real> rows_;
  Interleaved<Real> covariances_;
  Interleaved<Real> weights_;
  Interleaved<Real> maps_;
};

}  // namespace lfm::detail
