#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <set>
#include <sstream>
#include <unordered_set>

#include "input/dates.hpp"
#include "input/marks.hpp"
#include "input/missing_codes.hpp"
#include "input/summary_rows.hpp"
#include "input/table.hpp"
#include "input/transpose.hpp"
#include "text.hpp"

namespace analyze {
namespace {

std::vector<std::string> describe_rows(const ExcludedRows& excluded) {
  std::vector<std::string> descriptions;
  descriptions.reserve(excluded.reasons.size());
  for (const auto& [row, reason] : excluded.reasons) {
    descriptions.push_back(std::format("row {} ({})", row, reason));
  }
  return descriptions;
}

std::string describe_excluded(const ExcludedRows& excluded) {
  std::string lines = format_list("rows left out: ", describe_rows(excluded));
  if (excluded.next_table_row > 0) {
    lines += std::format(
        "warning: another table starts at row {}; only the first table is read, and the rows from "
        "there on are left out\n",
        excluded.next_table_row);
  }
  return lines;
}

}  // namespace

/// Fills a table from its records.
class TableReader {
 public:
  static Table read(std::istream& in, const ReadOptions& options) {
    if (!options.transpose) {
      return read_rows(in, options);
    }
    TransposedTable transposed = transpose_table(in);
    std::istringstream text(std::move(transposed.text));
    Table table = read_rows(text, options);
    table.is_transposed_ = true;
    table.notes_.insert(
        0, describe_excluded(transposed.excluded) +
               "the table is transposed: from here on, row N is the file's column N\n");
    return table;
  }

 private:
  /// A file has one decimal mark: the one in `options`, or else the one that its numbers show.
  static Table read_rows(std::istream& in, const ReadOptions& options) {
    const Layout layout = find_layout(in);
    const bool is_given = options.decimal != 0;
    TableReader reader(in, options, layout, is_given ? options.decimal : layout.likely_decimal);
    const char known = is_given ? options.decimal : reader.infer_decimal_mark();
    const char usual = layout.separator == ';' ? ',' : '.';
    if (const char decimal = known != 0 ? known : usual; decimal != reader.decimal_) {
      reader.table_ = Table();  // Avoids holding two copies at once.
      reader = TableReader(in, options, layout, decimal);
    }
    reader.check_marks(is_given, known != 0);
    return std::move(reader.table_);
  }

  TableReader(std::istream& in, const ReadOptions& options, Layout layout, char decimal)
      : layout_(layout), decimal_(decimal), missing_codes_(options.missing_codes, decimal) {
    ExcludedRows excluded = for_each_table_row(in, layout, [&](const Record& record) {
      if (record.row == layout.header_row) {
        add_header(record);
      } else if (table_.rows_.empty() && holds_only_labels(record)) {
        skip_reasons_[record.row] = "no numbers, under the header";
        table_.extra_header_labels_.emplace_back(record.cells[0]);
      } else {
        if (table_.rows_.empty()) {
          select_verbatim_columns(record, options);
        }
        add_observation(record);
      }
    });
    remove_summary_rows();
    excluded.reasons.merge(skip_reasons_);
    table_.skipped_ = describe_rows(excluded);
    table_.notes_ = describe_excluded(excluded);
    table_.missing_codes_ = missing_codes_.codes();
    if (layout.has_row_names) {
      check_row_names();
      table_.notes_ +=
          "the header has one cell fewer than the rows, so their first cells are row names\n";
    }
    for (std::size_t j = 0; j < marks_.size(); ++j) {
      classify(j);
    }
  }

  /// As a row of units does.
  bool holds_only_labels(const Record& record) const {
    std::vector<DateReader> readers = make_date_readers();
    return std::ranges::all_of(record.cells, [&](std::string_view text) {
      return read_cell(text, decimal_).kind == Cell::Kind::missing || is_label(readers, text);
    });
  }

  void add_header(const Record& record) {
    for (const std::string_view name : record.cells) {
      table_.by_name_.emplace(fold_case(name), table_.columns_.size());
      table_.columns_.push_back({.name = std::string(name)});
    }
    marks_.resize(table_.columns_.size());
  }

  void select_verbatim_columns(const Record& first_observation, const ReadOptions& options) {
    if (layout_.has_row_names || options.identifier_candidates) {
      verbatim_columns_.insert(0);
    }
    if (!options.identifier_candidates) {
      return;
    }
    for (const std::string& name : table_.split_names(*options.identifier_candidates)) {
      const auto [first, last] = table_.by_name_.equal_range(fold_case(name));
      verbatim_columns_.insert_range(std::ranges::subrange(first, last) | std::views::values);
    }
    for (std::size_t j = 0; j < first_observation.cells.size(); ++j) {
      if (read_cell(first_observation.cells[j], decimal_).kind == Cell::Kind::text) {
        verbatim_columns_.insert(j);
      }
    }
  }

  void add_observation(const Record& record) {
    std::vector<double>& values = table_.values_.emplace_back(record.cells.size());
    const bool has_missing_codes = !missing_codes_.empty();
    for (std::size_t j = 0; j < values.size(); ++j) {
      const std::string_view text = record.cells[j];
      const Cell cell = read_cell(text, decimal_);
      if (has_missing_codes && missing_codes_.matches(cell, text)) {
        values[j] = std::numeric_limits<double>::quiet_NaN();
        continue;
      }
      values[j] = cell.value;
      marks_[j].note(cell, record.row, text);
      if (cell.is_keyword || cell.kind == Cell::Kind::text || cell.kind == Cell::Kind::infinite) {
        check_for_swallowed_rows(record, j);
        table_.columns_[j].words.emplace_back(table_.rows_.size(), std::string(text), cell.kind);
      }
    }
    for (const std::size_t j : verbatim_columns_) {
      table_.columns_[j].texts.emplace_back(record.cells[j]);
    }
    table_.rows_.push_back(record.row);
  }

  /// Two stray quotes, such as ditto marks, make one valid cell of all the rows between them.
  void check_for_swallowed_rows(const Record& record, std::size_t j) const {
    const std::string_view text = record.cells[j];
    const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
    std::size_t breaks = 0;
    for (char before = 0; const char c : text) {
      breaks += ends_line(c) && !ends_line(before) ? 1U : 0U;
      before = c;
    }
    const auto separators = static_cast<std::size_t>(std::ranges::count(text, layout_.separator));
    if (breaks > 0 && separators >= breaks * (table_.columns_.size() - 1)) {
      throw std::runtime_error(std::format(
          R"(row {}, column "{}" opens a quote that takes in the rows below it; close or remove it)",
          record.row, table_.columns_[j].name));
    }
  }

  void remove_summary_rows() {
    for (std::size_t count = count_extra_headers(table_.values_); count > 0; --count) {
      if (const auto& words = table_.columns_[0].words;
          !words.empty() && words[0].observation == 0) {
        table_.extra_header_labels_.push_back(words[0].text);
      }
      remove_observation(0, "a further header: its numbers are unlike those below");
    }
    if (ends_with_totals(table_.values_)) {
      remove_observation(table_.rows_.size() - 1, "the totals of the rows above");
    }
  }

  void remove_observation(std::size_t index, std::string_view reason) {
    const auto offset = static_cast<std::ptrdiff_t>(index);
    skip_reasons_[table_.rows_[index]] = reason;
    table_.rows_.erase(table_.rows_.begin() + offset);
    table_.values_.erase(table_.values_.begin() + offset);
    for (Column& column : table_.columns_) {
      std::erase_if(column.words, [&](const Word& word) { return word.observation == index; });
      for (Word& word : column.words) {
        word.observation -= word.observation > index ? 1 : 0;
      }
      if (!column.texts.empty()) {
        column.texts.erase(column.texts.begin() + offset);
      }
    }
  }

  /// Row names are distinct labels or integers. Otherwise any of the header's names may be absent.
  void check_row_names() const {
    std::unordered_set<std::string_view> names;
    for (std::size_t i = 0; const std::string& name : table_.columns_[0].texts) {
      const bool is_fraction = table_.value(i, 0) > std::floor(table_.value(i, 0));
      if (is_fraction || !names.insert(name).second) {
        throw std::runtime_error(std::format(
            R"(row {} has {} cells but the header in row {} has {}, and "{:.40}" is not a row )"
            "name, because it {}; give every column a name",
            table_.rows_[i], table_.columns_.size(), layout_.header_row, table_.columns_.size() - 1,
            name, is_fraction ? "is a fraction" : "is repeated"));
      }
      ++i;
    }
  }

  void classify(std::size_t j) {
    Column& column = table_.columns_[j];
    // Such as 12% or $5, which deserve an error, not silence.
    const auto is_numeral = [](const Word& word) {
      return word.text.find_first_not_of("0123456789.,-()%$'\u20ac\u00a3\u00a0\u202f ") ==
             std::string::npos;
    };
    auto unread = column.words | std::views::filter([](const Word& word) {
                    return word.kind == Cell::Kind::text || word.kind == Cell::Kind::infinite;
                  });
    if (unread.empty()) {
      return;
    }
    const Word& first = unread.front();
    column.fault = std::format(
        "{} is {}{}", describe_cell(table_.rows_[first.observation], column.name, first.text),
        first.kind == Cell::Kind::infinite ? "infinite" : "not a number",
        contains_digit(first.text)
            ? "; remove any unit or currency symbol, or declare a missing value with --missing"
            : "; if it marks a missing value, declare it with --missing");
    const auto numerals = std::ranges::count_if(unread, is_numeral);
    const auto numbers =
        std::ranges::count_if(table_.values_, [&](const auto& row) { return !std::isnan(row[j]); });
    column.is_numeric = std::ranges::distance(unread) - numerals <= numbers + numerals;
  }

  /// The mark of most numbers that have one reading, or 0 if none shows one.
  char infer_decimal_mark() const {
    std::size_t points = 0;
    std::size_t commas = 0;
    for (const auto& [column, marks] : std::views::zip(table_.columns_, marks_)) {
      points += column.is_numeric ? marks.certain('.').count : 0;
      commas += column.is_numeric ? marks.certain(',').count : 0;
    }
    if (points + commas == 0) {
      return 0;
    }
    return commas > points ? ',' : '.';
  }

  void check_marks(bool is_given, bool is_known) {
    const char other = decimal_ == '.' ? ',' : '.';
    for (const auto& [column, marks] : std::views::zip(table_.columns_, marks_)) {
      if (!column.fault.empty()) {
        continue;
      }
      if (const auto& stray = marks.certain(other); stray.count > 0) {
        column.fault = std::format(
            R"({} needs "{}" as its decimal mark, but {} "{}"{})",
            describe_cell(stray.row, column.name, stray.text), other,
            is_given ? "--decimal is" : "other numbers have", decimal_,
            is_given ? "" : "; decide which is the decimal mark, and use it throughout");
      } else if (const auto& open = marks.open(other); open.count > 0 && !is_given) {
        std::string cell = describe_cell(open.row, column.name, open.text);
        if (is_known) {
          table_.taken_as_thousands_.push_back(std::move(cell));
        } else {
          column.fault =
              cell + " could be decimals or thousands; give the decimal mark with --decimal";
        }
      }
    }
  }

  Table table_;
  Layout layout_;
  char decimal_;
  MissingCodes missing_codes_;
  std::vector<Marks> marks_;
  std::set<std::size_t> verbatim_columns_;
  std::map<std::size_t, std::string> skip_reasons_;
};

Table::Table(std::istream& in, const ReadOptions& options)
    : Table(TableReader::read(in, options)) {}

}  // namespace analyze
