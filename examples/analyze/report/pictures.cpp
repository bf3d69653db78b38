#include "report/pictures.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "report/chart.hpp"

namespace analyze {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// About `max_rows` evenly spaced rows, so that a page stays small. The rows are also divided into
/// `interval_count` intervals, and each column's minimum and maximum in each interval are kept.
MatrixXd thin_rows(const MatrixXd& table, Index max_rows, Index interval_count = 1) {
  std::set<Index> rows;
  for (Index i = 0; i < table.rows(); i += table.rows() / max_rows + 1) {
    rows.insert(i);
  }
  const Index length = table.rows() / interval_count + 1;
  for (Index first = 0; first < table.rows(); first += length) {
    for (const auto column : table.colwise()) {
      const auto [min, max] = std::minmax_element(
          column.begin() + first, column.begin() + std::min(first + length, table.rows()));
      rows.insert({min - column.begin(), max - column.begin()});
    }
  }
  return table(std::vector(std::from_range, rows), Eigen::seqN(0, table.cols()));
}

std::string draw_bars(const std::vector<std::string>& names, const Eigen::VectorXd& values,
                      std::string_view measure) {
  Chart chart(70 + 22 * static_cast<int>(names.size()));
  chart.set_data(values);
  const double low = std::min(values.array().isFinite().select(values, 0).minCoeff(), 0.0);
  const double high = std::max(values.array().isFinite().select(values, 0).maxCoeff(), 0.0);
  const double margin = high > low ? (high - low) / 20 : 1;
  return chart.svg(std::format(R"(set ytics {} scale 0; set yrange [{}:-0.6]; set grid noytics
set xrange [{}:{}]; set xtics rotate by 45 right; set xlabel {}; set style fill solid noborder
plot $data using ($1 / 2):0:(abs($1) / 2):(0.35) with boxxyerror)",
                               chart.tics(names, names.size()),
                               static_cast<double>(names.size()) - 0.4, low < 0 ? low - margin : 0,
                               high + margin, chart.label(measure)));
}

}  // namespace

std::string draw_predictions(const Finding& finding) {
  MatrixXd table(std::ssize(finding.held_out), 4);
  for (const auto& [i, row] : std::views::enumerate(finding.held_out)) {
    table.row(i) << row.actual, row.predicted, row.low, row.high;
  }
  Chart chart;
  chart.set_data(thin_rows(table, 500));
  return chart.svg(R"(set xlabel "actual"; set ylabel "predicted"
plot $data using 1:2:3:4 with yerrorbars pt 0 lc "#a6cee3", "" using 1:2 pt 7 ps 0.5 lc 1, x lc "black")");
}

std::string draw_calibration(const Finding& finding) {
  const bool has_classes = !finding.classes.empty();
  MatrixXd sums = MatrixXd::Zero(has_classes ? 10 : 19, 3);
  for (const Prediction& row : finding.held_out) {
    if (has_classes) {
      sums.row(std::min(static_cast<Index>(10 * row.confidence), Index{9})) +=
          Eigen::RowVector3d(row.confidence, row.predicted == row.actual ? 1 : 0, 1);
    }
    for (Index step = 1; !has_classes && step < 20; ++step) {
      const double level = static_cast<double>(step) / 20;
      const bool is_inside = row.up_to >= (1 - level) / 2 && row.below < (1 + level) / 2;
      sums.row(step - 1) += Eigen::RowVector3d(level, is_inside ? 1 : 0, 1);
    }
  }
  Chart chart;
  chart.set_data(sums);
  return chart.svg(std::format(
      R"(set xrange [0:102]; set yrange [0:102]; set xlabel "{}, %"; set ylabel "{}, %"
plot x lc "black", $data using (100 * $1 / $3):(100 * $2 / $3):(0.3 + sqrt($3 / {})) pt 7 ps variable lc 1)",
      has_classes ? "confidence" : "level of the interval",
      has_classes ? "right" : "outcomes inside", (has_classes ? 1 : 10) * finding.held_out.size()));
}

std::string draw_profile(const MatrixXd& values, const std::vector<std::string>& covariates,
                         const std::vector<std::string>& lines) {
  const Index shown = std::min<Index>(values.cols(), 6);
  MatrixXd table(values.rows(), 1 + shown);
  table << Eigen::VectorXd::LinSpaced(values.rows(), 0, static_cast<double>(values.rows() - 1)),
      values.leftCols(shown);
  Chart chart;
  chart.set_data(thin_rows(table, 2000, 400));  // An interval is about one pixel wide.
  std::string commands = std::format(
      "set xtics {} rotate by 45 right; set xrange [-0.5:{}.5]\n{}\nplot 0 lc \"grey40\" notitle",
      chart.tics(covariates, 12), values.rows() - 1, lines.empty() ? "" : "set key on above");
  for (Index c = 0; c < shown; ++c) {
    commands +=
        std::format(", $data using 1:{} with lines lc {} title {}", c + 2, c + 1,
                    lines.empty() ? "\"\"" : chart.label(lines[static_cast<std::size_t>(c)]));
  }
  return chart.svg(commands);
}

std::string draw_largest(const MatrixXd& values, const std::vector<std::string>& covariates) {
  const Eigen::VectorXd sizes = values.cols() == 1
                                    ? Eigen::VectorXd(values.col(0))
                                    : values.rowwise().maxCoeff() - values.rowwise().minCoeff();
  auto order = std::views::iota(0UZ, covariates.size()) | std::ranges::to<std::vector>();
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t j) { return std::abs(sizes(static_cast<Index>(j))); });
  order.resize(std::min(order.size(), 12UZ));
  const auto name = [&](std::size_t j) { return covariates[j]; };
  return draw_bars(order | std::views::transform(name) | std::ranges::to<std::vector>(),
                   sizes(order), values.cols() == 1 ? "effect" : "range of the effects");
}

std::string draw_audit(const Finding& finding) {
  Eigen::VectorXd losses(std::ssize(finding.audit));
  std::ranges::transform(finding.audit, losses.begin(), &AuditLine::held_out);
  return draw_bars(
      finding.audit | std::views::transform(&AuditLine::name) | std::ranges::to<std::vector>(),
      losses, "held-out loss");
}

std::string draw_scores(const MatrixXd& scores) {
  Chart chart;
  chart.set_data(thin_rows(scores.leftCols(std::min<Index>(scores.cols(), 2)), 2000));
  return chart.svg(
      scores.cols() > 1
          ? R"(set xlabel "factor 1"; set ylabel "factor 2"; plot $data using 1:2 pt 7 ps 0.4)"
          : R"(set xlabel "row"; set ylabel "factor 1"; plot $data using 0:1 pt 7 ps 0.4)");
}

}  // namespace analyze
