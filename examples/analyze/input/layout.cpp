#include "input/layout.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <optional>
#include <ranges>

#include "input/cells.hpp"
#include "input/dates.hpp"
#include "input/records.hpp"

namespace analyze {
namespace {

/// The first rows that are not empty, as one separator splits them.
struct Preview {
  struct Row {
    std::size_t number;
    std::size_t filled;
    std::size_t used_width;
    std::size_t cell_count;
    std::string first_cell;
    bool has_number = false;
  };
  char separator;
  std::vector<Row> rows{};
  std::size_t characters_in_numbers = 0;
  std::ptrdiff_t commas_over_points = 0;
  std::string stray_quote{};  ///< The error that ended it early, if any.

  void add(const Record& record) {
    // The header of an index column is often empty, so the first cell always counts.
    const auto empty = std::ranges::count(record.cells | std::views::drop(1), "");
    rows.emplace_back(record.row, record.cells.size() - static_cast<std::size_t>(empty),
                      record.used_width(), record.cells.size(), std::string(record.cells[0]));
    if (record.cells.size() == 1) {
      return;
    }
    for (const std::string_view text : record.cells) {
      const Cell cell = read_cell(text, '.');
      if (cell.kind == Cell::Kind::number) {
        characters_in_numbers += text.size();
        rows.back().has_number = true;
      }
      if (cell.mark != 0 && !cell.is_open) {
        commas_over_points += cell.mark == ',' ? 1 : -1;
      }
    }
  }

  /// The commonest value of a member of the rows, and the largest of those that tie.
  std::size_t find_mode(std::size_t Row::* member) const {
    std::map<std::size_t, std::size_t, std::greater<>> counts;
    for (const Row& row : rows) {
      ++counts[row.*member];
    }
    const auto mode = std::ranges::max_element(counts, {}, [](auto entry) { return entry.second; });
    return mode == counts.end() ? 0 : mode->first;
  }

  bool is_short_header(const Row& row) const {
    return row.cell_count < find_mode(&Row::cell_count) &&
           row.used_width + 1 == find_mode(&Row::used_width);
  }

  /// A title fills a few cells at most, and the header about as many as the data usually does.
  const Row* find_header() const {
    const std::size_t usual = find_mode(&Row::filled);
    const auto header = std::ranges::find_if(rows, [&](const Row& row) {
      // Spaces split a title into its words, so there the width must match.
      return row.filled > 1 && (separator == ' ' ? row.first_cell != "#" &&
                                                       (row.filled == usual || is_short_header(row))
                                                 : 4 * row.filled > 3 * usual);
    });
    if (header == rows.end()) {
      return nullptr;
    }
    // In a narrow table, a header without a name for the row names is as short as a title.
    if (header != rows.begin() && header->has_number) {
      const Row& above = header[-1];
      if (above.number + 1 == header->number && above.filled > 1 && !above.has_number &&
          is_short_header(above)) {
        return &above;
      }
    }
    return &*header;
  }

  /// How much of the text this separator makes into numbers.
  std::size_t compute_score() const { return find_header() == nullptr ? 0 : characters_in_numbers; }

  Layout make_layout() const {
    const Row& header = *find_header();
    std::vector<DateReader> readers = make_date_readers();
    const auto dates = std::ranges::count_if(
        rows, [&](const Row& row) { return is_date(readers, row.first_cell); });
    return {.separator = separator,
            .header_row = header.number,
            .has_row_names = is_short_header(header),
            .starts_with_dates = 2 * dates > std::ssize(rows),
            .likely_decimal = commas_over_points > (separator == ';' ? -1 : 0) ? ',' : '.'};
  }
};

Preview read_preview(std::istream& in, char separator) {
  Preview preview{.separator = separator};
  try {
    for_each_record(in, separator, [&](const Record& record) {
      if (record.used_width() > 0) {
        preview.add(record);
      }
      return preview.rows.size() < 40;
    });
  } catch (const StrayQuote& error) {
    preview.stray_quote = error.what();  // Under a wrong separator, sound quotes look stray.
  }
  return preview;
}

}  // namespace

Layout find_layout(std::istream& in) {
  std::vector<Preview> previews;
  for (const char separator : {'\t', ';', '|', ','}) {
    previews.push_back(read_preview(in, separator));
  }
  if (const auto& rows = previews.front().rows;
      !rows.empty() && rows.front().first_cell.starts_with("!Series_")) {
    throw std::runtime_error(std::format(
        R"(row {} starts with "!Series_", so this is a GEO series matrix, which has metadata rows )"
        "and one sample a column; keep the rows between !series_matrix_table_begin and "
        "!series_matrix_table_end, add a row for the outcome, and give --transpose",
        rows.front().number));
  }
  const Preview& best = *std::ranges::max_element(previews, {}, &Preview::compute_score);
  // Spaces also occur inside cells. They are the separator only if they give over twice the numbers
  // of any other, and split a header that the other does not.
  const Preview spaces = read_preview(in, ' ');
  if (spaces.compute_score() > 2 * best.compute_score() &&
      (best.compute_score() == 0 || spaces.find_header()->number < best.find_header()->number)) {
    return spaces.make_layout();
  }
  if (best.compute_score() > 0) {
    return best.make_layout();
  }
  if (!spaces.stray_quote.empty()) {
    previews.push_back(spaces);
  }
  // The separator that got furthest knows best where a quote went wrong.
  const auto furthest = std::ranges::max_element(previews, {}, [](const Preview& preview) {
    return std::pair(preview.rows.size(), preview.find_header() != nullptr);
  });
  throw std::runtime_error(!furthest->stray_quote.empty()
                               ? furthest->stray_quote
                               : "the file has no header with rows of numbers below it, in columns "
                                 "separated by commas, semicolons, tabs, bars or spaces");
}

}  // namespace analyze
