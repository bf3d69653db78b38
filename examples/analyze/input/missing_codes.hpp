#pragma once

#include <string>
#include <vector>

#include "input/cells.hpp"

namespace analyze {

/// The values that `--missing` declares.
class MissingCodes {
 public:
  /// Each of `arguments` is a code or a list of codes separated by commas. In a file whose
  /// `decimal` mark is a comma, an argument that is a number is one code.
  MissingCodes(const std::vector<std::string>& arguments, char decimal);

  bool empty() const { return numbers_.empty() && words_.empty(); }
  /// Whether `cell`, which was read from `text`, is a code. Numbers are compared by value, and
  /// words in any letter case.
  bool matches(const Cell& cell, std::string_view text) const;
  /// Each code by itself, with a point as the decimal mark.
  const std::vector<std::string>& codes() const { return codes_; }

 private:
  void add(const std::string& code, char decimal);

  std::vector<double> numbers_;
  std::vector<std::wstring> words_;
  std::vector<std::string> codes_;
};

}  // namespace analyze
