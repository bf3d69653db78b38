#pragma once

#include <lfm/detail/model/ignored_columns.hpp>
#include <lfm/detail/model/signal.hpp>
#include <memory>

namespace lfm::detail {

/// The parameters of a factor model, and its signal when nothing is missing.
template <class Scalar>
struct FactorState {
  Matrix<Scalar> loadings;
  Vector<Scalar> noise_variances;
  Vector<Scalar> mean;
  Ignored ignored;
  Vector<Scalar> whitening;
  Signal<Scalar> signal;
};

/// Validates the arguments of `FactorModel`'s constructor, and decomposes the loadings.
template <class Scalar>
std::shared_ptr<const FactorState<Scalar>> make_factor_state(Matrix<Scalar> loadings,
                                                             Vector<Scalar> noise_variances,
                                                             Vector<Scalar> mean,
                                                             const std::vector<Index>& ignored,
                                                             std::vector<Duplicate> duplicates) {
  constexpr std::string_view function_name = "FactorModel";
  const Index k = loadings.rows();
  if (k == 0 || k > std::numeric_limits<int>::max()) {
    invalid(function_name, "loadings has ", k,
            " rows but needs one per covariate, from 1 to 2^31 - 1");
  }
  if (loadings.cols() >= k) {
    invalid(function_name, "loadings is ", k, " x ", loadings.cols(),
            " but needs fewer factors (columns) than covariates (rows)");
  }
  if (mean.size() == 0) {
    mean = make_zeros<Scalar>(k);
  }
  check_size(function_name, "noise_variances", noise_variances.size(), "entries", k, "covariate");
  check_size(function_name, "mean", mean.size(), "entries", k, "covariate");
  check_finite(function_name, "mean", view(mean));
  check_entries(
      function_name, "noise_variances", view(noise_variances),
      [](Scalar value) { return value > 0 && std::isfinite(value); },
      "must be positive and finite");
  Vector<Scalar> whitening = generate_vector(
      k, [variances = noise_variances.data()](Index j) { return 1 / std::sqrt(variances[j]); });
  Ignored excluded = make_ignored(function_name, k, ignored, std::move(duplicates));
  for (const Index j : excluded.columns) {
    whitening(j) = 0;
  }
  Signal<Scalar> signal(loadings, whitening);
  if (!std::isfinite(signal.log_determinant)) {
    check_finite(function_name, "loadings", view(loadings));
    out_of_domain(function_name,
                  "loadings are so large relative to noise_variances that they overflow");
  }
  return std::make_shared<const FactorState<Scalar>>(
      FactorState<Scalar>{std::move(loadings), std::move(noise_variances), std::move(mean),
                          std::move(excluded), std::move(whitening), std::move(signal)});
}

}  // namespace lfm::detail
