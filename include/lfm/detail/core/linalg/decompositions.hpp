#pragma once

#include <Eigen/Jacobi>
#include <lfm/detail/core/linalg/kernels/tridiagonal_qr.hpp>
#include <lfm/detail/core/linalg/tridiagonal.hpp>

namespace lfm::detail {

/// Eigenvalues or singular values, with a column of `vectors` for each.
template <class Real>
struct Spectrum {
  Vector<Real> values;
  Matrix<Real> vectors;
};

/// The eigenpairs of a symmetric matrix, largest first, from its lower triangle.
template <class Real>
Spectrum<Real> symmetric_eigen(const Matrix<Real>& matrix) {
  if (matrix.size() == 0) {
    return {};
  }

  const Index n = matrix.rows();
  Real scale = std::numeric_limits<Real>::min();
  for (Index j = 0; j < n; ++j) {
    for (Index i = j; i < n; ++i) {
      scale = std::max(scale, std::abs(view(matrix)(i, j)));
    }
  }
  Matrix<Real> scaled = matrix;
  scale_entries(scaled, 1 / scale);
  const Tridiagonalisation<Real> reduction(std::move(scaled));
  auto [values, subdiagonal] = reduction.tridiagonal();
  AlignedMatrix<Real> vectors(n, n);
  assign(vectors.writable(), reduction.apply_basis(make_identity<Real>(n)));
  dispatch<Real>(TridiagonalQrKernel<Real>{values.data(), subdiagonal.data(), vectors.writable()},
                 n);
  Spectrum<Real> sorted{values, make_zeros<Real>(n, n)};
  for (Index j = 0; j < n; ++j) {
    const Index largest = find_max_index(values);
    sorted.values(j) = scale * std::exchange(values(largest), -infinity<Real>);
    assign(writable(sorted.vectors).col(j), vectors.view().col(largest));
  }
  return sorted;
}

/// Says which pairs of columns are orthogonal to the precision in which they are stored.
template <class Real>
struct Orthogonality {
  Real tolerance;
  Real negligible;  ///< A squared length that can only be rounding error.

  bool holds(const Matrix<Real>& gram, Index i, Index j) const {
    return std::min(gram(i, i), gram(j, j)) <= negligible ||
           !(std::abs(gram(i, j)) > tolerance * std::sqrt(gram(i, i)) * std::sqrt(gram(j, j)));
  }

  bool holds(const Matrix<Real>& gram) const {
    for (Index j = 0; j < gram.cols(); ++j) {
      for (Index i = 0; i < j; ++i) {
        if (!holds(gram, i, j)) {
          return false;
        }
      }
    }
    return true;
  }
};

/// Eigenvectors of a nearly diagonal Gram matrix. Jacobi rotations judged pair by pair resolve
/// small eigenvalues beside large ones; the QR iteration judges against the largest.
template <class Real>
Matrix<Real> jacobi_eigenvectors(Matrix<Real> gram, Orthogonality<Real> goal) {
  goal.tolerance /= 4;
  Matrix<Real> vectors = make_identity<Real>(gram.rows());
  for (int sweep = 0; sweep < 12 && !goal.holds(gram); ++sweep) {
    for (Index j = 0; j < gram.cols(); ++j) {
      for (Index i = 0; i < j; ++i) {
        Eigen::JacobiRotation<Real> rotation;
        if (!goal.holds(gram, i, j) && rotation.makeJacobi(gram, i, j)) {
          gram.applyOnTheLeft(i, j, rotation.adjoint());
          gram.applyOnTheRight(i, j, rotation);
          gram(i, j) = gram(j, i) = 0;
          vectors.applyOnTheRight(i, j, rotation);
        }
      }
    }
  }
  return vectors;
}

/// The thin SVD U diag(s) V' of `tall`, in place: `tall` becomes U diag(s), and s and a square V
/// are returned, in no fixed order. The columns are only ever rotated, so each row is perturbed by
/// its own rounding alone, however much the rows differ in size; and the work is a few passes of
/// the kernel, with no second copy.
template <class Scalar>
Spectrum<Wide<Scalar>> orthogonalise(View<Scalar> tall) {
  using Real = Wide<Scalar>;
  Matrix<Real> vectors = make_identity<Real>(tall.cols);
  Matrix<Real> gram = cross(tall.read_only(), tall.read_only());
  const Real precision = epsilon<Scalar>;
  const Orthogonality<Real> goal{16 * precision,
                                 square(square(precision)) * sum_entries(view(gram).diagonal())};
  for (int pass = 0; pass < 5 && all_finite(view(gram)) && !goal.holds(gram); ++pass) {
    const Matrix<Real> rotation =
        pass == 0 ? symmetric_eigen(gram).vectors : jacobi_eigenvectors(gram, goal);
    transform_rows(tall.read_only(), rotation, tall);
    vectors = product(vectors, rotation);
    gram = cross(tall.read_only(), tall.read_only());
  }
  return {compute_sqrt(to_vector(view(gram).diagonal())), vectors};
}

/// Singular values under this fraction of the largest are rounding error.
template <class Scalar>
Wide<Scalar> rank_tolerance() {
  return std::pow(input_rounding<Scalar>, Wide<Scalar>(0.75));
}

/// diag(1 / values), without the columns of values that are only rounding.
template <class Real>
Matrix<Real> inverse_of_significant(const Vector<Real>& values, Real tolerance) {
  const Real threshold = values.size() == 0 ? 0 : tolerance * find_max(values);
  Matrix<Real> inverse = make_zeros<Real>(
      values.size(), sum_over(values.size(), [&](Index i) { return values(i) > threshold; }));
  for (Index i = 0, column = 0; i < values.size(); ++i) {
    if (values(i) > threshold) {
      inverse(i, column++) = 1 / values(i);
    }
  }
  return inverse;
}

/// matrix vector.
template <class Real, class Values>
Vector<Real> multiply_vector(const Values& matrix, const Vector<Real>& vector) {
  Vector<Real> result = make_zeros<Real>(view(matrix).rows);
  multiply_add(Centred<Real, Real>{view(matrix)}, view(vector), writable(result));
  return result;
}

/// a b'.
template <class Real>
Matrix<Real> outer(const Matrix<Real>& a, const Matrix<Real>& b) {
  return product(a, to_matrix(view(b).transposed()));
}

/// vectors diag(values) vectors'.
template <class Real>
Matrix<Real> compose(const Matrix<Real>& vectors, const Vector<Real>& values) {
  return outer(scale_columns(vectors, values), vectors);
}

/// A C with C' gram C = I, by pivoted Cholesky, so that C C' inverts `gram` on the directions that
/// it determines. The first `priority_count` directions go first, and any that adds no more than
/// its `rounding` is dropped.
template <class Real>
Matrix<Real> inverse_root(const Matrix<Real>& gram, const Vector<Real>& rounding,
                          Index priority_count = 0) {
  const Index size = gram.rows();
  // A pivot under this fraction of its diagonal entry is rounding error.
  constexpr Real min_fraction = Real(1e-11);
  const View<const Real> g = view(gram);
  // Each column holds one of the Cholesky factor above one of C.
  Matrix<Real> columns = make_zeros<Real>(2 * size, size);
  Vector<Real> residuals = to_vector(g.diagonal());
  Index rank = 0;
  for (; rank < size; ++rank) {
    Index pivot = -1;
    Real best = 0;
    for (Index j = 0; j < size; ++j) {
      const Real priority = residuals(j) / g(j, j) * (j < priority_count ? 10 / min_fraction : 1);
      if (residuals(j) > min_fraction * g(j, j) + rounding(j) && priority > best) {
        pivot = j;
        best = priority;
      }
    }
    if (pivot < 0) {
      break;
    }
    const View<Real> column = writable(columns).col(rank);
    for (Index i = 0; i < size; ++i) {
      column[i] = (g(i, pivot) + g(pivot, i)) / 2;
    }
    column[size + pivot] = 1;
    for (Index c = 0; c < rank; ++c) {
      add_scaled(column, -columns(pivot, c), view(columns).col(c));
    }
    scale_entries(column, 1 / std::sqrt(residuals(pivot)));
    for (Index i = 0; i < size; ++i) {
      residuals(i) -= square(column[i]);
    }
    residuals(pivot) = 0;
  }
  return to_matrix(view(columns).block(size, 0, size, rank));
}

/// The orthogonal matrix nearest to a square one.
template <class Real>
Matrix<Real> nearest_rotation(Matrix<Real> matrix) {
  // A small step towards the identity settles the directions that a singular matrix leaves open.
  const Real shift = 64 * epsilon<Real> * std::sqrt(sum_squares(matrix)) + Real(1e-100);
  for (Index j = 0; j < matrix.rows(); ++j) {
    matrix(j, j) += shift;
  }
  const Spectrum<Real> svd = orthogonalise(writable(matrix));
  return outer(scale_columns(matrix, compute_reciprocals(svd.values)), svd.vectors);
}

}  // namespace lfm::detail
