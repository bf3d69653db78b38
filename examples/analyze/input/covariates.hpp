#pragma once

#include <optional>
#include <ostream>

#include "input/table.hpp"

namespace analyze {

/// A column of the file as covariates: its numbers, or an indicator for each level but the first.
struct Source {
  std::string name;
  std::vector<std::string> levels{};
  bool is_needed = true;  ///< False if the model ignores it, so that a file need not have it.

  Eigen::Index width() const { return levels.empty() ? 1 : std::ssize(levels) - 1; }
};

/// A column of text as a source, with its commonest level first, if it has a few: from 2 to 20, and
/// at most one for every four values.
std::optional<Source> as_indicators(const Table& table, std::size_t column);

/// A name for each covariate, such as `site=north`.
std::vector<std::string> covariate_names(const std::vector<Source>& sources);

/// The covariates of some observations. A level that its source lacks is a missing value.
Eigen::MatrixXd read_covariates(const Table& table, const std::vector<Source>& sources,
                                const std::vector<std::size_t>& observations);

/// A line that names such levels, or nothing.
std::string describe_new_levels(const Table& table, const std::vector<Source>& sources);

}  // namespace analyze
