#pragma once

#include <lfm/detail/core/linalg/least_squares.hpp>
#include <lfm/detail/fit/objective/link.hpp>
#include <lfm/estimation/summary.hpp>
#include <optional>

// Step 3 of Montiel Olea and Velez (2022, section 4.2) for a linear natural parameter, by Fisher
// scoring. It fits E[y|x], in which eta is integrated over N(c + alpha'm, alpha'P alpha), so that
// (c, alpha) are the coefficients on z itself and the exact formulas do not shrink them again.
namespace lfm::detail {

/// Keeps a division by a weight's square root finite.
inline constexpr double min_sqrt_weight = 1e-150;

/// The precisions of the priors on the intercept and the coefficients, in units of that on a
/// factor's. The standard deviations of the intercept and of alpha are multiplied by `prior_scale`.
template <class Real>
Vector<Real> compute_relative_precisions(const TrainingSet<Real>& data, Real prior_scale) {
  constexpr Real intercept_scale = 4;  // As in Gelman and others (2008).
  // A regressor's prior is only there to keep a separated fit finite.
  constexpr Real regressor_scale = 100;
  return generate_vector(1 + data.design.cols(), [&](Index c) -> Real {
    if (c <= data.factors) {
      return 1 / square(prior_scale * (c == 0 ? intercept_scale : 1));
    }
    const View<const Real> regressor = view(data.design).col(c - 1);
    return data.average(multiply_entries(to_vector(regressor), regressor)) /
           square(regressor_scale);
  });
}

/// [1, columns].
template <class Real>
Matrix<Real> prepend_ones(const Matrix<Real>& columns) {
  return side_by_side(to_matrix(make_constant<Real>(columns.rows(), 1)), view(columns));
}

template <class Real>
class Regression {
 public:
  /// `link` and `data` must outlive it.
  Regression(const Link<Real>& link, const TrainingSet<Real>& data, Real prior_scale = 1)
      : link_(link),
        data_(data),
        initial_prior_(link.make_prior(data)),
        prior_(compute_relative_precisions(data, prior_scale)) {
    scale_entries(prior_, initial_prior_.precision);
    Vector<Real> start = make_zeros<Real>(prior_.size());
    start(0) = link.estimate_intercept(data);
    solve(start);
  }

  /// Narrows the prior on alpha to the variance that maximises the evidence (MacKay 1992). A few
  /// rows or events would otherwise fit every factor, and predict worse than their mean. One more
  /// coefficient, of the size of its standard error, keeps that variance above zero.
  void adapt_prior() {
    constexpr Real tolerance = Real(0.01);  // On the effective number of coefficients.
    constexpr int max_rounds = 30;
    const Index d = data_.factors;
    for (int round = 0; round < max_rounds && d > 0; ++round) {
      const Matrix<Real> covariance = inverse_information();
      const Real variance = sum_entries(view(covariance).diagonal().middle_rows(1, d));
      const Real determined = static_cast<Real>(d) - prior_(1) * variance;
      const Real dispersion = estimate_dispersion(determined);
      const Real squares = sum_squares(view(coefficients()).middle_rows(1, d)) +
                           dispersion / dot(data_.weights, state_.information);
      const Real precision = std::max(dispersion * determined / squares, initial_prior_.precision);
      if (!(std::abs(precision - prior_(1)) * variance > (round == 0 ? 0 : tolerance))) {
        return;
      }
      fill(writable(prior_).middle_rows(1, d), precision);
      solve(Vector<Real>(coefficients()));
    }
  }

  /// The intercept, alpha, and the regressors' coefficients.
  const Vector<Real>& coefficients() const { return state_.coefficients; }
  Status status() const { return status_; }
  Index iterations() const { return iterations_; }
  /// The fitted mean of eta, with the offset.
  const Vector<Real>& eta() const { return state_.eta; }
  /// The derivative of each row's log likelihood in eta, which for squares is its residual.
  const Vector<Real>& scores() const { return state_.scores; }
  Matrix<Real> inverse_information() const { return linearise().inverse_information(); }

  /// A Gaussian's variance or the overdispersion of counts, if alpha has `determined` effective
  /// coefficients.
  Real estimate_dispersion(Real determined) const {
    const Real residual_rows =
        data_.total_weight() - determined - static_cast<Real>(1 + data_.regressor_count());
    const Real pearson = sum_over(data_.size(), [&](Index i) {
      return data_.weights(i) * square(state_.scores(i)) / state_.information(i);
    });
    return link_.limit_dispersion(pearson / std::max(residual_rows, Real(1)));
  }

  /// The covariance of the coefficients that allows for any dispersion (White 1982).
  Matrix<Real> compute_sandwich_covariance() const {
    const Matrix<Real> gradients = multiply_entries(prepend_ones(state_.gradients), state_.scores);
    const Matrix<Real> inverse = inverse_information();
    return product(product(inverse, cross(view(gradients), view(gradients), data_.weights.data())),
                   inverse);
  }

  /// By one Newton step from the full fit, which is exact for squares.
  HeldOutEta<Real> predict_held_out() const {
    const auto get_scale = [&sqrt_weights = linearise().sqrt_weights()](Index i) {
      return std::max(sqrt_weights(i), Real(min_sqrt_weight));
    };
    const Matrix<Real> working = generate_matrix(data_.size(), 1, [&](Index i, Index) {
      return data_.weights(i) * state_.scores(i) / get_scale(i);
    });
    const Matrix<Real> held_out = data_.held_out.compute_residuals(linearise().basis(), working);
    return {generate_matrix(data_.size(), 1,
                            [&](Index i, Index) {
                              return state_.eta(i) -
                                     (held_out(i, 0) - working(i, 0)) / get_scale(i);
                            }),
            state_.eta_variances};
  }

 private:
  struct State {
    Vector<Real> coefficients;
    Vector<Real> eta{};
    Matrix<Real> gradients{};  ///< Of each row's effective eta in the coefficients after the first.
    Vector<Real> scores{};
    Vector<Real> information{};
    Vector<Real> eta_variances{};
    Real objective = 0;
  };

  void solve(const Vector<Real>& start) {
    constexpr Index max_iterations = 200;
    state_ = evaluate(start);
    linearised_.reset();
    status_ = Status::iteration_limit;
    for (iterations_ = 0; status_ != Status::converged && iterations_ < max_iterations;
         ++iterations_) {
      status_ = try_step() ? Status::iteration_limit : Status::converged;
    }
    // No step gains where the likelihood or its derivative is not finite.
    if (!std::isfinite(state_.objective + sum_entries(state_.scores))) {
      status_ = Status::iteration_limit;
    }
  }

  Vector<Real> subtract_prior_mean(Vector<Real> coefficients) const {
    coefficients(0) -= initial_prior_.intercept_mean;
    return coefficients;
  }

  State evaluate(const Vector<Real>& coefficients) const {
    const Index d = data_.factors;
    Vector<Real> losses = make_zeros<Real>(data_.size());
    State state{
        coefficients, plus_scaled(linear_predictor(data_.design, coefficients), 1, data_.offset),
        data_.design, losses,
        losses,       losses};
    const View<Real> gradients = writable(state.gradients);
    parallel_for(Split(data_.size(), link_.is_quadratic() ? 100 : 1000), [&](Range rows) {
      Vector<Real> covariances = make_zeros<Real>(d);  // Of z with eta.
      Real variance = 0;
      for (Index i = rows.first; i < rows.end(); ++i) {
        if (i == rows.first || !data_.variance_columns.empty()) {
          fill(covariances, 0);
          variance = 0;
          for (Index c = 0; c < d; ++c) {
            const View<const Real> column = data_.variance_factor(i).col(c);
            const Real component = dot(column, view(coefficients).middle_rows(1, d));
            add_scaled(covariances, component, column);
            variance += square(component);
          }
        }
        const LinkTerms<Real> terms =
            link_.compute_terms(data_.outcome(i), {state.eta(i), std::sqrt(variance)});
        for (Index c = 0; c < d && terms.tilt != 0; ++c) {
          gradients(i, c) += terms.tilt * covariances(c);
        }
        state.eta_variances(i) = variance;
        state.scores(i) = terms.score;
        state.information(i) = terms.information;
        losses(i) = terms.loss;
      }
    });
    const Vector<Real> deviations = subtract_prior_mean(coefficients);
    state.objective =
        dot(data_.weights, losses) + dot(multiply_entries(prior_, deviations), deviations) / 2;
    return state;
  }

  const LeastSquares<Real>& linearise() const {
    if (!linearised_) {
      linearised_.emplace(state_.gradients, multiply_entries(data_.weights, state_.information),
                          prior_);
    }
    return *linearised_;
  }

  /// One step of Fisher scoring, halved until it gains; false when there is nothing left to gain.
  bool try_step() {
    constexpr Real rounding = Real(1e-14);
    Vector<Real> gradient = multiply_entries(prior_, subtract_prior_mean(state_.coefficients));
    scale_entries(gradient, -1);
    gradient(0) += dot(data_.weights, state_.scores);
    add_scaled(writable(gradient).middle_rows(1, state_.gradients.cols()), 1,
               cross(view(state_.gradients), view(state_.scores), data_.weights.data()));
    for (Vector<Real> step = linearise().newton_step(gradient);
         dot(step, gradient) > rounding * std::abs(state_.objective);
         scale_entries(step, Real(0.5))) {
      if (State trial = evaluate(plus_scaled(state_.coefficients, 1, step));
          trial.objective < state_.objective) {
        state_ = std::move(trial);
        if (!link_.is_quadratic()) {
          linearised_.reset();
        }
        return true;
      }
    }
    return false;
  }

  const Link<Real>& link_;
  const TrainingSet<Real>& data_;
  Prior<Real> initial_prior_;
  Vector<Real> prior_;  // The precision of each coefficient.
  State state_;
  mutable std::optional<LeastSquares<Real>> linearised_;  // At `state_`.
  Status status_ = Status::iteration_limit;
  Index iterations_ = 0;
};

}  // namespace lfm::detail
