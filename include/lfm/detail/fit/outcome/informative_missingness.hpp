#pragma once

#include <lfm/detail/core/numerics/special.hpp>
#include <lfm/detail/fit/data/covariates.hpp>
#include <lfm/detail/fit/data/row_groups.hpp>

// The fit assumes that values are missing at random. Those under a detection limit are not, and
// then whether a value is missing predicts the outcome. The likelihood-ratio test of independence
// (Wilks 1935) compares each column's missingness across the outcome's classes or quartiles.
namespace lfm::detail {

/// The p-value for a table with the `missing` weight and the `total` weight of each stratum.
template <class Real>
double test_independence(View<const Real> missing, View<const Real> total) {
  const auto term = [](Real observed, Real expected) {
    return observed > 0 && expected > 0 ? observed * std::log(observed / expected) : 0;
  };
  const Real rate = sum_entries(missing) / sum_entries(total);
  Real half_statistic = 0;
  Index degrees_of_freedom = -1;
  for (Index s = 0; s < total.rows; ++s) {
    half_statistic +=
        term(missing[s], rate * total[s]) + term(total[s] - missing[s], (1 - rate) * total[s]);
    degrees_of_freedom += total[s] > 0 ? 1 : 0;
  }
  return degrees_of_freedom > 0 && half_statistic > 0
             ? gamma_tails(static_cast<double>(degrees_of_freedom) / 2,
                           static_cast<double>(half_statistic))
                   .upper
             : 1;
}

/// For each column of `outcomes`, the columns of X whose missingness predicts it, most significant
/// first. It takes one pass if any value is missing.
template <class Scalar, class Real>
std::vector<std::vector<Index>> find_informative_missingness(Dataset<Scalar>& data,
                                                             const Columns<Real>& columns,
                                                             const RowGroups<Real>& groups,
                                                             const Matrix<Real>& outcomes,
                                                             bool has_classes) {
  constexpr double familywise_level = 0.001;
  std::vector<std::vector<Index>> result(static_cast<std::size_t>(outcomes.cols()));
  if (columns.incomplete.empty()) {
    return result;
  }
  std::vector<Strata> strata;
  std::vector<Index> offsets{0};
  for (Index c = 0; c < outcomes.cols(); ++c) {
    const Vector<Real> outcome = to_vector(view(outcomes).col(c));
    const Index quarter =
        sum_over(outcome.size(), [&](Index i) { return !std::isnan(outcome(i)); }) / 4 + 1;
    strata.push_back(has_classes ? stratify_classes(outcome)
                                 : stratify_values(outcome, quarter, quarter));
    offsets.push_back(offsets.back() + strata.back().size);
  }
  // A column for each covariate and one for the totals, with the strata of each outcome in turn.
  const Index k = data.cols();
  const Real scale = groups.repeats.compute_weight_scale() * static_cast<Real>(groups.independence);
  const Matrix<Real> table =
      data.sum_over_rows(offsets.back(), k + 1, 2, columns.panel_use(),
                         [&](const Block<Scalar>& panel, View<Real> sums) {
                           const MissingPattern<Scalar> missing = columns.missing_in(panel);
                           for (std::size_t c = 0; c < strata.size(); ++c) {
                             for (Index i = 0; i < panel.rows(); ++i) {
                               const Index row = data.first_row() + panel.first_row() + i;
                               const Index stratum = offsets[c] + strata[c][row];
                               const Real weight = std::isnan(outcomes(row, static_cast<Index>(c)))
                                                       ? 0
                                                       : scale * groups.repeats.weights(row);
                               sums(stratum, k) += weight;
                               for (const int j : missing[i]) {
                                 sums(stratum, j) += weight;
                               }
                             }
                           }
                         });
  for (std::size_t c = 0; c < strata.size(); ++c) {
    const View<const Real> counts = view(table).middle_rows(offsets[c], strata[c].size);
    Vector<Real> evidence = make_zeros<Real>(k);
    for (const int j : columns.incomplete) {
      const double p_value = test_independence(counts.col(j), counts.col(k));
      evidence(j) = -p_value;
      if (p_value * static_cast<double>(columns.incomplete.size()) < familywise_level) {
        result[c].push_back(j);
      }
    }
    result[c] = select_largest(evidence, result[c], k);
  }
  return result;
}

}  // namespace lfm::detail
