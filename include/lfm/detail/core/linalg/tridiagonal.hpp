#pragma once

#include <lfm/detail/core/linalg/kernels/symmetric_update.hpp>
#include <lfm/detail/core/linalg/tall.hpp>

// Householder reduction of a symmetric matrix to tridiagonal form (Golub and Van Loan 2013, section
// 8.3.1), on the library's kernels, which run at the processor's full vector width.
namespace lfm::detail {

/// A symmetric tridiagonal matrix.
template <class Real>
struct Tridiagonal {
  Vector<Real> diagonal;
  Vector<Real> subdiagonal;
};

/// matrix = Q T Q', where Q is the product of the reflections I - factor_j u_j u_j'.
template <class Real>
class Tridiagonalisation {
 public:
  /// Reads the lower triangle of `matrix`, which is not empty.
  explicit Tridiagonalisation(Matrix<Real> matrix)
      : reflectors_(std::move(matrix)),
        factors_(make_zeros<Real>(reflectors_.rows() - 1)),
        tridiagonal_{make_zeros<Real>(reflectors_.rows()), factors_} {
    const Index n = reflectors_.rows();
    const View<Real> a = writable(reflectors_);
    // The rank-two update of each step is deferred to the sweep of the next.
    Matrix<Real> work = make_zeros<Real>(n, 3);
    View<Real> v = writable(work).col(0);
    View<Real> w = writable(work).col(1);
    View<Real> p = writable(work).col(2);
    for (Index j = 0; j < n; ++j) {
      for (Index i = j; i < n; ++i) {
        a(i, j) -= v[i] * w[j] + w[i] * v[j];
      }
      tridiagonal_.diagonal(j) = a(j, j);
      std::fill_n(&a(0, j), j + 1, Real(0));
      if (j + 1 == n) {
        break;
      }
      const Index rest = n - j - 1;
      const View<Real> u = a.block(j + 1, j, rest, 1);
      make_reflector(j, u);
      std::fill_n(&p[j + 1], rest, Real(0));
      dispatch<Real>(SymmetricUpdateKernel<Real>{a.block(j + 1, j + 1, rest, rest), &v[j + 1],
                                                 &w[j + 1], u.data, &p[j + 1]},
                     rest);
      const Real factor = factors_(j);
      const Real correction = factor * dot(p.middle_rows(j + 1, rest), u) / 2;
      for (Index i = 0; i < rest; ++i) {
        w[j + 1 + i] = factor * (p[j + 1 + i] - correction * u[i]);
      }
      v = a.col(j);
    }
  }

  const Tridiagonal<Real>& tridiagonal() const { return tridiagonal_; }

  /// Q values, a block of reflections at a time (Schreiber and Van Loan 1989).
  Matrix<Real> apply_basis(Matrix<Real> values) const {
    constexpr Index block_size = 32;
    for (Index end = factors_.size(); end > 0; end -= block_size) {
      const Index first = std::max<Index>(end - block_size, 0);
      const Index rows = reflectors_.rows() - first - 1;
      const View<const Real> u = view(reflectors_).block(first + 1, first, rows, end - first);
      const View<Real> target = writable(values).middle_rows(first + 1, rows);
      const Matrix<Real> gram = cross(u, u);
      Matrix<Real> coefficients = cross(u, target.read_only());
      for (Index c = 0; c < target.cols; ++c) {
        Real* const y = &coefficients(0, c);
        for (Index l = u.cols - 1; l >= 0; --l) {
          y[l] *= -factors_(first + l);
          const Real* const overlaps = &gram(0, l);
          for (Index i = 0; i < l; ++i) {
            y[i] += overlaps[i] * y[l];
          }
        }
      }
      multiply_add(Centred<Real, Real>{u}, view(coefficients), target);
    }
    return values;
  }

 private:
  /// Replaces `column` by the reflector that maps it to a multiple of the first unit vector.
  void make_reflector(Index j, View<Real> column) {
    const View<Real> tail = column.middle_rows(1, column.rows - 1);
    const Real tail_squares = sum_squares(tail);
    Real image = column[0];
    if (tail_squares > std::numeric_limits<Real>::min()) {
      image = -std::copysign(std::sqrt(square(column[0]) + tail_squares), column[0]);
      factors_(j) = (image - column[0]) / image;
      scale_entries(tail, 1 / (column[0] - image));
    }
    tridiagonal_.subdiagonal(j) = image;
    column[0] = 1;
  }

  Matrix<Real> reflectors_;
  Vector<Real> factors_;
  Tridiagonal<Real> tridiagonal_;
};

/// The factors L D L' of T + shift, for a positive semidefinite T and a positive `shift`.
template <class Real>
struct ShiftedTridiagonal {
  ShiftedTridiagonal(const Tridiagonal<Real>& t, Real shift)
      : pivots(t.diagonal), multipliers(make_zeros<Real>(pivots.size())) {
    pivots(0) = std::max(pivots(0) + shift, shift / 2);
    for (Index j = 1; j < pivots.size(); ++j) {
      multipliers(j) = t.subdiagonal(j - 1) / pivots(j - 1);
      pivots(j) = std::max(pivots(j) + shift - multipliers(j) * t.subdiagonal(j - 1), shift / 2);
    }
  }

  Vector<Real> solve(Vector<Real> x) const {
    const Index n = x.size();
    for (Index j = 1; j < n; ++j) {
      x(j) -= multipliers(j) * x(j - 1);
    }
    for (Index j = n - 1; j >= 0; --j) {
      x(j) = x(j) / pivots(j) - (j + 1 < n ? multipliers(j + 1) * x(j + 1) : 0);
    }
    return x;
  }

  /// out = scale B L^-T D^-1/2, whose outer product is scale^2 B (T + shift)^-1 B'.
  void compute_inverse_factor(const Matrix<Real>& basis, Real scale, View<Real> out) const {
    for (Index j = 0; j < pivots.size(); ++j) {
      assign(out.col(j), view(basis).col(j));
      scale_entries(out.col(j), scale / std::sqrt(pivots(j)));
      if (j > 0) {
        add_scaled(out.col(j), -multipliers(j) * std::sqrt(pivots(j - 1) / pivots(j)),
                   out.col(j - 1));
      }
    }
  }

  Vector<Real> pivots;
  Vector<Real> multipliers;
};

}  // namespace lfm::detail
