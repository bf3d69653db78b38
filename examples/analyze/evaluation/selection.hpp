#pragma once

#include <ostream>

#include "evaluation/splits.hpp"
#include "input/covariates.hpp"
#include "input/outcome.hpp"
#include "input/table.hpp"
#include "request.hpp"

namespace analyze {

/// The columns and rows that an analysis uses.
struct Selection {
  std::vector<Source> sources;
  std::vector<Eigen::Index> regressors;  ///< Among the covariates.
  std::optional<Eigen::Index> offset;
  Eigen::VectorXd weights;  ///< Of every observation.
  Splits splits;
  bool is_in_time_order = false;
};

/// The columns of `table` that the `sources` need.
std::vector<std::size_t> find_source_columns(const Table& table,
                                             const std::vector<Source>& sources);

/// Chooses the columns and rows, and tells `report` what is left out and held out.
Selection select_cells(const Table& table, const Request& request,
                       const std::vector<Outcome>& outcomes, std::ostream& report);

}  // namespace analyze
