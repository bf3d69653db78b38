#pragma once

#include <chrono>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace analyze {

/// Seconds, to the 19 digits that nanoseconds since 1970 need.
using Seconds = std::chrono::duration<long double>;

/// Digits that would give a year outside these are not a date.
inline constexpr std::chrono::year earliest_year{1600};
inline constexpr std::chrono::year latest_year{2200};

struct Date {
  std::chrono::sys_days day;
  Seconds time_of_day;  ///< In UTC, if the text has an offset.
  bool has_century = true;
};

/// Reads dates, each perhaps followed by a time of day, in formats of which at most one fits a
/// text.
class DateReader {
 public:
  /// Each format is as for `std::chrono::parse`.
  explicit DateReader(std::vector<std::string> formats) : formats_(std::move(formats)) {}

  std::optional<Date> read(std::string_view text);

 private:
  std::optional<Date> read_as(const std::string& text, const std::string& format);
  std::optional<Seconds> read_time(std::string text);

  std::vector<std::string> formats_;
  std::istringstream in_;
};

/// A reader for each usual order of day, month and year, or for `format` alone if it is given.
std::vector<DateReader> make_date_readers(const std::string& format = "");

/// Whether any of the readers takes the text for a date.
bool is_date(std::vector<DateReader>& readers, std::string_view text);

/// Whether a cell holds text that is not a number, a missing value or a date.
bool is_label(std::vector<DateReader>& readers, std::string_view text);

}  // namespace analyze
