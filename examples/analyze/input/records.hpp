#pragma once

#include <functional>
#include <istream>
#include <stdexcept>
#include <string>
#include <vector>

namespace analyze {

/// One row of a CSV file, unquoted and trimmed.
struct Record {
  std::size_t row = 0;  ///< As a spreadsheet numbers it: from 1, counting empty ones.
  std::vector<std::string_view> cells;

  /// The number of cells up to the last one that is not empty.
  std::size_t used_width() const;
};

struct StrayQuote : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Calls `visit` on each record from the start until it returns false. The cells last only for that
/// call. A `separator` of a space stands for any run of spaces. Throws on reaching a quote
/// that RFC 4180 forbids, or bytes that are not text.
void for_each_record(std::istream& in, char separator,
                     const std::function<bool(const Record&)>& visit);

}  // namespace analyze
