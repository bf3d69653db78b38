#include "input/sentinels.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <ranges>
#include <set>
#include <span>

#include "text.hpp"

namespace analyze {
namespace {

constexpr std::size_t min_sentinel_cells = 3;

/// Whether all digits are nines. 9 and 9.9 are too common as data, but -9 is PLINK's code.
bool is_made_of_nines(double value) {
  return (value <= -9 || value >= 99) &&
         std::format("{:.15g}", value).find_first_not_of("-9.") == std::string::npos;
}

/// One end of a column's values, negated if it is the upper end.
struct Tail {
  double extreme = std::numeric_limits<double>::infinity();
  double next = std::numeric_limits<double>::infinity();  ///< The nearest other value.
  std::size_t count = 0;                                  ///< Of the cells that hold `extreme`.

  void add(double value) {
    if (value < extreme) {
      *this = {.extreme = value, .next = extreme, .count = 1};
    } else if (value == extreme) {
      ++count;
    } else if (value < next) {
      next = value;
    }
  }

  /// Whether the extreme repeats, is not 0, and is further from the other values than their range.
  bool is_isolated(const Tail& opposite) const {
    const double range = -opposite.extreme - next;
    return extreme != 0 && count >= min_sentinel_cells && range > 0 && next - extreme > range;
  }
};

/// The lower and upper tail of each of `columns`, in one pass over the rows.
std::vector<std::pair<Tail, Tail>> find_tails(const Table& table,
                                              const std::vector<std::size_t>& columns) {
  std::vector<std::pair<Tail, Tail>> tails(columns.size());
  for (const std::size_t i : table.observations()) {
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const double value = table.value(i, columns[c]);
      tails[c].first.add(value);
      tails[c].second.add(-value);
    }
  }
  return tails;
}

std::vector<double> sort_column(const Table& table, std::size_t column) {
  std::vector<double> values;
  for (const std::size_t i : table.observations()) {
    if (const double value = table.value(i, column); !std::isnan(value)) {
      values.push_back(value);
    }
  }
  std::ranges::sort(values);
  return values;
}

/// The distance from `value` to the range of the `sorted` values; negative inside it.
double compute_gap(double value, std::span<const double> sorted) {
  return std::max(sorted.front() - value, value - sorted.back());
}

/// The nines at either end of the `sorted` values that are isolated from the rest.
std::set<double> find_isolated_nines(std::span<const double> sorted) {
  std::set<double> nines;
  while (!sorted.empty() && is_made_of_nines(sorted.front())) {
    nines.insert(sorted.front());
    sorted = {std::ranges::upper_bound(sorted, sorted.front()), sorted.end()};
  }
  while (!sorted.empty() && is_made_of_nines(sorted.back())) {
    nines.insert(sorted.back());
    sorted = {sorted.begin(), std::ranges::lower_bound(sorted, sorted.back())};
  }
  if (sorted.empty()) {
    return {};
  }
  const Eigen::Map<const Eigen::ArrayXd> others(sorted.data(), std::ssize(sorted));
  const double deviation = std::sqrt((others - others.mean()).square().mean());
  std::erase_if(nines, [&](double value) { return compute_gap(value, sorted) <= 3 * deviation; });
  return nines;
}

/// Each isolated value of a column with these tails, and the number of cells that hold it.
std::map<double, std::size_t> find_isolated_values(const Table& table, std::size_t column,
                                                   const Tail& lower, const Tail& upper) {
  constexpr std::ptrdiff_t min_distinct_count = 10;  // A few levels have gaps by nature.
  std::set<double> extremes;
  if (lower.is_isolated(upper)) {
    extremes.insert(lower.extreme);
  }
  if (upper.is_isolated(lower)) {
    extremes.insert(-upper.extreme);
  }
  if (extremes.empty() && !is_made_of_nines(lower.extreme) && !is_made_of_nines(-upper.extreme)) {
    return {};
  }
  const std::vector<double> sorted = sort_column(table, column);
  std::set<double> isolated = find_isolated_nines(sorted);
  if (std::ranges::distance(std::views::chunk_by(sorted, std::equal_to())) >= min_distinct_count) {
    isolated.merge(extremes);
  }
  std::map<double, std::size_t> counts;
  for (const double value : isolated) {
    counts[value] = std::ranges::equal_range(sorted, value).size();
  }
  return counts;
}

}  // namespace

std::vector<Sentinel> find_sentinels(const Table& table, const std::vector<std::size_t>& columns) {
  std::map<double, Sentinel> candidates;
  for (const auto& [j, tails] : std::views::zip(columns, find_tails(table, columns))) {
    for (const auto& [value, count] : find_isolated_values(table, j, tails.first, tails.second)) {
      std::size_t first = 0;
      while (table.value(first, j) != value) {
        ++first;
      }
      candidates.try_emplace(value, value, is_made_of_nines(value), 0, first, j)
          .first->second.cell_count += count;
    }
  }
  std::erase_if(candidates,
                [](const auto& entry) { return entry.second.cell_count < min_sentinel_cells; });
  if (candidates.empty()) {
    return {};
  }
  // In a wide table of counts, some columns have 99 as an isolated maximum by chance.
  std::map<double, std::size_t> total_counts;
  for (const std::size_t i : table.observations()) {
    for (const std::size_t j : columns) {
      if (const double value = table.value(i, j);
          !std::isnan(value) && candidates.contains(value)) {
        ++total_counts[value];
      }
    }
  }
  auto sentinels = candidates | std::views::values | std::ranges::to<std::vector>();
  std::erase_if(sentinels, [&](const Sentinel& sentinel) {
    return 2 * sentinel.cell_count <= total_counts[sentinel.value];
  });
  std::ranges::stable_partition(sentinels, &Sentinel::is_conventional);
  return sentinels;
}

std::string describe_sentinel(const Table& table, const Sentinel& sentinel) {
  return std::format(
      "{0} is in {1} cells, far from the other values, and may be a code for a missing value; if "
      "so, give --missing {2}",
      describe_cell(table.rows()[sentinel.observation], table.columns()[sentinel.column].name,
                    std::format("{}", sentinel.value)),
      sentinel.cell_count, sentinel.value);
}

std::string describe_sentinels(const Table& table, const std::vector<Sentinel>& sentinels) {
  constexpr std::size_t max_warning_count = 3;
  std::string lines;
  for (const Sentinel& sentinel : sentinels | std::views::take(max_warning_count)) {
    lines += std::format("warning: {}\n", printable(describe_sentinel(table, sentinel)));
  }
  return lines;
}

}  // namespace analyze
