#pragma once

#include <expected>

#include "input/table.hpp"

namespace analyze {

/// Whether a column holds dates, or numbers that stand for them. `format` is the user's, or empty.
bool holds_dates(const Table& table, std::size_t column, const std::string& format);

struct TimeOrder {
  std::vector<std::size_t> observations;  ///< Earliest first.
  std::vector<std::size_t> undated;       ///< These stay beside the observation above them.
  bool varies = false;                    ///< There is more than one date.
};

/// The order that a column of dates gives, or the cell that stands in its way and the cause.
std::expected<TimeOrder, std::string> time_order(const Table& table, std::size_t column,
                                                 const std::string& format);

}  // namespace analyze
