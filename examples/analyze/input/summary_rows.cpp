#include "input/summary_rows.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <ranges>

namespace analyze {
namespace {

/// Whether most numbers of `row` lie outside the range of their column in `reference`, by over ten
/// times that range.
bool is_on_another_scale(const std::vector<double>& row, NumericRows reference) {
  std::size_t compared_count = 0;
  std::size_t outside_count = 0;
  for (std::size_t j = 0; j < row.size(); ++j) {
    double min = std::numeric_limits<double>::infinity();
    double max = -min;
    for (const std::vector<double>& other : reference) {
      min = std::fmin(min, other[j]);
      max = std::fmax(max, other[j]);
    }
    if (!std::isnan(row[j]) && min < max) {
      ++compared_count;
      outside_count += std::max(min - row[j], row[j] - max) > 10 * (max - min) ? 1U : 0U;
    }
  }
  return outside_count > 1 && 2 * outside_count > compared_count;
}

/// Whether `row` lacks a column that every row of `reference` has, such as the outcome, and is
/// strictly monotonic over its other columns, which no row of `reference` is.
bool is_axis(const std::vector<double>& row, NumericRows reference) {
  constexpr std::size_t min_axis_length = 8;  // Chance orders 8 numbers once in 20,000 rows.
  std::vector<std::size_t> columns;
  bool lacks_column = false;
  for (std::size_t j = 0; j < row.size(); ++j) {
    if (!std::isnan(row[j])) {
      columns.push_back(j);
    } else if (std::ranges::none_of(reference, [&](const auto& r) { return std::isnan(r[j]); })) {
      lacks_column = true;
    }
  }
  const auto is_monotonic = [&](const std::vector<double>& values) {
    const auto get_value = [&](std::size_t j) { return values[j]; };
    return std::ranges::adjacent_find(columns, std::less_equal(), get_value) == columns.end() ||
           std::ranges::adjacent_find(columns, std::greater_equal(), get_value) == columns.end();
  };
  return lacks_column && columns.size() >= min_axis_length && is_monotonic(row) &&
         std::ranges::none_of(reference, is_monotonic);
}

}  // namespace

bool ends_with_totals(NumericRows rows) {
  if (rows.empty()) {
    return false;
  }
  const std::vector<double>& last = rows.back();
  std::vector<double> sums(last.size());
  std::vector<std::size_t> term_counts(last.size());
  for (const std::vector<double>& row : rows.first(rows.size() - 1)) {
    for (std::size_t j = 0; j < last.size(); ++j) {
      if (std::abs(row[j]) > 0) {
        sums[j] += row[j];
        ++term_counts[j];
      }
    }
  }
  std::size_t nonzero_count = 0;
  std::size_t total_count = 0;
  for (const auto [value, sum, term_count] : std::views::zip(last, sums, term_counts)) {
    nonzero_count += std::abs(value) > 0 ? 1U : 0U;
    total_count += term_count > 2 && std::abs(value - sum) < 1e-3 * std::abs(value) ? 1U : 0U;
  }
  return total_count > 1 && 2 * total_count > nonzero_count;
}

std::size_t count_extra_headers(NumericRows rows) {
  constexpr std::size_t max_header_count = 3;
  constexpr std::size_t min_reference_count = 8;
  constexpr std::size_t max_reference_count = 100;
  if (rows.size() < max_header_count + min_reference_count) {
    return 0;
  }
  const NumericRows reference =
      rows | std::views::drop(max_header_count) | std::views::take(max_reference_count);
  std::size_t count = 0;
  while (count < max_header_count &&
         (is_on_another_scale(rows[count], reference) || is_axis(rows[count], reference))) {
    ++count;
  }
  return count;
}

}  // namespace analyze
