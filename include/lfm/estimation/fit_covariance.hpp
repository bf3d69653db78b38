#pragma once

#include <lfm/detail/fit/factors/robust_estimator.hpp>
#include <lfm/estimation/fit_factors.hpp>
#include <lfm/model/model.hpp>
#include <numeric>

namespace lfm {

/// Fits a factor model as a forecast of the covariance, such as that of returns for a portfolio.
/// Outlying entries get little weight, the loadings are shrunk towards each other, and the noise
/// includes their error. By default there are 15 factors, or a quarter of the rows or columns if
/// that is fewer. An iteration costs O(n k d).
///
/// \code
/// auto today = lfm::fit_covariance(returns, {.weights = half_life,
///                                            .warm_start = yesterday.model});
/// \endcode
template <class X>
  requires Observations<X, typename X::Scalar>
FactorFit<typename X::Scalar> fit_covariance(const X& x,
                                             const FitOptions<typename X::Scalar>& options = {}) {
  using Scalar = typename X::Scalar;
  auto [model, summary] = detail::with_dataset(
      "fit_covariance", x, options, "factors noise_floor max_iterations warm_start progress",
      [&](detail::Dataset<Scalar>& data) {
        return detail::RobustEstimator<Scalar>(data, options).fit();
      });
  return {std::move(model), std::move(summary)};
}

/// Gives a portfolio's k weights from a model of the returns.
template <class Rule, class Scalar>
concept PortfolioRule =
    std::is_invocable_r_v<Vector<Scalar>, const Rule&, const FactorModel<Scalar>&>;

/// The variance that the `rule`'s portfolio has on rows that it was not fitted to. Each of five
/// runs of rows, of equal weight, is left out of `fit_covariance` in turn. A model's own figure is
/// too low for any portfolio that was optimised on it.
///
/// \code
/// double variance = lfm::held_out_risk(returns, [](const lfm::FactorModel<double>& model) {
///   Eigen::VectorXd w = lfm::CovarianceOperator(model).solve(Eigen::VectorXd::Ones(k));
///   return Eigen::VectorXd(w / w.sum());
/// });
/// \endcode
template <detail::Dense X, PortfolioRule<typename X::Scalar> Rule>
[[nodiscard]] typename X::Scalar held_out_risk(const X& x, const Rule& rule,
                                               const FitOptions<typename X::Scalar>& options = {}) {
  using Scalar = typename X::Scalar;
  constexpr std::string_view function_name = "held_out_risk";
  constexpr Index run_count = 5;
  const Index n = x.rows();
  if (options.warm_start) {
    detail::invalid(function_name,
                    "warm_start must not be set, because it would leak the held-out rows");
  }
  const auto get_or_ones = [&](std::string_view name,
                               const Vector<Scalar>& values) -> Vector<Scalar> {
    detail::check_size(function_name, name, values.size() > 0 ? values.size() : n, "entries", n,
                       "row of X");
    return values.size() > 0 ? values : Vector<Scalar>::Ones(n);
  };
  const Vector<Scalar> counts = get_or_ones("frequencies", options.frequencies);
  const Vector<Scalar> weights = counts.cwiseProduct(get_or_ones("weights", options.weights));
  detail::check_at_least(function_name, "the number of rows that count",
                         static_cast<Index>((weights.array() > 0).count()), 2 * run_count);
  const auto& rows = detail::in_memory(x);
  Vector<Scalar> squares(n);
  Vector<double> prefix_sums(n);
  std::exclusive_scan(weights.begin(), weights.end(), prefix_sums.begin(), 0.0);
  const auto find_start = [&](Index run) {
    const double cumulative_weight =
        static_cast<double>(weights.sum()) * static_cast<double>(run) / run_count;
    return run == run_count
               ? n
               : static_cast<Index>(std::ranges::lower_bound(prefix_sums, cumulative_weight) -
                                    prefix_sums.begin());
  };
  for (Index run = 0; run < run_count; ++run) {
    const Index first = find_start(run);
    const Index size = find_start(run + 1) - first;
    FitOptions<Scalar> training_options = options;
    training_options.frequencies = counts;
    training_options.frequencies.segment(first, size).setZero();
    const FactorModel<Scalar> factors = fit_covariance(rows, training_options).model;
    const Vector<Scalar> portfolio = rule(factors);
    detail::check_size(function_name, "the rule's result", portfolio.size(), "weights", x.cols(),
                       "column of X");
    detail::check_finite(function_name, "the rule's weight", detail::view(portfolio));
    // The return less its expected value, whose distribution also covers the missing values.
    const auto deviation = Model(factors, Gaussian<Scalar>(0),
                                 Linear<Scalar>(Vector<Scalar>::Zero(factors.factor_count())))
                               .with_direct_effects(portfolio)
                               .predictive(rows.middleRows(first, size));
    squares.segment(first, size) = deviation.mean().cwiseAbs2() + deviation.variance();
  }
  return weights.dot(squares) / weights.sum();
}

}  // namespace lfm
