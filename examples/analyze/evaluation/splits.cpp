#include "evaluation/splits.hpp"

#include <algorithm>
#include <format>
#include <lfm/lfm.hpp>
#include <map>
#include <ranges>
#include <set>

namespace analyze {
namespace {

using Indices = std::vector<std::ptrdiff_t>;

constexpr std::ptrdiff_t quarter_count = 4;

/// For each row of `x`, the first row that it repeats, or itself.
std::vector<std::size_t> find_originals(const Eigen::MatrixXd& x) {
  const auto get_row = [&](std::size_t i) { return x.row(static_cast<Eigen::Index>(i)); };
  const auto precedes = [&](std::size_t a, std::size_t b) {
    return std::ranges::lexicographical_compare(get_row(a), get_row(b), [](double u, double v) {
      return std::is_lt(std::weak_order(u, v));
    });
  };
  const auto rows = std::views::iota(0UZ, static_cast<std::size_t>(x.rows()));
  std::set<std::size_t, decltype(precedes)> distinct(precedes);
  std::vector<std::size_t> originals;
  for (const std::size_t i : rows) {
    originals.push_back(get_row(i).array().isNaN().all() ? i : *distinct.insert(i).first);
  }
  if (std::ranges::equal(originals, rows)) {
    return originals;
  }
  // Rows of a few discrete values are equal by chance. The library divides those, and no others.
  const Indices folds = lfm::assign_folds(x, {.folds = 2});
  const bool are_repeats =
      std::ranges::all_of(rows, [&](std::size_t i) { return folds[i] == folds[originals[i]]; });
  return are_repeats ? originals : std::vector(std::from_range, rows);
}

/// Numbers the sets of rows that repeats and groups connect, in the order of their first rows.
Indices number_connected_rows(const SplitInput& input) {
  std::vector<std::size_t> parents = find_originals(input.x);
  const auto find_root = [&](std::size_t i) {
    while (parents[i] != i) {
      i = parents[i] = parents[parents[i]];
    }
    return i;
  };
  std::map<std::ptrdiff_t, std::size_t> first_rows;
  for (std::size_t i = 0; i < input.groups.size(); ++i) {
    const std::size_t first = first_rows.try_emplace(input.groups[i], i).first->second;
    const auto [earlier, later] = std::minmax({find_root(first), find_root(i)});
    parents[later] = earlier;
  }
  Indices numbers;
  for (std::ptrdiff_t count = 0; numbers.size() < parents.size();) {
    const std::size_t root = find_root(numbers.size());
    numbers.push_back(root == numbers.size() ? count++ : numbers[root]);
  }
  return numbers;
}

/// Folds of consecutive rows. A group or a repeat has the time of its first row.
Indices assign_time_folds(const SplitInput& input, std::ptrdiff_t fold_count) {
  Indices folds = number_connected_rows(input);
  const std::ptrdiff_t count = std::ranges::max(folds) + 1;
  if (count < fold_count) {
    throw std::invalid_argument(std::format("there are only {} independent rows or groups", count));
  }
  for (std::ptrdiff_t& fold : folds) {
    fold = fold * fold_count / count;
  }
  return folds;
}

Indices assign_folds(const SplitInput& input, std::ptrdiff_t fold_count) {
  return input.by_time
             ? assign_time_folds(input, fold_count)
             : lfm::assign_folds(
                   input.x, {.folds = fold_count, .groups = input.groups, .strata = input.strata});
}

Split hold_out_fold(const SplitInput& input, const Indices& folds,
                    std::optional<std::ptrdiff_t> held_out_fold) {
  Split split;
  for (std::size_t i = 0; i < folds.size(); ++i) {
    const bool is_held_out = folds[i] == held_out_fold;
    (is_held_out ? split.test : split.training).push_back(input.observations[i]);
    if (!is_held_out && !input.groups.empty()) {
      split.training_groups.push_back(input.groups[i]);
    }
  }
  return split;
}

std::string describe_splits(const SplitInput& input, const Splits& splits) {
  const bool is_stratified = !input.by_time && input.strata.size() > 0;
  const std::string method = splits.folds.empty()
                                 ? std::format("{} held out ({}", splits.primary.test.size(),
                                               input.by_time ? "the last quarter" : "every fourth")
                                 : std::format("each held out once ({} {}", splits.folds.size(),
                                               input.by_time ? "runs" : "folds");
  return std::format("{} training rows, {}{}{})", splits.primary.training.size(), method,
                     is_stratified ? ", stratified by class" : "",
                     input.groups.empty() ? "" : ", by group");
}

}  // namespace

Splits split_rows(const SplitInput& input, std::optional<std::ptrdiff_t> fold_count) {
  if (input.observations.empty()) {
    throw std::runtime_error("no row is left to fit");
  }
  Indices folds(input.observations.size());
  try {
    folds = assign_folds(input, fold_count.value_or(quarter_count));
  } catch (const std::invalid_argument& error) {
    if (fold_count) {
      throw std::invalid_argument(std::format("--folds is {}: {}", *fold_count, error.what()));
    }
    // Fewer than four groups have no quarter to hold out. All rows train, and the summary says so.
  }
  Splits splits;
  splits.primary =
      hold_out_fold(input, folds, fold_count ? std::nullopt : std::optional(quarter_count - 1));
  for (std::ptrdiff_t fold = 0; fold < fold_count.value_or(0); ++fold) {
    splits.folds.push_back(hold_out_fold(input, folds, fold));
  }
  splits.description = describe_splits(input, splits);
  return splits;
}

}  // namespace analyze
