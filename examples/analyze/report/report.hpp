#pragma once

#include "evaluation/findings.hpp"

namespace analyze {

/// One HTML page that needs no other file. Throws if gnuplot is missing.
std::string render_report(const Findings& findings);

}  // namespace analyze
