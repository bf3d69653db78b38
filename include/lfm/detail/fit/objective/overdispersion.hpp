#pragma once

#include <lfm/detail/core/linalg/operations.hpp>
#include <lfm/detail/core/linalg/parallel.hpp>
#include <lfm/model/poisson.hpp>

// Counts that vary more than Poisson ones. Pearson's statistic sets how much more, so that the
// predicted variance is right whatever their true distribution is. The likelihood then divides that
// between normal noise in eta and extra zeros, each of which must lower BIC.
namespace lfm::detail {

template <class Real>
struct FittedCount {
  Real value;
  Real weight;
  Real mean;
  Real eta_variance;  ///< Already accounted for.
};

template <class Real>
struct Overdispersion {
  Real noise = 0;  ///< The variance of the noise in eta.
  Real extra_zeros = 0;
};

template <class Real>
Overdispersion<Real> estimate_overdispersion(const std::vector<FittedCount<Real>>& counts) {
  constexpr Real max_excess = 12;
  constexpr Index max_rows = 20000;    // Two parameters need no more.
  constexpr Real min_bic_rows = 1000;  // Fewer rows pay the penalty of this many.
  Real total_weight = 0;
  bool has_zeros = false;
  for (const FittedCount<Real>& row : counts) {
    total_weight += row.weight;
    has_zeros = has_zeros || row.value == 0;
  }
  // Var(y) = mean + mean^2 (e^(variance of eta + excess) - 1), with excess = noise - log(1 -
  // zeros).
  const auto compute_pearson_gap = [&](Real excess) {
    Real gap = total_weight;
    for (const auto& [value, weight, mean, eta_variance] : counts) {
      gap -=
          weight * square(value - mean) / (mean * (1 + mean * std::expm1(eta_variance + excess)));
    }
    return gap;
  };
  const Real excess = find_root<Real>(compute_pearson_gap, 0, Real(0.1), 0, max_excess);
  const Index stride = count(counts) / max_rows + 1;
  const auto compute_deviance = [&](Overdispersion<Real> extra) {
    Vector<Real> terms = make_zeros<Real>((count(counts) + stride - 1) / stride);
    parallel_each(terms.size(), 4000, [&](Index term) {
      const FittedCount<Real>& row = counts[static_cast<std::size_t>(term * stride)];
      const Real variance = row.eta_variance + extra.noise;
      const Normal<Real> eta{std::log(row.mean) - variance / 2, std::sqrt(variance)};
      terms(term) =
          -2 * row.weight * Poisson<Real>(extra.extra_zeros).marginal(eta).log_density(row.value);
    });
    return sum_entries(terms);
  };
  const auto divide_excess = [&](Real fraction) {
    return Overdispersion<Real>{(1 - fraction) * excess, -std::expm1(-fraction * excess)};
  };
  const auto evaluate = [&](Real fraction) { return compute_deviance(divide_excess(fraction)); };
  const Real penalty = std::log(std::max(total_weight, min_bic_rows));
  Point<Real> best{0, excess > 0 ? evaluate(0) : infinity<Real>};
  if (excess > 0 && has_zeros) {
    const Point<Real> with_zeros =
        minimise<Real>(evaluate, 0, {Real(0.5), evaluate(Real(0.5))}, 1, Real(0.01));
    best = with_zeros.value + penalty < best.value ? with_zeros : best;
  }
  return best.value + penalty < compute_deviance({}) ? divide_excess(best.at)
                                                     : Overdispersion<Real>();
}

}  // namespace lfm::detail
