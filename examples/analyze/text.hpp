#pragma once

#include <span>
#include <string>
#include <vector>

namespace analyze {

/// UTF-8 text in normalisation form C and lower case, for comparing names. Throws if it is not
/// UTF-8.
std::wstring fold_case(std::string_view original);

bool contains_digit(std::string_view text);

/// The parts of `list` between commas, without surrounding spaces.
std::vector<std::string> split_list(std::string_view list);

/// The text with control characters and invalid bytes spelt out, so that no terminal obeys them.
std::string printable(std::string_view text);

/// A printable line with a title and the first few of `items`, or nothing if there are none.
std::string format_list(std::string_view title, std::span<const std::string> items);

/// Names a cell in a message.
std::string describe_cell(std::size_t row, std::string_view column, std::string_view text);

}  // namespace analyze
