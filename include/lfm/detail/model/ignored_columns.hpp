#pragma once

#include <lfm/detail/core/checks.hpp>
#include <lfm/detail/model/duplicates.hpp>

namespace lfm::detail {

/// The noise variance that marks a covariate which was constant or empty in the training rows.
template <class Scalar>
inline constexpr Scalar no_variance = std::numeric_limits<Scalar>::min();

/// The covariates that a model keeps but leaves out of scores and densities.
struct Ignored {
  std::vector<Index> columns;  ///< Ascending, duplicates included.
  std::vector<Duplicate> duplicates;
  std::vector<char> is_used;  ///< 0 for each of `columns` and 1 otherwise; empty if there are none.
};

/// Validates the `ignored` columns and the `duplicates` of a model, and merges them.
inline Ignored make_ignored(std::string_view function_name, Index covariate_count,
                            const std::vector<Index>& ignored, std::vector<Duplicate> duplicates) {
  if (ignored.empty() && duplicates.empty()) {
    return {};
  }
  std::vector<char> is_used(static_cast<std::size_t>(covariate_count), 1);
  for (const auto [copy, original, ratio] : duplicates) {
    check_covariate(function_name, "duplicates", copy, covariate_count);
    check_covariate(function_name, "duplicates", original, covariate_count);
    if (!std::isnormal(ratio)) {
      out_of_domain(function_name, "duplicates holds the ratio ", ratio,
                    ", which must be finite and not 0");
    }
    is_used[static_cast<std::size_t>(copy)] = 0;
  }
  for (const Index j : ignored) {
    check_covariate(function_name, "ignored", j, covariate_count);
    is_used[static_cast<std::size_t>(j)] = 0;
  }
  std::vector<char> is_copy(is_used.size(), 0);
  for (const auto terms : by_column(duplicates)) {
    for (const auto [copy, original, ratio] : terms) {
      if (is_used[static_cast<std::size_t>(original)] == 0 ||
          is_copy[static_cast<std::size_t>(copy)] != 0) {
        invalid(function_name, "duplicates makes ", copy, " a copy of ", original,
                ", but an original must not be ignored, and a sum's entries must be consecutive");
      }
    }
    is_copy[static_cast<std::size_t>(terms.front().column)] = 1;
  }
  std::vector<Index> columns;
  for (Index j = 0; j < covariate_count; ++j) {
    if (is_used[static_cast<std::size_t>(j)] == 0) {
      columns.push_back(j);
    }
  }
  return {std::move(columns), std::move(duplicates), std::move(is_used)};
}

}  // namespace lfm::detail
