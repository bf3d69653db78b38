#pragma once

#include <algorithm>
#include <cmath>
#include <lfm/detail/fit/factors/estimate.hpp>

// EM for a factor model whose noise is Student's with 4 degrees of freedom (Lange, Little and
// Taylor 1989). An entry with the residual r gets the weight 5 / (4 + E r^2 / scale), or 0 if it is
// missing, and each row has a volatility of its own. Those weights average 1, so steps use the
// curvature of Gaussian EM, and cost O(d) an entry in place of O(d^2).
namespace lfm::detail {

/// On the active columns, standardised. The estimate's noise is the squared Student scale.
template <class Scalar>
class StudentEm {
 public:
  using Real = Wide<Scalar>;

  /// `scores` are those of the local rows. No scale falls below `floors`.
  StudentEm(Dataset<Scalar>& data, const Columns<Real>& columns, Estimate<Real> start,
            Matrix<Real> scores, Vector<Real> floors)
      : estimate(std::move(start)),
        data_(data),
        columns_(columns),
        scores_(std::move(scores)),
        volatilities_(make_constant<Real>(scores_.rows(), 1)),
        floors_(std::move(floors)) {}

  /// One pass. Returns the absolute change in each log scale.
  Vector<Real> step() {
    const Index k = columns_.size();
    const Index d = scores_.cols();
    const Vector<Real> precision = compute_reciprocals(estimate.noise);
    const View<const Real> loadings = view(estimate.loadings);
    const Spectrum<Real> signal = symmetric_eigen(cross(loadings, loadings, precision.data()));
    score_covariance_ = compose(
        signal.vectors, generate_vector(d, [&](Index c) { return 1 / (1 + signal.values(c)); }));
    transposed_loadings_ = to_matrix(loadings.transposed());
    const Matrix<Real> loading_covariance = product(estimate.loadings, score_covariance_);
    score_weights_ = multiply_entries(loading_covariance, precision);
    leverages_ = dot_rows(score_weights_, loadings);

    // The last 2 d + 2 rows hold the moments of the scores, and the sum of the volatilities.
    Matrix<Real> totals =
        data_.sum_over_rows(k + 2 * d + 2, d + 3, 8 * d + 16, PanelUse::row_by_row,
                            [&](const Block<Scalar>& panel, View<Real> out) {
                              for_each_piece(
                                  {0, panel.rows()}, std::clamp<Index>((1 << 15) / k, 16, 256),
                                  [&](Range rows) { add(panel.middle_rows(rows), out); }, 8);
                            });
    scale_entries(totals, 1 / columns_.observations);
    const View<const Real> means = view(totals);
    const Vector<Real>& observed = columns_.observed;
    Matrix<Real> curvature = to_matrix(means.block(k, 0, d + 1, d + 1));
    add_scaled(writable(curvature).block(1, 1, d, d), 1, score_covariance_);
    Matrix<Real> gradients = to_matrix(means.block(0, 0, k, d + 1));
    add_scaled(writable(gradients).middle_cols(1, d), -1,
               multiply_entries(loading_covariance, observed));
    const Matrix<Real> root = inverse_root<Real>(curvature, make_zeros<Real>(d + 1));
    const Matrix<Real> steps = multiply_entries(
        product(gradients, outer(root, root)),
        generate_vector(k, [&](Index j) { return compute_step_scale(observed(j)); }));
    add_scaled(estimate.mean, 1, view(steps).col(0));
    add_scaled(estimate.loadings, 1, view(steps).middle_cols(1, d));

    // The scores and the volatilities are rescaled to the means 1 (Liu, Rubin and Wu 1998).
    const Spectrum<Real> moments =
        symmetric_eigen(plus_scaled(score_covariance_, 1, means.block(k + d + 1, 0, d, d)));
    const Vector<Real> score_sd = compute_sqrt(moments.values);
    estimate.loadings = product(estimate.loadings, compose(moments.vectors, score_sd));
    scores_ = product(scores_, compose(moments.vectors, compute_reciprocals(score_sd)));
    const Real volatility = means(k + 2 * d + 1, 0);
    scale_entries(volatilities_, 1 / volatility);
    const Vector<Real> previous = estimate.noise;
    clipped_variances =
        generate_vector(k, [&](Index j) { return previous(j) * means(j, d + 2) / observed(j); });
    estimate.noise = generate_vector(k, [&](Index j) {
      return std::max(previous(j) * volatility * means(j, d + 1) / observed(j), floors_(j));
    });
    return generate_vector(
        k, [&](Index j) { return std::abs(std::log(estimate.noise(j) / previous(j))); });
  }

  /// In scales. `clipped_variances` count a larger residual as this large.
  static constexpr Real max_residual = 10;

  Estimate<Real> estimate;
  Vector<Real> clipped_variances;

 private:
  static constexpr Real degrees_of_freedom = 4;

  /// The residuals of `x` times their Student weights, and 0 where x is missing. For each column j
  /// it calls `visit(j, squares, weighted_squares)`, with each row's E r^2 / scale before and after
  /// that weighting.
  template <class Visit>
  Matrix<Real> compute_weighted_residuals(const Matrix<Real>& x, View<const Real> scores,
                                          View<const Real> volatilities, const Visit& visit) const {
    const Index n = x.rows();
    Matrix<Real> result = product(scores, view(transposed_loadings_));
    const Vector<Real> row_precisions = compute_reciprocals(to_vector(volatilities));
    Matrix<Real> buffer = make_zeros<Real>(n, 2);
    const Real* const row_precision = row_precisions.data();
    Real* const squares = buffer.data();
    Real* const weighted_squares = squares + n;
    for (Index j = 0; j < x.cols(); ++j) {
      const Real precision = 1 / estimate.noise(j);
      const Real leverage = leverages_(j);
      const Real* const values = &x(0, j);
      Real* const entries = &result(0, j);
      for (Index i = 0; i < n; ++i) {
        if (std::isnan(values[i])) {
          entries[i] = squares[i] = weighted_squares[i] = 0;
          continue;
        }
        const Real residual = values[i] - entries[i];
        const Real expected_square = square(residual) * precision + leverage;
        const Real weight =
            (degrees_of_freedom + 1) / (degrees_of_freedom + expected_square * row_precision[i]);
        entries[i] = weight * residual;
        squares[i] = expected_square;
        weighted_squares[i] = weight * expected_square;
      }
      visit(j, view(buffer).col(0), view(buffer).col(1));
    }
    return result;
  }

  void add(const Block<Scalar>& tile, View<Real> sums) {
    const Index n = tile.rows();
    const Index k = columns_.size();
    const Index d = scores_.cols();
    const Vector<Real> weights = data_.weights(tile);
    const Real* const weight = weights.data();
    const View<Real> scores = writable(scores_).middle_rows(tile.first_row(), n);
    const View<Real> volatilities = writable(volatilities_).middle_rows(tile.first_row(), n);
    Matrix<Real> x = standardised(tile, columns_);
    Vector<Real> value_counts = make_constant(n, static_cast<Real>(k));
    for (Index j = 0; j < k; ++j) {
      const Real mean = estimate.mean(j);
      Real* const values = &x(0, j);
      for (Index i = 0; i < n; ++i) {
        if (std::isnan(values[i])) {
          --value_counts(i);
        } else {
          values[i] = weight[i] == 0 ? 0 : values[i] - mean;
        }
      }
    }

    if (d > 0) {
      Vector<Real> totals = make_zeros<Real>(n);
      const Matrix<Real> residuals = compute_weighted_residuals(
          x, view(scores), view(volatilities),
          [&](Index, View<const Real>, View<const Real> weighted_squares) {
            add_scaled(totals, 1, weighted_squares);
          });
      for (Index i = 0; i < n; ++i) {
        volatilities[i] = (totals(i) + degrees_of_freedom) / (value_counts(i) + degrees_of_freedom);
      }
      add_scaled(scores, 1,
                 plus_scaled(product(residuals, score_weights_), -1,
                             product(view(scores), view(score_covariance_))));
    }
    const Vector<Real> row_weights =
        generate_vector(n, [&](Index i) { return weight[i] / volatilities[i]; });
    const Matrix<Real> residuals = compute_weighted_residuals(
        x, view(scores), view(volatilities),
        [&](Index j, View<const Real> squares, View<const Real> weighted_squares) {
          sums(j, d + 1) += dot(row_weights, weighted_squares);
          sums(j, d + 2) += sum_over(n, [&](Index i) {
            return weight[i] * std::min(squares[i], square(max_residual) * volatilities[i]);
          });
        });
    const Matrix<Real> design = side_by_side(to_matrix(make_constant<Real>(n, 1)), view(scores));
    add_scaled(sums.block(0, 0, k, d + 1), 1,
               cross(view(residuals), view(design), row_weights.data()));
    add_scaled(sums.block(k, 0, d + 1, d + 1), 1,
               cross(view(design), view(design), row_weights.data()));
    add_scaled(sums.block(k + d + 1, 0, d, d), 1, cross(view(scores), view(scores), weight));
    sums(k + 2 * d + 1, 0) += dot(weights, volatilities);
  }

  Dataset<Scalar>& data_;
  const Columns<Real>& columns_;
  Matrix<Real> scores_;
  Vector<Real> volatilities_;
  Vector<Real> floors_;
  Matrix<Real> score_covariance_;  // Var(z|x), and what follows from it for the current pass.
  Matrix<Real> transposed_loadings_;
  Matrix<Real> score_weights_;
  Vector<Real> leverages_;
};

}  // namespace lfm::detail
