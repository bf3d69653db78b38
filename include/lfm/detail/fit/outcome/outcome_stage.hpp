#pragma once

#include <lfm/detail/fit/factors/starts.hpp>
#include <lfm/detail/fit/outcome/informative_missingness.hpp>
#include <lfm/detail/fit/outcome/input_factors.hpp>
#include <lfm/detail/fit/outcome/outcome_outliers.hpp>
#include <lfm/detail/fit/outcome/pipeline.hpp>
#include <lfm/detail/fit/outcome/row_covariates.hpp>
#include <lfm/detail/fit/outcome/scores.hpp>
#include <lfm/detail/fit/outcome/training_rows.hpp>

namespace lfm::detail {

/// Connects the rows of X to the outcome fit. Building it takes the pass that scores them.
template <class Scalar>
class OutcomeStage {
 public:
  using Real = Wide<Scalar>;

  OutcomeStage(Dataset<Scalar>& data, const Columns<Real>& columns, const RowGroups<Real>& groups,
               const FactorModel<Scalar>& factors, Scores kind, OutcomeSettings settings)
      : data_(data),
        columns_(columns),
        groups_(groups),
        settings_(settings),
        ranges_(data),
        z_(score_rows(data, factors, outside_factors(data.options()), ranges_)),
        distances_(to_vector(data.communicator().stack(to_matrix<Real>(view(z_.extras).col(0))))),
        training_range_(ranges_.finish(factors.training_range(), outside_factors(data.options()))),
        covariates_(data, factors, z_, columns, outside_factors(data.options())) {
    Real influence = 1 / groups.independence;
    if (kind == Scores::input) {
      all_ = collect_all_rows<Scalar, Real>(data, factors, z_, groups.repeats, kind, 0);
      const InputFactors<Scalar> input(factors, covariates_, all_);
      settings_.has_misfit =
          settings.direct_effects &&
          is_misfit<Real>(input.estimate_residual_eigenvalue(), columns, groups.independence);
      influence *= input.estimate_training_fraction(distances_, influence);
    }
    all_ = collect_all_rows<Scalar, Real>(data, factors, z_, groups.repeats, kind, influence);
  }

  const TrainingRange<Scalar>& training_range() const { return training_range_; }

  /// An estimate for each column of `outcomes`, which holds the rows of all processes. `name` is
  /// that of the argument.
  std::vector<OutcomeEstimate<Real>> fit(const OutcomeMethod<Real>& method, std::string_view name,
                                         const Matrix<Real>& outcomes) {
    const Objective<Real>& objective = *method.objective;
    std::vector<TrainingSet<Real>> sets;
    std::vector<RowUse> uses(static_cast<std::size_t>(outcomes.cols()));
    for (Index c = 0; RowUse& use : uses) {
      sets.push_back(make_set_without_outliers(
          outcomes.cols() == 1 ? std::string(name) : join("column ", c, " of ", name),
          to_vector(view(outcomes).col(c)), objective, use));
      ++c;
    }
    std::vector<OutcomeEstimate<Real>> estimates =
        fit_outcomes(method, covariates_, sets, settings_);
    std::vector<std::vector<Index>> informative = find_informative_missingness(
        data_, columns_, groups_, outcomes, objective.scale == OutcomeScale::classes);
    for (std::size_t c = 0; c < uses.size(); ++c) {
      describe_rows(uses[c], estimates[c].summary);
      estimates[c].summary.informative_missing = std::move(informative[c]);
      predict_excluded_rows(objective, estimates[c]);
    }
    return estimates;
  }

 private:
  /// How a training set uses the rows of X.
  struct RowUse {
    std::vector<Index> positions;  ///< As in `TrainingRows`.
    std::vector<Index> excluded_outliers;
    std::vector<Index> retained_outliers;
  };

  /// The rows that have an outcome. If they are too few for a coefficient on each factor, they go
  /// without scores, and leave the factors to the ridge regressions.
  TrainingSet<Real> make_set(std::string_view name, const Vector<Real>& outcome, OutcomeScale scale,
                             RowUse& use) {
    all_.outcome = outcome;
    const Vector<Real> squares = dot_rows(all_.design, all_.design);
    std::vector<Index> candidates;
    for (const Index i : all_.rows) {
      if (groups_.repeats.weights(i) > 0 && !std::isnan(outcome(i)) && !std::isnan(squares(i))) {
        candidates.push_back(i);
      }
    }
    TrainingRows<Real> rows = select_training_rows(candidates, outcome, scale, groups_, distances_);
    use.positions = std::move(rows.positions);
    TrainingSet<Real> set = all_.select(
        rows.rows, to_vector(View<const Real>{rows.weights.data(), count(rows.weights), 1}),
        std::move(rows.held_out));
    const Real total = set.total_weight();
    // An exponential mean multiplies any error in alpha, so it needs held-out evidence.
    if (settings_.direct_effects &&
        (total <= static_cast<Real>(set.design.cols() + 2) ||
         (scale == OutcomeScale::counts && !set.can_cross_validate()))) {
      set = set.without_scores();
    }
    if (const Index columns = set.design.cols();
        set.size() < 2 || !(total > static_cast<Real>(columns + 1))) {
      invalid(data_.where(), name, " has ", candidates.size(), " values that count as ", total,
              " rows, but an intercept and ", columns, " factors and regressors need more than ",
              columns + 1);
    }
    return set;
  }

  TrainingSet<Real> make_set_without_outliers(std::string_view name, Vector<Real> outcome,
                                              const Objective<Real>& objective, RowUse& use) {
    TrainingSet<Real> set = make_set(name, outcome, objective.scale, use);
    const std::vector<Index> outliers = settings_.as_printed
                                            ? std::vector<Index>()
                                            : find_outcome_outliers(objective, covariates_, set);
    const bool excludes =
        data_.options().exclude_outliers && count(outliers) <= max_excluded_outliers;
    for (Index i = 0; const Index position : use.positions) {
      if (std::ranges::binary_search(outliers, position)) {
        (excludes ? use.excluded_outliers : use.retained_outliers).push_back(i);
      }
      ++i;
    }
    for (const Index i : use.excluded_outliers) {
      outcome(i) = not_a_number<Real>;
    }
    return use.excluded_outliers.empty() ? set : make_set(name, outcome, objective.scale, use);
  }

  /// Restates a summary of a training set for the rows of X.
  void describe_rows(RowUse& use, OutcomeSummary& summary) const {
    const Matrix<double> by_position = std::move(summary.held_out_predictions);
    summary.held_out_predictions =
        generate_matrix(count(use.positions), by_position.cols(), [&](Index i, Index c) {
          const Index position = use.positions[static_cast<std::size_t>(i)];
          return position < 0 ? not_a_number<double> : by_position(position, c);
        });
    summary.observations = sum_over(count(use.positions), [&](Index i) {
      return use.positions[static_cast<std::size_t>(i)] < 0
                 ? 0
                 : static_cast<double>(groups_.repeats.weights(i));
    });
    summary.wild = std::move(use.excluded_outliers);
    summary.retained_outliers = std::move(use.retained_outliers);
  }

  /// The outliers that a linear fit excluded were held out of all of it.
  void predict_excluded_rows(const Objective<Real>& objective,
                             OutcomeEstimate<Real>& estimate) const {
    const std::vector<Index>& rows = estimate.summary.wild;
    if (rows.empty() || !estimate.layers.empty()) {
      return;
    }
    HeldOutEta<Real> eta{covariates_.multiply(rows, estimate.gamma, {}, {}).forward,
                         make_zeros<Real>(count(rows))};
    for (Index r = 0; const Index i : rows) {
      eta.means(r, 0) += estimate.intercepts(0) + dot(all_.scores().row_vector(i), estimate.alpha);
      eta.variances(r++) = estimate.natural_noise +
                           sum_squares(cross(all_.variance_factor(i), view(estimate.alpha)));
    }
    const Matrix<double> means = objective.predict(make_zeros<Real>(count(rows)), eta);
    for (Index r = 0; const Index i : rows) {
      estimate.summary.held_out_predictions(i, 0) = means(r++, 0);
    }
  }

  Dataset<Scalar>& data_;
  const Columns<Real>& columns_;
  const RowGroups<Real>& groups_;
  OutcomeSettings settings_;
  ColumnRanges<Scalar> ranges_;
  Posteriors<Scalar> z_;
  Vector<Real> distances_;  // Squared Mahalanobis, of the rows of all processes.
  TrainingRange<Scalar> training_range_;
  RowCovariates<Scalar> covariates_;
  TrainingSet<Real> all_;
};

}  // namespace lfm::detail
