#pragma once

#include <lfm/detail/core/linalg/kernels/exp.hpp>
#include <lfm/detail/core/linalg/parallel.hpp>
#include <lfm/detail/core/numerics/quadrature.hpp>

// The mean of logistic(eta) for a normal eta, by the trapezoid rule. Its error is set by the
// logistic's poles, and its equal steps turn each exponential into a multiplication.

namespace lfm::detail {

template <class Real>
Real logistic_step(Real sd) {
  return 1 / std::sqrt(Real(1.6) + Real(2.6) * square(sd));
}

/// Calls `visit(weight, p)` on nodes that average functions of p = logistic(eta) over a normal eta
/// with a mean of at most 0, to about 1e-13 of their size.
template <class Real, class Visit>
void for_each_logistic_node(Normal<Real> eta, const Visit& visit) {
  if (eta.sd == 0) {
    visit(Real(1), logistic(eta.mean));
    return;
  }
  const Real step = logistic_step(eta.sd);
  const Real peak = std::min(eta.sd, -eta.mean / eta.sd);
  const Real first = std::min(peak, Real(30)) - Real(7.6) - std::min(peak, Real(0.5));
  const auto nodes = static_cast<Index>(Real(16.2) / step);
  Real weight = step * normal_density(first);
  Real ratio = std::exp(-step * (first + step / 2));
  Real odds = std::exp(eta.mean + eta.sd * first);
  const Real ratio_decay = std::exp(-step * step);
  const Real odds_growth = std::exp(eta.sd * step);
  for (Index node = 0; node <= nodes; ++node) {
    visit(weight, odds / (1 + odds));
    weight *= ratio;
    ratio *= ratio_decay;
    odds *= odds_growth;
  }
}

/// Beyond this standard deviation of eta the equal steps are too many.
inline constexpr int widest_logistic_grid = 30;

/// P(y = 0) and P(y = 1) when the logit is normal.
template <class Real>
Tails<Real> logistic_normal(Normal<Real> eta) {
  const Normal<Real> rarer{-std::abs(eta.mean), eta.sd};
  Real rare = 0;
  if (eta.mean == 0) {
    rare = Real(0.5);
  } else if (eta.sd > widest_logistic_grid) {
    rare = normal_expectation<Real>(logistic<Real>, rarer, Real(1e-12),
                                    breaks_around(Real(0), Real(1)), 38)
               .value;
  } else {
    for_each_logistic_node(rarer, [&](Real weight, Real p) { rare += weight * p; });
  }
  return eta.mean > 0 ? Tails<Real>{rare, 1 - rare} : Tails<Real>{1 - rare, rare};
}

/// The probability of the rarer outcome, for a logit in each lane, on one grid from `first`.
template <class Real>
struct LogisticNormalKernel {
  static constexpr Real first = Real(-7.6);
  static constexpr int nodes_per_division = 8;

  View<const Real> logits;  ///< Their means and standard deviations.
  Real step;
  const Vector<Real>& weights;
  Real* rare;

  template <int Lanes>
  LFM_INLINE void run() const {
    using S = Simd<Real, Lanes>;
    using Vec = typename S::Vec;
    for (Index next = 0; next < logits.rows; next += Lanes) {
      const Index offset = std::min(next, logits.rows - Lanes);
      Vec odds;
      Vec sd;
      S::load(odds, &logits(offset, 0));
      S::load(sd, &logits(offset, 1));
      S::limit_magnitude(odds, 700);
      odds -= first * sd;
      Vec growth = step * sd;
      exp_of_minus_abs<Real, Lanes>(odds);
      exp_of_minus_abs<Real, Lanes>(growth);
      growth = 1 / growth;
      Vec sum{};
      for (Index node = 0; node < weights.size(); node += nodes_per_division) {
        Vec numerator{};
        Vec denominator = numerator + 1;
        LFM_UNROLL for (int j = 0; j < nodes_per_division; ++j) {
          numerator += odds * (numerator + weights(node + j) * denominator);
          denominator += odds * denominator;
          odds *= growth;
        }
        sum += numerator / denominator;
      }
      S::store(rare + offset, sum);
    }
  }
};

/// The probability of the rarer outcome for each row of `logits`, a mean and a standard deviation.
template <class Real>
Vector<Real> compute_rare_probabilities(View<const Real> logits) {
  using Kernel = LogisticNormalKernel<Real>;
  const Real max_sd = *std::max_element(&logits(0, 1), &logits(0, 1) + logits.rows);
  const Real step = logistic_step(max_sd);
  const Vector<Real> weights = generate_vector(
      round_up(static_cast<Index>((Real(15.4) + max_sd) / step) + 1, Kernel::nodes_per_division),
      [&](Index j) { return step * normal_density(Kernel::first + static_cast<Real>(j) * step); });
  Vector<Real> rare(logits.rows);
  dispatch<Real>(Kernel{logits, step, weights, rare.data()}, logits.rows);
  return rare;
}

/// `logistic_normal` for many logits at once. Each row goes in as a mean and a variance, and comes
/// out as P(y = 0) and P(y = 1). Only the rows that the shared grid suits reach the kernel.
template <class Real>
void logistic_normals(View<Real> rows) {
  constexpr Real max_sd = 4;
  constexpr Real max_mean = 600;
  const auto convert = [&](Range chunk) {
    Matrix<Real> logits(chunk.size, 2);
    std::vector<Index> indices;
    indices.reserve(static_cast<std::size_t>(chunk.size));
    for (Index i = chunk.first; i < chunk.end(); ++i) {
      const Normal<Real> eta{rows(i, 0), std::sqrt(rows(i, 1))};
      if (eta.sd > 0 && eta.sd <= max_sd && eta.mean != 0 && std::abs(eta.mean) < max_mean) {
        logits(count(indices), 0) = eta.mean;
        logits(count(indices), 1) = eta.sd;
        indices.push_back(i);
      } else {
        const auto [zero, one] = logistic_normal(eta);
        rows(i, 0) = zero;
        rows(i, 1) = one;
      }
    }
    if (indices.empty()) {
      return;
    }
    const Vector<Real> rare =
        compute_rare_probabilities(view(logits).middle_rows(0, count(indices)));
    for (Index r = 0; const Index i : indices) {
      // Indexing, since a branch on the sign would be mispredicted for every other row.
      const Index rare_column = logits(r, 0) < 0 ? 1 : 0;
      rows(i, rare_column) = rare(r);
      rows(i, 1 - rare_column) = 1 - rare(r++);
    }
  };
  parallel_for(Split(rows.rows, 200), [&](Range part) { for_each_piece(part, 1024, convert); });
}

}  // namespace lfm::detail
