#include "input/time_order.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <set>

#include "input/dates.hpp"
#include "text.hpp"

namespace analyze {
namespace {

/// Each observation's time, on any scale; NaN if it has none.
using Times = std::vector<Seconds::rep>;

bool is_named(const Column& column, std::initializer_list<std::wstring_view> names) {
  return std::ranges::contains(names, fold_case(column.name));
}

bool is_named_date(const Column& column) {
  return is_named(column, {L"date", L"datetime", L"timestamp"});
}

auto texts_in(const Column& column) {
  return column.words |
         std::views::filter([](const Word& word) { return word.kind == Cell::Kind::text; });
}

auto numbers_in(const Table& table, std::size_t column) {
  return std::views::iota(0UZ, table.rows().size()) |
         std::views::transform([&table, column](std::size_t i) { return table.value(i, column); }) |
         std::views::filter([](double value) { return !std::isnan(value); });
}

bool starts_with_year(double number) {
  while (number >= 10000) {
    number /= 10;
  }
  return number >= static_cast<int>(earliest_year) && number <= static_cast<int>(latest_year);
}

/// Whether all the numbers are as 201412 is, or all as 20141215.
bool holds_periods(const Table& table, std::size_t column) {
  auto numbers = numbers_in(table, column);
  if (!std::ranges::all_of(numbers, starts_with_year)) {
    return false;
  }
  DateReader reader({"%Y%m", "%Y%m%d"});
  return std::ranges::any_of(std::array{6UZ, 8UZ}, [&](std::size_t digits) {
    return std::ranges::all_of(numbers, [&](double number) {
      const std::string text = std::format("{:.10g}", number);
      return text.size() == digits && reader.read(text);
    });
  });
}

/// Years, periods, counts of days and Unix times are in order as numbers; 15122014 and 12.2014 are
/// not.
bool numbers_keep_order(const Table& table, std::size_t column) {
  auto numbers = numbers_in(table, column);
  return std::ranges::all_of(numbers, starts_with_year) ||
         std::ranges::none_of(numbers, [](double number) {
           return (number >= 1e5 && number < 1e8) || (number < 13 && number != std::floor(number));
         });
}

/// With the zeros that 01022014 and 12.2010 lose as numbers.
std::string as_written(double number) {
  if (number != std::floor(number)) {
    return std::format("{:.4f}", number);
  }
  const std::string digits = std::format("{:.0f}", number);
  return std::string(digits.size() % 2, '0') + digits;
}

/// The cells to be read as dates, in the file's order.
std::vector<Word> date_cells(const Table& table, std::size_t column) {
  auto cells = texts_in(table.columns()[column]) | std::ranges::to<std::vector>();
  for (const std::size_t i : table.observations()) {
    if (const double number = table.value(i, column); !std::isnan(number)) {
      cells.emplace_back(i, as_written(number), Cell::Kind::number);
    }
  }
  std::ranges::sort(cells, {}, &Word::observation);
  return cells;
}

/// The year after the longest gap in years of two digits. Those from it on are a century earlier.
std::chrono::year first_of_earlier_century(const std::set<std::chrono::year>& years) {
  std::chrono::year first = std::chrono::year::max();
  auto longest = years.empty() ? std::chrono::years(0)
                               : *years.begin() + std::chrono::years(100) - *years.rbegin();
  for (const auto [before, after] : years | std::views::pairwise) {
    if (after - before > longest) {
      longest = after - before;
      first = after;
    }
  }
  return first;
}

/// The times under one reader, or the index of the first cell that it cannot read.
std::expected<Times, std::size_t> read_times(DateReader& reader, const std::vector<Word>& cells,
                                             std::size_t observations) {
  const auto year_of = [](const Date& date) {
    return std::chrono::year_month_day(date.day).year();
  };
  std::vector<Date> dates;
  std::set<std::chrono::year> short_years;
  for (const Word& cell : cells) {
    const std::optional<Date> date = reader.read(cell.text);
    if (!date) {
      return std::unexpected(dates.size());
    }
    dates.push_back(*date);
    if (!date->has_century) {
      short_years.insert(year_of(*date));
    }
  }
  const std::chrono::year turn = first_of_earlier_century(short_years);
  Times times(observations, std::numeric_limits<double>::quiet_NaN());
  for (const auto& [cell, date] : std::views::zip(cells, dates)) {
    const std::chrono::years shift(!date.has_century && year_of(date) >= turn ? 100 : 0);
    times[cell.observation] = (date.day - shift + date.time_of_day).time_since_epoch().count();
  }
  return times;
}

TimeOrder order_of(Times times) {
  TimeOrder order;
  const auto first =
      std::ranges::find_if(times, [](Seconds::rep time) { return !std::isnan(time); });
  const Seconds::rep start = first == times.end() ? 0 : *first;
  Seconds::rep latest = start;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (std::isnan(times[i])) {
      order.undated.push_back(i);
      times[i] = latest;
    }
    latest = times[i];
    order.observations.push_back(i);
    order.varies = order.varies || latest != start;
  }
  if (latest < start) {  // In a file that runs backwards, so do the rows that share a date.
    std::ranges::reverse(order.observations);
  }
  std::ranges::stable_sort(order.observations, {}, [&](std::size_t i) { return times[i]; });
  return order;
}

}  // namespace

bool holds_dates(const Table& table, std::size_t column, const std::string& format) {
  const Column& cells = table.columns()[column];
  if (is_named_date(cells)) {
    return true;
  }
  auto numbers = numbers_in(table, column);
  auto texts = texts_in(cells);
  if (texts.empty() || std::ranges::distance(texts) < std::ranges::distance(numbers)) {
    return !numbers.empty() &&
           (holds_periods(table, column) ||
            (is_named(cells, {L"year", L"quarter", L"month", L"week", L"period"}) &&
             std::ranges::all_of(numbers, starts_with_year)));
  }
  std::vector<DateReader> readers = make_date_readers();
  if (!format.empty()) {
    readers.emplace_back(std::vector{format});
  }
  auto sample = texts | std::views::take(20);
  return 2 * std::ranges::count_if(sample,
                                   [&](const Word& word) { return is_date(readers, word.text); }) >
         std::ranges::distance(sample);
}

std::expected<TimeOrder, std::string> time_order(const Table& table, std::size_t column,
                                                 const std::string& format) {
  const std::size_t observations = table.rows().size();
  if (format.empty() && texts_in(table.columns()[column]).empty() &&
      numbers_keep_order(table, column)) {
    return order_of(table.observations() |
                    std::views::transform([&](std::size_t i) { return table.value(i, column); }) |
                    std::ranges::to<Times>());
  }
  const std::vector<Word> cells = date_cells(table, column);
  const auto refusal = [&](const Word& cell, std::string_view cause) {
    return std::unexpected(std::format(
        "{} {}",
        describe_cell(table.rows()[cell.observation], table.columns()[column].name, cell.text),
        cause));
  };
  std::optional<TimeOrder> order;
  Times agreed;
  std::size_t furthest = 0;
  for (DateReader& reader : make_date_readers(format)) {
    const auto times = read_times(reader, cells, observations);
    if (!times) {
      furthest = std::max(furthest, times.error());
    } else if (!order) {
      agreed = *times;
      order = order_of(agreed);
    } else if (order_of(*times).observations != order->observations) {
      return refusal(
          *std::ranges::find_if(cells,
                                [&](const Word& cell) {
                                  return (*times)[cell.observation] != agreed[cell.observation];
                                }),
          "is ambiguous: the order of the rows depends on which part is the day and which "
          "the month; give --date-format, such as %d/%m/%Y or %m/%d/%y");
    }
  }
  if (!order) {
    return refusal(cells[furthest],
                   format.empty() ? "is not a date in a known format, or not in that of the rows "
                                    "above; correct it, or give --date-format"
                                  : "is not a date in the format " + format);
  }
  return *order;
}

}  // namespace analyze
