#pragma once

#include <lfm/detail/core/numerics/special.hpp>
#include <lfm/estimation/fit_factors.hpp>

namespace lfm {

/// The test of d factors against an unrestricted covariance.
struct LikelihoodRatioTest {
  double chi_square;         ///< With Bartlett's correction.
  Index degrees_of_freedom;  ///< ((k - d)^2 - k - d) / 2.
  double p_value;            ///< Small when d factors are too few.
};

/// Tests a model fitted to `x`, which must be complete, with more rows than covariates and at most
/// 4,096 of those, since the alternative is a k x k matrix. Of the options it takes only weights
/// and frequencies.
template <FitInput X>
[[nodiscard]] LikelihoodRatioTest likelihood_ratio_test(
    const X& x, const FactorModel<typename X::Scalar>& fitted,
    const FitOptions<typename X::Scalar>& options = {}) {
  using Real = detail::Wide<typename X::Scalar>;
  constexpr std::string_view where = "likelihood_ratio_test";
  return detail::with_estimator(
      where, x, options, "", [&](const auto& estimator) -> LikelihoodRatioTest {
        const detail::SampleCovariance<Real>& sample = estimator.sample();
        detail::check_size(where, "X", x.cols(), "columns", fitted.covariate_count(), "covariate");
        const Index k = sample.size();
        const Index d = fitted.factor_count();
        const Index degrees = ((k - d) * (k - d) - k - d) / 2;
        if (!sample.columns.is_complete() || k >= sample.columns.rows || k > 4096 || degrees <= 0) {
          detail::invalid(
              where, "X has ", sample.columns.rows, " rows and ", k, " covariates, and the model ",
              d, " factors; the test needs no missing values, more rows than covariates, at most ",
              "4096 covariates and (k - d)^2 > k + d");
        }
        Matrix<Real> correlations = sample.multiply(Matrix<Real>::Identity(k, k));
        const detail::Ldl<Real> factors{detail::writable(correlations)};
        factors.factor();
        if (!factors.has_pivots_above([](Index) { return Real(1e-13); })) {
          detail::out_of_domain(
              where, "the columns of X are linearly dependent, so the test does not exist");
        }
        const Real misfit =
            detail::exact_deviance(sample, detail::standardise(fitted, sample.columns)) -
            factors.log_determinant() - static_cast<Real>(k);
        const Real bartlett =
            sample.columns.observations - static_cast<Real>(2 * k + 4 * d + 11) / 6;
        const auto chi_square = static_cast<double>(std::max(bartlett * misfit, Real(0)));
        return {chi_square, degrees,
                detail::gamma_tails(static_cast<double>(degrees) / 2, chi_square / 2).upper};
      });
}

}  // namespace lfm
