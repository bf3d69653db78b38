#include "input/dates.hpp"

#include <algorithm>
#include <cctype>

#include "input/cells.hpp"
#include "text.hpp"

namespace analyze {
namespace {

/// The formats that have one reading, and `ordered`. A dash stands for a slash or a point too.
std::vector<std::string> formats_with(std::initializer_list<std::string> ordered) {
  std::vector<std::string> patterns{
      "%Y-%m-%d", "%Y%m%d", "%Y%m", "%Y-%m", "%m-%Y", "%Y-%b-%d", "%Y %b %d", "%Y-%b", "%Y %b",
      "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %b %y", "%b-%d-%Y", "%b-%d-%y", "%b %d %Y",
      "%b %d, %Y", "%b. %d, %Y", "%d. %b %Y", "%b-%Y", "%b-%y", "%b %Y", "%b %y", "%a, %d %b %Y",
      "%a, %b %d, %Y", "%Y M%m", "%Y-M%m", "%Y:M%m", "%G W%V", "%G-W%V",
      // Read as months, quarters keep their order.
      "%Y Q%m", "%Y-Q%m", "%Y:Q%m", "Q%m %Y", "Q%m-%Y"};
  patterns.append_range(ordered);
  std::vector<std::string> formats;
  for (const std::string& pattern : patterns) {
    for (const char separator : std::string_view(pattern.contains('-') ? "-/." : "-")) {
      std::ranges::replace(formats.emplace_back(pattern), '-', separator);
    }
  }
  return formats;
}

}  // namespace

std::optional<Date> DateReader::read(std::string_view text) {
  if (!contains_digit(text)) {
    return std::nullopt;
  }
  std::string upper(text);
  std::ranges::transform(upper, upper.begin(),
                         [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  for (std::string& format : formats_) {
    if (const auto date = read_as(upper, format)) {
      std::swap(format, formats_.front());  // The next text is likely to be in the same format.
      return date;
    }
  }
  return std::nullopt;
}

std::optional<Date> DateReader::read_as(const std::string& text, const std::string& format) {
  // A week or a month is read as its first day.
  const auto has = [&](std::string_view field) { return format.contains(field); };
  std::string first_day = has("%V") ? "%u " : "%d ";
  if (has("%d") || has("%e") || has("%j") || has("%F") || has("%D")) {
    first_day = "1 ";
  }
  in_.clear();
  in_.str("1 " + text);
  std::chrono::year_month_day day{};
  if (!(in_ >> std::chrono::parse(first_day + format, day)) || day.year() < earliest_year ||
      day.year() > latest_year) {
    return std::nullopt;
  }
  std::string rest;
  std::getline(in_, rest, '\0');
  return read_time(rest).transform([&](Seconds time) {
    return Date{.day = day, .time_of_day = time, .has_century = !has("%y") && !has("%D")};
  });
}

std::optional<Seconds> DateReader::read_time(std::string text) {
  Seconds time{};
  if (text.empty()) {
    return time;
  }
  if (text.front() != ' ' && text.front() != 'T') {
    return std::nullopt;
  }
  std::ranges::replace(text, ',', '.');  // ISO 8601 allows either before a fraction of a second.
  // With a floating-point duration, %S takes every digit of the fraction and leaves none for a
  // zone.
  for (const char* zone : {"", " Z", " %Ez", " %z", " %Z", " %z %Z"}) {
    for (const std::string clock : {" %I:%M:%S %p", " %I:%M %p", " %H:%M:%S", " %H:%M"}) {
      in_.clear();
      in_.str(text.substr(1));
      std::chrono::minutes offset{};
      if (in_ >> std::chrono::parse(clock + zone, time, offset) &&
          in_.peek() == std::istringstream::traits_type::eof()) {
        return time - offset;
      }
    }
  }
  return std::nullopt;
}

std::vector<DateReader> make_date_readers(const std::string& format) {
  std::vector<DateReader> readers;
  if (!format.empty()) {
    readers.emplace_back(std::vector{format});
    return readers;
  }
  readers.emplace_back(formats_with({"%m-%d-%Y", "%m-%d-%y"}));
  readers.emplace_back(formats_with({"%d-%m-%Y", "%d-%m-%y"}));
  readers.emplace_back(std::vector<std::string>{"%y-%m-%d"});
  return readers;
}

bool is_date(std::vector<DateReader>& readers, std::string_view text) {
  return std::ranges::any_of(readers,
                             [&](DateReader& reader) { return reader.read(text).has_value(); });
}

bool is_label(std::vector<DateReader>& readers, std::string_view text) {
  return read_cell(text, '.').kind == Cell::Kind::text && !is_date(readers, text);
}

}  // namespace analyze
