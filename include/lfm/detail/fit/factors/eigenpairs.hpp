#pragma once

#include <lfm/detail/fit/factors/starts.hpp>

// Principal components by block subspace iteration (Halko, Martinsson and Tropp 2011).
namespace lfm::detail {

/// The leading eigenvalues of the correlation matrix, with eigenvectors times their roots.
template <class Real>
struct Eigenpairs {
  Vector<Real> values;
  Matrix<Real> scaled_vectors;
  Status status = Status::converged;
  Index iterations = 0;
};

/// Iterates until the logarithms of the first `settings.factors` eigenvalues settle. The guard
/// directions are returned too, and fewer pairs if the rank is lower.
template <class Real>
Eigenpairs<Real> leading_eigenpairs(const SampleCovariance<Real>& sample,
                                    const Settings<Real>& settings) {
  const bool uses_full_matrix = prefers_full_matrix(sample.size(), settings.width());
  Subspace<Real> subspace(sample);
  std::vector<Real> history;
  Random random(3);
  Eigenpairs<Real> pairs{
      {}, first_start(sample, settings.width()).directions, Status::iteration_limit};
  while (pairs.status == Status::iteration_limit && pairs.iterations < settings.max_iterations) {
    if (uses_full_matrix) {
      subspace.take_full_matrix();
    } else {
      subspace.advance(with_width(std::move(pairs.scaled_vectors), settings.width(), random), {},
                       StoppingRule<Real>{history}.is_slow() ? krylov_depth : 0);
    }
    const Spectrum<Real> spectrum = symmetric_eigen(cross(subspace.root(), subspace.root()));
    const Index rank = std::min(settings.width(), count_entries_above(spectrum.values, 0));
    pairs.values = to_vector(view(spectrum.values).middle_rows(0, rank));
    pairs.scaled_vectors =
        product(view(subspace.root()), view(spectrum.vectors).middle_cols(0, rank));
    const Vector<Real> leading =
        to_vector(view(pairs.values).middle_rows(0, std::min(rank, settings.factors)));
    history.push_back(-sum_of_logs(leading));
    const Real rounding = deviance_rounding<Real> * sum_entries(leading) * sum_reciprocals(leading);
    if (!settings.should_continue(settings.factors, 0, ++pairs.iterations, not_a_number<Real>)) {
      pairs.status = Status::cancelled;
    } else if (uses_full_matrix ||
               StoppingRule<Real>{history}.has_converged(settings.tolerance, rounding)) {
      pairs.status = Status::converged;
    }
  }
  return pairs;
}

}  // namespace lfm::detail
