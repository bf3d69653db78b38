#pragma once

#include <lfm/lfm.hpp>

#include "evaluation/findings.hpp"
#include "input/covariates.hpp"

namespace analyze {

/// `lfm::diagnose`, without the cells of indicators: a rare level is no slip.
inline lfm::Diagnosis<double> diagnose_numeric_cells(const lfm::FactorModel<double>& factors,
                                                     const Eigen::MatrixXd& x,
                                                     const std::vector<Source>& sources,
                                                     bool are_training_rows) {
  std::vector<bool> is_indicator;
  for (const Source& source : sources) {
    is_indicator.insert(is_indicator.end(), static_cast<std::size_t>(source.width()),
                        !source.levels.empty());
  }
  lfm::Diagnosis<double> found = lfm::diagnose(factors, x, {are_training_rows});
  std::erase_if(found.cells, [&](lfm::WildCell cell) {
    return bool{is_indicator[static_cast<std::size_t>(cell.column)]};
  });
  return found;
}

/// Adds what was `found` in the rows of `x`, which `rows` numbers in the file, and puts the worst
/// first.
inline void add_flags(Flags& flags, const std::string& which, const lfm::Diagnosis<double>& found,
                      const Eigen::MatrixXd& x, const std::vector<std::size_t>& rows,
                      const std::vector<std::string>& names) {
  for (const auto& [i, row] : std::views::enumerate(rows)) {
    if (found.p_value(i) < 0.001) {
      flags.rows.push_back({row, which, found.t_squared(i) + found.residual(i), found.p_value(i)});
    }
  }
  for (const auto [i, j, deviations] : found.cells) {
    flags.cells.push_back({rows[static_cast<std::size_t>(i)], which,
                           names[static_cast<std::size_t>(j)], x(i, j), deviations});
  }
  std::ranges::stable_sort(
      flags.rows, {}, [](const FlaggedRow& row) { return std::pair(row.p_value, -row.distance); });
  std::ranges::stable_sort(flags.cells, std::greater(),
                           [](const FlaggedCell& cell) { return std::abs(cell.deviations); });
}

/// For each row, the names of its wild cells.
inline std::vector<std::string> wild_cells_by_row(const lfm::Diagnosis<double>& found,
                                                  const std::vector<std::string>& names) {
  std::vector<std::string> lists(static_cast<std::size_t>(found.p_value.size()));
  for (const lfm::WildCell cell : found.cells) {
    std::string& list = lists[static_cast<std::size_t>(cell.row)];
    list += (list.empty() ? "" : " | ") + names[static_cast<std::size_t>(cell.column)];
  }
  return lists;
}

}  // namespace analyze
