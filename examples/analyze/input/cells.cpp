#include "input/cells.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <format>
#include <optional>
#include <ranges>
#include <string>

namespace analyze {
namespace {

using namespace std::string_view_literals;

bool parse_number(std::string_view text, double& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::result_out_of_range) {
    value = std::strtod(std::string(text).c_str(), nullptr);
  }
  return error != std::errc::invalid_argument && end == text.data() + text.size();
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Whether a number with a point is one to three digits, the point, and three more.
bool has_two_readings(std::string_view number) {
  number.remove_prefix(number.starts_with('-') ? 1 : 0);
  return number.size() >= 5 && number.size() <= 7 && number.front() != '0' &&
         number[number.size() - 4] == '.' &&
         std::ranges::all_of(number.substr(number.size() - 3), is_digit);
}

/// The cell for a number with one `mark` at most, which is a point in `pointed`.
Cell plain_cell(double value, std::string_view pointed, char mark, char decimal) {
  if (!std::isfinite(value)) {
    return {.kind = std::isnan(value) ? Cell::Kind::missing : Cell::Kind::infinite};
  }
  const bool is_open = has_two_readings(pointed);
  return {.kind = Cell::Kind::number,
          .value = is_open && mark != decimal ? std::round(1000 * value) : value,
          .mark = is_open || std::ranges::any_of(pointed, [](char c) { return c == '.'; }) ? mark
                                                                                           : '\0',
          .is_open = is_open};
}

/// The value of a number whose whole part is in groups: of three, or in India of two and then
/// three.
std::optional<double> grouped_number(std::string_view text, std::string_view group, char mark) {
  std::string plain = text.starts_with('-') ? "-" : "";
  text.remove_prefix(plain.size());
  const std::string_view whole = text.substr(0, text.find(mark));
  std::size_t last_size = 0;
  for (const auto digits : std::views::split(whole, group)) {
    const bool may_be_short = last_size == 0;
    last_size = digits.size();
    if (last_size < (may_be_short ? 1U : 2U) || last_size > 3 ||
        !std::ranges::all_of(digits, is_digit)) {
      return std::nullopt;
    }
    plain.append_range(digits);
  }
  if (whole.size() < text.size()) {
    plain.append(".").append(text.substr(whole.size() + 1));
  }
  double value = 0;
  const bool is_number = last_size == 3 && !whole.starts_with('0') && parse_number(plain, value) &&
                         std::isfinite(value);
  return is_number ? std::optional(value) : std::nullopt;
}

/// A minus may be typographic, or come last or be brackets as in accounts.
std::string with_plain_sign(std::string_view text) {
  if (text.starts_with("\u2212")) {
    return std::format("-{}", text.substr(3));
  }
  if (text.starts_with('(') && text.ends_with(')')) {
    return std::format("-{}", text.substr(1, text.size() - 2));
  }
  if (text.ends_with('-')) {
    return std::format("-{}", text.substr(0, text.size() - 1));
  }
  return std::string(text.starts_with('+') ? text.substr(1) : text);
}

Cell word_cell(std::string word) {
  std::ranges::transform(word, word.begin(),
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  static constexpr std::array blanks{""sv,     "na"sv,  "n/a"sv, "n.a."sv, "#n/a"sv, "<na>"sv,
                                     "null"sv, "\\n"sv, "."sv,   ".."sv,   "--"sv,   "?"sv};
  if (std::ranges::contains(blanks, word)) {
    return {.kind = Cell::Kind::missing};
  }
  if (word == "none" || word == "missing" || word == "-") {
    return {.kind = Cell::Kind::missing, .is_keyword = true};
  }
  if (word == "true" || word == "false") {
    return {.kind = Cell::Kind::number, .value = word == "true" ? 1.0 : 0.0, .is_keyword = true};
  }
  return {};
}

/// The cell for text that is not a plain number with a point.
Cell unusual_cell(std::string_view text, char decimal) {
  std::string number = with_plain_sign(text);
  const std::size_t comma = number.find(',');
  const char written_mark = comma == std::string::npos ? '.' : ',';
  if (written_mark == ',') {
    number[comma] = '.';
  }
  if (double value = 0; parse_number(number, value)) {
    return plain_cell(value, number, written_mark, decimal);
  }
  if (std::ranges::none_of(text, is_digit)) {
    return word_cell(std::string(text));
  }
  number = with_plain_sign(text);
  const bool has_mark = number.find_first_of(".,") != std::string::npos;
  for (const std::string_view group :
       {",", ".", " ", "\u00a0", "\u202f", "\u2009", "'", "\u2019"}) {
    for (const char mark : {'.', ','}) {
      if (mark == group[0] || !number.contains(group)) {
        continue;
      }
      if (const auto value = grouped_number(number, group, mark)) {
        return {.kind = Cell::Kind::number, .value = *value, .mark = has_mark ? mark : '\0'};
      }
    }
  }
  return {};
}

}  // namespace

Cell read_cell(std::string_view text, char decimal) {
  double value = 0;
  return parse_number(text, value) ? plain_cell(value, text, '.', decimal)
                                   : unusual_cell(text, decimal);
}

}  // namespace analyze
