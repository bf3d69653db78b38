#pragma once

#include <lfm/detail/core/linalg/operations.hpp>
#include <utility>

// The elastic net, min |y - A b|^2 / 2 + lambda |b|_1 + mu |b|^2 / 2, by cyclic coordinate descent
// on the Gram matrix A'A (Friedman, Hastie and Tibshirani 2010).
namespace lfm::detail {

template <class Real>
struct ElasticNetPenalty {
  Real lambda;
  Real mu;
  Real tolerance;  ///< On `compute_violation`.

  /// The distance of a coefficient `b` from its optimality condition, where `gradient` is a'r.
  Real compute_violation(Real b, Real gradient) const {
    return b == 0 ? std::abs(gradient) - lambda
                  : std::abs(gradient - mu * b - std::copysign(lambda, b));
  }
};

/// Updates the `coefficients` and their `gradient` A'r until no optimality condition is violated by
/// more than the tolerance. Each update gains a fixed amount at least, so this ends.
template <class Real>
void descend_coordinates(const Matrix<Real>& gram, ElasticNetPenalty<Real> penalty,
                         Vector<Real>& coefficients, Vector<Real>& gradient) {
  const View<const Real> a = view(gram);
  Real* const b = coefficients.data();
  const Real* const g = gradient.data();
  for (bool is_optimal = false; !is_optimal;) {
    is_optimal = true;
    for (Index j = 0; j < a.cols; ++j) {
      if (penalty.compute_violation(b[j], g[j]) > penalty.tolerance) {
        const Real target = g[j] + a(j, j) * b[j];
        const Real updated =
            std::abs(target) > penalty.lambda
                ? (target - std::copysign(penalty.lambda, target)) / (a(j, j) + penalty.mu)
                : 0;
        add_scaled(gradient, std::exchange(b[j], updated) - updated, a.col(j));
        is_optimal = false;
      }
    }
  }
}

}  // namespace lfm::detail
