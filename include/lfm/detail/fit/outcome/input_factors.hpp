#pragma once

#include <lfm/detail/core/numerics/random.hpp>
#include <lfm/detail/fit/data/covariates.hpp>
#include <lfm/detail/fit/objective/regression.hpp>
#include <lfm/model/factor_model.hpp>

// A factor model that the user brings does not say which rows it was fitted to, nor how well. The
// whitened residuals E of the present rows tell both.
namespace lfm::detail {

template <class Scalar>
class InputFactors {
 public:
  using Real = Wide<Scalar>;

  /// `all` holds every row, with its unadjusted E[z|x].
  InputFactors(const FactorModel<Scalar>& factors, const Covariates<Real>& x,
               const TrainingSet<Real>& all)
      : state_(*Access::state(factors)),
        x_(x),
        all_(all),
        scores_(to_matrix(all.scores())),
        whitening_(to_vector<Real>(state_.whitening)) {}

  /// These rows as a fraction of those that trained the factors; 0 if they were not among them. The
  /// sum of e (1, m)' vanishes over all training rows. Over a fraction f of them it has 1 - f times
  /// the variance that it has over new rows, as in sampling without replacement (Cochran 1977).
  /// `group_rows` rows share each one's noise.
  Real estimate_training_fraction(const Vector<Real>& squared_distances, Real group_rows) const {
    Matrix<Real> sums = multiply_residuals({}, prepend_ones(scores_));
    // Except that e and m have the covariance D^-1/2 L Var(z|x).
    const Matrix<Real> posterior = outer(state_.signal.root, state_.signal.root);
    add_scaled(writable(sums).middle_cols(1, all_.factors), -all_.total_weight(),
               multiply_entries(product(view(state_.loadings), view(posterior)), whitening_));
    const Vector<Real> lengths = dot_rows(scores_, scores_);
    const Real expected =
        group_rows * sum_over(all_.size(), [&](Index i) {
          return square(all_.weights(i)) * (squared_distances(i) - lengths(i)) * (1 + lengths(i));
        });
    return sum_squares(sums) < expected ? 1 - sum_squares(sums) / expected : 0;
  }

  /// The largest eigenvalue of the residuals' covariance, from below, by the power method.
  Real estimate_residual_eigenvalue() const {
    constexpr Index probe_count = 4;
    constexpr int steps = 3;
    Random random(7);
    // Rows without weight draw nothing, so that they do not affect the result.
    Matrix<Real> v =
        multiply_residuals({}, generate_matrix(all_.size(), probe_count, [&](Index i, Index) {
                             return all_.weights(i) > 0 ? static_cast<Real>(random.normal()) : 0;
                           }));
    const auto compute_lengths = [&] {
      return generate_vector(probe_count, [&](Index c) {
        return std::max(std::sqrt(sum_squares(view(v).col(c))), Real(1e-100));
      });
    };
    for (int step = 0; step < steps; ++step) {
      v = multiply_entries(scale_columns(v, compute_reciprocals(compute_lengths())), whitening_);
      Matrix<Real> shift = product(scores_, cross(view(state_.loadings), view(v)));
      scale_entries(shift, -1);
      v = multiply_residuals(v, shift);
    }
    return find_max(compute_lengths()) / all_.total_weight();
  }

 private:
  /// E'W (X v + shift).
  Matrix<Real> multiply_residuals(const Matrix<Real>& v, const Matrix<Real>& shift) const {
    const Matrix<Real> weights =
        generate_matrix(all_.size(), shift.cols(), [&](Index i, Index) { return all_.weights(i); });
    auto [forward, sums] = x_.multiply(all_.rows, v, shift, weights);
    add_scaled(forward, 1, shift);
    const Matrix<Real> on_scores = cross(view(scores_), view(forward), all_.weights.data());
    add_scaled(sums, -1, product(view(state_.loadings), view(on_scores)));
    return multiply_entries(std::move(sums), whitening_);
  }

  const FactorState<Scalar>& state_;
  const Covariates<Real>& x_;
  const TrainingSet<Real>& all_;
  Matrix<Real> scores_;
  Vector<Real> whitening_;
};

}  // namespace lfm::detail
