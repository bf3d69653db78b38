#pragma once

#include "evaluation/class_comparison.hpp"
#include "evaluation/fit_notes.hpp"
#include "evaluation/flags.hpp"
#include "evaluation/predictors.hpp"
#include "evaluation/selection.hpp"
#include "evaluation/trends.hpp"
#include "progress.hpp"
#include "text.hpp"

namespace analyze {

/// What every trial of an analysis starts from.
struct Study {
  const Request& request;
  const Table& table;
  const std::vector<Outcome>& outcomes;
  Selection use;
  std::vector<std::string> names = covariate_names(use.sources);
};

inline lfm::FitOptions<double> make_fit_options(const Study& study, const Split& split,
                                                std::optional<lfm::Index> factor_count) {
  return {.factors = factor_count,
          .regressors = study.use.regressors,
          .offset = study.use.offset,
          .groups = split.training_groups,
          .weights = study.request.weights.empty()
                         ? Eigen::VectorXd()
                         : Eigen::VectorXd(study.use.weights(split.training))};
}

/// Fits the outcomes on some rows, and tests them on others. The first fit's factors serve all.
class Trial {
 public:
  Trial(const Study& study, const Split& split, std::optional<lfm::Index> factors,
        std::string label)
      : study_(study),
        split_(split),
        factors_(factors),
        label_(std::move(label)),
        training_(rows_of(split.training)),
        test_(rows_of(split.test)) {}

  const Eigen::MatrixXd& training_x() const { return training_.x; }
  const Eigen::MatrixXd& test_x() const { return test_.x; }

  void run() {
    // Neighbours of one family are fitted together.
    for (const auto alike :
         std::views::chunk_by(study_.outcomes, [](const Outcome& a, const Outcome& b) {
           return a.family == b.family && a.family != "categorical";
         })) {
      with_family(alike.front().family, [&]<class F>(std::type_identity<F> /*family*/) {
        const std::vector<lfm::Fit<F>> fits = fit<F>(alike);
        show_progress(label_ + "auditing");
        for (const auto& [outcome, fitted] : std::views::zip(alike, fits)) {
          findings.push_back(assess(outcome, fitted, fits));
          predictors.push_back({findings.back().outcome, outcome.classes, fitted.model});
        }
      });
    }
  }

  Flags flags() const {
    Flags found;
    for (const bool is_training : {true, false}) {
      const Eigen::MatrixXd& x = (is_training ? training_ : test_).x;
      add_flags(
          found, is_training ? "training" : "held-out",
          diagnose_numeric_cells(predictors.front().factors(), x, study_.use.sources, is_training),
          x, to_file_rows(is_training ? split_.training : split_.test), study_.names);
    }
    return found;
  }

  std::vector<Predictor> predictors;
  std::vector<Finding> findings;

 private:
  Rows rows_of(const std::vector<std::size_t>& observations) const {
    return {read_covariates(study_.table, study_.use.sources, observations),
            {},
            study_.use.weights(observations)};
  }

  std::vector<std::size_t> to_file_rows(std::vector<std::size_t> observations) const {
    for (std::size_t& i : observations) {
      i = study_.table.rows()[i];
    }
    return observations;
  }

  template <lfm::OutcomeFamily F>
  std::vector<lfm::Fit<F>> fit(std::span<const Outcome> alike) const {
    Eigen::MatrixXd y(training_.x.rows(), std::ssize(alike));
    for (const auto& [c, outcome] : std::views::enumerate(alike)) {
      y.col(c) = outcome.values(split_.training);
    }
    lfm::FitOptions<double> options =
        make_fit_options(study_, split_, predictors.empty() ? factors_ : std::nullopt);
    if (shows_progress()) {
      options.progress = [&](const lfm::Progress& at) {
        show_progress(
            std::format("{}fitting {} factors, iteration {}", label_, at.factors, at.iteration));
        return true;
      };
    }
    const auto on = [&](const auto&... factors) -> std::vector<lfm::Fit<F>> {
      if constexpr (has_classes<F>) {
        return {lfm::fit<F>(factors..., training_.x, y.col(0), options)};
      } else {
        return lfm::fit_each<F>(factors..., training_.x, y, options);
      }
    };
    return predictors.empty() ? on() : on(predictors.front().factors());
  }

  template <lfm::OutcomeFamily F>
  Finding assess(const Outcome& outcome, const lfm::Fit<F>& fitted,
                 const std::vector<lfm::Fit<F>>& alike) {
    training_.y = outcome.values(split_.training);
    test_.y = outcome.values(split_.test);
    const lfm::FactorModel<double>& factors = fitted.model.factors();
    Finding finding{
        .outcome = study_.table.columns()[outcome.column].name,
        .family = outcome.family,
        .classes = F::support.is_binary() && outcome.classes.empty()
                       ? std::vector<std::string>{"0", "1"}
                       : outcome.classes,
        .summary = summarise(outcome, fitted),
        .convergence_warning = describe_convergence(fitted.summary),
        .held_out = predict_held_out(outcome, fitted.model),
        .effects = standard_deviations(factors).asDiagonal() * fitted.model.coefficients()};
    if (shared_maps_.empty()) {
      shared_maps_ = maps_of_covariates(factors, training_.x);
    }
    std::vector<NamedMap> maps;
    if constexpr (has_classes<F>) {
      maps.emplace_back("E[eta|x]", lfm::outcome_mean_map(contrast_models(fitted.model)));
    } else {
      maps = maps_of_outcome(fitted, alike);
    }
    maps.append_range(shared_maps_);
    with_loss<F>(study_.request, [&](const auto& loss, const std::string& name) {
      finding.loss = name;
      finding.audit = compare(fitted.model, maps, training_, test_, loss);
    });
    return finding;
  }

  static std::string describe_convergence(const lfm::FitSummary& summary) {
    return summary.status == lfm::Status::converged ? ""
                                                    : "the fit " + lfm::to_string(summary.status);
  }

  template <lfm::OutcomeFamily F>
  std::string summarise(const Outcome& outcome, const lfm::Fit<F>& fitted) const {
    std::string text = describe_classes(outcome.classes);
    if (!outcome.reason.empty()) {
      text += std::format("the outcome holds {}, so the family is {}; --family sets another\n",
                          outcome.reason, outcome.family);
    }
    if (study_.use.is_in_time_order && !F::support.is_binary() && !has_classes<F>) {
      text += describe_outcome_trend(training_.y);
    }
    const auto names =
        study_.names | std::views::transform(printable) | std::ranges::to<std::vector>();
    std::vector<std::string> row_names;
    for (const std::size_t row : to_file_rows(split_.training)) {
      row_names.push_back(std::to_string(row));
    }
    if (!study_.request.verbose) {
      text += std::format("{} factor{}\n", fitted.summary.factors,
                          fitted.summary.factors == 1 ? "" : "s");
    }
    text += select_fit_notes(fitted.summary.report(names, row_names), study_.request.verbose);
    if (const std::string warning = describe_convergence(fitted.summary); !warning.empty()) {
      text += std::format("warning: {}\n", warning);
    }
    if constexpr (!has_classes<F>) {
      const std::vector<lfm::Index>& regressors = study_.use.regressors;
      const Eigen::VectorXd errors = fitted.standard_errors().tail(std::ssize(regressors));
      const Eigen::VectorXd effects = fitted.model.direct_effects()(regressors);
      for (const auto& [j, effect, error] : std::views::zip(regressors, effects, errors)) {
        text += std::format("regressor {}: {:.4g}, with a standard error of {:.2g}\n",
                            names[static_cast<std::size_t>(j)], effect, error);
      }
    }
    return text;
  }

  /// The mean outcome of the training rows, or the fraction of them in each class.
  Eigen::RowVectorXd compute_baseline(const Outcome& outcome) const {
    if (!outcome.is_classification()) {
      return Eigen::RowVectorXd::Constant(
          1, training_.mean([&](lfm::Index i) { return training_.y(i); }));
    }
    Eigen::RowVectorXd fractions(outcome.get_class_count());
    for (lfm::Index c = 0; c < fractions.size(); ++c) {
      fractions(c) = training_.mean(
          [&](lfm::Index i) { return training_.y(i) == static_cast<double>(c) ? 1 : 0; });
    }
    return fractions;
  }

  /// For the test rows that have an outcome and a positive weight.
  template <lfm::OutcomeFamily F>
  std::vector<Prediction> predict_held_out(const Outcome& outcome,
                                           const lfm::Model<F>& model) const {
    const Eigen::RowVectorXd baseline = compute_baseline(outcome);
    std::vector<Prediction> rows(static_cast<std::size_t>(test_.y.size()));
    model.predictive(test_.x).for_each([&](lfm::Index i, const lfm::Predictive<F>& y) {
      Prediction& row = rows[static_cast<std::size_t>(i)];
      row = {.actual = test_.y(i),
             .weight = test_.weights(i),
             .forecast = 0 * baseline,
             .baseline = baseline};
      if constexpr (has_classes<F>) {
        // The model lacks any classes after the last one in its training rows.
        row.forecast.head(y.probabilities().size()) = y.probabilities().transpose();
      } else if constexpr (F::support.is_binary()) {
        row.forecast << 1 - y.mean(), y.mean();
      } else if (!std::isnan(row.actual)) {
        row.predicted = row.forecast(0) = y.mean();
        row.low = y.quantile(0.05);
        row.high = y.quantile(0.95);
        row.below = y.cdf(row.actual - (F::support.discrete ? 1 : 0));
        row.up_to = y.cdf(row.actual);
      }
      if (outcome.is_classification()) {
        lfm::Index likeliest_class = 0;
        row.confidence = row.forecast.maxCoeff(&likeliest_class);
        row.predicted = static_cast<double>(likeliest_class);
      }
    });
    std::erase_if(rows,
                  [](const Prediction& row) { return std::isnan(row.actual) || row.weight == 0; });
    return rows;
  }

  const Study& study_;
  const Split& split_;
  std::optional<lfm::Index> factors_;
  std::string label_;
  Rows training_;
  Rows test_;
  std::vector<NamedMap> shared_maps_;
};

}  // namespace analyze
