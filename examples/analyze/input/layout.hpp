#pragma once

#include <istream>

namespace analyze {

/// How a file is laid out, as its first rows show.
struct Layout {
  char separator = ',';  ///< A space stands for any run of spaces.
  std::size_t header_row = 0;
  bool has_row_names = false;  ///< The header has no cell for the first column, as R writes it.
  bool starts_with_dates = false;
  char likely_decimal = '.';
};

/// The layout under the separator that makes most of the text into numbers. `in` must be able to
/// seek. Throws if none gives a table.
Layout find_layout(std::istream& in);

}  // namespace analyze
