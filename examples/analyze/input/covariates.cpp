#include "input/covariates.hpp"

#include <algorithm>
#include <ranges>

#include "input/levels.hpp"
#include "text.hpp"

namespace analyze {
namespace {

/// The indicators of every observation.
Eigen::MatrixXd indicators_of(const Table& table, const Source& source) {
  Eigen::MatrixXd x = Eigen::MatrixXd::Constant(std::ssize(table.rows()), source.width(),
                                                std::numeric_limits<double>::quiet_NaN());
  auto found = find_levels(table, table.find(source.name));
  for (const auto& [number, level] : std::views::enumerate(source.levels)) {
    for (const std::size_t i : found[fold_case(level)].observations) {
      x.row(static_cast<Eigen::Index>(i)) =
          Eigen::RowVectorXd::Unit(source.width() + 1, number).tail(source.width());
    }
  }
  return x;
}

}  // namespace

std::optional<Source> as_indicators(const Table& table, std::size_t column) {
  auto levels = find_levels(table, column) | std::views::values | std::ranges::to<std::vector>();
  const auto size = [](const Level& level) { return level.observations.size(); };
  const std::size_t values =
      std::ranges::fold_left(levels | std::views::transform(size), 0UZ, std::plus());
  if (levels.size() < 2 || levels.size() > std::min(20UZ, values / 4)) {
    return std::nullopt;
  }
  std::ranges::stable_sort(levels, std::greater(), size);
  return Source{table.columns()[column].name,
                levels | std::views::transform(&Level::name) | std::ranges::to<std::vector>()};
}

std::vector<std::string> covariate_names(const std::vector<Source>& sources) {
  std::vector<std::string> names;
  for (const Source& source : sources) {
    if (source.levels.empty()) {
      names.push_back(source.name);
    }
    for (const std::string& level : source.levels | std::views::drop(1)) {
      names.push_back(source.name + '=' + level);
    }
  }
  return names;
}

Eigen::MatrixXd read_covariates(const Table& table, const std::vector<Source>& sources,
                                const std::vector<std::size_t>& observations) {
  std::vector<std::size_t> numeric;
  std::vector<Eigen::Index> places;
  Eigen::Index width = 0;
  for (const Source& source : sources) {
    if (source.is_needed && source.levels.empty()) {
      numeric.push_back(table.find(source.name));
      places.push_back(width);
    }
    width += source.width();
  }
  if (std::ssize(numeric) == width) {
    return table.numbers(observations, numeric);
  }
  Eigen::MatrixXd x = Eigen::MatrixXd::Zero(std::ssize(observations), width);
  x(Eigen::seqN(0, x.rows()), places) = table.numbers(observations, numeric);
  for (Eigen::Index first = 0; const Source& source : sources) {
    if (source.is_needed && !source.levels.empty()) {
      x.middleCols(first, source.width()) =
          indicators_of(table, source)(observations, Eigen::seqN(0, source.width()));
    }
    first += source.width();
  }
  return x;
}

std::string describe_new_levels(const Table& table, const std::vector<Source>& sources) {
  std::vector<std::string> cells;
  for (const Source& source : sources) {
    if (source.is_needed && !source.levels.empty()) {
      for (const auto& [key, level] : find_levels(table, table.find(source.name))) {
        if (!std::ranges::contains(source.levels, key, fold_case)) {
          cells.push_back(
              describe_cell(table.rows()[level.observations.front()], source.name, level.name));
        }
      }
    }
  }
  return format_list("levels that the model has not seen, taken as missing: ", cells);
}

}  // namespace analyze
