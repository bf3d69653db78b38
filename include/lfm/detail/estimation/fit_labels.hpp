#pragma once

#include <lfm/detail/estimation/fit_family.hpp>
#include <lfm/detail/fit/objective/multinomial.hpp>
#include <lfm/model/class_model.hpp>

namespace lfm::detail {

/// The model of classes that `parts` holds. Two classes come as one Bernoulli estimate, of the
/// second against the first.
template <class Scalar>
Fit<Categorical<Scalar>> assemble_classes(FittedParts<Scalar> parts,
                                          const std::vector<Index>& regressors) {
  using Real = Wide<Scalar>;
  OutcomeEstimate<Real>& estimate = parts.outcomes.front();
  if (estimate.intercepts.size() == 1) {
    estimate.intercepts =
        generate_vector(2, [&](Index c) { return c == 0 ? 0 : estimate.intercepts(0); });
    estimate.alpha = side_by_side(make_zeros<Real>(estimate.alpha.rows(), 1), view(estimate.alpha));
    estimate.gamma = side_by_side(make_zeros<Real>(estimate.gamma.rows(), 1), view(estimate.gamma));
    Matrix<double>& predictions = estimate.summary.held_out_predictions;
    predictions = generate_matrix(predictions.rows(), 2, [&](Index i, Index c) {
      return c == 0 ? 1 - predictions(i, 0) : predictions(i, 0);
    });
  }
  return {Model(parts.factors, Categorical<Scalar>(), to_matrix<Scalar>(estimate.alpha),
                to_vector<Scalar>(estimate.intercepts))
              .with_direct_effects(to_matrix<Scalar>(estimate.gamma))
              .with_label_noise(static_cast<Scalar>(estimate.dispersion))
              .with_estimation_error(make_estimation_error<Scalar>(estimate, regressors)),
          complete_summary(std::move(parts.summary), estimate)};
}

/// A fit of classes, on the caller's `factors` if there are any.
template <class Scalar, class X, class Labels>
Fit<Categorical<Scalar>> fit_labels(const FactorModel<Scalar>* factors, const X& x,
                                    const Labels& labels, const FitOptions<Scalar>& options) {
  using Real = Wide<Scalar>;
  const BernoulliObjective<Real> binary;
  const MultinomialObjective<Real> multinomial;
  const auto& stored = in_memory(labels);
  const Vector<Scalar> values = to_vector<Scalar>(as_row(stored).transposed());
  return assemble_classes(fit_parts<X, Scalar>("fit", x, view(values), options,
                                               {.objective = &binary,
                                                .multiclass_objective = &multinomial,
                                                .learners = get_linear_learners<Real>(),
                                                .support = Categorical<Scalar>::support,
                                                .factors = factors}),
                          options.regressors);
}

}  // namespace lfm::detail
