#pragma once

#include <span>
#include <vector>

// Rows of numbers that describe the columns of a table, and are not observations.
namespace analyze {

/// The numbers of consecutive rows, with NaN for every other cell.
using NumericRows = std::span<const std::vector<double>>;

/// Whether most numbers in the last row are the sums of those above them, apart from rounding.
bool ends_with_totals(NumericRows rows);

/// How many of the first rows are further headers, such as wavelengths under wavenumbers. Such a
/// row is on another scale than the rows below it, or is an axis, which they are not.
std::size_t count_extra_headers(NumericRows rows);

}  // namespace analyze
