#pragma once

#include <string>

namespace analyze {

/// The lines of `lfm::FitSummary::report` to show. Unless `is_verbose`, those on the solver are
/// omitted, and every other line is kept, so that no warning is lost.
std::string select_fit_notes(std::string_view report, bool is_verbose);

}  // namespace analyze
