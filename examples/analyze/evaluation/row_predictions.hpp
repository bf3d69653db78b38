#pragma once

#include "evaluation/findings.hpp"
#include "evaluation/predictors.hpp"

namespace analyze {

/// The predictions of one outcome for each row of `x`, and its best action under the request's
/// loss.
inline RowPredictions predict_rows(const Request& request, const Predictor& predictor,
                                   const Eigen::MatrixXd& x) {
  RowPredictions rows;
  std::visit(
      [&]<class F>(const lfm::Model<F>& model) {
        const auto y = model.predictive(x);
        if constexpr (has_classes<F>) {
          rows.forecasts.resize(x.rows(), model.class_count());
          y.for_each([&](lfm::Index i, const lfm::Predictive<F>& row) {
            rows.forecasts.row(i) = row.probabilities().transpose();
          });
        } else {
          rows.forecasts = y.mean();
          rows.standard_deviations = y.variance().cwiseSqrt();
        }
        with_loss<F>(request, [&](const auto& loss, const std::string& /*name*/) {
          auto best = lfm::best_action(y, loss);
          rows.actions = std::move(best.action);
          rows.expected_losses = std::move(best.expected_loss);
        });
      },
      predictor.model);
  return rows;
}

/// Replaces the `observations` of `all` with the predictions of a `fold`. A class that the fold's
/// model has not seen has probability 0.
inline void replace_rows(RowPredictions& all, const std::vector<std::size_t>& observations,
                         const RowPredictions& fold) {
  for (const auto [i, observation] : std::views::enumerate(observations)) {
    const auto row = static_cast<Eigen::Index>(observation);
    all.forecasts.row(row).setZero().head(fold.forecasts.cols()) = fold.forecasts.row(i);
    all.actions(row) = fold.actions(i);
    all.expected_losses(row) = fold.expected_losses(i);
    if (all.standard_deviations.size() > 0) {
      all.standard_deviations(row) = fold.standard_deviations(i);
    }
  }
}

}  // namespace analyze
