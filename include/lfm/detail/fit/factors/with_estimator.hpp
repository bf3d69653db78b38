#pragma once

#include <lfm/detail/fit/factors/factor_estimator.hpp>
#include <lfm/detail/fit/factors/given_covariance.hpp>
#include <string_view>

namespace lfm::detail {

/// Returns `work(estimator)` for rows or a `Covariance`. `used` names the options that apply.
template <class X, class Work, class Scalar = typename X::Scalar>
auto with_estimator(std::string_view function_name, const X& x, const FitOptions<Scalar>& options,
                    std::string_view used, const Work& work) {
  if constexpr (!Observations<X, Scalar>) {
    reject_unused(function_name, options, used);
    check_options(function_name, options, x.cols());
    if (options.weights.size() + options.frequencies.size() + count(options.groups) > 0) {
      invalid(function_name,
              "weights, frequencies and groups apply to rows, and a Covariance has none");
    }
    FactorEstimator<Scalar> estimator(
        given_covariance(function_name, x.matrix(), x.rows(), x.mean(), options.noise_floor),
        options);
    return work(estimator);
  } else {
    return with_dataset(function_name, x, options, used, [&](Dataset<Scalar>& data) {
      FactorEstimator<Scalar> estimator(data, options);
      return work(estimator);
    });
  }
}

}  // namespace lfm::detail
