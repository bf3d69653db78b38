#include "evaluation/fit_notes.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

namespace analyze {

std::string select_fit_notes(std::string_view report, bool is_verbose) {
  // The library's name for the loss that tunes the fit. Here that name means the test rows' loss.
  constexpr std::string_view tuning_loss = "held-out loss";
  constexpr auto solver_prefixes =
      std::to_array<std::string_view>({"log likelihood per row", "noise variance on the floor",
                                       "a factor serves only", "the number of factors was chosen",
                                       "the outcome step", "weights of the learners", tuning_loss});
  std::string notes;
  for (const auto [index, range] : std::views::enumerate(std::views::split(report, '\n'))) {
    const std::string_view line(range);
    // The first line counts iterations and passes.
    const bool is_solver_detail =
        index == 0 || std::ranges::any_of(solver_prefixes, [&](std::string_view prefix) {
          return line.starts_with(prefix);
        });
    if (is_verbose && line.starts_with(tuning_loss)) {
      notes += std::format("tuning loss, by cross-validation within the training rows{}\n",
                           line.substr(tuning_loss.size()));
    } else if (!line.empty() && (is_verbose || !is_solver_detail)) {
      notes += std::format("{}\n", line);
    }
  }
  return notes;
}

}  // namespace analyze
