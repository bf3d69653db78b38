#pragma once

#include <lfm/detail/fit/objective/bernoulli.hpp>
#include <lfm/detail/fit/objective/softmax_regression.hpp>

// Three classes or more. Two predictors give each class a score: the multinomial regression on the
// factors, and the learners, for which a class's indicator is a task like any other. A softmax on
// their held-out scores then weighs and calibrates them.
namespace lfm::detail {

template <class Real>
class MultinomialObjective final : public Objective<Real> {
 public:
  MultinomialObjective() : Objective<Real>(OutcomeScale::classes) {}

  /// The priors make a contrast of two classes what a Bernoulli coefficient is.
  Candidate<Real> regress_on_factors(const OutcomeProblem<Real>& problem) const override {
    const TrainingSet<Real>& data = problem.data;
    const Index width = data.design.cols();
    const Vector<Real> relative = compute_relative_precisions(data, Real(1));
    const SoftmaxDesign<Real> design{count_classes(data), prepend_ones(data.design),
                                     generate_vector(1 + width,
                                                     [&](Index c) {
                                                       return 2 * std::max(relative(c), tiny) /
                                                              square(Real{logit_prior_sd});
                                                     }),
                                     compute_base_rates(data)};
    const Vector<Real> parameters =
        fit_softmax_regression<Real>(design, data.outcome, data.weights, 0);
    Scorer scorer = make_zero_scorer(problem);
    for (Index c = 0; c < design.classes; ++c) {
      assign(writable(scorer.gamma).col(c),
             expand_coefficients(problem, design.get_coefficients(parameters).col(c)));
    }
    // Without the intercepts, by which a fold would tell which classes it had held out.
    scorer.held_out = predict_out_of_fold(data, [&](const Vector<Real>& weights) {
      const Vector<Real> fold_parameters =
          fit_softmax_regression<Real>(design, data.outcome, weights, 0, parameters);
      return product(view(data.design),
                     design.get_coefficients(fold_parameters).middle_rows(1, width));
    });
    std::vector<const Scorer*> scorers{&scorer};
    return combine_scorers(problem, scorers);
  }

  Vector<Real> compute_losses(const Vector<Real>& outcome,
                              const HeldOutEta<Real>& eta) const override {
    return compute_log_losses(eta.means, outcome);
  }

  /// The indicator of each class that has rows.
  std::vector<Task<Real>> make_tasks(const OutcomeProblem<Real>& problem,
                                     const Candidate<Real>& /*baseline*/) const override {
    std::vector<Task<Real>> tasks;
    for (const Index c : find_present_classes(problem.data)) {
      tasks.push_back({&problem.data, make_indicator(problem.data, c), problem.data.weights});
    }
    return tasks;
  }

  Candidate<Real> calibrate(const OutcomeProblem<Real>& problem, const Candidate<Real>& baseline,
                            std::span<const StackedFit<Real>> fits) const override {
    const TrainingSet<Real>& data = problem.data;
    Scorer on_factors = make_zero_scorer(problem);
    for (Index c = 0; const Predictor<Real>& predictor : baseline.predictors) {
      assign(writable(on_factors.gamma).col(c), predictor.gamma);
      assign_shifted(on_factors, c, view(baseline.eta.means).col(c), predictor.coefficients(0));
      ++c;
    }
    Scorer indicators = make_zero_scorer(problem);
    Matrix<Real> residuals = indicators.held_out;
    std::vector<LearnerSummary> learners = fits.front().learners;
    for (LearnerSummary& learner : learners) {
      learner.weight = 0;
    }
    for (auto fit = fits.begin(); const Index c : find_present_classes(data)) {
      const Vector<Real> indicator = make_indicator(data, c);
      const Real frequency = data.average(indicator);
      const Predictor<Real>& predictor = fit->predictor;
      indicators.intercepts(c) = predictor.coefficients(0) - frequency;
      assign(writable(indicators.gamma).col(c),
             plus_scaled(expand_coefficients(problem, view(predictor.coefficients)), 1,
                         predictor.gamma));
      assign_shifted(indicators, c, view(fit->held_out), frequency);
      assign(writable(residuals).col(c), plus_scaled(indicator, -1, fit->held_out));
      for (std::size_t l = 0; l < learners.size(); ++l) {
        learners[l].weight += fit->learners[l].weight / static_cast<double>(fits.size());
      }
      ++fit;
    }
    const Scorer discriminants = compute_discriminants(data, indicators, residuals);
    std::vector<const Scorer*> scorers{&on_factors, &discriminants};
    Candidate<Real> direct = combine_scorers(problem, scorers);
    if (scorers.empty() || scorers.back() != &discriminants) {
      return baseline;
    }
    direct.learners = std::move(learners);
    return direct;
  }

  Matrix<double> predict(const Vector<Real>& /*outcome*/,
                         const HeldOutEta<Real>& eta) const override {
    return to_matrix<double>(softmax(eta.means));
  }

  /// The family's parameter is the label noise. However clean the held-out rows are, half an error
  /// among them is as likely as none (Krichevsky and Trofimov 1981).
  void estimate_dispersion(const OutcomeProblem<Real>& problem, const Candidate<Real>& /*fit*/,
                           OutcomeEstimate<Real>& estimate) const override {
    estimate.dispersion = Real(0.5) / (problem.data.total_weight() + 1);
  }

 private:
  static constexpr Real tiny = Real(1e-100);  // Keeps a matrix of zeros invertible.

  /// A score for each class that is linear in x.
  struct Scorer {
    Vector<Real> intercepts;
    Matrix<Real> gamma;
    Matrix<Real> held_out;
  };

  static Index count_classes(const TrainingSet<Real>& data) {
    return static_cast<Index>(find_max(data.outcome)) + 1;
  }

  static Vector<Real> sum_class_weights(const TrainingSet<Real>& data) {
    Vector<Real> totals = make_zeros<Real>(count_classes(data));
    for (Index i = 0; i < data.size(); ++i) {
      totals(static_cast<Index>(data.outcome(i))) += data.weights(i);
    }
    return totals;
  }

  static std::vector<Index> find_present_classes(const TrainingSet<Real>& data) {
    const Vector<Real> totals = sum_class_weights(data);
    std::vector<Index> classes;
    for (Index c = 0; c < totals.size(); ++c) {
      if (totals(c) > 0) {
        classes.push_back(c);
      }
    }
    return classes;
  }

  /// The intercepts' priors are centred on the log class frequencies, so a rare class stays rare.
  static Vector<Real> compute_base_rates(const TrainingSet<Real>& data) {
    const Vector<Real> totals = sum_class_weights(data);
    const Real mean = data.total_weight() / static_cast<Real>(totals.size());
    return generate_vector(totals.size(),
                           [&](Index c) { return std::log((totals(c) + Real(0.5)) / mean); });
  }

  static Vector<Real> make_indicator(const TrainingSet<Real>& data, Index label) {
    return generate_vector(data.size(), [&](Index i) -> Real {
      return data.outcome(i) == static_cast<Real>(label) ? 1 : 0;
    });
  }

  static Scorer make_zero_scorer(const OutcomeProblem<Real>& problem) {
    const Index classes = count_classes(problem.data);
    return {make_zeros<Real>(classes), make_zeros<Real>(problem.x.cols(), classes),
            make_zeros<Real>(problem.data.size(), classes)};
  }

  /// Sets the held-out scores of class `c` to `values` less `shift`.
  static void assign_shifted(Scorer& scorer, Index c, View<const Real> values, Real shift) {
    for (Index i = 0; i < values.rows; ++i) {
      scorer.held_out(i, c) = values[i] - shift;
    }
  }

  /// The coefficients on x of those on the intercept, the scores and the regressors.
  static Vector<Real> expand_coefficients(const OutcomeProblem<Real>& problem,
                                          View<const Real> coefficients) {
    const Index d = problem.data.factors;
    Vector<Real> gamma = problem.x.expand_factor_coefficients(coefficients.middle_rows(1, d));
    for (Index c = 1 + d; const Index j : problem.x.outside) {
      gamma(j) += coefficients[c++];
    }
    return gamma;
  }

  /// Each row's scores from `fit(weights)`, when its fold has no weight.
  template <class Fit>
  static Matrix<Real> predict_out_of_fold(const TrainingSet<Real>& data, const Fit& fit) {
    Matrix<Real> scores = make_zeros<Real>(data.size(), count_classes(data));
    for (Index fold = 0; fold < HeldOut::fold_count; ++fold) {
      const Matrix<Real> all = fit(data.held_out.mask_test_rows(data.weights, fold));
      for (Index i = 0; i < data.size(); ++i) {
        if (data.held_out.fold(i) == fold) {
          assign(writable(scores).row_vector(i), view(all).row_vector(i));
        }
      }
    }
    return scores;
  }

  /// Linear discriminant analysis by way of regression (Hastie, Buja and Tibshirani 1995): the
  /// fitted `indicators` over the covariance of their `residuals`, which is shrunk halfway to a
  /// multiple of the identity. This stretches the differences between classes that are rarely
  /// confused.
  static Scorer compute_discriminants(const TrainingSet<Real>& data, const Scorer& indicators,
                                      const Matrix<Real>& residuals) {
    const Index classes = residuals.cols();
    const auto compute_precision = [&](const Vector<Real>& weights) {
      const Matrix<Real> squares = cross(view(residuals), view(residuals), weights.data());
      const Spectrum<Real> spectrum = symmetric_eigen(squares);
      const Real shrinkage = sum_entries(spectrum.values) / static_cast<Real>(classes) + tiny;
      Matrix<Real> precision = compose(spectrum.vectors, generate_vector(classes, [&](Index c) {
                                         return shrinkage / (spectrum.values(c) + shrinkage);
                                       }));
      const Matrix<Real> scores = product(indicators.held_out, precision);
      const Real mean_square = data.average(dot_rows(scores, scores));
      scale_entries(precision, mean_square > 0 ? 1 / std::sqrt(mean_square) : 1);
      return precision;
    };
    const Matrix<Real> precision = compute_precision(data.weights);
    Scorer scorer{multiply_vector(precision, indicators.intercepts),
                  product(indicators.gamma, precision),
                  predict_out_of_fold(data, [&](const Vector<Real>& weights) {
                    return product(indicators.held_out, compute_precision(weights));
                  })};
    // Each score is measured from halfway to its mean in its own class.
    for (const Index c : find_present_classes(data)) {
      const Vector<Real> weights = multiply_entries(make_indicator(data, c), data.weights);
      const View<const Real> scores = view(scorer.held_out).col(c);
      const Real shift = dot(weights, scores) / sum_entries(weights) / 2;
      scorer.intercepts(c) -= shift;
      assign_shifted(scorer, c, scores, shift);
    }
    return scorer;
  }

  /// A softmax of the `scorers`. Held-out scores are biased against their own rows, so a negative
  /// weight is no evidence, and its scorer is removed from the list.
  static Candidate<Real> combine_scorers(const OutcomeProblem<Real>& problem,
                                         std::vector<const Scorer*>& scorers) {
    constexpr Real intercept_precision = 1;
    constexpr Real weight_precision = Real(0.01);
    const TrainingSet<Real>& data = problem.data;
    const Index classes = count_classes(data);
    SoftmaxDesign<Real> design{classes, to_matrix(make_constant<Real>(data.size(), 1)),
                               make_constant(1, intercept_precision), compute_base_rates(data)};
    for (const Scorer* scorer : scorers) {
      design.indices.push_back(scorer->held_out);
    }
    const Vector<Real> parameters =
        fit_softmax_regression(design, data.outcome, data.weights, weight_precision);
    const View<const Real> weights = view(parameters).middle_rows(classes, count(scorers));
    if (!scorers.empty() && find_min(weights) <= 0) {
      scorers.erase(scorers.begin() + find_min_index(weights));
      return combine_scorers(problem, scorers);
    }
    Candidate<Real> result{
        {}, {design.compute_logits(parameters), make_zeros<Real>(data.size())}, data.weights};
    for (Index c = 0; c < classes; ++c) {
      Predictor<Real> predictor{make_zeros<Real>(1 + data.design.cols()),
                                make_zeros<Real>(problem.x.cols())};
      predictor.coefficients(0) = parameters(c);
      for (Index s = 0; const Scorer* scorer : scorers) {
        predictor.coefficients(0) += weights[s] * scorer->intercepts(c);
        add_scaled(predictor.gamma, weights[s++], view(scorer->gamma).col(c));
      }
      result.predictors.push_back(std::move(predictor));
    }
    return result;
  }
};

}  // namespace lfm::detail
