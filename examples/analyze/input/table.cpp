#include "input/table.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "text.hpp"

namespace analyze {

std::vector<std::size_t> Table::observations() const {
  return std::views::iota(0UZ, rows_.size()) | std::ranges::to<std::vector>();
}

bool Table::has(const std::string& name) const { return by_name_.contains(fold_case(name)); }

std::size_t Table::find(const std::string& name) const {
  const auto [first, last] = by_name_.equal_range(fold_case(name));
  const auto is_exact = [&](const auto& entry) { return columns_[entry.second].name == name; };
  if (std::count_if(first, last, is_exact) == 1) {
    return std::find_if(first, last, is_exact)->second;
  }
  if (std::distance(first, last) == 1) {
    return first->second;
  }
  if (first == last && has_row_label(name)) {
    throw std::runtime_error(
        std::format(R"(no column is named "{}", but a row is: {})", name,
                    is_transposed_ ? "the file has one observation a row, so omit --transpose"
                                   : "if the file has one observation a column, give --transpose"));
  }
  throw std::runtime_error(std::format(R"({} named "{}"; the header runs from "{}" to "{}")",
                                       first == last ? "no column is" : "several columns are", name,
                                       columns_.front().name, columns_.back().name));
}

bool Table::has_row_label(const std::string& name) const {
  const std::wstring key = fold_case(name);
  return std::ranges::contains(extra_header_labels_, key, fold_case) ||
         std::ranges::contains(columns_.front().words | std::views::transform(&Word::text), key,
                               fold_case);
}

std::vector<std::string> Table::split_names(const std::vector<std::string>& lists) const {
  std::vector<std::string> names;
  for (const std::string& list : lists) {
    names.append_range(has(list) ? std::vector{list} : split_list(list));
  }
  std::erase(names, "");
  return names;
}

std::vector<std::size_t> Table::find_columns(const std::vector<std::string>& lists) const {
  std::vector<std::size_t> columns;
  for (const std::string& name : split_names(lists)) {
    if (const std::size_t j = find(name); !std::ranges::contains(columns, j)) {
      columns.push_back(j);
    }
  }
  return columns;
}

Eigen::MatrixXd Table::numbers(const std::vector<std::size_t>& observations,
                               const std::vector<std::size_t>& columns) const {
  for (const std::size_t j : columns) {
    if (!columns_[j].fault.empty()) {
      throw std::runtime_error(columns_[j].fault);
    }
  }
  // The table is stored by rows and the result by columns, so rows are copied in tiles that stay in
  // the cache.
  constexpr std::size_t tile_height = 32;
  Eigen::MatrixXd result(observations.size(), columns.size());
  for (std::size_t first = 0; first < observations.size(); first += tile_height) {
    const std::size_t end = std::min(first + tile_height, observations.size());
    for (std::size_t c = 0; c < columns.size(); ++c) {
      for (std::size_t i = first; i < end; ++i) {
        result(static_cast<Eigen::Index>(i), static_cast<Eigen::Index>(c)) =
            value(observations[i], columns[c]);
      }
    }
  }
  return result;
}

}  // namespace analyze
