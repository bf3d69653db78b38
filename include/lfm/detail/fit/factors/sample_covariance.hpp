#pragma once

#include <functional>
#include <lfm/detail/fit/factors/estimate.hpp>
#include <numbers>

namespace lfm::detail {

/// Directions retained beyond the factors. They find a factor that the start missed, and speed up
/// the last one when the next is nearly as strong.
inline constexpr Index guard_directions = 2;

/// The covariance S that the data would be expected to have if its missing values were filled,
/// under an estimate: the E step of EM.
template <class Real>
struct ExpectedCovariance {
  /// Of the observed data under the estimate; see `SampleCovariance::deviance_offset`.
  Real deviance = 0;
  Vector<Real> mean;
  Vector<Real> variances;
  Matrix<Real> directions;  ///< W: the estimate's scoring weights, then the extra ones asked for.
  Matrix<Real> products;    ///< S W.
};

/// All that the factor fit knows of X: the columns' moments, and products with their correlation
/// matrix S, which is not formed. Rows supply one (row_covariance.hpp), and so does a given matrix
/// (given_covariance.hpp).
template <class Real>
struct SampleCovariance {
  std::string_view function_name;
  Columns<Real> columns;
  /// S W for the correlation matrix S. A missing value counts as its column's mean.
  std::function<Matrix<Real>(const Matrix<Real>&)> multiply{};
  /// Its counterpart under an estimate, when values are missing.
  std::function<ExpectedCovariance<Real>(const Estimate<Real>&, const Matrix<Real>&)> expect{};

  /// Prepares `multiply` for use by several threads at once; false if it cannot be so used.
  std::function<bool()> allow_threads = [] { return true; };

  Index size() const { return columns.size(); }

  /// The most factors that the data can carry.
  Index max_factors() const { return std::min(size(), columns.rows) - 1; }

  /// The constant c for which the mean log likelihood is -(deviance + c) / 2. The deviance is
  /// log det Var(x) + tr(Var(x)^-1 S) on the standardised scale.
  Real deviance_offset() const {
    const Vector<Real> sd = columns.select(columns.sd);
    const Real log_sd = columns.is_complete() ? sum_of_logs(sd) : sum_over(size(), [&](Index j) {
      return columns.observed(j) * std::log(sd(j));
    });
    return columns.regressor_deviance + 2 * log_sd +
           sum_entries(columns.observed) * std::log(2 * std::numbers::pi_v<Real>);
  }
};

/// The expected covariance under `estimate`, as though it were that of complete data, standardised
/// afresh. Both arguments must outlive it.
template <class Real>
SampleCovariance<Real> completed(const SampleCovariance<Real>& sample,
                                 const Estimate<Real>& estimate) {
  const ExpectedCovariance<Real> expected =
      sample.expect(estimate, make_zeros<Real>(sample.size(), 0));
  const Vector<Real> sd = compute_sqrt(expected.variances);
  SampleCovariance<Real> filled{sample.function_name, sample.columns};
  fill(filled.columns.observed, 1);
  for (Index j = 0; j < sample.size(); ++j) {
    filled.columns.mean(sample.columns[j]) +=
        sample.columns.sd(sample.columns[j]) * expected.mean(j);
    filled.columns.sd(sample.columns[j]) *= sd(j);
  }
  filled.multiply = [&, scale = compute_reciprocals(sd)](const Matrix<Real>& directions) {
    const Matrix<Real> products =
        sample.expect(estimate, multiply_entries(directions, scale)).products;
    const Index width = directions.cols();
    return multiply_entries(to_matrix(view(products).middle_cols(products.cols() - width, width)),
                            scale);
  };
  return filled;
}

/// The deviance of any estimate, in one pass.
template <class Real>
Real exact_deviance(const SampleCovariance<Real>& sample, const Estimate<Real>& estimate) {
  if (!sample.columns.is_complete()) {
    return sample.expect(estimate, make_zeros<Real>(sample.size(), 0)).deviance;
  }
  const Whitened<Real> whitened(estimate);
  const Matrix<Real> weights = whitened.weights();
  const Real explained = weights.cols() == 0 ? 0 : dot(weights, sample.multiply(weights));
  return sum_of_logs(estimate.noise) + sum_reciprocals(estimate.noise) + whitened.log_determinant -
         explained;
}

}  // namespace lfm::detail
