#include <fstream>
#include <ranges>
#include <set>

#include "evaluation/cross_validation.hpp"
#include "evaluation/family_check.hpp"
#include "input/gzip_buffer.hpp"
#include "input/identifier.hpp"
#include "input/sentinels.hpp"
#include "report/chart.hpp"
#include "report/coefficients_file.hpp"
#include "report/files.hpp"
#include "report/predictions_file.hpp"
#include "report/report.hpp"
#include "report/summary.hpp"

namespace analyze {
namespace {

void check_paths(const Request& request) {
  std::set<std::filesystem::path> targets;
  for (const std::string& path :
       {request.save, request.output, request.coefficients, request.report}) {
    if (path.empty()) {
      continue;
    }
    std::error_code ignored;
    if (!targets.insert(resolve_output_path(path)).second ||
        std::filesystem::equivalent(path, request.file, ignored) ||
        std::filesystem::equivalent(path, request.model, ignored)) {
      throw std::invalid_argument(path + " is named twice, and would be overwritten");
    }
    check_writable(path);
  }
}

/// `saved` has the identifier and the missing-value codes of a saved model, or is empty.
Table read_table(const Request& request, const Predictors& saved) {
  ReadOptions options{
      .decimal = request.decimal, .transpose = request.transpose, .missing_codes = request.missing};
  options.missing_codes.append_range(saved.missing_codes);
  if (!request.output.empty() || !request.save.empty() || !request.model.empty()) {
    options.identifier_candidates = request.ignore;
    options.identifier_candidates->append_range(
        std::array{request.id, request.group, saved.identifier});
  }
  GzipBuffer buffer(request.file);
  std::istream file(&buffer);
  file.exceptions(std::ios::badbit);
  show_progress("reading the file");
  Table table(file, options);
  show_progress();
  // When scoring, the standard output may be the predictions themselves.
  (request.model.empty() ? std::cout : std::cerr) << table.notes();
  std::cerr << format_list("read as thousands, since other numbers show the decimal mark: ",
                           table.taken_as_thousands());
  return table;
}

/// The column of `--id`, else the saved model's identifier, else the likeliest unused column.
std::optional<std::size_t> choose_identifier(const Request& request, const Table& table,
                                             const Predictors& predictors) {
  if (!request.id.empty()) {
    return table.find(request.id);
  }
  if (!predictors.identifier.empty() && table.has(predictors.identifier)) {
    return table.find(predictors.identifier);
  }
  std::vector<std::size_t> model_columns = find_source_columns(table, predictors.sources);
  model_columns.append_range(table.find_columns({request.weights}));
  for (const Predictor& predictor : predictors.all) {
    if (!predictor.outcome.empty() && table.has(predictor.outcome)) {
      model_columns.push_back(table.find(predictor.outcome));
    }
  }
  return find_identifier(table, model_columns);
}

std::vector<RowPredictions> predict_outcomes(const Request& request, const Predictors& predictors,
                                             const Eigen::MatrixXd& x) {
  std::vector<RowPredictions> predictions;
  predictions.reserve(predictors.all.size());
  for (const Predictor& predictor : predictors.all) {
    predictions.push_back(predict_rows(request, predictor, x));
  }
  return predictions;
}

std::vector<Outcome> read_outcomes(const Request& request, const Table& table) {
  std::vector<Outcome> outcomes;
  for (const std::size_t j : table.find_columns(request.outcomes)) {
    outcomes.push_back(
        read_outcome(table, table.columns()[j].name, request.family, request.positive));
    with_family(outcomes.back().family, [&]<class F>(std::type_identity<F> /*family*/) {
      with_loss<F>(request, [](const auto& /*loss*/, const auto& /*name*/) {});  // Fail early.
    });
  }
  if (outcomes.empty()) {
    throw std::invalid_argument("--outcome names no column");
  }
  return outcomes;
}

void fit_and_audit(const Request& request) {
  const Table table = read_table(request, {});
  std::vector<Outcome> outcomes = read_outcomes(request, table);
  std::ostringstream notes;
  const Study study{request, table, outcomes, select_cells(table, request, outcomes, notes)};
  const Splits& splits = study.use.splits;
  check_count_families(study, outcomes);
  Trial trial(study, splits.primary, request.factors, "");
  notes << describe_trends(trial.training_x(), study.names, study.use.is_in_time_order);
  std::cout << notes.view() << std::flush;
  trial.run();

  Predictors predictors{.sources = study.use.sources,
                        .all = trial.predictors,
                        .missing_codes = table.missing_codes()};
  const std::optional<std::size_t> identifier = choose_identifier(request, table, predictors);
  predictors.identifier = identifier ? table.columns()[*identifier].name : "";
  const lfm::FactorModel<double>& factors = predictors.all.front().factors();
  Findings findings{.file = std::filesystem::path(request.file).filename(),
                    .notes = table.notes() + notes.str(),
                    .covariates = study.names,
                    .outcomes = trial.findings,
                    .flags = trial.flags()};
  Eigen::MatrixXd x;
  std::vector<RowPredictions> predictions;
  if (!request.output.empty()) {
    x = read_covariates(table, predictors.sources, table.observations());
    predictions = predict_outcomes(request, predictors, x);
  }
  if (!splits.folds.empty()) {
    cross_validate(study, factors.factor_count(), findings.outcomes, predictions);
  }
  show_progress();
  std::cout << describe(findings);

  if (!request.save.empty()) {
    write_file(request.save, make_document(predictors).dump() + '\n');
  }
  if (!request.coefficients.empty()) {
    write_file(request.coefficients, tabulate_coefficients(predictors).text());
  }
  if (!request.output.empty()) {
    Csv csv = tabulate_predictions(table, predictors, predictions, x,
                                   diagnose_numeric_cells(factors, x, predictors.sources, false),
                                   identifier);
    add_splits(csv, splits, table.rows().size());
    write_file(request.output, csv.text());
  }
  if (!request.report.empty()) {
    findings.loadings =
        standard_deviations(factors).cwiseInverse().asDiagonal() * factors.loadings();
    findings.scores = factors.factor_mean(trial.training_x());
    write_file(request.report, render_report(findings));
  }
}

void score(const Request& request) {
  std::ifstream file(request.model);
  const Predictors predictors = read_predictors(lfm::read_document(file), request.model);
  const Table table = read_table(request, predictors);
  for (const Predictor& predictor : predictors.all) {
    std::cerr << describe_classes(predictor.classes);
  }
  std::cerr << describe_new_levels(table, predictors.sources);
  const Eigen::MatrixXd x = read_covariates(table, predictors.sources, table.observations());
  if (!request.skips_missing_check) {
    std::cerr << describe_sentinels(
        table, find_sentinels(table, find_source_columns(table, predictors.sources)));
  }
  const auto diagnosis =
      diagnose_numeric_cells(predictors.all.front().factors(), x, predictors.sources, false);
  Flags flags;
  add_flags(flags, "new", diagnosis, x, table.rows(), covariate_names(predictors.sources));
  std::cerr << describe(flags, "new");

  const Csv csv = tabulate_predictions(table, predictors, predict_outcomes(request, predictors, x),
                                       x, diagnosis, choose_identifier(request, table, predictors));
  if (!request.coefficients.empty()) {
    write_file(request.coefficients, tabulate_coefficients(predictors).text());
  }
  if (request.output.empty()) {
    std::cout << csv.text();
  } else {
    write_file(request.output, csv.text());
  }
}

}  // namespace

void run(const Request& request) {
  check_paths(request);
  if (!request.report.empty()) {
    Chart().svg("plot x");  // A missing gnuplot should show before a long fit.
  }
  if (request.model.empty()) {
    fit_and_audit(request);
  } else {
    score(request);
  }
}

}  // namespace analyze
