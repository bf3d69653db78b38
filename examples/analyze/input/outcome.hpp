#pragma once

#include "input/table.hpp"

namespace analyze {

/// A column to predict, as numbers.
struct Outcome {
  std::size_t column;
  std::string family;
  std::string reason;                  ///< For the family, unless it was given.
  Eigen::VectorXd values;              ///< For every observation; NaN where it is missing.
  std::vector<std::string> classes{};  ///< The names of 0, 1, ..., unless they are those numbers.

  bool is_classification() const { return family == "bernoulli" || family == "categorical"; }
  /// Of a classification.
  std::size_t get_class_count() const { return classes.empty() ? 2 : classes.size(); }
};

/// An empty `family` is chosen from the values. Of two words, `positive` is 1, or if that is empty
/// the later one in the alphabet. Throws if the column does not suit the family.
Outcome read_outcome(const Table& table, const std::string& name, const std::string& family,
                     const std::string& positive);

/// The values of a `column` in the coding of a model with these `classes`, or its numbers if there
/// are none. NaN for any other cell.
Eigen::VectorXd encode_outcome(const Table& table, std::size_t column,
                               const std::vector<std::string>& classes);

/// Whether predictions with this mean squared `error` are too good for counts with this `mean`,
/// whose variance given any covariates is at least their mean.
bool is_underdispersed(double error, double mean, double row_count);

/// A line that names the classes, or nothing if there are none.
std::string describe_classes(const std::vector<std::string>& classes);

}  // namespace analyze
