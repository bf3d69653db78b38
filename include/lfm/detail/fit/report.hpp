#pragma once

#include <algorithm>
#include <cmath>
#include <lfm/detail/core/checks.hpp>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

// The text of `FitSummary::report`. The structs of estimation/summary.hpp are template parameters,
// so that only a file which asks for a report compiles it.
namespace lfm::detail {

/// A line with a title and the first few of `items`, or nothing if there are none.
template <class Item, class Describe>
std::string format_list(std::string_view title, const std::vector<Item>& items,
                        const Describe& describe) {
  constexpr std::size_t max_items = 8;
  std::string line;
  for (std::size_t i = 0; i < std::min(items.size(), max_items); ++i) {
    line += i == 0 ? title : ", ";
    line += describe(items[i]);
  }
  if (items.size() > max_items) {
    line += join(" and ", items.size() - max_items, " more");
  }
  return items.empty() ? line : line + '\n';
}

template <class Number>
std::string format_count(Number number, std::string_view singular, std::string_view plural) {
  const auto value = static_cast<double>(number);
  std::ostringstream text;
  text.precision(value == std::floor(value) ? 12 : 6);
  text << value << " " << (value == 1 ? singular : plural);
  return text.str();
}

/// The entry of `names` at `index`, or else that number.
template <class Names>
std::string get_name(const Names& names, Index index) {
  return index < count(names) ? names[static_cast<std::size_t>(index)] : std::to_string(index);
}

template <class Summary>
std::string describe_factors(const Summary& summary, const std::vector<std::string>& names) {
  const auto name = [&](Index j) { return get_name(names, j); };
  std::ostringstream text;
  text.precision(9);
  text << format_count(summary.factors, "factor", "factors");
  if (summary.starts == 0) {
    text << " given, and " << format_count(summary.observations, "row", "rows") << " (";
  } else {
    text << " from " << format_count(summary.observations, "row", "rows") << ": "
         << to_string(summary.status) << " after "
         << format_count(summary.iterations, "iteration", "iterations") << " ("
         << format_count(summary.starts, "start", "starts") << ", ";
  }
  text << format_count(summary.passes, "pass", "passes")
       << " over the rows)\nlog likelihood per row: " << summary.log_likelihood << '\n'
       << format_list("noise variance on the floor: ", summary.on_floor, name)
       << format_list("ignored, constant: ", summary.constant, name)
       << format_list("ignored, empty: ", summary.empty, name)
       << (summary.borrowed.empty()
               ? format_list("ignored, too few values: ", summary.scarce, name)
               : format_list("few values, so borrowing from the others: ", summary.borrowed, name))
       << format_list("ignored, sums of other columns: ", summary.sums, name)
       << format_list("a factor serves only a pair of near twins: ", summary.pairs,
                      [&](auto pair) { return name(pair.first) + " and " + name(pair.second); })
       << format_list("ignored, duplicated: ", summary.duplicates, [&](auto copy) {
            return name(copy.column) + " (of " + name(copy.original) + ")";
          });
  if (summary.dropped_factors > 0) {
    text << "dropped as null: " << format_count(summary.dropped_factors, "factor", "factors")
         << '\n';
  }
  if (summary.choice) {
    text << "the number of factors was chosen by an information criterion"
         << (summary.choice->at_cap ? ", and is at the cap: more may fit X better\n" : "\n");
  }
  return text.str();
}

template <class Dependence>
std::string describe_rows(const Dependence& dependence) {
  std::ostringstream text;
  text.precision(2);
  if (dependence.repeats > 0) {
    text << "rows that repeat an earlier one: " << dependence.repeats << '\n';
  }
  if (dependence.autocorrelation != 0) {
    text << "neighbouring rows are correlated, as in a time series or replicate scans: the "
         << "covariates have an autocorrelation of " << dependence.autocorrelation << " at lag "
         << dependence.lag << ", beyond chance for so many values\n";
  }
  if (dependence.groups > 0) {
    text << "rows are taken in " << dependence.groups
         << (dependence.groups < 5 ? " groups, too few to hold out whole,"
                                   : " groups, each held out whole,")
         << " and count as " << std::lround(dependence.effective_rows) << " independent ones\n";
  }
  if (dependence.trending) {
    text << "the columns trend like random walks, so later rows may be unlike these: fit "
            "differences or returns instead of levels\n";
  }
  return text.str();
}

template <class Outcome>
std::string describe_outcome(const Outcome& step, const std::vector<std::string>& names,
                             const std::vector<std::string>& row_names) {
  std::ostringstream text;
  text.precision(4);
  if (step.status != decltype(step.status)::converged) {
    text << "the outcome step: " << to_string(step.status) << " after "
         << format_count(step.iterations, "iteration", "iterations") << '\n';
  }
  if (step.separated) {
    text << "the classes are separated: only a weak prior keeps the coefficients finite\n";
  }
  const auto row_name = [&](Index i) { return "row " + get_name(row_names, i); };
  text << format_list("left out, with a wild outcome: ", step.wild, row_name)
       << format_list("fitted, although far from the other outcomes: ", step.retained_outliers,
                      row_name)
       << format_list("missingness predicts the outcome (fill in any detection limit): ",
                      step.informative_missing, [&](Index j) { return get_name(names, j); })
       << "held-out loss: " << step.held_out_loss;
  if (step.learners.empty()) {
    text << ", with no direct effects\n";
  } else {
    text << ", against " << step.factors_only_loss << " with factors alone\n"
         << format_list("weights of the learners: ", step.learners, [](const auto& learner) {
              std::ostringstream entry;
              entry.precision(2);
              entry << learner.name << " " << std::fixed << learner.weight;
              return entry.str();
            });
  }
  return text.str();
}

template <class Summary>
std::string format_report(const Summary& summary, const std::vector<std::string>& names,
                          const std::vector<std::string>& row_names) {
  return describe_factors(summary, names) + describe_rows(summary.dependence) +
         (summary.outcome ? describe_outcome(*summary.outcome, names, row_names) : "");
}

}  // namespace lfm::detail
