#pragma once

#include <lfm/detail/fit/objective/partialling_out.hpp>

namespace lfm::detail {

/// What the families with one eta share. One needs to define only the pure members of `Link`.
template <class Real>
class ScalarObjective : public Objective<Real>, public Link<Real> {
 public:
  explicit ScalarObjective(OutcomeScale outcome_scale) : Objective<Real>(outcome_scale) {}

  Candidate<Real> regress_on_factors(const OutcomeProblem<Real>& problem) const override {
    const auto regression = std::make_shared<Regression<Real>>(*this, problem.data);
    // Without direct effects, the paper's Gaussian model is least squares.
    if (!problem.settings.as_printed &&
        (problem.settings.direct_effects || !this->is_quadratic())) {
      regression->adapt_prior();
    }
    return {.predictors = {{regression->coefficients(), make_zeros<Real>(problem.x.cols())}},
            .eta = regression->predict_held_out(),
            .weights = problem.data.weights,
            .regression = regression,
            .status = regression->status(),
            .iterations = regression->iterations()};
  }

  Vector<Real> compute_losses(const Vector<Real>& outcome,
                              const HeldOutEta<Real>& eta) const override {
    return compute_row_losses(*this, outcome, eta);
  }

  /// The outcome's working response, then each regressor.
  std::vector<Task<Real>> make_tasks(const OutcomeProblem<Real>& problem,
                                     const Candidate<Real>& baseline) const override {
    const TrainingSet<Real>& data = problem.data;
    WorkingResponse working = compute_working_response(data, baseline);
    // Outcomes with equal weights share their decompositions, and a constant information stays 1.
    const Real max_information = find_max(working.information);
    const Vector<Real> weights = generate_vector(data.size(), [&](Index i) {
      return data.weights(i) * (working.information(i) / max_information);
    });
    std::vector<Task<Real>> tasks{
        {&data, std::move(working.values), weights, true, data.regressor_count() > 0}};
    for (Index c = 0; c < data.regressor_count(); ++c) {
      tasks.push_back({&data, to_vector(data.regressors().col(c)), weights, false, true});
    }
    return tasks;
  }

  Candidate<Real> calibrate(const OutcomeProblem<Real>& problem, const Candidate<Real>& baseline,
                            std::span<const StackedFit<Real>> fits) const override {
    const TrainingSet<Real>& data = problem.data;
    Candidate<Real> direct = baseline;
    direct.learners = fits.front().learners;
    direct.parameter_count = fits.front().parameter_count;
    Predictor<Real>& predictor = direct.predictors.front() = fits.front().predictor;
    // What x says through the factors is known given x, like a direct effect, so alpha adds no
    // variance.
    const View<Real> alpha = writable(predictor.coefficients).middle_rows(1, data.factors);
    add_scaled(predictor.gamma, 1, problem.x.expand_factor_coefficients(alpha.read_only()));
    fill(alpha, 0);
    direct.eta = {to_matrix(plus_scaled(fits.front().held_out, 1, data.offset)),
                  problem.x.compute_index_variances(data.rows, predictor.gamma)};
    rescale(data, fits.front().held_out, baseline, direct);
    return direct;
  }

  void correct_regressors(const OutcomeProblem<Real>& problem,
                          std::span<const StackedFit<Real>> fits,
                          Candidate<Real>& fit) const override {
    if (fits.size() > 1) {
      partial_out(*this, problem, fits.subspan(1), fit);
    }
  }

  Matrix<double> predict(const Vector<Real>& outcome, const HeldOutEta<Real>& eta) const override {
    Matrix<double> means = make_zeros<double>(outcome.size(), 1);
    parallel_each(outcome.size(), 1000, [&](Index i) {
      means(i, 0) = static_cast<double>(this->expect_outcome(outcome(i), eta[i]));
    });
    return means;
  }

  /// The inverse information, for the effective number of rows.
  void estimate_dispersion(const OutcomeProblem<Real>& problem, const Candidate<Real>& fit,
                           OutcomeEstimate<Real>& estimate) const override {
    if (!problem.settings.as_printed) {
      const Real inflation = problem.data.total_weight() /
                             count_effective_rows(problem.data, fit.regression->scores());
      set_covariance(fit.regression->inverse_information(), inflation, inflation, estimate);
    }
  }

 protected:
  /// Keeps the working response of a row finite.
  static constexpr Real min_information = Real(1e-10);
  /// The fewest residual degrees of freedom, at which Student's distribution has a variance.
  static constexpr Real min_degrees_of_freedom = 3;

  struct WorkingResponse {
    Vector<Real> values;  ///< Without the offset.
    Vector<Real> information;
  };

  /// A step of Fisher scoring from the baseline.
  virtual WorkingResponse compute_working_response(const TrainingSet<Real>& data,
                                                   const Candidate<Real>& baseline) const {
    return step_from(data,
                     plus_scaled(baseline.regression->eta(), Real(0.5), baseline.eta.variances));
  }

  WorkingResponse step_from(const TrainingSet<Real>& data, const Vector<Real>& eta) const {
    WorkingResponse working{plus_scaled(eta, -1, data.offset), make_zeros<Real>(data.size())};
    for (Index i = 0; i < data.size(); ++i) {
      const LinkTerms<Real> terms = this->compute_terms(data.outcome(i), {eta(i), 0});
      working.information(i) = std::max(terms.information, min_information);
      working.values(i) += compute_step(data.outcome(i), terms.score, working.information(i));
    }
    return working;
  }

  virtual Real compute_step(Real /*y*/, Real score, Real information) const {
    return score / information;
  }

  /// Whether to multiply the learners' index by its calibrated `factor`.
  virtual bool needs_rescaling(Real /*factor*/) const { return true; }

  /// The number of independent rows: fewer where the `residuals` of a group share their sign.
  static Real count_effective_rows(const TrainingSet<Real>& data, const Vector<Real>& residuals) {
    const Vector<Real> scores = multiply_entries(data.weights, residuals);
    const Real inflation = sum_squares(data.held_out.sum_by_group(scores)) / sum_squares(scores);
    const Real min_rows = static_cast<Real>(1 + data.design.cols()) + min_degrees_of_freedom;
    return std::max(data.total_weight() / (inflation > 1 ? inflation : 1),
                    std::min(data.total_weight(), min_rows));
  }

  /// Sets the covariance to `factor` times `unscaled`, and inflates the regressors' variances.
  static void set_covariance(const Matrix<Real>& unscaled, Real factor, Real inflation,
                             OutcomeEstimate<Real>& estimate) {
    estimate.covariance = plus_scaled(unscaled, 1, view(unscaled).transposed());
    scale_entries(estimate.covariance, factor / 2);
    scale_entries(estimate.regressor_variances, inflation);
  }

 private:
  /// Fits the family to the held-out `index`, to find its scale (Platt 1999).
  void rescale(const TrainingSet<Real>& data, const Vector<Real>& index,
               const Candidate<Real>& baseline, Candidate<Real>& direct) const {
    constexpr Real prior_scale = 2;  // The index stands for all factors.
    constexpr Real min_sd = Real(1e-10);
    const Index n = data.size();
    const Real mean = data.average(index);
    const Real sd = std::max(std::sqrt(data.average(generate_vector(
                                 n, [&](Index i) { return square(index(i) - mean); }))),
                             min_sd);
    const TrainingSet<Real> on_index = data.with_scores(
        generate_matrix(n, 1, [&](Index i, Index) { return (index(i) - mean) / sd; }),
        generate_matrix(1, n,
                        [&](Index, Index i) { return std::sqrt(direct.eta.variances(i)) / sd; }));
    const Regression<Real> curve(*this, on_index, prior_scale);
    const Real factor = std::max(curve.coefficients()(1), Real(0)) / sd;
    if (!needs_rescaling(factor)) {
      return;
    }
    Predictor<Real>& predictor = direct.predictors.front();
    scale_entries(predictor.gamma, factor);
    scale_entries(predictor.coefficients, factor);
    predictor.coefficients(0) += curve.coefficients()(0) - factor * mean;
    add_scaled(
        writable(predictor.coefficients).middle_rows(1 + data.factors, data.regressor_count()), 1,
        view(curve.coefficients()).middle_rows(2, data.regressor_count()));
    // Held-out means are biased against their own rows, so a falling curve is no evidence.
    direct.eta = factor > 0 ? curve.predict_held_out() : baseline.eta;
  }
};

}  // namespace lfm::detail
