#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

namespace analyze {

/// Text as it may stand in HTML or SVG.
std::string escape_html(std::string_view text);

/// A picture that gnuplot draws. Its script holds only numbers and our own words: users' text goes
/// in as a placeholder, which is replaced in the finished SVG.
class Chart {
 public:
  explicit Chart(int height = 330);

  /// The placeholder for `text`, quoted for the script.
  std::string label(std::string_view text);
  /// Labels for the positions 0, 1, ... of an axis: all of them, or `most` that are evenly spaced.
  std::string tics(const std::vector<std::string>& names, std::size_t most);
  /// Makes the columns of `table` available as `$data`.
  void set_data(const Eigen::MatrixXd& table);
  /// Runs gnuplot with these further commands. Throws if it is missing, or fails.
  std::string svg(const std::string& commands) const;

 private:
  std::string script_;
  std::vector<std::pair<std::string, std::string>> labels_;
};

}  // namespace analyze
