#pragma once

#include "evaluation/findings.hpp"

// The findings as text and tables, for the terminal and the page.
namespace analyze {

/// The rows of a table, of which the first is the header.
using Cells = std::vector<std::vector<std::string>>;

std::string format_number(double value);

/// The audit as rows of cells, of which the first two are the header.
Cells tabulate_audit(const Finding& finding);

/// The metrics of the model and the baseline. `finding` must have held-out rows.
Cells tabulate_metrics(const Finding& finding);

/// The confusion matrix of the held-out rows, or its largest errors if there are over 20 classes.
Cells tabulate_confusions(const Finding& finding);

/// A line on the held-out rows' intervals, or their classes.
std::string describe_held_out(const Finding& finding);

/// Lines that list the flags of one kind of rows.
std::string describe(const Flags& flags, const std::string& which);

/// The text for the terminal.
std::string describe(const Findings& findings);

}  // namespace analyze
