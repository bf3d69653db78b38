#include "report/csv.hpp"

#include <cmath>
#include <format>
#include <ranges>

#include "input/cells.hpp"

namespace analyze {
namespace {

std::string escape_cell(const std::string& text) {
  const bool is_formula = !text.empty() && std::string_view("=+-@\t\r").contains(text[0]) &&
                          read_cell(text, '.').kind != Cell::Kind::number;
  std::string cell = is_formula ? "'" : "";
  for (const char c : text) {
    cell.append(c == '"' ? 2 : 1, c);
  }
  // A spreadsheet may split at semicolons or tabs too, and take what follows one for a formula.
  return cell.find_first_of("\",;\t\n\r") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace

void Csv::add_numbers(const std::string& name, const Eigen::VectorXd& values) {
  lines_.front() += ',' + escape_cell(name);
  for (const auto& [line, value] : std::views::zip(lines_ | std::views::drop(1), values)) {
    // The shortest form of 100000 is 1e+05, which would not join with a column of integers.
    const bool is_integer = value == std::floor(value) && std::abs(value) < 1e15;
    line += std::isnan(value)
                ? ","
                : (is_integer ? std::format(",{:.0f}", value) : std::format(",{}", value));
  }
}

void Csv::add_text(const std::string& name, const std::vector<std::string>& cells) {
  lines_.front() += ',' + escape_cell(name);
  for (const auto& [line, cell] : std::views::zip(lines_ | std::views::drop(1), cells)) {
    line += ',' + escape_cell(cell);
  }
}

std::string Csv::text() const {
  std::string text;
  for (const std::string& line : lines_) {
    text.append(line, 1).push_back('\n');
  }
  return text;
}

}  // namespace analyze
