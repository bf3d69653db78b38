#pragma once

#include <map>

#include "input/table.hpp"

namespace analyze {

/// The observations that hold one word or number, in any letter case.
struct Level {
  std::string name;  ///< As it first stands in the file.
  std::vector<std::size_t> observations;
};

/// The levels of a column, by their names in lower case. `none` is one, and a blank or `NA` is not.
std::map<std::wstring, Level> find_levels(const Table& table, std::size_t column);

}  // namespace analyze
