#pragma once

#include "input/table_rows.hpp"

namespace analyze {

struct TransposedTable {
  std::string text;       ///< CSV with the file's separator, and a row for each of its columns.
  ExcludedRows excluded;  ///< Rows of the original file.
};

/// The first table of a file, with rows and columns exchanged.
TransposedTable transpose_table(std::istream& in);

}  // namespace analyze
