#pragma once

#include <format>
#include <lfm/json.hpp>
#include <variant>

#include "input/covariates.hpp"
#include "request.hpp"

// The fitted models of a run, and the file that holds them.
namespace analyze {

template <class... Families>
using ModelOfAny = std::variant<lfm::Model<Families>...>;

struct Predictor {
  std::string outcome;
  std::vector<std::string> classes;
  ModelOfAny<lfm::Gaussian<double>, lfm::Bernoulli<double>, lfm::Poisson<double>,
             lfm::Categorical<double>>
      model;

  const lfm::FactorModel<double>& factors() const {
    return std::visit([](const auto& any) -> const auto& { return any.factors(); }, model);
  }
  bool is_categorical() const {
    return std::holds_alternative<lfm::Model<lfm::Categorical<double>>>(model);
  }
  /// The class's number, if it has no name.
  std::string get_class_name(std::size_t code) const {
    return code < classes.size() ? classes[code] : std::to_string(code);
  }
};

/// One for each outcome. They share their covariates and factors.
struct Predictors {
  std::vector<Source> sources;
  std::vector<Predictor> all;
  std::vector<std::string> missing_codes{};  ///< Those declared for the training file.
  std::string identifier{};                  ///< The name of its identifier column, or empty.

  /// What precedes the names of one outcome's columns in a CSV file.
  std::string get_column_prefix(const Predictor& predictor) const {
    return all.size() > 1 ? predictor.outcome + '_' : "";
  }
};

template <class F>
inline constexpr bool has_classes = std::same_as<F, lfm::Categorical<double>>;

template <class Visit>
void with_family(const std::string& name, const Visit& visit) {
  if (name == "bernoulli") {
    visit(std::type_identity<lfm::Bernoulli<double>>());
  } else if (name == "poisson") {
    visit(std::type_identity<lfm::Poisson<double>>());
  } else if (name == "categorical") {
    visit(std::type_identity<lfm::Categorical<double>>());
  } else {
    visit(std::type_identity<lfm::Gaussian<double>>());
  }
}

/// Calls `visit(loss, its name)`.
template <lfm::OutcomeFamily F, class Visit>
void with_loss(const Request& request, const Visit& visit) {
  const std::string usual = F::support.is_binary() || has_classes<F> ? "zero-one" : "squared";
  const std::string name = request.loss.empty() ? usual : request.loss;
  if (name == "zero-one" && F::support.discrete) {
    visit(lfm::ZeroOneLoss<double>(), name);
  } else if constexpr (has_classes<F>) {
    throw std::invalid_argument("classes have no order, so --loss must be zero-one");
  } else if (name == "squared") {
    visit(lfm::SquaredLoss<double>(), name);
  } else if (name == "absolute") {
    visit(lfm::AbsoluteLoss<double>(), name);
  } else if (name == "check") {
    visit(lfm::CheckLoss<double>(request.tau), std::format("{} at {}", name, request.tau));
  } else {
    throw std::invalid_argument("--loss zero-one needs an outcome of classes or counts");
  }
}

/// The first model's document, with the names of things and any further models as more keys.
inline nlohmann::json make_document(const Predictors& predictors) {
  nlohmann::json first;
  for (const Predictor& predictor : predictors.all) {
    nlohmann::json document =
        std::visit([](const auto& model) { return lfm::to_document(model); }, predictor.model);
    document["outcome"] = predictor.outcome;
    if (!predictor.classes.empty()) {
      document["classes"] = predictor.classes;
    }
    (first.is_null() ? first : first["further_outcomes"].emplace_back()) = std::move(document);
  }
  first["covariates"] = covariate_names(predictors.sources);
  for (const Source& source : predictors.sources) {
    first["columns"].push_back(source.name);
    if (!source.levels.empty()) {
      first["levels"][source.name] = source.levels;
    }
  }
  if (!predictors.missing_codes.empty()) {
    first["missing_codes"] = predictors.missing_codes;
  }
  if (!predictors.identifier.empty()) {
    first["identifier"] = predictors.identifier;
  }
  return first;
}

/// The list of names under `key`; empty if there is none.
inline std::vector<std::string> read_names(const nlohmann::json& document, const std::string& key) {
  const auto names = document.find(key);
  const bool is_list = names != document.end() && names->is_array() &&
                       std::ranges::all_of(*names, &nlohmann::json::is_string);
  return is_list ? names->get<std::vector<std::string>>() : std::vector<std::string>();
}

/// The string at the JSON pointer `path`; empty if there is none.
inline std::string read_string(const nlohmann::json& document, const char* path) {
  const nlohmann::json::json_pointer pointer(path);
  return document.contains(pointer) && document[pointer].is_string()
             ? document[pointer].get<std::string>()
             : "";
}

inline void add_saved(const nlohmann::json& document, std::vector<Predictor>& to) {
  // Loading names whatever is wrong with a document that has no family.
  with_family(read_string(document, "/family/name"),
              [&]<class F>(std::type_identity<F> /*family*/) {
                to.push_back({read_string(document, "/outcome"), read_names(document, "classes"),
                              lfm::from_document<lfm::Model<F>>(document)});
              });
}

/// Reads what `make_document` wrote to the file `path`.
inline Predictors read_predictors(const nlohmann::json& document, const std::string& path) {
  Predictors saved;
  add_saved(document, saved.all);
  saved.missing_codes = read_names(document, "missing_codes");
  saved.identifier = read_string(document, "/identifier");
  for (const nlohmann::json& further : document.value("further_outcomes", nlohmann::json())) {
    add_saved(further, saved.all);
  }
  const lfm::FactorModel<double>& factors = saved.all.front().factors();
  const nlohmann::json levels = document.value("levels", nlohmann::json());
  lfm::Index first = 0;
  for (const std::string& name : read_names(document, "columns")) {
    Source& source = saved.sources.emplace_back(name, read_names(levels, name));
    source.is_needed =
        !std::ranges::includes(factors.ignored(), std::views::iota(first, first + source.width()));
    first += source.width();
  }
  if (first != factors.covariate_count()) {
    throw std::runtime_error(path +
                             R"( does not name each covariate under "columns", as --save does)");
  }
  return saved;
}

}  // namespace analyze
