#pragma once

#include "evaluation/flags.hpp"
#include "evaluation/predictors.hpp"
#include "evaluation/splits.hpp"
#include "input/levels.hpp"
#include "input/outcome.hpp"
#include "report/csv.hpp"

// The columns of the file that --output writes.
namespace analyze {

/// The name of each of the class `codes`, or its number if it has none. Empty for NaN.
inline std::vector<std::string> name_classes(const Predictor& predictor,
                                             const Eigen::VectorXd& codes) {
  std::vector<std::string> names;
  for (const double code : codes) {
    names.push_back(std::isnan(code) ? ""
                                     : predictor.get_class_name(static_cast<std::size_t>(code)));
  }
  return names;
}

inline void add_predictions(Csv& csv, const Predictors& predictors,
                            const std::vector<RowPredictions>& predictions) {
  for (const auto& [predictor, rows] : std::views::zip(predictors.all, predictions)) {
    const std::string prefix = predictors.get_column_prefix(predictor);
    if (predictor.is_categorical()) {
      for (Eigen::Index c = 0; c < rows.forecasts.cols(); ++c) {
        csv.add_numbers(prefix + "p_" + predictor.get_class_name(static_cast<std::size_t>(c)),
                        rows.forecasts.col(c));
      }
      csv.add_text(prefix + "best_action", name_classes(predictor, rows.actions));
    } else {
      csv.add_numbers(prefix + "prediction", rows.forecasts.col(0));
      csv.add_numbers(prefix + "sd", rows.standard_deviations);
      csv.add_numbers(prefix + "best_action", rows.actions);
    }
    csv.add_numbers(prefix + "expected_loss", rows.expected_losses);
  }
}

inline void add_factors(Csv& csv, const Predictors& predictors, const Eigen::MatrixXd& x,
                        const lfm::Diagnosis<double>& diagnosis) {
  const Eigen::MatrixXd scores = predictors.all.front().factors().factor_mean(x);
  for (lfm::Index c = 0; c < scores.cols(); ++c) {
    csv.add_numbers(std::format("factor_{}", c + 1), scores.col(c));
  }
  csv.add_numbers("t_squared", diagnosis.t_squared);
  csv.add_numbers("residual", diagnosis.residual);
  csv.add_numbers("p_value", diagnosis.p_value);
  csv.add_text("wild_cells", wild_cells_by_row(diagnosis, covariate_names(predictors.sources)));
}

/// Adds each outcome that `table` has. Two named classes also get their codes, 0 and 1, which the
/// prediction and the best action refer to.
inline void add_actual_outcomes(Csv& csv, const Predictors& predictors, const Table& table) {
  for (const Predictor& predictor : predictors.all) {
    if (predictor.outcome.empty() || !table.has(predictor.outcome)) {
      continue;
    }
    const std::string name = predictors.get_column_prefix(predictor) + "actual";
    const std::size_t column = table.find(predictor.outcome);
    const Eigen::VectorXd codes = encode_outcome(table, column, predictor.classes);
    if (predictor.classes.empty()) {
      csv.add_numbers(name, codes);
      continue;
    }
    std::vector<std::string> names = name_classes(predictor, codes);
    for (const auto& [key, level] : find_levels(table, column)) {
      for (const std::size_t i : level.observations) {
        names[i] = names[i].empty() ? level.name : names[i];  // A class that the model lacks.
      }
    }
    csv.add_text(name, names);
    if (!predictor.is_categorical()) {
      csv.add_numbers(name + "_code", codes);
    }
  }
}

/// Adds the fold of each row, from 1, or with one split whether it was held out. The cell of a row
/// that was not used is empty.
inline void add_splits(Csv& csv, const Splits& splits, std::size_t row_count) {
  Eigen::VectorXd values = Eigen::VectorXd::Constant(static_cast<Eigen::Index>(row_count), unknown);
  values(splits.primary.training).setZero();
  values(splits.primary.test).setOnes();
  for (const auto& [number, fold] : std::views::enumerate(splits.folds)) {
    values(fold.test).setConstant(static_cast<double>(number + 1));
  }
  csv.add_numbers(splits.folds.empty() ? "held_out" : "fold", values);
}

/// A line for each observation of `table`, whose covariates are `x`: its row number, predictions,
/// factor scores, diagnosis, identifier and actual outcomes.
inline Csv tabulate_predictions(const Table& table, const Predictors& predictors,
                                const std::vector<RowPredictions>& predictions,
                                const Eigen::MatrixXd& x, const lfm::Diagnosis<double>& diagnosis,
                                std::optional<std::size_t> identifier) {
  Csv csv(table.rows().size());
  Eigen::VectorXd row_numbers(x.rows());
  std::ranges::transform(table.rows(), row_numbers.begin(),
                         [](std::size_t row) { return static_cast<double>(row); });
  csv.add_numbers("row", row_numbers);
  add_predictions(csv, predictors, predictions);
  add_factors(csv, predictors, x, diagnosis);
  if (identifier) {
    csv.add_text("id", table.columns()[*identifier].texts);
  }
  add_actual_outcomes(csv, predictors, table);
  return csv;
}

}  // namespace analyze
