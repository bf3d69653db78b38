// analyze: fits a factor model to a CSV file, and shows what each compression of a row keeps.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <format>
#include <iostream>

#include "request.hpp"
#include "text.hpp"

namespace {

/// In base ten, where CLI11 would read 010 as eight.
std::ptrdiff_t whole_number(const std::string& option, const std::string& text, int least) {
  std::ptrdiff_t count = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] =
      std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, count);
  if (error != std::errc() || stop != end || count < least) {
    throw std::invalid_argument(
        std::format(R"({} must be a whole number from {} up, not "{}")", option, least, text));
  }
  return count;
}

int run_command_line(int argc, char** argv) {
  CLI::App app(
      "Fits a factor model to a CSV file, and shows what each compression of a row keeps and "
      "loses.");
  app.footer(
      "Examples:\n  lfm-analyze meats.csv --outcome fat --folds 5 --save fat.json --report "
      "fat.html\n"
      "  lfm-analyze new.csv --model fat.json --loss check --tau 0.95 --output predictions.csv");
  app.set_version_flag("--version", "lfm-analyze " LFM_VERSION);
  analyze::Request request;
  std::string decimal;
  app.add_option("file", request.file, "CSV with a header and one observation a row; may be gzip")
      ->required()
      ->check(CLI::ExistingFile);
  // Bound to a vector, such an option would swallow the file's name and strip brackets.
  const auto add_list = [&](const char* name, const std::string& what) {
    return app.add_option(name)
        ->description(what + ", separated by commas")
        ->type_name("TEXT")
        ->take_all();
  };
  const auto fitting = {
      add_list("--outcome", "The columns to predict"),
      app.add_option_function<std::string>(
             "--factors",
             [&](const std::string& text) { request.factors = whole_number("--factors", text, 0); },
             "How many; by default chosen from the data")
          ->type_name("INT"),
      add_list("--ignore", "Columns to leave out"),
      add_list("--regressors", "Columns that get a coefficient of their own, with no penalty"),
      app.add_option("--offset", request.offset,
                     "A column whose coefficient is 1, such as a log exposure"),
      app.add_option("--weights", request.weights,
                     "A column with the relative importance of each row"),
      app.add_option("--group", request.group, "A column that labels rows which belong together"),
      app.add_option("--family", request.family,
                     "Of the outcomes; by default chosen from the values of each")
          ->check(CLI::IsMember({"gaussian", "bernoulli", "poisson", "categorical"})),
      app.add_option("--positive", request.positive,
                     "Which of two words is 1; by default the later in the alphabet"),
      app.add_option("--date-format", request.date_format,
                     "Such as %d/%m/%Y, where the file leaves it open"),
      app.add_option("--split", request.split,
                     "The rows to hold out; by default the last quarter if there are dates")
          ->check(CLI::IsMember({"every-fourth", "last-quarter"})),
      app.add_option_function<std::string>(
             "--folds",
             [&](const std::string& text) { request.folds = whole_number("--folds", text, 2); },
             "Cross-validate in so many folds, and fit the model on all rows")
          ->type_name("INT"),
      app.add_option("--report", request.report,
                     "Write the results, with pictures, to this HTML file"),
      app.add_flag("--complete-rows", request.complete_rows, "Leave out rows with a missing value"),
      app.add_flag("--verbose", request.verbose, "Also show the solver's details"),
      app.add_option("--save", request.save, "Write the model to this JSON file")};
  CLI::Option* model = app.add_option("--model", request.model,
                                      "Score the file with a saved model instead of fitting")
                           ->check(CLI::ExistingFile);
  for (CLI::Option* option : fitting) {
    option->excludes(model);
  }
  app.add_option("--loss", request.loss,
                 "For the best actions; by default zero-one for classes, else squared")
      ->check(CLI::IsMember({"squared", "absolute", "check", "zero-one"}));
  const CLI::Option* tau = app.add_option("--tau", request.tau, "The quantile for --loss check");
  app.add_option("--output", request.output,
                 "Write each row's prediction to this CSV file; out-of-fold with --folds");
  app.add_option("--coefficients", request.coefficients,
                 "Write the intercept and the named coefficients to this CSV file");
  app.add_option(
      "--id", request.id,
      "The column to copy to --output; by default an unused one that identifies the rows");
  app.add_flag("--transpose", request.transpose, "The file has one observation a column");
  add_list("--missing", "Codes for a missing value, such as -99.99")->type_name("CODE");
  app.add_flag("--no-missing-check", request.skips_missing_check,
               "Take numbers such as -999 as data, however isolated they are");
  app.add_option("--decimal", decimal, "The decimal mark, where the file leaves it open")
      ->check(CLI::IsMember({".", ","}));
  CLI11_PARSE(app, argc, argv);

  for (const CLI::Option* option : app.parse_order()) {
    if (std::ranges::contains(option->results(), "")) {
      throw std::invalid_argument(option->get_name() + " was given an empty value");
    }
  }
  request.ignore = app.get_option("--ignore")->results();
  request.missing = app.get_option("--missing")->results();
  request.outcomes = app.get_option("--outcome")->results();
  request.regressors = app.get_option("--regressors")->results();
  if (request.outcomes.empty() && request.model.empty()) {
    throw std::invalid_argument(
        "give --outcome COLUMN to fit, or --model FILE to score; see --help");
  }
  if ((request.loss == "check") != (tau->count() > 0)) {
    throw std::invalid_argument("--loss check and --tau go together");
  }
  request.decimal = decimal.empty() ? '\0' : decimal[0];
  analyze::run(request);
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  const int status = run_command_line(argc, argv);
  if (!std::cout.flush()) {
    throw std::runtime_error("cannot write the standard output");
  }
  return std::cerr ? status : 1;
} catch (const std::exception& error) {
  std::cerr << "analyze: " << analyze::printable(error.what()) << '\n';
  return 1;
}
