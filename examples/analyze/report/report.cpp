#include "report/report.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "report/chart.hpp"
#include "report/pictures.hpp"
#include "report/summary.hpp"
#include "text.hpp"

namespace analyze {
namespace {

constexpr std::string_view style = R"(
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: white; max-width: 62rem;
       margin: auto; padding: 0 1rem 3rem; overflow-wrap: anywhere }
h2 { border-bottom: 1px solid #ccc; margin-top: 2.5rem }
pre { white-space: pre-wrap; background: #f5f5f5; padding: 0.8rem; font-size: 0.85rem }
.pictures { display: grid; gap: 1.5rem; grid-template-columns: repeat(auto-fill, minmax(min(100%, 24rem), 1fr)) }
figure { margin: 0; min-width: 0 }
svg { width: 100%; height: auto }
.wide { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-size: 0.9rem; white-space: nowrap }
td, th { padding: 0.2rem 0.7rem; text-align: right; border-bottom: 1px solid #e5e5e5 }
td:first-child, th:first-child { text-align: left }
)";

/// The first row is the header.
std::string render_table(const Cells& rows) {
  std::string html = "<div class=wide><table>";
  for (const std::vector<std::string>& row : rows) {
    html += "<tr>";
    for (const std::string& cell : row) {
      html += std::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td",
                          escape_html(printable(cell)));
    }
  }
  return html + "</table></div>\n";
}

std::string figure(std::string_view title, std::string_view caption, const std::string& picture) {
  return std::format("<figure><figcaption><b>{}.</b> {}</figcaption>{}</figure>\n", title, caption,
                     picture);
}

std::string section_on(const Finding& finding, const std::vector<std::string>& covariates) {
  std::string html =
      std::format("<h2>Predicting {}</h2>\n{}<pre>{}</pre>\n<div class=pictures>\n",
                  escape_html(printable(finding.outcome)),
                  finding.held_out.empty() ? "" : render_table(tabulate_metrics(finding)),
                  escape_html(describe_held_out(finding) + finding.summary));
  if (!finding.held_out.empty()) {
    html += finding.classes.empty()
                ? figure("Predicted against actual", "Held-out rows, with their 90% intervals.",
                         draw_predictions(finding))
                : figure("Confusion matrix", "Counts of held-out rows.",
                         render_table(tabulate_confusions(finding)));
    html += figure("Calibration", "Points under the line mean that the model is too sure.",
                   draw_calibration(finding));
  }
  html += figure(
      "Coefficients", "The effect of one standard deviation of each column.",
      draw_profile(finding.effects, covariates,
                   finding.effects.cols() > 1 ? finding.classes : std::vector<std::string>()));
  html += figure("The largest coefficients", "Columns that are alike share an effect.",
                 draw_largest(finding.effects, covariates));
  if (!finding.held_out.empty()) {
    html +=
        figure("What each compression keeps",
               std::format("The {} loss when only it is known. Shorter is better.", finding.loss),
               draw_audit(finding));
  }
  Cells audit = tabulate_audit(finding);
  for (const auto& [upper, lower] : std::views::zip(audit[0], audit[1])) {
    lower = upper.empty() ? lower : std::format("{} {}", upper, lower);
  }
  audit.erase(audit.begin());
  return html + "</div>\n" + render_table(audit);
}

std::string section_on_factors(const Findings& findings) {
  if (findings.scores.cols() == 0) {
    return "<h2>Factors</h2>\n<p>The columns share no factor.</p>\n";
  }
  const Eigen::MatrixXd first =
      findings.loadings.leftCols(std::min<Eigen::Index>(findings.loadings.cols(), 3));
  return "<h2>Factors</h2>\n<div class=pictures>\n" +
         figure("Loadings", "The correlation of each column with the first factors.",
                draw_profile(first, findings.covariates, {"factor 1", "factor 2", "factor 3"})) +
         figure("Scores", "Each point is a training row.", draw_scores(findings.scores)) +
         "</div>\n";
}

std::string section_on(const Flags& flags) {
  constexpr std::size_t most = 20;
  Cells rows{{"row", "set", "squared distance", "p-value"}};
  for (const FlaggedRow& flag : flags.rows | std::views::take(most)) {
    rows.push_back({std::to_string(flag.row), flag.which, format_number(flag.distance),
                    std::format("{:.1e}", flag.p_value)});
  }
  Cells cells{{"column", "row", "set", "value", "standard deviations out"}};
  for (const FlaggedCell& flag : flags.cells | std::views::take(most)) {
    cells.push_back({flag.column, std::to_string(flag.row), flag.which,
                     std::format("{}", flag.value), format_number(flag.deviations)});
  }
  const auto list = [&](std::string_view what, std::size_t count, const Cells& table) {
    return std::format("<p>{}: {}.{}</p>\n{}", what, count,
                       count > most ? " These are the worst." : "",
                       count > 0 ? render_table(table) : "");
  };
  return "<h2>Flagged rows</h2>\n" +
         list("Rows that do not follow the model, at p &lt; 0.001", flags.rows.size(), rows) +
         list("Cells that the rest of their row cannot account for", flags.cells.size(), cells);
}

}  // namespace

std::string render_report(const Findings& findings) {
  std::string html =
      std::format(R"(<!doctype html>
<html lang=en><meta charset=utf-8><meta name=viewport content="width=device-width, initial-scale=1">
<title>{0}</title><style>{1}</style>
<h1>{0}</h1>
<pre>{2}</pre>
)",
                  escape_html(printable(findings.file)), style, escape_html(findings.notes));
  for (const Finding& finding : findings.outcomes) {
    html += section_on(finding, findings.covariates);
  }
  return html + section_on_factors(findings) + section_on(findings.flags) + "</html>\n";
}

}  // namespace analyze
