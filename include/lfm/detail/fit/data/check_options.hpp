#pragma once

#include <algorithm>
#include <lfm/estimation/options.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace lfm::detail {

/// Throws if an option is set that the estimator does not use. `used` names those that it does,
/// apart from the weights and frequencies, which all use.
template <class Scalar>
void reject_unused(std::string_view function_name, const FitOptions<Scalar>& options,
                   std::string_view used) {
  const FitOptions<Scalar> defaults;
  for (const auto& [name, is_set] : std::initializer_list<std::pair<std::string_view, bool>>{
           {"factors", options.factors.has_value()},
           {"direct_effects", !options.direct_effects},
           {"regressors", !options.regressors.empty()},
           {"offset", options.offset.has_value()},
           {"groups", !options.groups.empty()},
           {"noise_floor", options.noise_floor != defaults.noise_floor},
           {"tolerance", options.tolerance != defaults.tolerance},
           {"max_iterations", options.max_iterations != defaults.max_iterations},
           {"starts", options.starts.has_value()},
           {"criterion", options.criterion != defaults.criterion},
           {"max_factors", options.max_factors.has_value()},
           {"warm_start", options.warm_start.has_value()},
           {"progress", static_cast<bool>(options.progress)},
           {"network", options.network != defaults.network},
           {"exclude_outliers", !options.exclude_outliers}}) {
    if (is_set && !join(' ', used, ' ').contains(join(' ', name, ' '))) {
      invalid(function_name, "the option ", name, " is set, but does not apply to this call");
    }
  }
}

/// The options of every estimator of factors.
inline constexpr std::string_view factor_options =
    "factors groups noise_floor tolerance max_iterations starts criterion max_factors warm_start "
    "progress";

/// The regressors, then the offset.
template <class Scalar>
std::vector<Index> outside_factors(const FitOptions<Scalar>& options) {
  std::vector<Index> columns = options.regressors;
  if (options.offset) {
    columns.push_back(*options.offset);
  }
  return columns;
}

template <class Scalar>
void check_options(std::string_view function_name, const FitOptions<Scalar>& options,
                   Index covariates) {
  const auto check_range = [&](std::string_view name, double value, double lower, double upper) {
    if (!(value >= lower && value < upper)) {
      invalid(function_name, name, " is ", value, " but must be at least ", lower, " and below ",
              upper);
    }
  };
  if (covariates <= 0 || covariates > std::numeric_limits<int>::max()) {
    invalid(function_name, "X has ", covariates, " columns but needs from 1 to 2^31 - 1");
  }
  check_at_least(function_name, "factors", options.factors.value_or(0), 0);
  if (options.factors.value_or(0) >= covariates) {
    invalid(function_name, "factors is ", options.factors.value_or(0), " but must be below the ",
            covariates, " covariates of X");
  }
  check_range("noise_floor", options.noise_floor, 1e-12, 1);
  check_range("tolerance", options.tolerance, 0, infinity<double>);
  check_at_least(function_name, "max_iterations", options.max_iterations, 1);
  check_at_least(function_name, "starts", options.starts.value_or(1), 1);
  check_at_least(function_name, "max_factors", options.max_factors.value_or(0), 0);
  const auto is_weight = [](Scalar weight) { return weight >= 0 && std::isfinite(weight); };
  check_entries(function_name, "weights", view(options.weights), is_weight,
                "must be finite and not negative");
  check_entries(function_name, "frequencies", view(options.frequencies), is_weight,
                "must be finite and not negative");
  std::vector<Index> outside = outside_factors(options);
  for (const Index j : outside) {
    check_covariate(function_name, j == options.offset ? "offset" : "regressors", j, covariates);
  }
  std::ranges::sort(outside);
  for (std::size_t i = 1; i < outside.size(); ++i) {
    if (outside[i] == outside[i - 1]) {
      invalid(function_name, "column ", outside[i], " is named twice among regressors and offset");
    }
  }
  if (options.warm_start) {
    check_size(function_name, "warm_start", options.warm_start->covariate_count(), "covariates",
               covariates, "column of X");
  }
  for (const Index width : options.network.hidden) {
    check_at_least(function_name, "a width in network.hidden", width, 1);
  }
  check_range("network.held_out", options.network.held_out, 0.01, 0.9);
  check_range("network.learning_rate", options.network.learning_rate, 1e-9, 10);
  check_at_least(function_name, "network.max_epochs", options.network.max_epochs, 1);
}

/// A number that tells two models apart.
template <class Scalar>
double fingerprint_of(const FactorModel<Scalar>& factors) {
  return static_cast<double>(Access::state(factors)->signal.log_determinant);
}

/// What the ranks of one fit must agree on. An absent option is -1.
template <class Scalar>
std::vector<std::pair<std::string_view, double>> shared_settings(const FitOptions<Scalar>& options,
                                                                 Index covariates) {
  const auto to_double = [](auto value) { return static_cast<double>(value); };
  const auto digest = [&](const std::vector<Index>& list) {
    double sum = 0;
    for (const Index entry : list) {
      sum = std::fmod(sum * 8191 + to_double(entry + 1), 1e9);
    }
    return sum;
  };
  const auto& start = options.warm_start;
  return {{"the number of columns of X", to_double(covariates)},
          {"factors", to_double(options.factors.value_or(-1))},
          {"direct_effects", to_double(options.direct_effects)},
          {"regressors", digest(options.regressors)},
          {"offset", to_double(options.offset.value_or(-1))},
          {"noise_floor", options.noise_floor},
          {"tolerance", options.tolerance},
          {"max_iterations", to_double(options.max_iterations)},
          {"starts", to_double(options.starts.value_or(-1))},
          {"criterion", to_double(options.criterion)},
          {"max_factors", to_double(options.max_factors.value_or(-1))},
          {"warm_start", start ? fingerprint_of(*start) : -1},
          {"network.hidden", digest(options.network.hidden)},
          {"network.activation", to_double(options.network.activation)},
          {"network.held_out", options.network.held_out},
          {"network.learning_rate", options.network.learning_rate},
          {"network.max_epochs", to_double(options.network.max_epochs)},
          {"network.seed", to_double(options.network.seed)},
          {"exclude_outliers", to_double(options.exclude_outliers)},
          // Each rank repeats the small algebra, which has to round the same way on all of them.
          {"the processor's vector width", to_double(vector_width())}};
}

}  // namespace lfm::detail
