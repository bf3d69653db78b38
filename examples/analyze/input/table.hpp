#pragma once

#include <Eigen/Core>
#include <istream>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "input/cells.hpp"

namespace analyze {

/// A cell that holds something other than digits or a blank.
struct Word {
  std::size_t observation;
  std::string text;
  Cell::Kind kind;
};

struct Column {
  std::string name;
  bool is_numeric = true;  ///< Most of its cells are numbers, or all are missing.
  std::vector<Word> words{};
  std::string fault{};  ///< Its first cell that is not a usable number, with the row and the cause.
  std::vector<std::string> texts{};  ///< Every cell as written, if the column may be an identifier.
};

struct ReadOptions {
  char decimal = 0;                          ///< '.' or ',', or 0 to tell from the numbers.
  bool transpose = false;                    ///< The file has one observation a column.
  std::vector<std::string> missing_codes{};  ///< The arguments of `--missing`.
  /// If set, `Column::texts` is filled for these names or lists of names, for the first column, and
  /// for each column that starts with text.
  std::optional<std::vector<std::string>> identifier_candidates{};
};

/// The observations in a CSV file, whatever its separator, decimal mark, title and empty rows.
class Table {
 public:
  /// `in` must be able to seek.
  Table(std::istream& in, const ReadOptions& options);

  const std::vector<Column>& columns() const { return columns_; }
  /// The row in the file of each observation.
  const std::vector<std::size_t>& rows() const { return rows_; }
  /// Every observation, in the file's order.
  std::vector<std::size_t> observations() const;
  /// The rows that hold something other than the header or an observation, each with the reason.
  const std::vector<std::string>& skipped() const { return skipped_; }
  /// Lines on how the file was read, including the skipped rows.
  const std::string& notes() const { return notes_; }
  /// In each column, the first number such as 1,234 that only other cells show to be in thousands.
  const std::vector<std::string>& taken_as_thousands() const { return taken_as_thousands_; }
  /// The codes that were read as missing values, each by itself.
  const std::vector<std::string>& missing_codes() const { return missing_codes_; }

  /// Whether a column has that name, in any letter case.
  bool has(const std::string& name) const;
  /// The column of that name, in any letter case unless that is ambiguous. Throws if there is none.
  std::size_t find(const std::string& name) const;
  /// The names in `lists`. A list is a column's whole name, or else names separated by commas.
  std::vector<std::string> split_names(const std::vector<std::string>& lists) const;
  /// The columns that `lists` name, each once. Throws if one does not exist.
  std::vector<std::size_t> find_columns(const std::vector<std::string>& lists) const;

  /// The number in a cell, or NaN if it holds none.
  double value(std::size_t observation, std::size_t column) const {
    return values_[observation][column];
  }

  /// The numbers in some observations and columns, with NaN where they are missing. Throws if a
  /// column holds anything else.
  Eigen::MatrixXd numbers(const std::vector<std::size_t>& observations,
                          const std::vector<std::size_t>& columns) const;

 private:
  friend class TableReader;
  Table() = default;

  /// Whether the first cell of a row is `name`, as in a file with the other orientation.
  bool has_row_label(const std::string& name) const;

  std::vector<Column> columns_;
  std::unordered_multimap<std::wstring, std::size_t> by_name_;
  std::vector<std::size_t> rows_;
  std::vector<std::string> skipped_;
  std::vector<std::string> extra_header_labels_;  ///< The first cell of each further header row.
  std::string notes_;
  std::vector<std::string> taken_as_thousands_;
  std::vector<std::string> missing_codes_;
  bool is_transposed_ = false;
  std::vector<std::vector<double>> values_;
};

}  // namespace analyze
