#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

namespace analyze {

/// A CSV file that is filled a column at a time. A spreadsheet takes none of its text for a
/// formula.
class Csv {
 public:
  explicit Csv(std::size_t row_count) : lines_(row_count + 1) {}

  /// Each number has the shortest digits that read back exactly, and NaN is an empty cell.
  void add_numbers(const std::string& name, const Eigen::VectorXd& values);
  void add_text(const std::string& name, const std::vector<std::string>& cells);

  std::string text() const;

 private:
  std::vector<std::string> lines_;  ///< Each cell is preceded by a comma.
};

}  // namespace analyze
