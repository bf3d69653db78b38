#pragma once

#include <lfm/detail/fit/factors/factor_estimator.hpp>
#include <lfm/detail/fit/outcome/outcome_stage.hpp>

// One fit from start to end, whatever the family: the factors, the scores, then the outcomes.
namespace lfm::detail {

/// What a fit is asked for, apart from the data and the options.
template <class Scalar>
struct FitRequest {
  using Real = Wide<Scalar>;

  const Objective<Real>* objective;
  /// For labels, it replaces `objective` if there are more than two classes; otherwise null.
  const Objective<Real>* multiclass_objective = nullptr;
  std::vector<const Learner<Real>*> learners;
  /// `OutcomeMethod::refine`, with a callback that is told each epoch and returns false to cancel.
  std::function<void(const OutcomeProblem<Real>&, const std::function<bool(Index)>&,
                     Candidate<Real>&)>
      refine{};
  Support support;
  const FactorModel<Scalar>* factors = nullptr;  ///< To use instead of fitting them.
  bool as_printed = false;
};

template <class Scalar>
struct FittedParts {
  FactorModel<Scalar> factors;
  FitSummary summary;
  std::vector<OutcomeEstimate<Wide<Scalar>>> outcomes;
};

/// Checks the local outcomes, and returns those of all processes. A row without weight has none.
template <class Scalar>
Matrix<Wide<Scalar>> gather_outcomes(const Dataset<Scalar>& data, std::string_view name,
                                     View<const Scalar> outcomes, Support support) {
  using Real = Wide<Scalar>;
  check_size(data.where(), name, outcomes.rows, outcomes.cols == 1 ? "entries" : "rows",
             data.local_rows(), "row of X");
  check_at_least(data.where(), "the number of outcomes", outcomes.cols, 1);
  data.communicator().require_same(
      data.where(), {{"the number of outcomes", static_cast<double>(outcomes.cols)}});
  const std::string upper = std::isinf(support.highest) ? " up" : join(" to ", support.highest);
  const bool is_unbounded = std::isinf(support.lowest) && std::isinf(support.highest);
  check_entries(
      data.where(), name, outcomes, [&](Scalar y) { return std::isnan(y) || support.contains(y); },
      join("must be ", support.discrete ? "a whole number" : "finite",
           is_unbounded ? "" : join(" from ", support.lowest, upper), ", or NaN if it is missing"));
  return data.communicator().stack(
      generate_matrix(outcomes.rows, outcomes.cols, [&](Index i, Index c) -> Real {
        return data.weight(i) == 0 ? not_a_number<Real> : outcomes(i, c);
      }));
}

/// One more than the largest label.
template <class Real>
Index count_classes(std::string_view function_name, const Matrix<Real>& labels) {
  Real min_label = infinity<Real>;
  Real max_label = 0;
  for (Index i = 0; i < labels.rows(); ++i) {
    min_label = std::fmin(min_label, labels(i, 0));
    max_label = std::fmax(max_label, labels(i, 0));
  }
  if (min_label >= max_label) {
    invalid(function_name, "labels holds fewer than two different classes");
  }
  return static_cast<Index>(max_label) + 1;
}

/// The largest effective number of rows that any of the `outcomes` has.
template <class Real>
Index count_labelled_rows(const Matrix<Real>& outcomes, const RowGroups<Real>& groups) {
  Real largest = 0;
  for (Index c = 0; c < outcomes.cols(); ++c) {
    const Real total = sum_over(outcomes.rows(), [&](Index i) {
      return std::isnan(outcomes(i, c)) ? 0 : groups.repeats.weights(i);
    });
    largest = std::max(largest, total * groups.repeats.compute_weight_scale());
  }
  return static_cast<Index>(std::lround(std::min<Real>(largest, std::numeric_limits<int>::max())));
}

template <class Scalar>
FittedParts<Scalar> fit_stages(Dataset<Scalar>& data, View<const Scalar> local_outcomes,
                               const FitRequest<Scalar>& request) {
  using Real = Wide<Scalar>;
  const FitOptions<Scalar>& options = data.options();
  if (request.factors) {
    check_size(data.where(), "X", data.cols(), "columns", request.factors->covariate_count(),
               "covariate of factors");
    data.communicator().require_same(data.where(), {{"factors", fingerprint_of(*request.factors)}});
  }
  FactorEstimator<Scalar> estimator(data, options);
  const bool has_labels = request.multiclass_objective != nullptr;
  const char* name = has_labels ? "labels" : (local_outcomes.cols == 1 ? "outcome" : "outcomes");
  const Matrix<Real> outcomes = gather_outcomes(data, name, local_outcomes, request.support);
  OutcomeMethod<Real> method{has_labels && count_classes(data.where(), outcomes) > 2
                                 ? request.multiclass_objective
                                 : request.objective,
                             request.learners};
  estimator.group_and_merge_rows(
      std::numeric_limits<Index>::max(),
      find_ordering_strata(outcomes, has_labels || request.support.is_binary()));
  auto [factors, summary] =
      request.factors
          ? estimator.take(*request.factors)
          : estimator.fit_for_outcome(count_labelled_rows(outcomes, estimator.groups()));

  const Scores kind =
      request.factors ? Scores::input : (request.as_printed ? Scores::wlse : Scores::held_out);
  OutcomeStage<Scalar> stage(
      data, estimator.sample().columns, estimator.groups(), factors, kind,
      {options.direct_effects && !request.as_printed, request.as_printed, estimator.has_misfit()});
  if (request.refine) {
    method.refine = [&, settings = estimator.settings(0), d = summary.factors](
                        const OutcomeProblem<Real>& problem, Candidate<Real>& fit) {
      request.refine(
          problem,
          [&](Index epoch) { return settings.should_continue(d, 0, epoch, not_a_number<Real>); },
          fit);
    };
  }
  std::vector<OutcomeEstimate<Real>> estimates = stage.fit(method, name, outcomes);
  summary.passes = data.passes();
  return {request.as_printed ? factors : factors.with_training_range(stage.training_range()),
          std::move(summary), std::move(estimates)};
}

/// The summary of the factors, completed by that of an outcome.
template <class Real>
FitSummary complete_summary(FitSummary summary, const OutcomeEstimate<Real>& estimate) {
  summary.outcome = estimate.summary;
  summary.status = summary.status == Status::converged ? estimate.summary.status : summary.status;
  return summary;
}

/// Validates the options, and runs the stages on any kind of X.
template <class X, class Scalar>
FittedParts<Scalar> fit_parts(std::string_view function_name, const X& x,
                              View<const Scalar> outcomes, const FitOptions<Scalar>& options,
                              const FitRequest<Scalar>& request) {
  const std::string used =
      join(request.factors ? "groups progress" : factor_options, " direct_effects regressors",
           request.multiclass_objective ? "" : " offset exclude_outliers",
           request.refine ? " network" : "");
  return with_dataset(function_name, x, options, used,
                      [&](Dataset<Scalar>& data) { return fit_stages(data, outcomes, request); });
}

}  // namespace lfm::detail
