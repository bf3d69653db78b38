#pragma once

#include <lfm/detail/core/linalg/decompositions.hpp>
#include <numbers>
#include <span>

namespace lfm::detail {

/// The sum of the logarithms of positive values; zeros are skipped. Multiplying mantissas
/// takes a fraction of the time of a logarithm each.
template <class Scalar>
Wide<Scalar> sum_of_logs(const Vector<Scalar>& values) {
  using Real = Wide<Scalar>;
  Real logarithm = 0;
  Real running = 1;
  for (const Scalar value : std::span(values.data(), static_cast<std::size_t>(values.size()))) {
    const Real next = running * value;
    if (next > Real(1e-200) && next < Real(1e200)) {
      running = next;
    } else if (value > 0) {
      logarithm += std::log(running) + std::log(Real{value});
      running = 1;
    }
  }
  return logarithm + std::log(running);
}

/// 1 / (1 + s^2) for each singular value s: the variance of z that remains along its axis.
template <class Real>
Vector<Real> compute_unexplained(const Vector<Real>& singular_values) {
  return generate_vector(singular_values.size(),
                         [&](Index c) { return 1 / (1 + square(singular_values(c))); });
}

/// What the observed covariates say about the factors: with D^-1/2 L = U diag(s) V', the terms
/// from which E[z|x], Var(z|x), the WLSE and the density follow without cancellation.
template <class Scalar>
struct Signal {
  using Real = Wide<Scalar>;

  /// `whitening` is D^-1/2, with zero for a covariate that is not observed.
  Signal(const Matrix<Scalar>& loadings, const Vector<Scalar>& whitening)
      : weights(loadings.rows(), loadings.cols()) {
    const View<Scalar> whitened = weights.writable();
    parallel_for(Split(loadings.rows(), 8 * loadings.cols()), [&](Range rows) {
      copy_scaled(view(loadings).middle_rows(rows.first, rows.size), whitening.data() + rows.first,
                  whitened.middle_rows(rows.first, rows.size));
    });
    Spectrum<Real> svd = orthogonalise(whitened);
    strengths = std::move(svd.values);
    axes = std::move(svd.vectors);
    unexplained = compute_unexplained(strengths);
    root = scale_columns(axes, compute_sqrt(unexplained));
    const Matrix<Real> scaled_axes = scale_columns(axes, unexplained);
    transform_rows(whitened.read_only(), to_matrix(view(scaled_axes).transposed()), whitened,
                   whitening.data());
    observed =
        sum_over(whitening.size(), [values = whitening.data()](Index j) { return values[j] > 0; });
    log_determinant = -2 * sum_of_logs(whitening);
    for (Index c = 0; c < strengths.size(); ++c) {
      log_determinant += std::log1p(square(strengths(c)));
    }
  }

  bool has_full_rank() const {
    return strengths.size() == 0 ||
           find_min(strengths) > 32 * Real{epsilon<Scalar>} * find_max(strengths);
  }

  /// I + Psi^-1, which turns E[z|x] into the WLSE.
  Matrix<Real> unshrinking() const {
    return compose<Real>(axes, generate_vector(strengths.size(), [&](Index c) {
                           return 1 + 1 / square(strengths(c));
                         }));
  }

  AlignedMatrix<Scalar> weights;  ///< E[z|x] = weights'(x - mean).
  Vector<Real> strengths;         ///< s.
  Matrix<Real> axes;              ///< V.
  Vector<Real> unexplained;       ///< h = 1 / (1 + s^2).
  Matrix<Real> root;              ///< Var(z|x) = root root'.
  Index observed = 0;
  Real log_determinant = 0;  ///< Of the covariance of the observed covariates.
};

}  // namespace lfm::detail
