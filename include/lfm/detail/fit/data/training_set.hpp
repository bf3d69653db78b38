#pragma once

#include <lfm/detail/fit/data/held_out.hpp>
#include <memory>

namespace lfm::detail {

enum class OutcomeScale { classes, counts, continuous };

/// The rows that have an outcome, from all processes, reduced to a few numbers each.
template <class Real>
struct TrainingSet {
  std::vector<Index> rows;  ///< Their indices in X, ascending. One may be listed several times.
  Index factors = 0;
  Matrix<Real> design;  ///< The scores, then the regressors less their means.
  /// Each column is an R, flattened, with Var(z|x) = R R'. The sets of several outcomes share them.
  std::shared_ptr<const Matrix<Real>> variance_factors;
  std::vector<Index> variance_columns;  ///< That of each row; empty if one serves all.
  Vector<Real> offset;                  ///< Less its mean.
  Vector<Real> outcome;
  Vector<Real> weights;
  HeldOut held_out;

  Index size() const { return design.rows(); }
  Index regressor_count() const { return design.cols() - factors; }
  View<const Real> scores() const { return view(design).middle_cols(0, factors); }
  View<const Real> regressors() const {
    return view(design).middle_cols(factors, regressor_count());
  }
  View<const Real> variance_factor(Index row) const {
    const Index column =
        variance_columns.empty() ? 0 : variance_columns[static_cast<std::size_t>(row)];
    return {view(*variance_factors).col(column).data, factors, factors, 1, factors};
  }
  Real total_weight() const { return sum_entries(weights); }
  Real average(const Vector<Real>& values) const { return dot(weights, values) / total_weight(); }

  /// With fewer groups or effective rows than folds, a standard error of their losses means little.
  bool can_cross_validate() const {
    return held_out.group_count() >= HeldOut::fold_count &&
           std::lround(total_weight()) >= HeldOut::fold_count;
  }

  /// Takes a column for each row, or one for all.
  void set_variance_factors(Matrix<Real> columns) {
    variance_columns = make_indices(columns.cols() == 1 ? 0 : columns.cols());
    variance_factors = std::make_shared<const Matrix<Real>>(std::move(columns));
  }

  /// The same rows with other columns in place of the scores.
  TrainingSet with_scores(Matrix<Real> new_scores, Matrix<Real> new_variance_factors) const {
    TrainingSet other = *this;
    other.factors = new_scores.cols();
    other.design = side_by_side(std::move(new_scores), regressors());
    other.set_variance_factors(std::move(new_variance_factors));
    return other;
  }
  TrainingSet without_scores() const {
    return with_scores(make_zeros<Real>(size(), 0), make_zeros<Real>(0, 1));
  }

  /// From a set of all rows of X, the `selected` ones with their own weights and groups.
  TrainingSet select(const std::vector<Index>& selected, Vector<Real> row_weights,
                     HeldOut groups) const {
    return {selected,
            factors,
            select_rows(design, selected),
            variance_factors,
            variance_columns.empty() ? variance_columns : selected,
            select_entries(offset, selected),
            select_entries(outcome, selected),
            std::move(row_weights),
            std::move(groups)};
  }
};

}  // namespace lfm::detail
