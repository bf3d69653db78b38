#pragma once

#include <lfm/detail/fit/data/columns.hpp>
#include <lfm/detail/fit/objective/objective.hpp>

// Outcomes that lie apart from the rest. A long tail thins out by degrees, so it is a gap that
// marks them, not their size alone.
namespace lfm::detail {

/// Up to this many outliers are taken for errors, such as a code or a misplaced decimal point, and
/// excluded. More of them are a part of the distribution, such as insurance claims, and of its
/// mean.
inline constexpr Index max_excluded_outliers = 3;

template <class Real>
Vector<Real> compute_distances(const Vector<Real>& values, Real centre) {
  return generate_vector(values.size(), [&](Index i) { return std::abs(values(i) - centre); });
}

/// The positions of the largest `sizes`, up to a twentieth of them, if they are more than four
/// times all the others, and more than `min_size`.
template <class Real>
std::vector<Index> find_beyond_gap(const Vector<Real>& sizes, Real min_size) {
  constexpr Index rows_per_outlier = 20;
  constexpr Real gap_ratio = 4;
  std::vector<Index> order =
      select_largest(sizes, make_indices(sizes.size()), sizes.size() / rows_per_outlier + 2);
  std::size_t outlier_count = order.size() - 1;
  while (outlier_count > 0 && !(sizes(order[outlier_count - 1]) >
                                std::max(gap_ratio * sizes(order[outlier_count]), min_size))) {
    --outlier_count;
  }
  order.resize(outlier_count);
  std::ranges::sort(order);
  return order;
}

/// Those `candidates` that no covariate accounts for. A rare cause, such as a mutation, makes a gap
/// too; but with its column in the regression, the other rows predict most of each residual.
template <class Real>
std::vector<Index> filter_unexplained(std::vector<Index> candidates, const Vector<Real>& residuals,
                                      const Matrix<Real>& design, const Covariates<Real>& x,
                                      const TrainingSet<Real>& data) {
  constexpr Index max_causes = 8;
  Matrix<Real> signs = make_zeros<Real>(data.size(), 1);
  Real min_residual = infinity<Real>;
  for (const Index i : candidates) {
    signs(i, 0) = std::copysign(Real(1), residuals(i));
    min_residual = std::min(min_residual, std::abs(residuals(i)));
  }
  const Matrix<Real> sums =
      x.multiply(data.rows, {}, signs, to_matrix(make_constant<Real>(data.size(), 1))).backward;
  // A cause needs two rows, one to predict the other.
  const std::vector<Index> causes = select_largest(
      generate_vector(x.cols(), [&](Index j) { return std::abs(sums(j, 0)) / x.sd(j); }), x.active,
      std::min((count(candidates) + 1) / 2, max_causes));
  // All candidates have equal influence, so that a code among them cannot hide the others' cause.
  Vector<Real> weights = data.weights;
  for (const Index i : candidates) {
    weights(i) *= square(min_residual / residuals(i));
  }
  const LeastSquares<Real> regression(side_by_side(x.gather(data.rows, causes), view(design)),
                                      weights);
  const Matrix<Real> held_out = HeldOut().compute_residuals(
      regression.basis(), regression.weighted_residuals(to_matrix(residuals)));
  std::erase_if(candidates, [&](Index i) {
    return std::abs(held_out(i, 0)) < std::sqrt(weights(i)) * std::abs(residuals(i)) / 2;
  });
  return candidates;
}

/// The positions of the outcomes that a regression on the scores misses by far more than all
/// others, and that no covariate explains.
template <class Real>
std::vector<Index> find_outcome_outliers(const Objective<Real>& objective,
                                         const Covariates<Real>& x, const TrainingSet<Real>& data) {
  constexpr Index min_residual_rows = 12;
  const Index n = data.size();
  const std::optional<StabilisedOutcome<Real>> outcome = objective.stabilise(data);
  if (!outcome || n < data.design.cols() + min_residual_rows) {
    return {};
  }
  const Vector<Real>& y = outcome->values;
  const Vector<Real> deviations = compute_distances(y, quantile_of(y, 0.5));
  if (!outcome->min_residual && sum_over(n, [&](Index i) { return deviations(i) > 0; }) < n / 2) {
    return {};  // An outcome that is mostly one value has no scale by which to judge.
  }
  // Those far from the median have no weight in the regression, which they would otherwise bias.
  Vector<Real> weights = data.weights;
  for (const Index i : find_beyond_gap<Real>(deviations, 0)) {
    weights(i) = 0;
  }
  const Matrix<Real> design = side_by_side(data.design, view(outcome->exposure));
  const Vector<Real> residuals = plus_scaled(
      y, -1, linear_predictor(design, LeastSquares<Real>(design, weights).coefficients(y)));
  const std::vector<Index> candidates = find_beyond_gap(
      compute_distances<Real>(residuals, 0),
      outcome->min_residual.value_or(sum_entries(deviations) / static_cast<Real>(n)));
  return candidates.empty() ? candidates
                            : filter_unexplained(candidates, residuals, design, x, data);
}

}  // namespace lfm::detail
