#pragma once

#include "input/table.hpp"

namespace analyze {

/// A number that may be an undeclared code for a missing value.
struct Sentinel {
  double value = 0;
  bool is_conventional = false;  ///< It is made of nines, as -99.99 and 9999 are.
  std::size_t cell_count = 0;    ///< Of the cells in which it is isolated.
  std::size_t observation = 0;   ///< Of one such cell.
  std::size_t column = 0;
};

/// The numbers that are isolated in at least three cells of `columns`, and in most of those that
/// hold them. Nines are isolated if they are over three standard deviations beyond the other values
/// of their column. Another number must be the column's repeated, nonzero minimum or maximum, and
/// further from the other values than the range of these. Conventional codes come first.
std::vector<Sentinel> find_sentinels(const Table& table, const std::vector<std::size_t>& columns);

/// A sentence that names the number, one of its cells, and the option that declares it.
std::string describe_sentinel(const Table& table, const Sentinel& sentinel);

/// A warning for each of the first few `sentinels`.
std::string describe_sentinels(const Table& table, const std::vector<Sentinel>& sentinels);

}  // namespace analyze
