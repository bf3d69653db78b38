#pragma once

#include "support/models.hpp"

// The simulated problems of the estimator checks and the regression tests of the default fit.
namespace lfm::test {

/// Rows with N(0, 1) factors and noise.
struct FactorRows {
  MatrixXd x;
  MatrixXd factors;
  MatrixXd noise;
  VectorXd index;  ///< The sum of the factors over sqrt(d), with unit variance.
};

inline FactorRows draw_factor_rows(Index n, const MatrixXd& loadings, Random& random) {
  FactorRows rows{{}, normals(n, loadings.cols(), random), normals(n, loadings.rows(), random), {}};
  rows.x = detail::outer<double>(rows.factors, loadings) + rows.noise;
  rows.index =
      rows.factors.rowwise().sum() / std::sqrt(std::max(static_cast<double>(loadings.cols()), 1.0));
  return rows;
}

/// A family of the user's own.
struct ExponentialFamily {
  using Scalar = double;
  static constexpr Support support{.lowest = 0};
  static double mean(double eta) { return std::exp(eta); }
  static double variance(double eta) { return std::exp(2 * eta); }
  static double cdf(double y, double eta) { return -std::expm1(-y / mean(eta)); }
  static double log_density(double y, double eta) { return -eta - y / mean(eta); }
};

struct LabelledRows {
  MatrixXd x;
  VectorXd y;

  LabelledRows select(const std::vector<Index>& rows) const {
    return {x(rows, Eigen::seqN(0, x.cols())), y(rows)};
  }
};

inline std::vector<Index> make_sequence(Index size) {
  return {std::from_range, std::views::iota(Index{0}, size)};
}

inline std::vector<Index> draw_permutation(Index size, Random& random) {
  std::vector<Index> order = make_sequence(size);
  for (std::size_t i = order.size(); i > 1; --i) {
    std::swap(order[i - 1], order[static_cast<std::size_t>(random.below(static_cast<Index>(i)))]);
  }
  return order;
}

inline std::vector<Index> argsort(const VectorXd& keys) {
  std::vector<Index> order = make_sequence(keys.size());
  std::ranges::stable_sort(order, {}, [&](Index i) { return keys(i); });
  return order;
}

/// Each row as often as its frequency says: all first occurrences, then all second ones, and so on.
inline std::vector<Index> expand_to_rows(const VectorXd& frequencies) {
  std::vector<Index> rows;
  for (int occurrence = 1; occurrence <= frequencies.maxCoeff(); ++occurrence) {
    for (Index i = 0; i < frequencies.size(); ++i) {
      if (frequencies(i) >= occurrence) {
        rows.push_back(i);
      }
    }
  }
  return rows;
}

inline VectorXd draw_bootstrap_frequencies(Index n, Random& random) {
  VectorXd frequencies = VectorXd::Zero(n);
  for (Index i = 0; i < n; ++i) {
    ++frequencies(random.below(n));
  }
  return frequencies;
}

/// By the number of unit exponential waiting times that fit in `mean`.
inline double draw_poisson(double mean, Random& random) {
  int events = -1;
  while (mean > 0) {
    mean += std::log(random.uniform());
    ++events;
  }
  return std::max(events, 0);
}

inline VectorXd draw_bernoulli(const VectorXd& logits, Random& random) {
  return logits.unaryExpr(
      [&](double logit) { return random.uniform() < 1 / (1 + std::exp(-logit)) ? 1.0 : 0.0; });
}

inline double compute_mse(const VectorXd& predictions, const VectorXd& y) {
  return (predictions - y).squaredNorm() / static_cast<double>(y.size());
}

/// Of class probabilities, or of one column that holds P(y = 1).
inline double compute_log_loss(const MatrixXd& probabilities, const VectorXd& labels) {
  double sum = 0;
  for (Index i = 0; i < labels.size(); ++i) {
    sum -= std::log(probabilities.cols() == 1 ? std::abs(1 - labels(i) - probabilities(i))
                                              : probabilities(i, static_cast<Index>(labels(i))));
  }
  return sum / static_cast<double>(labels.size());
}

/// The probability mass of the central `level` interval that each outcome falls in, on average. For
/// a discrete outcome it is that of the randomised probability integral transform (Czado, Gneiting
/// and Held 2009), which a calibrated model meets exactly.
template <class Batch>
double compute_coverage(const Batch& predictive, const VectorXd& y, bool is_discrete,
                        double level = 0.9) {
  const double low = (1 - level) / 2;
  double covered = 0;
  for (Index i = 0; i < y.size(); ++i) {
    const auto distribution = predictive[i];
    const double upper = distribution.cdf(y(i));
    const double lower = is_discrete ? distribution.cdf(y(i) - 1) : upper;
    covered += upper > lower ? std::max(std::min(upper, 1 - low) - std::max(lower, low), 0.0) /
                                   (upper - lower)
                             : (upper > low && upper < 1 - low ? 1 : 0);
  }
  return covered / static_cast<double>(y.size());
}

inline const OutcomeSummary& get_outcome_summary(const FitSummary& summary) {
  return summary.outcome.value();
}

}  // namespace lfm::test
