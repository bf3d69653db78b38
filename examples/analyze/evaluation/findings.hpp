#pragma once

#include <Eigen/Core>
#include <optional>
#include <string>
#include <vector>

// What an analysis found, as plain data for the terminal and the page.
namespace analyze {

inline constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

/// What one representation keeps and loses.
struct AuditLine {
  std::string name;
  Eigen::Index dimension = 0;
  std::string verdict{};
  double information = unknown;
  double nuisance = unknown;
  std::optional<double> operation{};
  double expected = unknown;
  double held_out = unknown;
};

/// A row that the model had not seen.
struct Prediction {
  double actual = unknown;
  double predicted = unknown;  ///< The mean, or the likeliest class.
  double low = unknown;        ///< The ends of the 90% interval.
  double high = unknown;
  double below = unknown;  ///< P(y < actual) and P(y <= actual).
  double up_to = unknown;
  double confidence = unknown;  ///< The probability of the likeliest class.
  double weight = 1;
  Eigen::RowVectorXd forecast{};  ///< The mean, or the probability of each class.
  Eigen::RowVectorXd baseline{};  ///< The same from the training rows' outcomes alone.
};

/// One outcome's predictions, with a row for each observation.
struct RowPredictions {
  Eigen::MatrixXd forecasts;            ///< The mean, or the probability of each class.
  Eigen::VectorXd standard_deviations;  ///< Empty for a categorical outcome.
  Eigen::VectorXd actions;
  Eigen::VectorXd expected_losses;
};

/// For one outcome.
struct Finding {
  std::string outcome;
  std::string family;
  std::string loss{};
  std::vector<std::string> classes{};  ///< Also for a binary outcome.
  std::string summary{};
  std::string convergence_warning{};  ///< Empty if the fit converged.
  std::vector<AuditLine> audit{};
  std::vector<Prediction> held_out{};
  Eigen::MatrixXd effects{};  ///< On eta, of one standard deviation of each covariate; by class.
};

struct FlaggedRow {
  std::size_t row;  ///< In the file.
  std::string which;
  double distance;
  double p_value;
};

struct FlaggedCell {
  std::size_t row;
  std::string which;
  std::string column;
  double value;
  double deviations;
};

/// The rows and cells that do not follow the model.
struct Flags {
  std::vector<FlaggedRow> rows;
  std::vector<FlaggedCell> cells;
};

struct Findings {
  std::string file;
  std::string notes;  ///< On the rows and columns that were used.
  std::vector<std::string> covariates;
  std::vector<Finding> outcomes;
  Eigen::MatrixXd loadings{};  ///< As correlations.
  Eigen::MatrixXd scores{};    ///< Of the training rows.
  Flags flags{};
};

}  // namespace analyze
