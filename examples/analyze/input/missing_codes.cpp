#include "input/missing_codes.hpp"

#include <algorithm>
#include <format>

#include "text.hpp"

namespace analyze {

MissingCodes::MissingCodes(const std::vector<std::string>& arguments, char decimal) {
  for (const std::string& argument : arguments) {
    if (decimal == ',' && read_cell(argument, decimal).kind == Cell::Kind::number) {
      add(argument, decimal);
    } else {
      for (const std::string& code : split_list(argument)) {
        add(code, '.');
      }
    }
  }
}

void MissingCodes::add(const std::string& code, char decimal) {
  // A point in an argument is a decimal point, unless the code has a comma too.
  const Cell cell = read_cell(code, code.contains(',') ? decimal : '.');
  if (cell.kind == Cell::Kind::number && !cell.is_keyword) {
    numbers_.push_back(cell.value);
    codes_.push_back(std::format("{}", cell.value));
  } else {
    words_.push_back(fold_case(code));
    codes_.push_back(code);
  }
}

bool MissingCodes::matches(const Cell& cell, std::string_view text) const {
  if (cell.kind == Cell::Kind::number && !cell.is_keyword) {
    return std::ranges::contains(numbers_, cell.value);
  }
  return !words_.empty() && std::ranges::contains(words_, fold_case(text));
}

}  // namespace analyze
