#pragma once

#include <map>

#include "input/layout.hpp"
#include "input/records.hpp"

namespace analyze {

/// What a file holds besides the header and the data of its first table.
struct ExcludedRows {
  std::map<std::size_t, std::string> reasons;  ///< By row number.
  std::size_t next_table_row = 0;              ///< Where a second table starts, or 0.
};

/// Calls `visit` on the header of the file's first table, and then on each of its data rows. All
/// have the same number of cells: a header without a name for the row names gets an empty one.
/// Throws for a data row of another width.
ExcludedRows for_each_table_row(std::istream& in, const Layout& layout,
                                const std::function<void(const Record&)>& visit);

}  // namespace analyze
