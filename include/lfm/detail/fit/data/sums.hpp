#pragma once

#include <algorithm>
#include <cmath>
#include <lfm/detail/core/linalg/tall.hpp>
#include <lfm/detail/model/ignored_columns.hpp>
#include <utility>
#include <vector>

// Columns that are exact sums of others, such as subtotals. They are duplicates with several
// originals, which signatures cannot show; the Cholesky factor of the correlations does.
namespace lfm::detail {

/// Exchanges the roles of `retained` and `sum` in a table whose column j gives column j of the data
/// in terms of the retained columns.
template <class Real>
void exchange_roles(View<Real> terms, Index retained, Index sum) {
  const Real pivot = terms(retained, sum);
  const Vector<Real> solved =
      generate_vector(terms.rows, [&](Index j) { return (j == sum ? 1 : -terms(j, sum)) / pivot; });
  for (Index j = 0; j < terms.cols; ++j) {
    add_scaled(terms.col(j), terms(retained, j), solved);
  }
}

/// A total that precedes its parts shows as the one positive term among negative ones, and becomes
/// the sum. With a single negative term it could be a difference too, and is the total if it varies
/// most.
template <class Real>
void prefer_totals(View<Real> terms, std::vector<Index>& sums, const Vector<Real>& sd) {
  constexpr Real min_term = Real(1e-4);  // Standardised. A smaller term has no reliable sign.
  constexpr Index max_rounds = 3;        // An exchange can reveal the total of another sum.
  for (Index round = 0; round < max_rounds; ++round) {
    for (Index& sum : sums) {
      const View<Real> column = terms.col(sum);
      const Index negative = sum_over(terms.rows, [&](Index j) { return column[j] < -min_term; });
      const Index positive = sum_over(terms.rows, [&](Index j) { return column[j] > min_term; });
      const Index total = find_max_index(column);
      if (positive == 1 && (negative > 1 || (negative == 1 && sd(total) > sd(sum)))) {
        exchange_roles(terms, total, std::exchange(sum, total));
      }
    }
  }
}

/// The terms of each sum, standardised. None is found unless the other columns outnumber the sums
/// and are far from dependent: a spectrum's neighbours run down to rounding with no such gap.
template <class Real>
std::vector<Duplicate> find_sums(Matrix<Real> correlations, const Vector<Real>& sd) {
  constexpr Real min_independent_pivot = Real(1e-7);  // 1,000 times the largest pivot of a sum.
  const Index k = correlations.rows();
  const View<Real> cholesky_factor = writable(correlations);
  std::vector<Index> sums;
  for (Index j = 0; j < k; ++j) {
    const View<Real> column = cholesky_factor.block(j, j, k - j, 1);
    const Vector<Real> row = to_vector(cholesky_factor.block(j, 0, 1, j).transposed());
    add_scaled(column, -1, product(view(cholesky_factor).block(j, 0, k - j, j), view(row)));
    if (column[0] < square(Real{duplicate_distance})) {
      sums.push_back(j);
      fill(column, 0);
    } else if (column[0] < min_independent_pivot) {
      return {};
    } else {
      scale_entries(column, 1 / std::sqrt(column[0]));
    }
  }
  if (sums.empty() || 2 * count(sums) > k) {
    return {};
  }
  Matrix<Real> storage = make_identity<Real>(k);
  const View<Real> terms = writable(storage);
  for (const Index sum : sums) {
    terms(sum, sum) = 0;
    for (Index j = sum - 1; j >= 0; --j) {
      const Real residual =
          cholesky_factor(sum, j) - dot(cholesky_factor.block(j + 1, j, sum - j - 1, 1),
                                        terms.block(j + 1, sum, sum - j - 1, 1));
      terms(j, sum) = cholesky_factor(j, j) > 0 ? residual / cholesky_factor(j, j) : 0;
    }
  }
  prefer_totals(terms, sums, sd);
  std::ranges::sort(sums);
  std::vector<Duplicate> result;
  for (const Index sum : sums) {
    for (Index j = 0; j < k; ++j) {
      if (std::abs(terms(j, sum)) > Real{duplicate_distance}) {
        result.push_back({sum, j, static_cast<double>(terms(j, sum))});
      }
    }
  }
  return result;
}

}  // namespace lfm::detail
