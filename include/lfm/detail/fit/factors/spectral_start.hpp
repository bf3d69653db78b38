#pragma once

#include <lfm/detail/fit/factors/eigenpairs.hpp>

// With a fraction p of the values observed and the rest set to their means, the correlation matrix
// is p S + (1 - p) I (Lounici 2014). Its eigenvectors show all factors at once. EM from no loadings
// sees only p^2 S, and where p is small it stalls before it finds any.
namespace lfm::detail {

template <class Real>
struct SpectralStart {
  Estimate<Real> estimate;  ///< With the strongest factors first.
  Index factors = 0;        ///< How many of them stand above the noise.
};

/// For up to `settings.factors` factors. `independence` is the effective fraction of the rows.
template <class Real>
SpectralStart<Real> compute_spectral_start(const SampleCovariance<Real>& sample,
                                           Settings<Real> settings, Real independence) {
  constexpr Real max_passes = 12;
  constexpr Real min_noise = Real(0.1);  // The rescaled loadings can exceed a column's variance.
  const Columns<Real>& columns = sample.columns;
  const Index k = columns.size();
  const Vector<Real> scale = compute_reciprocals(compute_sqrt(columns.observed));
  SampleCovariance<Real> filled{sample.function_name, columns};
  fill(filled.columns.observed, 1);
  filled.multiply = [&](const Matrix<Real>& directions) {
    return multiply_entries(sample.multiply(multiply_entries(directions, scale)), scale);
  };
  // The gap between the eigenvalues narrows with p, so the passes grow as 1 / p.
  settings.max_iterations =
      static_cast<Index>(std::min(1 + 1 / columns.observed_fraction(), max_passes));
  Eigenpairs<Real> pairs = leading_eigenpairs(filled, settings);
  const Index d = std::min(settings.factors, count_entries_above(pairs.values, 1));
  Matrix<Real> loadings = multiply_entries(
      scale_columns(
          truncate_matrix(std::move(pairs.scaled_vectors), k, d),
          generate_vector(d, [&](Index c) { return std::sqrt(1 - 1 / pairs.values(c)); })),
      scale);
  Vector<Real> noise = compute_residual_variances(loadings, min_noise);
  const Real edge = noise_edge(filled.columns, independence);
  return {{make_zeros<Real>(k), std::move(loadings), std::move(noise)},
          std::min(d, count_entries_above(pairs.values, edge))};
}

}  // namespace lfm::detail
