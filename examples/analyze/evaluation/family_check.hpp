#pragma once

#include "evaluation/trial.hpp"

namespace analyze {

/// Changes the family of an outcome from Poisson to Gaussian if it was chosen only because the
/// values are whole numbers, and a Gaussian fit predicts them better than counts can be predicted.
/// The variance of the values alone cannot show that, since it includes what covariates explain.
inline void check_count_families(const Study& study, std::vector<Outcome>& outcomes) {
  if (study.use.offset || study.request.loss == "zero-one") {  // Both imply counts.
    return;
  }
  const Split& split = study.use.splits.primary;
  for (Outcome& outcome : outcomes) {
    if (outcome.family != "poisson" || outcome.reason.empty()) {
      continue;
    }
    show_progress("choosing the family");
    const Eigen::MatrixXd y = outcome.values(split.training);
    const auto fits = lfm::fit_each<lfm::Gaussian<double>>(
        read_covariates(study.table, study.use.sources, split.training), y,
        make_fit_options(study, split, study.request.factors));
    const lfm::OutcomeSummary& summary = fits.front().summary.outcome.value();
    Eigen::ArrayXd errors = (summary.held_out_predictions - y).col(0);
    errors(summary.wild).setConstant(NAN);  // A typing error says nothing about the family.
    const auto row_count = static_cast<double>(errors.isFinite().count());
    const double squared_error = errors.isFinite().select(errors, 0).square().sum() / row_count;
    const double mean = errors.isFinite().select(y.array(), 0).sum() / row_count;
    if (is_underdispersed(squared_error, mean, row_count)) {
      outcome.family = "gaussian";
      outcome.reason = "whole numbers that vary less than counts do";
    }
  }
}

}  // namespace analyze
