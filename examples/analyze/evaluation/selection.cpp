#include "evaluation/selection.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <print>
#include <ranges>

#include "input/levels.hpp"
#include "input/sentinels.hpp"
#include "input/time_order.hpp"
#include "text.hpp"

namespace analyze {
namespace {

/// The observations in the order of the first of `date_columns` that holds several dates, if any.
std::optional<std::vector<std::size_t>> sort_by_time(const Table& table, const Request& request,
                                                     const std::vector<std::size_t>& date_columns,
                                                     std::ostream& report) {
  for (const std::size_t j : date_columns) {
    const auto order = time_order(table, j, request.date_format);
    if (!order && request.split.empty()) {
      throw std::runtime_error(order.error() + "; or give --split to keep the file's order");
    }
    if (!order) {
      std::println(report, "rows stay in the file's order: {}", printable(order.error()));
      break;
    }
    if (order->varies) {
      const std::string& name = table.columns()[j].name;
      std::println(report, "rows are taken in time order, by column {}",
                   name.empty() ? std::to_string(j + 1) : '"' + printable(name) + '"');
      std::vector<std::string> undated;
      for (const std::size_t i : order->undated) {
        undated.push_back(std::format("row {}", table.rows()[i]));
      }
      report << format_list("no date, so kept beside the row above: ", undated);
      return order->observations;
    }
  }
  return std::nullopt;
}

void drop_incomplete(std::vector<std::size_t>& rows, const Table& table,
                     const std::vector<Outcome>& outcomes, const std::vector<Source>& sources,
                     std::ostream& report) {
  const Eigen::MatrixXd x = read_covariates(table, sources, table.observations());
  const std::size_t dropped = std::erase_if(rows, [&](std::size_t row) {
    const auto i = static_cast<Eigen::Index>(row);
    return x.row(i).hasNaN() ||
           std::ranges::any_of(outcomes, [&](const Outcome& y) { return std::isnan(y.values(i)); });
  });
  std::println(report, "rows left out as incomplete: {}", dropped);
}

/// The group of each of `rows`, numbered in the order of their first rows. A row without a label
/// is a group of its own.
std::vector<std::ptrdiff_t> number_groups(const Table& table, std::size_t column,
                                          const std::vector<std::size_t>& rows) {
  std::vector<std::size_t> first_alike = table.observations();
  for (const auto& [name, level] : find_levels(table, column)) {
    for (const std::size_t i : level.observations) {
      first_alike[i] = name == L"none" ? i : level.observations.front();
    }
  }
  std::map<std::size_t, std::ptrdiff_t> numbers;
  std::vector<std::ptrdiff_t> groups;
  groups.reserve(rows.size());
  for (const std::size_t i : rows) {
    groups.push_back(numbers.try_emplace(first_alike[i], std::ssize(numbers)).first->second);
  }
  return groups;
}

Eigen::VectorXd read_weights(const Table& table, const std::string& name) {
  if (name.empty()) {
    return Eigen::VectorXd::Ones(std::ssize(table.rows()));
  }
  Eigen::VectorXd weights = table.numbers(table.observations(), {table.find(name)});
  for (const auto& [row, weight] : std::views::zip(table.rows(), weights)) {
    if (!(weight >= 0)) {
      throw std::runtime_error(std::format(R"(row {}, column "{}": the weight is {})", row, name,
                                           weight < 0 ? "negative" : "missing"));
    }
  }
  return weights;
}

/// The option that names each column, if any. Only `--ignore` gives way to another.
std::vector<std::string_view> assign_roles(const Table& table, const Request& request) {
  std::vector<std::string_view> roles(table.columns().size());
  for (const auto& [option, lists] :
       std::initializer_list<std::pair<std::string_view, std::vector<std::string>>>{
           {"--ignore", request.ignore},
           {"--outcome", request.outcomes},
           {"--regressors", request.regressors},
           {"--offset", {request.offset}},
           {"--weights", {request.weights}},
           {"--group", {request.group}}}) {
    for (const std::size_t j : table.find_columns(lists)) {
      if (!roles[j].empty() && roles[j] != "--ignore") {
        throw std::invalid_argument(std::format(R"(column "{}" is named by both {} and {})",
                                                table.columns()[j].name, roles[j], option));
      }
      roles[j] = option;
    }
  }
  // An identifier may have another role too, such as that of the group.
  if (!request.id.empty() && roles[table.find(request.id)].empty()) {
    roles[table.find(request.id)] = "--id";
  }
  return roles;
}

/// Fills in the covariates of `use`, and returns the columns of dates, with ignored ones last.
std::vector<std::size_t> select_columns(const Table& table, const Request& request, Selection& use,
                                        std::ostream& report) {
  const std::vector<std::string_view> roles = assign_roles(table, request);
  std::vector<std::string> left_out;
  std::vector<std::string> as_levels;
  std::vector<std::size_t> date_columns;
  Eigen::Index width = 0;
  for (std::size_t j = 0; j < roles.size(); ++j) {
    if (roles[j] == "--outcome") {
      continue;
    }
    const Column& column = table.columns()[j];
    const bool is_date = holds_dates(table, j, request.date_format);
    if (is_date) {
      date_columns.push_back(j);
    }
    const bool is_required = roles[j] == "--regressors" || roles[j] == "--offset";
    const std::optional<Source> indicators = column.is_numeric || is_date || roles[j] == "--offset"
                                                 ? std::nullopt
                                                 : as_indicators(table, j);
    if (column.name.empty()) {
      left_out.push_back(std::format("column {} (no name)", j + 1));
    } else if (!roles[j].empty() && !is_required) {
      left_out.push_back(std::format("{} ({})", column.name, roles[j]));
    } else if (!is_required && (is_date || (!column.is_numeric && !indicators))) {
      left_out.push_back(column.name + (is_date ? " (dates)" : " (text)"));
    } else {
      const Source& source = use.sources.emplace_back(indicators.value_or(Source{column.name}));
      if (indicators) {
        as_levels.push_back(std::format("{} ({} levels, against {})", column.name,
                                        source.levels.size(), source.levels.front()));
      }
      if (roles[j] == "--regressors") {
        use.regressors.append_range(std::views::iota(width, width + source.width()));
      } else if (roles[j] == "--offset") {
        use.offset = width;
      }
      width += source.width();
    }
  }
  report << format_list("columns left out: ", left_out)
         << format_list("columns made indicators: ", as_levels);
  if (use.sources.empty()) {
    throw std::runtime_error("no column of numbers is left to predict from");
  }
  std::ranges::stable_partition(date_columns,
                                [&](std::size_t j) { return roles[j] != "--ignore"; });
  return date_columns;
}

/// Stops at a conventional code for a missing value, and warns of other isolated numbers.
void check_missing_codes(const Table& table, const std::vector<Outcome>& outcomes,
                         const std::vector<Source>& sources, std::ostream& report) {
  std::vector<std::size_t> columns = find_source_columns(table, sources);
  columns.append_range(outcomes | std::views::transform(&Outcome::column));
  const std::vector<Sentinel> sentinels = find_sentinels(table, columns);
  if (!sentinels.empty() && sentinels.front().is_conventional) {
    throw std::runtime_error(describe_sentinel(table, sentinels.front()) +
                             "; if not, give --no-missing-check");
  }
  report << describe_sentinels(table, sentinels);
}

/// A number for each combination of the classes that `rows` have, which ascends with the class of
/// the first outcome. Empty if no outcome has classes.
Eigen::VectorXd compute_strata(const std::vector<Outcome>& outcomes,
                               const std::vector<std::size_t>& rows) {
  Eigen::ArrayXd strata;
  for (const Outcome& outcome : outcomes | std::views::filter(&Outcome::is_classification)) {
    const Eigen::ArrayXd labels = outcome.values(rows);
    const auto class_count = static_cast<double>(outcome.get_class_count());
    const Eigen::ArrayXd digits = labels.isNaN().select(class_count, labels);
    strata = strata.size() == 0 ? digits : Eigen::ArrayXd(strata * (class_count + 1) + digits);
  }
  return strata;
}

/// Throws if the training rows of a split have fewer than two classes, and warns of absent ones.
void check_training_classes(const Table& table, const Outcome& outcome, const Splits& splits,
                            std::ostream& report) {
  const std::string& name = table.columns()[outcome.column].name;
  std::vector<std::string> absent;
  const auto check_split = [&](const Split& split, const std::string& fold) {
    std::vector<bool> is_present(outcome.get_class_count());
    for (const std::size_t i : split.training) {
      if (const double label = outcome.values(static_cast<Eigen::Index>(i)); !std::isnan(label)) {
        is_present[static_cast<std::size_t>(label)] = true;
      }
    }
    for (std::size_t c = 0; c < is_present.size(); ++c) {
      if (is_present[c]) {
        continue;
      }
      const std::string class_name =
          outcome.classes.empty() ? std::to_string(c) : outcome.classes[c];
      if (std::ranges::count(is_present, true) < 2) {
        throw std::runtime_error(std::format(
            R"(column "{}": no training row{} has the class "{}", so there are not two classes to )"
            "fit; the split is {}",
            name, fold, class_name, splits.description));
      }
      absent.push_back(std::format(R"("{}"{})", class_name, fold));
    }
  };
  check_split(splits.primary, "");
  for (const auto& [number, split] : std::views::enumerate(splits.folds)) {
    check_split(split, std::format(" of fold {}", number + 1));
  }
  report << format_list(
      std::format(R"(warning: classes of "{}" that no training row has: )", printable(name)),
      absent);
}

}  // namespace

std::vector<std::size_t> find_source_columns(const Table& table,
                                             const std::vector<Source>& sources) {
  std::vector<std::size_t> columns;
  for (const Source& source : sources | std::views::filter(&Source::is_needed)) {
    columns.push_back(table.find(source.name));
  }
  return columns;
}

Selection select_cells(const Table& table, const Request& request,
                       const std::vector<Outcome>& outcomes, std::ostream& report) {
  Selection use;
  const std::vector<std::size_t> date_columns = select_columns(table, request, use, report);
  if (!request.skips_missing_check) {
    check_missing_codes(table, outcomes, use.sources, report);
  }
  use.weights = read_weights(table, request.weights);
  const auto ordered = sort_by_time(table, request, date_columns, report);
  use.is_in_time_order = ordered.has_value();
  std::vector<std::size_t> rows = ordered.value_or(table.observations());
  if (request.complete_rows) {
    drop_incomplete(rows, table, outcomes, use.sources, report);
  }
  use.splits = split_rows(
      {.observations = rows,
       .x = read_covariates(table, use.sources, rows),
       .groups = request.group.empty() ? std::vector<std::ptrdiff_t>()
                                       : number_groups(table, table.find(request.group), rows),
       .strata = compute_strata(outcomes, rows),
       .by_time = request.split.empty() ? !date_columns.empty() : request.split == "last-quarter"},
      request.folds);
  std::println(report, "{} covariates, {}", covariate_names(use.sources).size(),
               use.splits.description);
  for (const Outcome& outcome : outcomes | std::views::filter(&Outcome::is_classification)) {
    check_training_classes(table, outcome, use.splits, report);
  }
  return use;
}

}  // namespace analyze
