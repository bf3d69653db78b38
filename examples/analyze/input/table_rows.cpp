#include "input/table_rows.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "input/cells.hpp"
#include "input/dates.hpp"
#include "text.hpp"

namespace analyze {
namespace {

/// Separates the data rows of the first table from titles, comments, footers and later tables.
class RowFilter {
 public:
  RowFilter(const Layout& layout, const std::function<void(const Record&)>& visit)
      : layout_(layout), visit_(visit) {}

  /// Returns false when a second table starts.
  bool add(const Record& record) {
    if (record.used_width() == 0) {
      gap_.exists = true;
    } else if (record.row < layout_.header_row) {
      preamble_.emplace(record.cells[0]);
      excluded_.reasons[record.row] = "above the header";
    } else if (record.row == layout_.header_row) {
      add_header(record);
    } else if (repeats_header(record)) {
      add_repeated_header(record);
    } else if (is_comment(record) || is_annotation(record) || is_note(record) ||
               is_other_header(record)) {
      add_non_data(record);
    } else {
      add_data(record);
    }
    return excluded_.next_table_row == 0;
  }

  const ExcludedRows& excluded() const { return excluded_; }

 private:
  /// The rows since the last data row.
  struct Gap {
    bool exists = false;
    bool has_title = false;         ///< Text that is neither a comment nor in the preamble.
    bool repeats_preamble = false;  ///< As at a page break, or between concatenated files.
    std::size_t header_row = 0;     ///< The last row that could be another table's header.
    std::size_t header_width = 0;
  };

  std::size_t width() const { return header_.size() + (layout_.has_row_names ? 1 : 0); }

  bool has_table_width(const Record& record) const {
    return record.cells.size() >= width() && record.used_width() <= width();
  }

  bool repeats_header(const Record& record) const {
    return std::ranges::equal(record.cells | std::views::take(record.used_width()), header_);
  }

  bool is_comment(const Record& record) const {
    const std::string_view first = record.cells[0];
    return first.starts_with('#') &&
           (layout_.separator == ' ' ? first == "#" || !has_table_width(record)
                                     : first.contains(' '));
  }

  /// A row such as FRED-MD's `Transform:`, or one with a word where the date belongs.
  bool is_annotation(const Record& record) {
    const std::string_view first = record.cells[0];
    return first.ends_with(':') ||
           (layout_.starts_with_dates && !contains_digit(first) && is_label(readers_, first));
  }

  /// A title or a footer: it starts with text, and does not have the shape of a data row. One that
  /// has numbers must follow a gap, so that a truncated data row remains an error.
  bool is_note(const Record& record) {
    const std::size_t used_width = record.used_width();
    // A spreadsheet pads a note with empty cells to the width of the table.
    const bool is_padded = gap_.exists ? used_width == 1 || (used_width == 2 && width() > 3)
                                       : used_width == 1 && record.cells[0].contains(' ');
    if ((has_table_width(record) && !is_padded) || !is_label(readers_, record.cells[0])) {
      return false;
    }
    const auto number_count =
        static_cast<std::size_t>(std::ranges::count_if(record.cells, [](std::string_view cell) {
          return read_cell(cell, '.').kind == Cell::Kind::number;
        }));
    return number_count == 0 || (gap_.exists && 2 * number_count <= used_width);
  }

  bool is_other_header(const Record& record) {
    if (!has_data_ || !gap_.exists || record.used_width() < 2 ||
        !(record.cells[0].empty() || is_label(readers_, record.cells[0]))) {
      return false;
    }
    return std::ranges::all_of(
        record.cells | std::views::take(record.used_width()) | std::views::drop(1),
        [&](std::string_view cell) { return is_label(readers_, cell); });
  }

  void add_header(Record record) {
    record.cells.resize(record.used_width());
    header_.assign(record.cells.begin(), record.cells.end());
    if (layout_.has_row_names) {
      record.cells.insert(record.cells.begin(), "");
    }
    visit_(record);
    gap_ = {};
  }

  void add_repeated_header(const Record& record) {
    if (has_data_ && gap_.has_title) {
      excluded_.next_table_row = record.row;
    } else if (has_data_ && gap_.exists && !gap_.repeats_preamble) {
      throw std::runtime_error(std::format(
          "row {} repeats the header after a gap, so it may start another table; delete that row "
          "to read all rows as one table, or delete the rows from it on",
          record.row));
    } else {
      excluded_.reasons[record.row] = "the header again";
      gap_ = {};
    }
  }

  void add_non_data(const Record& record) {
    const std::string first(record.cells[0]);
    excluded_.reasons[record.row] = std::format(R"("{:.30}" is not an observation)", first);
    if (preamble_.contains(first)) {
      gap_.repeats_preamble = true;
    } else if (!first.starts_with('#')) {
      gap_.has_title = true;
      if (is_other_header(record)) {
        gap_.header_row = record.row;
        gap_.header_width = record.used_width();
      }
    }
    gap_.exists = true;
  }

  void add_data(const Record& record) {
    if (gap_.header_width >= std::min(record.used_width(), header_.size())) {
      excluded_.reasons.erase(gap_.header_row);
      excluded_.next_table_row = gap_.header_row;
    } else if (has_data_ && gap_.has_title && layout_.starts_with_dates &&
               read_cell(record.cells[0], '.').kind == Cell::Kind::number &&
               !is_date(readers_, record.cells[0])) {
      excluded_.next_table_row = record.row;  // Such as years under a table of months.
    } else if (!has_table_width(record)) {
      throw std::runtime_error(
          std::format("row {} has {} cells but the header in row {} has {}{}", record.row,
                      record.cells.size(), layout_.header_row, header_.size(),
                      layout_.has_row_names ? ", and the other rows have a row name too" : ""));
    } else if (record.cells.size() > width()) {
      visit_({record.row, {std::from_range, record.cells | std::views::take(width())}});
    } else {
      visit_(record);
    }
    has_data_ = true;
    gap_ = {};
  }

  const Layout& layout_;
  const std::function<void(const Record&)>& visit_;
  std::vector<DateReader> readers_ = make_date_readers();
  std::set<std::string> preamble_;  ///< The first cell of each row above the header.
  std::vector<std::string> header_;
  bool has_data_ = false;
  Gap gap_;
  ExcludedRows excluded_;
};

}  // namespace

ExcludedRows for_each_table_row(std::istream& in, const Layout& layout,
                                const std::function<void(const Record&)>& visit) {
  RowFilter filter(layout, visit);
  for_each_record(in, layout.separator, [&](const Record& record) { return filter.add(record); });
  return filter.excluded();
}

}  // namespace analyze
