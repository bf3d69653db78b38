#pragma once

#include <algorithm>
#include <lfm/detail/core/numerics/random.hpp>
#include <lfm/detail/fit/factors/sample_covariance.hpp>
#include <utility>

// What products Y = S W reveal of S: the Nystrom approximation (Gittens and Mahoney 2016) Y
// (W'Y)^-1 Y'. It never exceeds S, is exact along W, and does not involve the noise, so the noise
// can be fitted to it with no further pass, and each such step raises the true likelihood.
namespace lfm::detail {

/// The number of earlier blocks that join the sketch once convergence is slow.
inline constexpr Index krylov_depth = 2;

/// An R with R R' the Nystrom approximation.
template <class Real>
Matrix<Real> nystrom_root(const Matrix<Real>& directions, const Matrix<Real>& products,
                          Index fresh) {
  const Real relative_rounding = 32 * epsilon<Real> * static_cast<Real>(directions.rows());
  const Vector<Real> rounding = generate_vector(directions.cols(), [&](Index c) {
    return relative_rounding * sum_squares(view(directions).col(c));
  });
  const Matrix<Real> transform = inverse_root(cross(directions, products), rounding, fresh);
  auto root = large_matrix<Matrix<Real>>(products.rows(), transform.cols());
  transform_rows(view(products), transform, writable(root));
  return root;
}

/// Exactly `width` directions: the first of those given, then random ones.
template <class Real>
Matrix<Real> with_width(Matrix<Real> directions, Index width, Random& random) {
  const Index k = directions.rows();
  const Index missing = std::max<Index>(width - directions.cols(), 0);
  const Matrix<Real> padding = normal_matrix<Real>(k, missing, random);
  return side_by_side(truncate_matrix(std::move(directions), k, width - missing), view(padding));
}

/// Directions with the same span that are safe to multiply: nearly parallel ones would lose their
/// differences to rounding.
template <class Real>
Matrix<Real> orthonormalise(Matrix<Real> directions) {
  const Vector<Real> lengths = orthogonalise(writable(directions)).values;
  return scale_columns(std::move(directions), generate_vector(lengths.size(), [&](Index c) {
                         return lengths(c) > 0 ? 1 / lengths(c) : 0;
                       }));
}

/// With this few covariates, working on all of S is faster than searching it.
inline bool prefers_full_matrix(Index covariates, Index width) {
  return covariates <= 3 * width + 16;
}

/// Subspace iteration. Keeping the last few blocks in the sketch gives it the convergence of a
/// Krylov method; keeping them as they were multiplied, and never recombined, keeps it stable.
template <class Real>
class Subspace {
 public:
  explicit Subspace(const SampleCovariance<Real>& sample) : sample_(sample) {}

  /// Makes the sketch all of S.
  void take_full_matrix() {
    const Matrix<Real> identity = make_identity<Real>(sample_.size());
    root_ = nystrom_root(identity, sample_.multiply(identity), 0);
  }

  /// Multiplies by `fresh` and `pinned` directions, and joins up to `depth` earlier blocks to them.
  /// All blocks have the width of `fresh`.
  void advance(Matrix<Real> fresh, const Matrix<Real>& pinned, Index depth) {
    const Index k = fresh.rows();
    const Index width = fresh.cols();
    const Index earlier_width = std::min(earlier_directions_.cols(), depth * width);
    // Free what is no longer needed before the pass allocates.
    const Index earlier_rows = earlier_directions_.rows();
    earlier_directions_ =
        truncate_matrix(std::move(earlier_directions_), earlier_rows, earlier_width);
    earlier_products_ = truncate_matrix(std::move(earlier_products_), earlier_rows, earlier_width);
    root_ = Matrix<Real>();
    Matrix<Real> directions = side_by_side(std::move(fresh), view(pinned));
    Matrix<Real> products = side_by_side(sample_.multiply(directions), view(earlier_products_));
    directions = side_by_side(std::move(directions), view(earlier_directions_));
    root_ = nystrom_root(directions, products, width);
    // The pinned directions are not stored.
    earlier_directions_ =
        side_by_side(truncate_matrix(std::move(directions), k, width), view(earlier_directions_));
    earlier_products_ =
        side_by_side(truncate_matrix(std::move(products), k, width), view(earlier_products_));
  }

  const Matrix<Real>& root() const { return root_; }

 private:
  const SampleCovariance<Real>& sample_;
  Matrix<Real> root_;
  Matrix<Real> earlier_directions_;  // Blocks side by side, the newest first.
  Matrix<Real> earlier_products_;
};

}  // namespace lfm::detail
