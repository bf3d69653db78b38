#pragma once

#include <array>
#include <bit>
#include <functional>
#include <lfm/detail/core/linalg/operations.hpp>
#include <lfm/detail/core/numerics/random.hpp>
#include <lfm/detail/model/ignored_columns.hpp>
#include <vector>

// The one detector of things that repeat, columns or rows. Each is reduced to a short signature,
// such as its products with random vectors, and near neighbours are found in linear time by hashing
// a coarse grid over the first three entries.
namespace lfm::detail {

/// The minimum number of random projections in the signature of a column.
inline constexpr Index min_signature_length = 7;

/// Accepts or rejects a pair whose signatures agree.
using Confirm = std::function<bool(Duplicate)>;

/// The rows of `signatures` that are within `distance` of an earlier one or its negative, in root
/// mean square, each with that row and the sign.
template <class Real>
std::vector<Duplicate> find_duplicates(const Matrix<Real>& signatures, Real distance,
                                       const Confirm& confirm = nullptr) {
  using Cell = std::array<Count, 3>;
  const View<const Real> entries = view(signatures);
  const Real radius = 3 * distance;  // The largest difference in one entry that is searched.
  const Real cell_width = 32 * radius;
  std::vector<int> slots(std::bit_ceil(2 * static_cast<std::size_t>(entries.rows) + 1), -1);
  const auto locate_cell = [&](Index row, Real offset) {
    Cell cell{};
    for (Index axis = 0; axis < std::min<Index>(entries.cols, 3); ++axis) {
      cell[static_cast<std::size_t>(axis)] =
          static_cast<Count>((std::abs(entries(row, axis)) + offset) * (1 / cell_width));
    }
    return cell;
  };
  // The first slot for a cell that is free, or whose row `stops` the search.
  const auto probe = [&](Cell cell, const auto& stops) -> int& {
    std::size_t slot =
        scramble(static_cast<std::uint64_t>((cell[0] << 40) + (cell[1] << 20) + cell[2]));
    while (slots[slot &= slots.size() - 1] >= 0 && !stops(slots[slot])) {
      ++slot;
    }
    return slots[slot];
  };
  std::vector<Duplicate> copies;
  for (Index j = 0; j < signatures.rows(); ++j) {
    Duplicate pair{j, -1};
    const auto matches = [&](Index other) {
      if (std::abs(std::abs(entries(j, 0)) - std::abs(entries(other, 0))) > radius) {
        return false;
      }
      const Real sign = dot(entries.row_vector(j), entries.row_vector(other)) < 0 ? -1 : 1;
      const Real squared_distance = sum_over(
          entries.cols, [&](Index c) { return square(entries(j, c) - sign * entries(other, c)); });
      pair = {j, other, static_cast<double>(sign)};
      return squared_distance <= static_cast<Real>(entries.cols) * square(distance) &&
             (!confirm || confirm(pair));
    };
    // A row near the edge of its grid cell also searches the adjacent cells.
    const Cell low = locate_cell(j, -radius);
    const Cell high = locate_cell(j, radius);
    bool is_copy = false;
    for (Count a = low[0]; a <= high[0]; ++a) {
      for (Count b = low[1]; b <= high[1]; ++b) {
        for (Count c = low[2]; c <= high[2]; ++c) {
          is_copy = is_copy || probe({a, b, c}, matches) >= 0;
        }
      }
    }
    if (is_copy) {
      copies.push_back(pair);
    } else {
      probe(locate_cell(j, 0), [](Index) { return false; }) = static_cast<int>(j);
    }
  }
  return copies;
}

}  // namespace lfm::detail
