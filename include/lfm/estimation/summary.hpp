#pragma once

#include <lfm/detail/fit/report.hpp>
#include <lfm/model/duplicate.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace lfm {

/// Why a fit stopped.
enum class Status {
  converged,        ///< The tolerance was met.
  iteration_limit,  ///< It gave up; the model is the best so far.
  cancelled         ///< The progress callback returned false; the model is the best so far.
};

/// The status in words.
[[nodiscard]] inline std::string to_string(Status status) {
  if (status == Status::converged) {
    return "converged";
  }
  return status == Status::cancelled ? "cancelled"
                                     : "stopped at the iteration limit, not converged";
}

/// The number of factors, and the curves behind it. Entry d of a curve is for d factors, and lower
/// is better.
struct FactorCount {
  Index factors = 0;               ///< The choice.
  bool at_cap = false;             ///< The largest d considered won, so more may be better.
  std::vector<double> bic{};       ///< -2 log likelihood + parameters log n.
  std::vector<double> bai_ng_1{};  ///< IC_p1 on standardised data.
  std::vector<double> bai_ng_2{};  ///< IC_p2.
  std::vector<double> bai_ng_3{};  ///< IC_p3.
  bool cancelled = false;          ///< The progress callback cut the comparison short.
};

/// One of the predictors that `fit` averages.
struct LearnerSummary {
  std::string name;   ///< Such as "lasso".
  double weight = 0;  ///< In the average; the weights sum to 1.
};

/// Which rows were not taken as independent.
struct RowDependence {
  Index groups = 0;   ///< How many sets of rows are held out in turn; 0 if rows stand alone.
  Index repeats = 0;  ///< Rows that repeat an earlier one.
  double autocorrelation = 0;  ///< Of the covariates at `lag`; 0 if there is no evidence.
  double effective_rows = 0;   ///< The number of independent rows that would say as much about d.

  /// Whether neighbouring rows are as alike as those of random walks.
  bool trending = false;
  Index lag = 0;  ///< At which the autocorrelation is strongest.
};

/// What the outcome step found.
struct OutcomeSummary {
  Status status = Status::converged;  ///< Of this step alone.
  double observations = 0;            ///< The weight of the rows that have an outcome.
  Index iterations = 0;               ///< Scoring steps, or a network's epochs.
  bool separated = false;             ///< The classes do not overlap; a prior keeps alpha finite.

  /// The mean loss on rows held out: squared error, log loss or deviance.
  double held_out_loss = 0;
  double factors_only_loss = 0;  ///< The same for the regression on the factors and regressors.
  std::vector<LearnerSummary> learners{};  ///< Empty unless the model is their average.
  Vector<double> ridge{};  ///< The k slopes of the ridge learner, for comparison, if it was fitted.
  std::vector<Index> wild{};  ///< Rows that were excluded because their outcome is an outlier.

  /// Rows whose outcome is as far from the rest, but which were fitted: they are too many to be
  /// errors, or `exclude_outliers` is false.
  std::vector<Index> retained_outliers{};
  /// Columns whose missingness predicts the outcome, as under a detection limit; clearest first.
  std::vector<Index> informative_missing{};
  /// Each row's E[y|x] from a fit without its group, n x 1, or its probabilities, n x classes. NaN
  /// for a row that has no outcome or no weight, and for one that a network never held out.
  Matrix<double> held_out_predictions{};
};

/// How a fit went.
struct FitSummary {
  Status status = Status::converged;  ///< The worse of the factor and outcome steps.
  double log_likelihood = 0;          ///< Mean per observation, over the covariates that count.
  double observations = 0;            ///< The effective number of rows with values.
  Index factors = 0;                  ///< In the model.
  Index dropped_factors = 0;          ///< Asked for, but null at the maximum.
  Index iterations = 0;               ///< Of the start that won.
  Index starts = 0;                   ///< How many were tried; 0 if the factors were given.
  Index passes = 0;                   ///< Over the rows, in all.
  std::vector<double> history;        ///< The winning start's log likelihood at each iteration.
  std::vector<Index> on_floor;        ///< Covariates whose noise variance is at the floor.
  std::vector<Index> constant;        ///< Ignored: they never vary.
  std::vector<Index> empty;           ///< Ignored: they have no values.
  std::vector<Index> scarce;          ///< They have too few values to shape d factors.
  std::vector<Index> borrowed;        ///< Short histories, those too, which draw on the others.
  std::vector<Duplicate> duplicates;  ///< Ignored: they repeat another.
  std::vector<Index> sums;            ///< Ignored: they are exact sums of others.
  std::vector<std::pair<Index, Index>> pairs;  ///< Each has a factor that serves only it.
  RowDependence dependence;                    ///< Looked for by `fit`, and whenever d is chosen.
  std::optional<FactorCount> choice;           ///< If d was chosen.
  std::optional<OutcomeSummary> outcome;       ///< From `fit`.

  /// A few readable lines. Covariates and rows go by their names, or else by their numbers.
  template <class Self>
  [[nodiscard]] std::string report(this const Self& self,
                                   const std::vector<std::string>& names = {},
                                   const std::vector<std::string>& row_names = {}) {
    return detail::format_report(self, names, row_names);
  }
};

}  // namespace lfm
