#pragma once

#include <lfm/detail/core/linalg/ldl.hpp>
#include <lfm/detail/core/linalg/tall.hpp>
#include <lfm/detail/core/numerics/numbering.hpp>

// Cross-validation without refitting. If a linear fit leaves the residuals r = P y, then holding
// out the rows B leaves P_BB^-1 r_B on them (Allen 1974); for one row that is r / (1 - leverage).
namespace lfm::detail {

/// The groups of rows that are held out in turn, and the folds that they form.
class HeldOut {
 public:
  static constexpr Index fold_count = 5;

  /// For `compute_residuals` alone, with each row held out by itself.
  HeldOut() = default;
  /// `labels` gives the group of each row, and `row_folds` its fold. `repeat_count` rows have the
  /// covariates of another row of their group, and the others count as `independence` independent
  /// rows each.
  HeldOut(const std::vector<Index>& labels, std::vector<Index> row_folds, Index repeat_count,
          double independence)
      : folds_(std::move(row_folds)), repeat_count_(repeat_count), independence_(independence) {
    Numbering number;
    for (const Index label : labels) {
      groups_.push_back(number(label));
    }
    group_count_ = number.size();
    if (group_count_ < count(labels)) {
      members_.resize(static_cast<std::size_t>(group_count_));
      for (Index i = 0; const Index group : groups_) {
        members_[static_cast<std::size_t>(group)].push_back(i++);
      }
    }
  }

  Index group_count() const { return group_count_; }
  Index group(Index row) const { return groups_[static_cast<std::size_t>(row)]; }
  Index fold(Index row) const { return folds_[static_cast<std::size_t>(row)]; }
  bool has_same_groups(const HeldOut& other) const { return groups_ == other.groups_; }
  bool has_same_folds(const HeldOut& other) const { return folds_ == other.folds_; }
  /// The number of rows that can add to the rank of X.
  Index distinct_rows() const { return count(groups_) - repeat_count_; }

  /// How many independent rows would tell learners apart as well. A long run holds many.
  double effective_rows() const {
    return std::max(static_cast<double>(group_count_),
                    independence_ * static_cast<double>(distinct_rows()));
  }

  /// `values` with zero in the rows of `test_fold`. If that is `fold_count`, all rows train.
  template <class Real>
  Vector<Real> mask_test_rows(const Vector<Real>& values, Index test_fold) const {
    return generate_vector(values.size(),
                           [&](Index i) { return fold(i) == test_fold ? 0 : view(values)[i]; });
  }

  template <class Real>
  Vector<Real> sum_by_group(const Vector<Real>& values) const {
    Vector<Real> totals = make_zeros<Real>(group_count_);
    for (Index i = 0; i < values.size(); ++i) {
      totals(group(i)) += values(i);
    }
    return totals;
  }

  /// The held-out residuals for each column of `residuals` when P = I - B B', or with
  /// `is_complement` when P = B B'.
  template <class Real>
  Matrix<Real> compute_residuals(const Matrix<Real>& basis, const Matrix<Real>& residuals,
                                 bool is_complement = false) const {
    // The rounding error of the diagonal of P, by which a leverage of 1 is regularised.
    const Real jitter = is_complement ? Real(1e-14) : Real(1e-8);
    const Vector<Real> squares = dot_rows(basis, basis);
    Matrix<Real> result =
        multiply_entries(residuals, generate_vector(squares.size(), [&](Index i) {
                           return 1 / std::max(is_complement ? squares(i) : 1 - squares(i), jitter);
                         }));
    for (const std::vector<Index>& rows : members_) {
      if (rows.size() > 1) {
        const Matrix<Real> solved = solve_group(
            select_rows(basis, rows), select_rows(residuals, rows), is_complement, jitter);
        for (Index r = 0; const Index i : rows) {
          assign(writable(result).row_vector(i), view(solved).row_vector(r++));
        }
      }
    }
    return result;
  }

 private:
  /// P_BB^-1 residuals, from the group's rows of the basis.
  template <class Real>
  static Matrix<Real> solve_group(const Matrix<Real>& basis, const Matrix<Real>& residuals,
                                  bool is_complement, Real jitter) {
    // Woodbury's identity serves a group with more rows than the basis has columns.
    const bool by_columns = !is_complement && basis.rows() > basis.cols();
    const View<const Real> factor = by_columns ? view(basis) : view(basis).transposed();
    Matrix<Real> block = cross(factor, factor);
    scale_entries(block, is_complement ? 1 : -1);
    for (Index j = 0; j < block.rows(); ++j) {
      block(j, j) += jitter + (is_complement ? 0 : 1);
    }
    Matrix<Real> solved = by_columns ? cross(basis, residuals) : residuals;
    const Ldl<Real> factors{writable(block)};
    factors.factor();
    for (Index c = 0; c < solved.cols(); ++c) {
      factors.forward(writable(solved).col(c));
      factors.backward(writable(solved).col(c));
    }
    return by_columns ? plus_scaled(product(basis, solved), 1, residuals) : solved;
  }

  std::vector<Index> groups_;
  std::vector<Index> folds_;
  std::vector<std::vector<Index>> members_;  // Of each group; empty if all rows stand alone.
  Index group_count_ = 0;
  Index repeat_count_ = 0;
  double independence_ = 1;
};

/// Whether `losses` are below those of a `rival` by one standard error of their differences, group
/// by group, after an allowance for tuning. A useless parameter gains `per_parameter` in all.
template <class Real>
bool is_clearly_better(const Vector<Real>& losses, const Vector<Real>& rival, Real per_parameter,
                       const Vector<Real>& weights, const HeldOut& held_out) {
  constexpr Real tuned_parameters = 6;  // As for three penalties and three free stacking weights.
  const Real total_weight = sum_entries(weights);
  const Real allowance = tuned_parameters * per_parameter /
                         std::min(static_cast<Real>(held_out.group_count()), total_weight);
  const Vector<Real> gains = held_out.sum_by_group(generate_vector(
      weights.size(), [&](Index i) { return weights(i) * (rival(i) - losses(i) - allowance); }));
  const Real total = sum_entries(gains);
  return total > std::sqrt(sum_squares(
                     plus_scaled(gains, -total / total_weight, held_out.sum_by_group(weights))));
}

}  // namespace lfm::detail
