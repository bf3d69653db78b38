#include "report/summary.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <map>
#include <ranges>

#include "evaluation/held_out_metrics.hpp"
#include "text.hpp"

namespace analyze {
namespace {

/// The number of characters in UTF-8 text.
std::size_t count_characters(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](unsigned char c) { return (c & 0xc0U) != 0x80U; }));
}

/// Aligns the first column on the left, and the others on the right.
std::string format_table(Cells rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (std::vector<std::string>& row : rows) {
    for (const auto& [width, cell] : std::views::zip(widths, row)) {
      cell = printable(cell);
      width = std::max(width, count_characters(cell));
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    text += std::format("{:<{}}", row[0], widths[0]);
    for (std::size_t j = 1; j < row.size(); ++j) {
      text += std::format("  {:>{}}", row[j], widths[j] + 1);
    }
    text += '\n';
  }
  return text;
}

std::string describe_outcome(const Finding& finding) {
  std::string text;
  if (!finding.held_out.empty()) {
    text += format_table(tabulate_metrics(finding));
  }
  text += describe_held_out(finding) + '\n';
  if (!finding.held_out.empty() && !finding.classes.empty()) {
    text += "confusion matrix of the held-out rows:\n" +
            format_table(tabulate_confusions(finding)) + '\n';
  }
  text += std::format("{}\noutcome: {} ({}); loss: {}\n", finding.summary,
                      printable(finding.outcome), finding.family, finding.loss);
  for (const std::vector<std::string>& cells : tabulate_audit(finding)) {
    text += std::format("{:<27}{:>4}", cells[0], cells[1]);
    for (const std::string& cell : cells | std::views::drop(2)) {
      text += std::format("{:>12}", cell);
    }
    text += '\n';
  }
  return text;
}

}  // namespace

std::string format_number(double value) {
  if (std::isnan(value)) {
    return "-";
  }
  return std::isinf(value) ? "infinite" : std::format("{:.4g}", value);
}

Cells tabulate_audit(const Finding& finding) {
  Cells rows{
      {"", "", "", "nats lost", "operation", "nats of", "expected", "held-out"},
      {"representation", "dim", "sufficient", "about y", "loss", "nuisance", "loss", "loss"}};
  for (const AuditLine& line : finding.audit) {
    rows.push_back({line.name, std::to_string(line.dimension), line.verdict,
                    format_number(line.information),
                    format_number(line.operation.value_or(unknown)), format_number(line.nuisance),
                    format_number(line.expected), format_number(line.held_out)});
  }
  if (!finding.audit.front().operation) {
    for (std::vector<std::string>& row : rows) {
      row.erase(row.begin() + 4);
    }
  }
  return rows;
}

Cells tabulate_metrics(const Finding& finding) {
  const bool has_classes = !finding.classes.empty();
  Cells rows{{std::format("{} held-out rows", finding.held_out.size())}};
  rows[0].append_range(
      has_classes ? std::array{"accuracy", "balanced accuracy", "AUC", "log loss", "Brier score"}
                  : std::array{"RMSE", "MAE", "bias", "R\u00b2", "RPD"});
  for (const auto& [name, forecast] :
       {std::pair{"model", &Prediction::forecast},
        std::pair{has_classes ? "baseline (class frequencies)" : "baseline (training mean)",
                  &Prediction::baseline}}) {
    std::array<double, 5> values{};
    if (has_classes) {
      const auto metrics = measure_classification(finding.held_out, forecast);
      values = {metrics.accuracy, metrics.balanced_accuracy, metrics.auc, metrics.log_loss,
                metrics.brier_score};
    } else {
      const auto metrics = measure_regression(finding.held_out, forecast);
      values = {metrics.rmse, metrics.mae, metrics.bias, metrics.r_squared, metrics.rpd};
    }
    rows.emplace_back(1, name).append_range(values | std::views::transform(format_number));
  }
  return rows;
}

Cells tabulate_confusions(const Finding& finding) {
  constexpr Eigen::Index max_matrix_classes = 20;
  constexpr std::size_t max_listed_errors = 12;
  const auto counts =
      measure_classification(finding.held_out, &Prediction::forecast).confusion_matrix;
  Cells matrix{{"actual \\ predicted"}};
  matrix[0].append_range(finding.classes);
  std::multimap<Eigen::Index, std::vector<std::string>, std::greater<>> errors;
  for (const auto& [i, actual] : std::views::enumerate(finding.classes)) {
    matrix.push_back({actual});
    for (const auto& [j, predicted] : std::views::enumerate(finding.classes)) {
      matrix.back().push_back(std::to_string(counts(i, j)));
      if (i != j && counts(i, j) > 0) {
        errors.emplace(counts(i, j), std::vector{actual, predicted, matrix.back().back()});
      }
    }
  }
  if (counts.rows() <= max_matrix_classes) {
    return matrix;
  }
  Cells list{{"actual (commonest errors)", "predicted", "rows"}};
  list.append_range(errors | std::views::values | std::views::take(max_listed_errors));
  return list;
}

std::string describe_held_out(const Finding& finding) {
  const auto share = [&](const auto& holds) {
    return std::format("{} of {} held-out", std::ranges::count_if(finding.held_out, holds),
                       finding.held_out.size());
  };
  if (finding.held_out.empty()) {
    return "no row with an outcome was held out, so nothing was tested; try --folds\n";
  }
  if (!finding.classes.empty()) {
    return "the likeliest class is right in " +
           share([](const Prediction& row) { return row.predicted == row.actual; }) + " rows\n";
  }
  return "90% prediction intervals hold " + share([](const Prediction& row) {
           return row.low <= row.actual && row.actual <= row.high;
         }) +
         " outcomes\n";
}

std::string describe(const Flags& flags, const std::string& which) {
  std::vector<std::string> rows;
  std::vector<std::string> cells;
  for (const FlaggedRow& flag : flags.rows) {
    if (flag.which == which) {
      rows.push_back(std::format("row {}", flag.row));
    }
  }
  for (const FlaggedCell& flag : flags.cells) {
    if (flag.which == which) {
      cells.push_back(std::format(R"(row {} "{}" ({}))", flag.row, flag.column, flag.value));
    }
  }
  return format_list("unusual " + which + " rows (p < 0.001), worst first: ", rows) +
         format_list("wild cells in " + which + " rows, worst first: ", cells);
}

std::string describe(const Findings& findings) {
  std::string text;
  for (const Finding& finding : findings.outcomes) {
    text += std::format("\n== {} ==\n{}", printable(finding.outcome), describe_outcome(finding));
  }
  return text +
         "\nThe losses are measured on the training rows, and the last on those held out.\n" +
         describe(findings.flags, "training") + describe(findings.flags, "held-out");
}

}  // namespace analyze
