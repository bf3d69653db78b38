#pragma once

#include <lfm/detail/core/linalg/tall.hpp>
#include <lfm/detail/core/numerics/softmax.hpp>

// Multinomial logistic regression with independent normal priors, by Newton's method with
// conjugate gradients (Lin, Weng and Keerthi 2008), which never forms the Hessian.
namespace lfm::detail {

/// logits = common B + the sum of t_j indices[j]. The parameters are B by columns, then t.
template <class Real>
struct SoftmaxDesign {
  Index classes;
  Matrix<Real> common;                  ///< Each class has a coefficient for each column.
  Vector<Real> precisions;              ///< Of the prior on those of each column.
  Vector<Real> base_rates{};            ///< Where the prior on the first column is centred.
  std::vector<Matrix<Real>> indices{};  ///< A score for each row and class, and one coefficient.

  /// B, within `parameters`.
  View<const Real> get_coefficients(const Vector<Real>& parameters) const {
    return {parameters.data(), common.cols(), classes, 1, common.cols()};
  }

  Matrix<Real> compute_logits(const Vector<Real>& parameters) const {
    Matrix<Real> logits = product(view(common), get_coefficients(parameters));
    for (Index j = common.cols() * classes; const Matrix<Real>& index : indices) {
      add_scaled(logits, parameters(j++), index);
    }
    return logits;
  }

  /// The transpose of `compute_logits`.
  Vector<Real> apply_adjoint(const Matrix<Real>& by_class) const {
    Vector<Real> sums = make_zeros<Real>(common.cols() * classes + count(indices));
    assign(View<Real>{sums.data(), common.cols(), classes, 1, common.cols()},
           cross(common, by_class));
    for (Index j = common.cols() * classes; const Matrix<Real>& index : indices) {
      sums(j++) = dot(index, by_class);
    }
    return sums;
  }

  SoftmaxDesign square_entries() const {
    SoftmaxDesign squares{classes, multiply_entries(common, common), precisions};
    for (const Matrix<Real>& index : indices) {
      squares.indices.push_back(multiply_entries(index, index));
    }
    return squares;
  }
};

/// The log loss of each row.
template <class Real>
Vector<Real> compute_log_losses(const Matrix<Real>& logits, const Vector<Real>& labels) {
  const Matrix<Real> p = softmax(logits);
  return generate_vector(labels.size(),
                         [&](Index i) { return -std::log(p(i, static_cast<Index>(labels(i)))); });
}

/// Solves H x = `residual` to the relative `tolerance`, given products with H and its diagonal.
template <class Real, class Multiply>
Vector<Real> solve_by_conjugate_gradients(const Multiply& multiply, const Vector<Real>& diagonal,
                                          Vector<Real> residual, Real tolerance) {
  constexpr int max_steps = 100;
  const Vector<Real> preconditioner = compute_reciprocals(diagonal);
  Vector<Real> x = make_zeros<Real>(residual.size());
  Vector<Real> direction = multiply_entries(residual, preconditioner);
  Real size = dot(residual, direction);
  const Real target = square(tolerance) * size;
  for (int step = 0; step < max_steps && size > target; ++step) {
    const Vector<Real> image = multiply(direction);
    const Real length = size / dot(direction, image);
    add_scaled(x, length, direction);
    add_scaled(residual, -length, image);
    Vector<Real> preconditioned = multiply_entries(residual, preconditioner);
    const Real previous = std::exchange(size, dot(residual, preconditioned));
    direction = plus_scaled(std::move(preconditioned), size / previous, direction);
  }
  return x;
}

/// The parameters with the highest posterior, from `start` if it is not empty. Each t has a prior
/// of `index_precision`.
template <class Real>
Vector<Real> fit_softmax_regression(const SoftmaxDesign<Real>& design, const Vector<Real>& labels,
                                    const Vector<Real>& weights, Real index_precision,
                                    Vector<Real> start = {}) {
  constexpr int max_iterations = 100;
  constexpr Real tolerance = Real(1e-12);  // On the relative gain of an iteration.
  constexpr Real step_tolerance = Real(0.05);
  const Index width = design.common.cols();
  Vector<Real> prior =
      make_constant(width * design.classes + count(design.indices), index_precision);
  Vector<Real> centre = make_zeros<Real>(prior.size());
  for (Index c = 0; c < design.classes; ++c) {
    assign(writable(prior).middle_rows(c * width, width), design.precisions);
    centre(c * width) = design.base_rates(c);
  }
  const auto compute_objective = [&](const Vector<Real>& parameters) {
    const Vector<Real> deviations = plus_scaled(parameters, -1, centre);
    return dot(weights, compute_log_losses(design.compute_logits(parameters), labels)) +
           dot(multiply_entries(prior, deviations), deviations) / 2;
  };
  const SoftmaxDesign<Real> squares = design.square_entries();
  Vector<Real> parameters = start.size() > 0 ? std::move(start) : centre;
  Real value = compute_objective(parameters);
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    const Matrix<Real> p = softmax(design.compute_logits(parameters));
    const Matrix<Real> masses = multiply_entries(p, weights);
    Matrix<Real> residuals = masses;
    scale_entries(residuals, -1);
    for (Index i = 0; i < labels.size(); ++i) {
      residuals(i, static_cast<Index>(labels(i))) += weights(i);
    }
    const Vector<Real> gradient =
        plus_scaled(design.apply_adjoint(residuals), -1,
                    multiply_entries(plus_scaled(parameters, -1, centre), prior));
    const auto multiply_hessian = [&](const Vector<Real>& direction) {
      Matrix<Real> change = design.compute_logits(direction);
      const Vector<Real> mean_change = dot_rows(change, p);
      for (Index c = 0; c < design.classes; ++c) {
        add_scaled(writable(change).col(c), -1, mean_change);
      }
      return plus_scaled(design.apply_adjoint(multiply_entries(std::move(change), masses)), 1,
                         multiply_entries(prior, direction));
    };
    const Vector<Real> diagonal = plus_scaled(
        squares.apply_adjoint(plus_scaled(masses, -1, multiply_entries(masses, p))), 1, prior);
    Vector<Real> step =
        solve_by_conjugate_gradients(multiply_hessian, diagonal, gradient, step_tolerance);
    Real trial = compute_objective(plus_scaled(parameters, 1, step));
    while (!(trial < value) && dot(step, gradient) > tolerance / 10 * value) {
      scale_entries(step, Real(0.5));
      trial = compute_objective(plus_scaled(parameters, 1, step));
    }
    add_scaled(parameters, 1, step);
    if (std::exchange(value, trial) - trial <= tolerance * trial) {
      break;
    }
  }
  return parameters;
}

}  // namespace lfm::detail
