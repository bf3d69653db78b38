#include "input/transpose.hpp"

#include <csv.h>

#include <ranges>
#include <utility>

namespace analyze {
namespace {

void append_quoted(std::string& line, std::string_view cell) {
  const std::size_t offset = line.size();
  const std::size_t max_size = 2 * cell.size() + 2;  // Every character could be a quote.
  line.resize(offset + max_size);
  line.resize(offset +
              csv_write(&line[offset], max_size, cell.empty() ? "" : cell.data(), cell.size()));
}

}  // namespace

TransposedTable transpose_table(std::istream& in) {
  const Layout layout = find_layout(in);
  std::vector<std::string> lines;
  TransposedTable table;
  table.excluded = for_each_table_row(in, layout, [&](const Record& record) {
    lines.resize(record.cells.size());
    for (const auto& [line, cell] : std::views::zip(lines, record.cells)) {
      append_quoted(line, cell);
      line += layout.separator;
    }
  });
  for (std::string& line : lines) {
    line.back() = '\n';
    table.text += std::exchange(line, {});
  }
  return table;
}

}  // namespace analyze
