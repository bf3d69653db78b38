#pragma once

#include "evaluation/row_predictions.hpp"
#include "evaluation/trial.hpp"

namespace analyze {

/// A representation's name, without the figure that differs from fold to fold.
inline std::string_view get_representation_kind(const AuditLine& line) {
  return std::string_view(line.name).substr(0, line.name.find(','));
}

/// Fills in the held-out figures of `finding` from the same outcome's findings in the `folds`.
inline void pool_folds(Finding& finding, const std::vector<Finding>& folds) {
  Eigen::ArrayXd losses = Eigen::ArrayXd::Zero(std::ssize(finding.audit));
  Eigen::ArrayXd weights = losses;
  for (const auto& [number, fold] : std::views::enumerate(folds)) {
    finding.held_out.append_range(fold.held_out);
    if (!fold.convergence_warning.empty()) {
      finding.summary +=
          std::format("warning: in fold {}, {}\n", number + 1, fold.convergence_warning);
    }
    const double weight = std::ranges::fold_left(
        fold.held_out | std::views::transform(&Prediction::weight), 0.0, std::plus());
    for (const AuditLine& line : fold.audit) {
      const auto index =
          std::ranges::find(finding.audit, get_representation_kind(line), get_representation_kind) -
          finding.audit.begin();
      if (index < losses.size() && !std::isnan(line.held_out)) {
        losses(index) += line.held_out * weight;
        weights(index) += weight;
      }
    }
  }
  for (const auto& [index, line] : std::views::enumerate(finding.audit)) {
    line.held_out = losses(index) / weights(index);
  }
}

/// Refits with `factor_count` factors in each fold, and fills in the held-out figures of the
/// `findings` of a fit to all rows. `predictions` is empty, or has an entry for each outcome, whose
/// rows are replaced with out-of-fold predictions.
inline void cross_validate(const Study& study, lfm::Index factor_count,
                           std::vector<Finding>& findings,
                           std::vector<RowPredictions>& predictions) {
  const std::vector<Split>& folds = study.use.splits.folds;
  std::vector<std::vector<Finding>> by_outcome(findings.size());
  for (const auto& [number, split] : std::views::enumerate(folds)) {
    Trial trial(study, split, std::min(factor_count, std::ssize(split.training) / 2),
                std::format("fold {} of {}: ", number + 1, folds.size()));
    trial.run();
    for (const auto& [all, finding] : std::views::zip(by_outcome, trial.findings)) {
      all.push_back(std::move(finding));
    }
    for (const auto& [all, predictor] : std::views::zip(predictions, trial.predictors)) {
      replace_rows(all, split.test, predict_rows(study.request, predictor, trial.test_x()));
    }
  }
  for (const auto& [finding, fold_findings] : std::views::zip(findings, by_outcome)) {
    pool_folds(finding, fold_findings);
  }
}

}  // namespace analyze
