#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

namespace analyze {

/// What the text of one cell holds.
struct Cell {
  enum class Kind : std::uint8_t { missing, number, infinite, text };
  Kind kind = Kind::text;
  double value = std::numeric_limits<double>::quiet_NaN();
  char mark = 0;            ///< The decimal mark that the number shows or implies, if any.
  bool is_open = false;     ///< As in 1,234, that mark could group thousands instead.
  bool is_keyword = false;  ///< Such as `true` or `none`, which could also name a class.
};

/// Reads a cell. The mark `decimal` settles only a number that has two readings.
Cell read_cell(std::string_view text, char decimal);

}  // namespace analyze
