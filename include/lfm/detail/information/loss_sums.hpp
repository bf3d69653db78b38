#pragma once

#include <lfm/detail/core/numerics/numbering.hpp>
#include <lfm/detail/information/joint_table.hpp>

namespace lfm {

template <std::floating_point Scalar>
struct InformationLosses;

}  // namespace lfm

// The sums over the cells of a representation from which its losses follow.
namespace lfm::detail {

/// The cell u of each point, and its pair (u, r) with the point's MAP class, numbered from 0.
struct Grouping {
  std::vector<Index> cell;
  std::vector<Index> pair;
  Numbering cells;
  Numbering pairs;

  Grouping(std::string_view function_name, const std::vector<Index>& input_cells,
           const std::vector<Index>& rule, Index classes) {
    check_size(function_name, "cells", count(input_cells), "entries", count(rule), "point");
    for (std::size_t i = 0; i < input_cells.size(); ++i) {
      if (input_cells[i] < 0) {
        out_of_domain(function_name, "cells[", i, "] is ", input_cells[i],
                      " but must not be negative");
      }
      cell.push_back(cells(input_cells[i]));
      pair.push_back(pairs(cell.back() * classes + rule[i]));
    }
  }
};

/// The divergence between two error rates, given as masses out of `total`, times that total.
template <class Real>
Real error_divergence(Real error, Real other, Real total) {
  return std::max(Real(0),
                  relative_term(error, other) + relative_term(total - error, total - other));
}

/// The sums over U from which all the losses follow.
template <class Real>
struct LossSums {
  Real entropy_u = 0;
  Real error_u = 0;
  Real weak = 0;
  Real cellwise_bound = 0;

  /// Adds a cell, given as P(u, r, y) with a row for each r in `rules`.
  void add(const Matrix<Real>& masses, const std::vector<Index>& rules) {
    const Vector<Real> by_class = sum_by_class(masses);
    const Real total = sum_entries(by_class);
    if (total == 0) {
      return;
    }
    Real rule_error = 0;
    for (Index r = 0; const Index rule : rules) {
      const Real fraction = sum_entries(view(masses).row_vector(r)) / total;
      for (Index y = 0; y < masses.cols(); ++y) {
        weak += relative_term(masses(r, y), fraction * by_class(y));
      }
      rule_error += mass_outside(view(masses).row_vector(r++), rule);
    }
    const Real error = mass_outside(view(by_class), find_max_index(by_class));
    entropy_u += weighted_entropy(view(by_class));
    error_u += error;
    cellwise_bound += error_divergence(std::min(rule_error, error), error, total);
  }

  template <class Scalar>
  InformationLosses<Scalar> result(Real entropy, Real entropy_x, Real error_x) const {
    const auto positive = [](Real value) { return static_cast<Scalar>(std::max(value, Real(0))); };
    return {positive(entropy_u - entropy_x),
            positive(error_u - error_x),
            positive(weak),
            positive(cellwise_bound),
            positive(error_divergence(std::min(error_x, error_u), error_u, Real(1))),
            positive(entropy),
            positive(entropy_x),
            positive(entropy_u),
            positive(error_x),
            positive(error_u)};
  }
};

/// The sums for a table of masses, each row of which has a cell and a MAP class.
template <class Real>
LossSums<Real> sum_over_cells(std::string_view function_name, const Matrix<Real>& joint,
                              const std::vector<Index>& cells, const std::vector<Index>& rule) {
  const Grouping groups(function_name, cells, rule, joint.cols());
  // The masses have a row for each pair of a cell and a MAP class.
  Matrix<Real> masses = make_zeros<Real>(groups.pairs.size(), joint.cols());
  std::vector<std::vector<Index>> rules(static_cast<std::size_t>(groups.cells.size()));
  std::vector<std::vector<Index>> pairs(rules.size());
  Index pair_count = 0;
  for (std::size_t x = 0; x < rule.size(); ++x) {
    if (groups.pair[x] == pair_count) {
      const auto u = static_cast<std::size_t>(groups.cell[x]);
      rules[u].push_back(rule[x]);
      pairs[u].push_back(pair_count++);
    }
    add_scaled(writable(masses).row_vector(groups.pair[x]), 1,
               view(joint).row_vector(static_cast<Index>(x)));
  }
  LossSums<Real> sums;
  for (std::size_t u = 0; u < rules.size(); ++u) {
    sums.add(select_rows(masses, pairs[u]), rules[u]);
  }
  return sums;
}

}  // namespace lfm::detail
