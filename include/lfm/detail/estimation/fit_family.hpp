#pragma once

#include <lfm/detail/fit/learner/linear_learners.hpp>
#include <lfm/detail/fit/learner/network.hpp>
#include <lfm/detail/fit/objective/bernoulli.hpp>
#include <lfm/detail/fit/objective/gaussian.hpp>
#include <lfm/detail/fit/objective/poisson.hpp>
#include <lfm/detail/fit/outcome/fit_stages.hpp>
#include <lfm/estimation/fitted.hpp>

// Passes the objective and the learners of a call to the stages, and turns the estimates into
// models.
namespace lfm::detail {

template <class Scalar, class Real>
EstimationError<Scalar> make_estimation_error(const OutcomeEstimate<Real>& estimate,
                                              const std::vector<Index>& regressors) {
  return {to_matrix<Scalar>(estimate.covariance),
          estimate.covariance.size() > 0 ? regressors : std::vector<Index>(),
          static_cast<Scalar>(estimate.per_distance),
          static_cast<double>(estimate.degrees_of_freedom),
          to_vector<Scalar>(estimate.regressor_variances)};
}

template <class Natural, class Scalar, class Real>
Natural make_natural_parameter(const OutcomeEstimate<Real>& estimate) {
  const auto intercept = static_cast<Scalar>(estimate.intercepts(0));
  if constexpr (std::same_as<Natural, Linear<Scalar>>) {
    return Natural(to_vector<Scalar>(estimate.alpha), intercept);
  } else {
    std::vector<Layer<Scalar>> layers;
    layers.reserve(estimate.layers.size());
    for (const Layer<Real>& layer : estimate.layers) {
      layers.push_back({to_matrix<Scalar>(layer.weights), to_vector<Scalar>(layer.biases)});
    }
    layers.back().biases(0) += intercept;
    return {std::move(layers), estimate.activation};
  }
}

/// The models that `parts` holds.
template <class Natural, class F, class Scalar>
std::vector<Fit<F, Natural>> assemble_fits(const FamilyObjective<F>& objective,
                                           const FittedParts<Scalar>& parts,
                                           const std::vector<Index>& regressors) {
  // A finer integral would be lost in the error of the fit.
  const IntegrationOptions integration{.tolerance = 1e-3, .max_points = 8192};
  std::vector<Fit<F, Natural>> fits;
  fits.reserve(parts.outcomes.size());
  for (const OutcomeEstimate<Wide<Scalar>>& estimate : parts.outcomes) {
    fits.push_back({Model<F, Natural>(parts.factors, objective.make_family(estimate.dispersion),
                                      make_natural_parameter<Natural, Scalar>(estimate),
                                      static_cast<Scalar>(estimate.natural_noise), integration)
                        .with_direct_effects(to_vector<Scalar>(estimate.gamma))
                        .with_estimation_error(make_estimation_error<Scalar>(estimate, regressors)),
                    complete_summary(parts.summary, estimate)});
  }
  return fits;
}

/// A fit for each column of `outcomes`, on the caller's `factors` if there are any.
template <class Natural, Family F, class X, class Scalar = typename F::Scalar>
std::vector<Fit<F, Natural>> fit_family(std::string_view function_name,
                                        const FamilyObjective<F>& objective, const X& x,
                                        View<const typename F::Scalar> outcomes,
                                        const FitOptions<Scalar>& options,
                                        const FactorModel<Scalar>* factors = nullptr,
                                        bool as_printed = false) {
  using Real = Wide<Scalar>;
  FitRequest<Scalar> request{.objective = &objective,
                             .learners = get_linear_learners<Real>(),
                             .support = F::support,
                             .factors = factors,
                             .as_printed = as_printed};
  if constexpr (std::same_as<Natural, Network<Scalar>>) {
    request.refine = [&](const OutcomeProblem<Real>& problem, const EpochCallback& should_continue,
                         Candidate<Real>& fit) {
      add_network<Real>(objective, problem, options.network, should_continue, fit);
    };
  }
  return assemble_fits<Natural>(objective, fit_parts(function_name, x, outcomes, options, request),
                                options.regressors);
}

}  // namespace lfm::detail
