#include "input/identifier.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace analyze {

std::optional<std::size_t> find_identifier(const Table& table,
                                           const std::vector<std::size_t>& model_columns) {
  const std::vector<std::size_t> observations = table.observations();
  std::optional<std::size_t> identifier;
  std::size_t max_distinct_count = 0;
  for (std::size_t j = 0; j < table.columns().size(); ++j) {
    const Column& column = table.columns()[j];
    if (column.texts.empty() || std::ranges::contains(model_columns, j)) {
      continue;
    }
    const bool holds_measurements =
        column.is_numeric && std::ranges::any_of(observations, [&](std::size_t i) {
          return table.value(i, j) > std::floor(table.value(i, j));
        });
    std::unordered_set<std::string_view> distinct(column.texts.begin(), column.texts.end());
    distinct.erase("");
    if (!holds_measurements && distinct.size() > max_distinct_count) {
      identifier = j;
      max_distinct_count = distinct.size();
    }
  }
  return identifier;
}

}  // namespace analyze
