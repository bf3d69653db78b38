#include "input/levels.hpp"

#include <cmath>
#include <format>

#include "text.hpp"

namespace analyze {

std::map<std::wstring, Level> find_levels(const Table& table, std::size_t column) {
  std::vector<std::string> labels;
  for (const std::size_t i : table.observations()) {
    const double value = table.value(i, column);
    labels.push_back(std::isnan(value) ? "" : std::format("{}", value));
  }
  for (const Word& word : table.columns()[column].words) {
    const bool is_missing = word.kind == Cell::Kind::missing && fold_case(word.text) != L"none";
    labels[word.observation] = is_missing ? "" : word.text;
  }
  std::map<std::wstring, Level> levels;
  for (const std::size_t i : table.observations()) {
    if (!labels[i].empty()) {
      levels.try_emplace(fold_case(labels[i]), labels[i]).first->second.observations.push_back(i);
    }
  }
  return levels;
}

}  // namespace analyze
