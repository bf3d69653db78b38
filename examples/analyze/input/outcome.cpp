#include "input/outcome.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "input/levels.hpp"
#include "text.hpp"

namespace analyze {
namespace {

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

bool holds_words(const Table& table, std::size_t j) {
  const std::vector<Word>& words = table.columns()[j].words;
  const auto has_number = [&](std::size_t i) { return !std::isnan(table.value(i, j)); };
  return std::ranges::count_if(table.observations(), has_number) ==
         std::ranges::count(words, Cell::Kind::number, &Word::kind);
}

Outcome read_numbers(const Table& table, std::size_t j, const std::string& family) {
  Outcome outcome{j, family, "", table.numbers(table.observations(), {j})};
  const auto first_outside = [&](double highest) {
    return std::ranges::find_if(outcome.values, [&](double y) {
      return !std::isnan(y) && (y < 0 || y > highest || y != std::floor(y));
    });
  };
  const auto not_binary = first_outside(1);
  const auto not_count = first_outside(std::numeric_limits<double>::max());
  if (family.empty()) {
    const bool are_counts =
        not_count == outcome.values.end() && (outcome.values.array() < 1000).any();
    outcome.family = are_counts ? "poisson" : "gaussian";
    outcome.reason = are_counts ? "counts" : "measurements";
    if (not_binary == outcome.values.end()) {
      outcome.family = "bernoulli";
      outcome.reason = "only 0 and 1";
    }
  } else if (const auto wrong = family == "poisson" ? not_count : not_binary;
             family != "gaussian" && wrong != outcome.values.end()) {
    throw std::runtime_error(std::format(
        R"(row {}, column "{}": {} is not a {} outcome, which is {})",
        table.rows()[static_cast<std::size_t>(wrong - outcome.values.begin())],
        table.columns()[j].name, *wrong, family, family == "poisson" ? "a count" : "0 or 1"));
  }
  return outcome;
}

Outcome read_classes(const Table& table, std::size_t j, const std::string& family,
                     const std::string& positive) {
  const Column& column = table.columns()[j];
  const std::string& name = column.name;
  auto by_name = find_levels(table, j);
  if (family != "categorical" && !family.empty() && by_name.size() > 2) {
    by_name.erase(L"none");
  }
  auto levels = by_name | std::views::values | std::ranges::to<std::vector>();
  if (levels.empty()) {
    throw std::runtime_error(std::format(R"(column "{}" has no values)", name));
  }
  const auto count_rows = [](const Level& level) { return level.observations.size(); };
  const Level rarest = std::ranges::min(levels, {}, count_rows);
  const std::string cell =
      describe_cell(table.rows()[rarest.observations.front()], name, rarest.name);
  // Numbers with a unit, such as $1002.54, are text to the reader but are not classes.
  const bool are_mostly_unique =
      2 * levels.size() >
      std::ranges::fold_left(levels | std::views::transform(count_rows), 0UZ, std::plus());
  const bool are_quantities =
      family.empty() ? count_rows(rarest) == 1 &&
                           (column.is_numeric || (are_mostly_unique && contains_digit(rarest.name)))
                     : family == "gaussian" || family == "poisson";
  if (levels.size() > 2 && are_quantities && !column.fault.empty()) {
    throw std::runtime_error(column.fault);
  }
  if (levels.size() == 1 || (levels.size() > 2 && !family.empty() && family != "categorical")) {
    throw std::runtime_error(std::format(
        "{} is not a number, and the outcome needs two words, not {}", cell, levels.size()));
  }
  if (levels.size() > 2 && family.empty() && rarest.observations.size() == 1) {
    throw std::runtime_error(
        cell + " is in no other row; if it is a class and not a slip, give --family categorical");
  }
  if (!positive.empty()) {
    if (levels.size() > 2 || !by_name.contains(fold_case(positive))) {
      throw std::invalid_argument(
          std::format(R"(--positive is "{}", but column "{}" holds "{}"{} "{}")", positive, name,
                      levels.front().name, levels.size() > 2 ? " to" : " and", levels.back().name));
    }
    std::ranges::partition(
        levels, [&](const Level& level) { return fold_case(level.name) != fold_case(positive); });
  }
  Outcome outcome{j, family, "", Eigen::VectorXd::Constant(std::ssize(table.rows()), no_value)};
  if (family.empty()) {
    outcome.family = levels.size() == 2 ? "bernoulli" : "categorical";
    outcome.reason =
        std::format("{} {}", levels.size(), holds_words(table, j) ? "words" : "numbers");
  }
  for (const Level& level : levels) {
    outcome.values(level.observations).setConstant(static_cast<double>(outcome.classes.size()));
    outcome.classes.push_back(level.name);
  }
  return outcome;
}

}  // namespace

Outcome read_outcome(const Table& table, const std::string& name, const std::string& family,
                     const std::string& positive) {
  const std::size_t j = table.find(name);
  const Column& column = table.columns()[j];
  const bool has_text = std::ranges::contains(column.words, Cell::Kind::text, &Word::kind);
  if (family == "categorical" || (holds_words(table, j) && (has_text || !positive.empty()))) {
    return read_classes(table, j, family, positive);
  }
  if (!positive.empty()) {
    throw std::invalid_argument(std::format(
        R"(--positive is for an outcome of two words, but "{}" holds numbers)", column.name));
  }
  Outcome outcome = read_numbers(table, j, family);
  const bool has_two_codes =
      family.empty() && outcome.family == "poisson" && find_levels(table, j).size() == 2;
  return has_two_codes ? read_classes(table, j, family, positive) : outcome;
}

Eigen::VectorXd encode_outcome(const Table& table, std::size_t column,
                               const std::vector<std::string>& classes) {
  Eigen::VectorXd values = Eigen::VectorXd::Constant(std::ssize(table.rows()), no_value);
  if (classes.empty()) {
    std::ranges::transform(table.observations(), values.begin(),
                           [&](std::size_t i) { return table.value(i, column); });
    return values;
  }
  auto levels = find_levels(table, column);
  for (const auto& [code, name] : std::views::enumerate(classes)) {
    values(levels[fold_case(name)].observations).setConstant(static_cast<double>(code));
  }
  return values;
}

bool is_underdispersed(double error, double mean, double row_count) {
  // The standard error of the log sample variance of Poisson counts, from their kurtosis.
  const double standard_error = std::sqrt((2 + 1 / mean) / row_count);
  // With many rows, a deficit can be significant and yet too small to matter.
  constexpr double max_ratio = 0.8;
  return error < mean * std::min(std::exp(-3 * standard_error), max_ratio);
}

std::string describe_classes(const std::vector<std::string>& classes) {
  return classes.size() != 2 ? format_list("classes: ", classes)
                             : std::format("the positive class is \"{}\" (1); \"{}\" is 0\n",
                                           printable(classes[1]), printable(classes[0]));
}

}  // namespace analyze
