#pragma once

#include <lfm/detail/fit/data/row_groups.hpp>
#include <lfm/detail/fit/data/sums.hpp>
#include <lfm/detail/fit/factors/factor_count.hpp>
#include <lfm/detail/fit/factors/row_covariance.hpp>
#include <lfm/detail/fit/factors/short_histories.hpp>
#include <memory>
#include <optional>
#include <utility>

namespace lfm::detail {

/// The factor stage from start to end: it chooses d, searches the starts, and describes the result.
template <class Scalar>
class FactorEstimator {
 public:
  using Real = Wide<Scalar>;
  using Result = std::pair<FactorModel<Scalar>, FitSummary>;

  FactorEstimator(SampleCovariance<Real> input, const FitOptions<Scalar>& options)
      : options_(options), input_(std::move(input)) {
    check_rows();
  }

  FactorEstimator(Dataset<Scalar>& data, const FitOptions<Scalar>& options)
      : options_(options), data_(&data) {
    read_columns();
    check_rows();
    reports_progress_ = data.communicator().any(reports_progress_);
  }

  const SampleCovariance<Real>& sample() const { return rows_ ? rows_->sample() : input_; }

  /// The fit of X for its own sake.
  Result fit() {
    if (!given_factors()) {
      ensure_groups();
    }
    return fit(options_.starts, [&] { return Choice{choose()}; });
  }

  /// The fit that serves an outcome with `labelled` values, after `group_and_merge_rows`. The
  /// direct effects model the residual of the factors, so it makes one start, and goes past 12
  /// factors only to a clear gap.
  Result fit_for_outcome(Index labelled) {
    constexpr Index min_outcomes_per_factor = 3;
    constexpr Index min_rows_per_factor = 5;
    constexpr Index min_cap = 3;
    constexpr Index max_cap = 12;
    constexpr Index max_factors_at_gap = 40;
    const Index max_factors = labelled / min_outcomes_per_factor;
    return fit(options_.starts.value_or(1), [&]() -> Choice {
      if (options_.criterion != Criterion::automatic || options_.max_factors) {
        return {choose(max_factors)};
      }
      const Index rows = sample().columns.rows;
      const Index cap =
          std::min(std::clamp(rows / min_rows_per_factor, min_cap, max_cap), max_factors);
      const FactorCounter<Real> counter = make_counter({cap, cap});
      FactorCount choice = counter.count();
      if (const Index gap =
              choice.at_cap ? counter.find_last_gap(std::min(max_factors, max_factors_at_gap)) : 0;
          gap > choice.factors) {
        choice.factors = gap;
        choice.at_cap = false;
      } else if (choice.factors == 0 && sample().size() > rows && !choice.cancelled) {
        // If some eigenvalues barely exceed those of noise, another may lie just under them.
        const Index weak = counter.count_above_noise();
        choice.factors = weak == 0 ? 0 : std::min(weak + 1, cap);
      }
      return {std::move(choice), counter.estimate()};
    });
  }

  /// In place of a fit, the user's own `factors` with their likelihood on these rows.
  Result take(const FactorModel<Scalar>& factors) {
    FitSummary summary;
    summary.dependence = groups_.summary;
    summary.observations = observations_;
    summary.factors = factors.factor_count();
    summary.log_likelihood = compute_log_likelihood(factors);
    return {factors, std::move(summary)};
  }

  /// Compares numbers of factors by the caller's criterion.
  FactorCount choose(Index max_factors = std::numeric_limits<Index>::max()) {
    constexpr Index default_initial_cap = 20;
    constexpr Index default_max_factors = 80;
    ensure_groups();
    return make_counter({options_.max_factors.value_or(default_initial_cap),
                         std::min(options_.max_factors.value_or(default_max_factors), max_factors)})
        .count();
  }

  /// Groups the first `max_rows` rows, and gives each distinct one the weight of all its repeats.
  void group_and_merge_rows(Index max_rows, const Strata& ordering = {}) {
    groups_ = group_rows(*data_, sample().columns, max_rows, ordering);
    const RepeatedRows<Real>& repeats = groups_.repeats;
    if (repeats.repeat_count > 0 || repeats.has_frequencies) {
      data_->reweight(repeats.merged_weights, repeats.compute_weight_scale());
      read_columns();
    }
  }

  /// The same, unless it has been done or there are no rows.
  void ensure_groups() {
    if (data_ != nullptr && groups_.labels.empty()) {
      group_and_merge_rows(max_examined_rows);
    }
  }
  const RowGroups<Real>& groups() const { return groups_; }
  /// Whether the last fit left structure in X that independent noise would not have.
  bool has_misfit() const { return has_misfit_; }

  /// The d that the caller fixed, if any.
  std::optional<Index> given_factors() const {
    if (!options_.factors && options_.warm_start) {
      return options_.warm_start->factor_count();
    }
    return options_.factors;
  }

  Settings<Real> settings(Index factors) const {
    return {std::min(factors, sample().max_factors()),
            options_.noise_floor,
            2 * Real{options_.tolerance},
            options_.max_iterations,
            [this, offset = reports_progress_ ? sample().deviance_offset() : 0](
                Index d, Index start, Index iteration, Real deviance) {
              if (!reports_progress_) {
                return true;
              }
              const Progress progress{d, start, iteration, log_likelihood(deviance, offset)};
              const bool stop = cancelled_ || (options_.progress && !options_.progress(progress));
              cancelled_ = data_ != nullptr ? data_->communicator().any(stop) : stop;
              return !cancelled_;
            },
            reports_progress_};
  }

  /// Maximises the likelihood, from the caller's warm start or `start` if there is one.
  Search<Real> search(Index factors, std::optional<Index> starts, Estimate<Real> start = {}) {
    if (rows_) {
      rows_->exclude_scarce(factors);
    }
    while (true) {
      const Settings<Real> chosen = settings(factors);
      if (options_.warm_start) {
        start = standardise(*options_.warm_start, sample().columns);
        starts = starts.value_or(1);
      }
      const bool is_warm = start.noise.size() == sample().size() && start.loadings.cols() > 0;
      Search<Real> search_result =
          search_with_noise_prior(sample(), chosen,
                                  is_warm ? start_from(std::exchange(start, {}), chosen)
                                          : first_start(sample(), chosen.width()),
                                  starts);
      if (!rows_ || cancelled_ ||
          !rows_->exclude_copies_in(search_result.best.estimate,
                                    std::max(chosen.floor, search_result.noise_prior))) {
        return search_result;
      }
    }
  }

  FitSummary summary(const Search<Real>& search_result, Index factors) const {
    const Run<Real>& run = search_result.best;
    const Columns<Real>& columns = sample().columns;
    const Real offset = sample().deviance_offset();
    FitSummary summary;
    summary.status = cancelled_ ? Status::cancelled : run.status;
    summary.log_likelihood = log_likelihood(run.deviance, offset);
    summary.observations = observations_;
    summary.factors = run.estimate.loadings.cols();
    summary.dropped_factors = factors - summary.factors;
    summary.iterations = run.iterations();
    summary.starts = search_result.starts;
    summary.passes = data_ != nullptr ? data_->passes() : 0;
    summary.dependence = groups_.summary;
    for (const Real deviance : run.history) {
      summary.history.push_back(log_likelihood(deviance, offset));
    }
    constexpr double floor_tolerance = 1e-6;  // Relative.
    for (Index j = 0; j < columns.size(); ++j) {
      if (run.estimate.noise(j) <= options_.noise_floor * (1 + floor_tolerance)) {
        summary.on_floor.push_back(columns[j]);
      }
    }
    summary.constant = columns.constant;
    summary.empty = columns.empty;
    summary.scarce = columns.scarce;
    // The terms of a sum are adjacent.
    const std::vector<Duplicate>& terms = columns.duplicates;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (i > 0 && terms[i - 1].column == terms[i].column) {
        continue;
      }
      if (i + 1 < terms.size() && terms[i + 1].column == terms[i].column) {
        summary.sums.push_back(terms[i].column);
      } else {
        summary.duplicates.push_back(terms[i]);
      }
    }
    return summary;
  }

  /// Excludes the columns that no fit with this many factors should see.
  void exclude_degenerate_columns(Index factors) {
    exclude_sums(false);
    rows_->exclude_scarce(factors);
  }

  /// The best run as a model of all columns, in which short histories have borrowed from the rest.
  Result result(Search<Real> search_result, Index factors) {
    Run<Real>& run = search_result.best;
    const Columns<Real>& columns = sample().columns;
    has_misfit_ =
        is_misfit<Real>(run.next_eigenvalue, columns, groups_.independence) ||
        columns.size() - count_entries_above(run.estimate.noise, options_.noise_floor) > factors;
    if (run.status != Status::converged && columns.is_complete()) {
      run.deviance = exact_deviance(sample(), run.estimate);  // The sketch's is only a bound.
    }
    run.estimate.loadings = canonical_loadings(run.estimate);
    FactorModel<Scalar> model = in_data_units<Scalar>(run.estimate, columns);
    FitSummary fit_summary = summary(search_result, factors);
    if (run.leverage > high_leverage<Real>) {
      fit_summary.pairs = find_isolated_pairs(run.estimate, columns);
    }
    fit_summary.borrowed = find_short_columns(columns, model.factor_count());
    if (!fit_summary.borrowed.empty()) {
      double independence = groups_.independence;
      if (groups_.labels.empty()) {
        const RowGroups<Real> groups = group_rows(*data_, columns, max_examined_rows);
        independence =
            groups.independence * static_cast<double>(groups.repeats.compute_weight_scale());
      }
      model = with_short_histories<Scalar, Real>(*data_, columns, model, fit_summary.borrowed,
                                                 independence);
      fit_summary.log_likelihood = compute_log_likelihood(model);
      fit_summary.passes = data_->passes();
    }
    return {model.with_training_rows(
                static_cast<double>(columns.observations * columns.observed_fraction())),
            std::move(fit_summary)};
  }

 private:
  /// The number of factors, and perhaps an estimate to start from.
  struct Choice {
    FactorCount count;
    Estimate<Real> start{};
  };

  /// So many rows show any dependence, and bound the memory.
  static constexpr Index max_examined_rows = 20000;

  /// Takes the first pass, under the present weights.
  void read_columns() {
    const bool is_first = !rows_;
    rows_ = std::make_unique<RowCovariance<Scalar>>(*data_, options_);
    if (is_first) {
      observations_ = static_cast<double>(sample().columns.observations);
    }
    if (options_.warm_start) {
      rows_->exclude_copies_in(*options_.warm_start);
    }
  }

  FactorCounter<Real> make_counter(FactorRange range) const {
    if (sample().columns.observations < 2 && range.max_factors > 0) {
      invalid(sample().function_name, "the weights and frequencies leave ",
              sample().columns.observations,
              " rows, but choosing the number of factors needs at least 2");
    }
    range.independence = groups_.independence;
    return {sample(), settings(0), options_.criterion, range};
  }

  /// `choose_count` returns a `Choice`. A column that only the final fit excludes has influenced
  /// that choice, which is then repeated.
  template <class ChooseCount>
  Result fit(std::optional<Index> starts, const ChooseCount& choose_count) {
    constexpr Real min_leverage_of_sum = Real(0.99);
    constexpr Index min_misfit_cap = 4;  // To reach a lower cap is no evidence of misfit.
    exclude_sums(false);
    const std::optional<Index> fixed = given_factors();
    while (true) {
      const Index size = sample().size();
      auto [choice, start] = fixed ? Choice{{*fixed}} : choose_count();
      Search<Real> search_result = search(choice.factors, starts, std::move(start));
      if (!exclude_sums(!cancelled_ && search_result.best.leverage > min_leverage_of_sum) &&
          (fixed || sample().size() == size)) {
        Result fitted = result(std::move(search_result), choice.factors);
        has_misfit_ = has_misfit_ || (choice.at_cap && choice.factors >= min_misfit_cap);
        if (!fixed) {
          fitted.second.choice = std::move(choice);
        }
        return fitted;
      }
    }
  }

  double compute_log_likelihood(const FactorModel<Scalar>& factors) const {
    const Vector<Scalar> densities =
        distances_of(*Access::state(factors), data_->next_pass(), Distance::log_density);
    Real total = 0;
    for (Index i = 0; i < densities.size(); ++i) {
      const Real weight = data_->weight(i);
      total += weight > 0 ? weight * densities(i) : 0;
    }
    return static_cast<double>(data_->communicator().total(total) / sample().columns.observations);
  }

  /// The search costs n k^2, so on large data it needs evidence: a column that the others nearly
  /// determine, and has a factor to itself. Returns whether there were any sums.
  bool exclude_sums(bool has_evidence) {
    constexpr Count max_cheap_cost = 1 << 26;
    constexpr Index max_columns = 2048;  // Bounds the memory of the k x k matrix.
    const Columns<Real>& columns = sample().columns;
    const Index k = columns.size();
    if (!rows_ || has_searched_sums_ || !columns.is_complete() || columns.rows <= k + 1 ||
        k > max_columns || !(Count{columns.rows} * k * k <= max_cheap_cost || has_evidence)) {
      return false;
    }
    has_searched_sums_ = true;
    const std::vector<Duplicate> terms =
        find_sums<Real>(sample().multiply(make_identity<Real>(k)), columns.select(columns.sd));
    // Too few different rows would make sums of any columns.
    if (terms.empty() ||
        count(group_rows(*data_, columns, std::numeric_limits<Index>::max()).repeats.distinct) <=
            k + 1) {
      return false;
    }
    rows_->exclude_duplicates(terms);
    return true;
  }

  static double log_likelihood(Real deviance, Real offset) {
    return static_cast<double>(-(deviance + offset) / 2);
  }

  void check_rows() const {
    if (const Index d = options_.factors.value_or(0); d >= sample().columns.rows) {
      invalid(sample().function_name, "factors is ", d, " but must be below the ",
              sample().columns.rows, " rows of X that have values and positive weight");
    }
  }

  const FitOptions<Scalar>& options_;
  Dataset<Scalar>* data_ = nullptr;
  std::unique_ptr<RowCovariance<Scalar>> rows_;
  RowGroups<Real> groups_;
  bool has_misfit_ = false;
  bool has_searched_sums_ = false;
  SampleCovariance<Real> input_;
  double observations_ = static_cast<double>(input_.columns.observations);  // Repeats included.
  bool reports_progress_ = static_cast<bool>(options_.progress);
  mutable bool cancelled_ = false;
};

}  // namespace lfm::detail
