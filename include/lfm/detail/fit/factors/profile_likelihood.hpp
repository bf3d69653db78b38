#pragma once

#include <algorithm>
#include <cmath>
#include <lfm/detail/fit/factors/subspace_iteration.hpp>
#include <utility>

namespace lfm::detail {

/// The rounding error of a deviance, relative to the magnitude of its terms.
template <class Real>
inline constexpr Real deviance_rounding = 8 * epsilon<Real>;

/// The Newton steps on one sketch, before the next product with S replaces it.
inline constexpr int max_newton_steps = 3;

/// The profile likelihood of Joreskog (1967), on a sketch R R' of S. It is the deviance as a
/// function of the noise variances psi, with the best loadings for each: sum(log psi + s / psi) +
/// sum of (log l + 1 - l) over the top d eigenvalues l > 1 of Psi^-1/2 R R' Psi^-1/2. It is
/// minimised by Newton steps that cost O(k q d) a Hessian product.
template <class Real>
class ProfileLikelihood {
 public:
  /// `root` and `variances`, the exact diagonal s, must outlive the profile.
  ProfileLikelihood(const Matrix<Real>& root, const Vector<Real>& variances, Index factors,
                    Real floor, Vector<Real> noise)
      : root_(root), variances_(variances), factors_(factors), floor_(floor) {
    accept(evaluate(std::move(noise)));
  }

  Real deviance() const { return point_.deviance; }
  /// The size of the rounding error in the deviance.
  Real rounding() const { return deviance_rounding<Real> * point_.magnitude; }
  const Vector<Real>& noise() const { return point_.noise; }
  const Vector<Real>& eigenvalues() const { return point_.spectrum.values; }
  /// How much of its own value each covariate's fit uses; near 1 where it has a factor to itself.
  const Vector<Real>& leverage() const { return leverage_; }

  /// The first eigenvalue after those of the factors.
  Real next_eigenvalue() const { return rank_ < eigenvalues().size() ? eigenvalues()(rank_) : 0; }

  /// The loadings of the factors that are not null, strongest first.
  Matrix<Real> loadings() const {
    return combine(
        generate_vector(rank_, [&](Index c) { return std::sqrt(1 - 1 / eigenvalues()(c)); }),
        nullptr);
  }

  /// The sketch's root, rotated so that its strongest columns under this noise come first.
  Matrix<Real> ordered_root() const {
    return combine(make_constant<Real>(root_.cols(), 1), nullptr);
  }

  /// The next directions of subspace iteration, up to `width` of them.
  Matrix<Real> directions(Index width) const {
    const Vector<Real> precision = compute_reciprocals(noise());
    const Index usable = std::min(width, count_entries_above(eigenvalues(), 0));
    return combine(compute_reciprocals(to_vector(view(eigenvalues()).middle_rows(0, usable))),
                   precision.data());
  }

  /// Unit vectors for the covariates of high leverage. Without them in the sketch, their noise
  /// variances converge to the floor very slowly.
  Matrix<Real> pinned_directions() const {
    Matrix<Real> pinned =
        make_zeros<Real>(leverage_.size(), count_entries_above(leverage_, high_leverage<Real>));
    for (Index j = 0, column = 0; column < pinned.cols(); ++j) {
      if (leverage_(j) > high_leverage<Real>) {
        pinned(j, column++) = 1;
      }
    }
    return pinned;
  }

  /// Sets the noise to the residual variance of the loadings, which never raises the deviance.
  void take_em_step() { try_step(-1, gradient_); }

  /// Takes up to `max_steps` Newton steps, while each gains a fifth of `total_gain` and the gains
  /// of the steps so far.
  void improve(int max_steps, Real total_gain) {
    constexpr Real min_gain_fraction = Real(0.2);
    constexpr Real negligible_leverage = Real(0.02);  // Below it the Hessian counts as diagonal.
    for (int step = 0; step < max_steps; ++step) {
      const Real previous = deviance();
      const bool is_nearly_diagonal = find_max(leverage_) < negligible_leverage;
      take_newton_step(is_nearly_diagonal);
      const Real gain = previous - deviance();
      total_gain += gain;
      if (is_nearly_diagonal || gain <= min_gain_fraction * total_gain + rounding()) {
        break;
      }
    }
  }

 private:
  /// Eigenvalues that differ by less than this fraction are taken as equal.
  static constexpr Real eigenvalue_tolerance = Real(1e-8);

  struct Point {
    Vector<Real> noise;
    Spectrum<Real> spectrum{};
    Real deviance = 0;
    Real magnitude = 0;
  };

  /// The number of factors that are not null.
  Index count_factors(const Vector<Real>& values) const {
    return std::min(factors_, count_entries_above(values, 1 + eigenvalue_tolerance));
  }

  Point evaluate(Vector<Real> noise) const {
    Point point{std::move(noise)};
    const Vector<Real> precision = compute_reciprocals(point.noise);
    point.spectrum = symmetric_eigen(cross(view(root_), view(root_), precision.data()));
    point.magnitude = dot(variances_, precision);
    point.deviance = sum_of_logs(point.noise) + point.magnitude;
    const Vector<Real>& values = point.spectrum.values;
    for (Index c = 0, rank = count_factors(values); c < rank; ++c) {
      point.deviance += std::log(values(c)) + 1 - values(c);
    }
    return point;
  }

  /// diag(row_scale) R E diag(scale), for as many eigenvectors E as `scale` has entries.
  Matrix<Real> combine(const Vector<Real>& scale, const Real* row_scale) const {
    auto result = large_matrix<Matrix<Real>>(root_.rows(), scale.size());
    const View<const Real> vectors = view(point_.spectrum.vectors).middle_cols(0, scale.size());
    transform_rows(view(root_), scale_columns(to_matrix(vectors), scale), writable(result),
                   row_scale);
    return result;
  }

  /// Moves to `point`, and computes the gradient and the leverages there.
  void accept(Point point) {
    constexpr Index chunk_rows = 480;
    point_ = std::move(point);
    rank_ = count_factors(eigenvalues());
    const View<const Real> vectors = view(point_.spectrum.vectors).middle_cols(0, rank_);
    // Each row of (R E)^2 is summed with the weights 1, and with 1 / eigenvalue.
    const Matrix<Real> weights = generate_matrix(
        rank_, 2, [&](Index c, Index sum) { return sum == 0 ? 1 : 1 / eigenvalues()(c); });
    parallel_for(Split(root_.rows(), vectors.rows * rank_ + 8, chunk_rows), [&](Range part) {
      for_each_piece(part, chunk_rows, [&](Range rows) {
        const Matrix<Real> sums = product(
            square_entries(product(view(root_).middle_rows(rows.first, rows.size), vectors)),
            weights);
        const Real* const explained = sums.data();
        const Real* const weighted = explained + rows.size;
        const Real* const variances = variances_.data() + rows.first;
        const Real* const psi = noise().data() + rows.first;
        Real* const gradient = gradient_.data() + rows.first;
        Real* const leverage = leverage_.data() + rows.first;
        for (Index j = 0; j < rows.size; ++j) {
          const Real precision = 1 / psi[j];
          gradient[j] = 1 - (variances[j] - explained[j] + weighted[j]) * precision;
          leverage[j] = weighted[j] * precision;
        }
      });
    });
  }

  /// Moves to psi (1 + length direction) if that is no worse. One step may shrink a variance
  /// tenfold, or as far as an EM step would.
  bool try_step(Real length, const Vector<Real>& direction) {
    constexpr Real min_ratio = Real(0.1);
    const Real* const step = direction.data();
    const Real* const gradient = gradient_.data();
    const Real* const psi = noise().data();
    const Real* const variances = variances_.data();
    Point trial = evaluate(generate_vector(direction.size(), [&](Index j) {
      const Real ratio = std::max(1 + length * step[j], std::min(1 - gradient[j], Real{min_ratio}));
      return std::max(std::min(psi[j] * ratio, variances[j]), floor_);
    }));
    if (!(trial.deviance <= deviance())) {
      return false;
    }
    accept(std::move(trial));
    return true;
  }

  void take_newton_step(bool is_nearly_diagonal) {
    constexpr Real min_information = Real(1e-20);  // Prevents a division by zero at leverage 1.
    const Real* const gradient = gradient_.data();
    const Real* const leverage = leverage_.data();
    const Real* const psi = noise().data();
    // 1 / Fisher information's diagonal, with zero for a variance whose lower bound is active.
    const Vector<Real> inverse_diagonal = generate_vector(gradient_.size(), [&](Index j) {
      return psi[j] <= floor_ && gradient[j] > 0 ? 0
                                                 : 1 / (square(1 - leverage[j]) + min_information);
    });
    Vector<Real> scoring = multiply_entries(gradient_, inverse_diagonal);
    scale_entries(scoring, -1);
    if (-dot(scoring, gradient_) <= rounding() / 16) {
      return;
    }
    const Vector<Real> newton =
        is_nearly_diagonal ? scoring : solve_newton_system(inverse_diagonal);
    // A backtracking line search, which also tries the direction of Fisher scoring.
    if (!try_step(1, newton) && !try_step(Real(1) / 4, newton) && !try_step(Real(1) / 2, scoring) &&
        !try_step(Real(1) / 32, newton)) {
      take_em_step();
    }
  }

  /// The Newton step for relative changes of psi, by preconditioned conjugate gradients, truncated
  /// where the curvature turns negative (Nocedal and Wright 2006, section 7.1).
  Vector<Real> solve_newton_system(const Vector<Real>& inverse_diagonal) const {
    constexpr int max_iterations = 30;
    // The squared residual norm is reduced by a factor of its initial value, within these limits.
    constexpr Real min_forcing = Real(1e-4);
    constexpr Real max_forcing = Real(0.01);
    const Index k = root_.rows();
    const Vector<Real>& values = eigenvalues();
    const Vector<Real> whitening = compute_reciprocals(compute_sqrt(noise()));
    const Matrix<Real> all = combine(make_constant<Real>(values.size(), 1), whitening.data());
    const View<const Real> leading = view(all).middle_cols(0, rank_);
    // From the perturbation of the eigenvectors, pair by pair.
    const Matrix<Real> coupling = generate_matrix(values.size(), rank_, [&](Index l, Index i) {
      const Real gap = std::max(values(i) - values(l), eigenvalue_tolerance * values(i));
      return (l < rank_ ? -1 / values(l) : -2 * (values(i) - 1) / gap) / values(i);
    });
    // The diagonal term is 1 - g in log psi. Its blend here is the same at a maximum, and far from
    // one gives the exact step for a covariate whose leverage is 0 or 1.
    const Real* const gradient = gradient_.data();
    const Real* const leverage = leverage_.data();
    const Vector<Real> diagonal = generate_vector(
        k, [&](Index j) { return 1 - 2 * leverage[j] * std::max(gradient[j], Real(0)); });

    Vector<Real> step = make_zeros<Real>(k);
    Vector<Real> residual = plus_scaled(step, -1, gradient_);
    Vector<Real> direction = multiply_entries(residual, inverse_diagonal);
    Real squared_norm = dot(residual, direction);
    const Real tolerance = squared_norm * std::clamp(squared_norm, min_forcing, max_forcing);
    for (int iteration = 0; iteration < max_iterations && squared_norm > tolerance; ++iteration) {
      const Matrix<Real> terms = multiply_entries(
          product(all, multiply_entries(cross(view(all), leading, direction.data()), coupling)),
          leading);
      Vector<Real> hessian_product = multiply_entries(diagonal, direction);
      for (Index c = 0; c < rank_; ++c) {
        add_scaled(hessian_product, 1, view(terms).col(c));
      }
      const Real curvature = dot(direction, hessian_product);
      if (!(curvature > 0)) {
        return plus_scaled(std::move(step), 1, direction);
      }
      add_scaled(step, squared_norm / curvature, direction);
      add_scaled(residual, -squared_norm / curvature, hessian_product);
      Vector<Real> preconditioned = multiply_entries(residual, inverse_diagonal);
      const Real previous = std::exchange(squared_norm, dot(residual, preconditioned));
      direction = plus_scaled(std::move(preconditioned), squared_norm / previous, direction);
    }
    return step;
  }

  const Matrix<Real>& root_;
  const Vector<Real>& variances_;
  Index factors_;
  Real floor_;
  Point point_;
  Index rank_ = 0;
  Vector<Real> gradient_ = make_zeros<Real>(root_.rows());  // Of the deviance in log psi.
  Vector<Real> leverage_ = make_zeros<Real>(root_.rows());
};

}  // namespace lfm::detail
