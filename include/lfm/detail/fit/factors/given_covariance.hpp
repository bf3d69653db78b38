#pragma once

#include <lfm/detail/core/linalg/ldl.hpp>
#include <lfm/detail/fit/data/duplicates.hpp>
#include <lfm/detail/fit/factors/sample_covariance.hpp>

namespace lfm::detail {

/// Throws unless `matrix` is a correlation matrix up to `slack`. The check is cubic, so above 1,000
/// covariates it covers each pair and each diagonal block of that size.
template <class Real>
void check_semidefinite(std::string_view function_name, const Matrix<Real>& matrix, Real slack) {
  constexpr Index max_block_size = 1000;
  const Real* const entries = matrix.data();
  bool valid =
      sum_over(matrix.size(), [&](Index i) { return !(std::abs(entries[i]) <= 1 + slack); }) == 0;
  for_each_piece({0, matrix.rows()}, max_block_size, [&](Range part) {
    Matrix<Real> block =
        to_matrix(view(matrix).block(part.first, part.first, part.size, part.size));
    add_scaled(writable(block).diagonal(), 1, make_constant(part.size, slack));
    const Ldl<Real> factors{writable(block)};
    factors.factor();
    valid = valid && factors.has_pivots_above([](Index) { return Real(0); });
  });
  if (!valid) {
    out_of_domain(function_name,
                  "the covariance matrix has a negative eigenvalue but must be positive ",
                  "semidefinite; pairwise deletion and coarse rounding can cause that");
  }
}

/// The sample covariance of `n` rows that are known only by their `covariance` and `mean`.
template <class Scalar, class Real = Wide<Scalar>>
SampleCovariance<Real> given_covariance(std::string_view function_name,
                                        const Matrix<Scalar>& covariance, Index n,
                                        const Vector<Scalar>& mean, double noise_floor) {
  constexpr Real min_slack = Real(1e-6);  // Accepts a matrix that was stored in single precision.
  const Index k = covariance.cols();
  Moments<Real> moments{static_cast<Real>(n),
                        n,
                        false,
                        make_constant<Real>(k, 1),
                        make_constant(k, static_cast<Real>(n)),
                        to_vector<Real>(mean),
                        to_vector<Real>(view(covariance).diagonal()),
                        make_zeros<Real>(k, 0)};
  SampleCovariance<Real> sample{
      function_name, classify_columns<Scalar>(function_name, std::move(moments), noise_floor)};
  const Columns<Real>& columns = sample.columns;
  const auto correlations = [&]() -> Matrix<Real> {
    return generate_matrix(columns.size(), columns.size(), [&](Index i, Index j) {
      return covariance(columns[std::max(i, j)], columns[std::min(i, j)]) / columns.sd(columns[i]) /
             columns.sd(columns[j]);
    });
  };
  Matrix<Real> matrix = correlations();
  check_semidefinite(function_name, matrix, std::max(min_slack, 64 * Real{epsilon<Scalar>}));

  const Real distance = std::sqrt(square(Real(duplicate_distance)) + 8 * Real{epsilon<Scalar>});
  Random random(5);
  Matrix<Real> probes = normal_matrix<Real>(columns.size(), min_signature_length, random);
  scale_entries(probes, 1 / std::sqrt(static_cast<Real>(columns.size())));
  const std::vector<Duplicate> copies =
      find_duplicates(product(matrix, probes), 2 * distance, [&](Duplicate pair) {
        return std::abs(matrix(pair.column, pair.original)) >= 1 - square(distance) / 2;
      });
  sample.columns.exclude_duplicates(copies);
  sample.multiply = [matrix = copies.empty() ? std::move(matrix) : correlations()](
                        const Matrix<Real>& directions) { return product(matrix, directions); };
  return sample;
}

}  // namespace lfm::detail
