#pragma once

#include <optional>

#include "input/table.hpp"

namespace analyze {

/// The column that identifies the rows, among those that are not in `model_columns` and whose text
/// was kept. It holds text, dates or integers, and is the first with the most distinct values.
std::optional<std::size_t> find_identifier(const Table& table,
                                           const std::vector<std::size_t>& model_columns);

}  // namespace analyze
