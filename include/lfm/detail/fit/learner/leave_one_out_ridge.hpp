#pragma once

#include <lfm/detail/fit/learner/ridge_path.hpp>

// Ridge regression on at most `max_gram_size` rows, with each group held out in turn. The smaller
// Gram matrix is Q T Q' with T tridiagonal. T + lambda = L D L' is then a recurrence, which gives
// the exact held-out residuals at every penalty without eigenvectors.
namespace lfm::detail {

template <class Real>
class LeaveOneOutRidge {
 public:
  /// For `paths` that have the same rows, weights, groups, base and scale. If X `is_wide`, `matrix`
  /// is X X' with that scale; otherwise it is the `active` columns of X.
  LeaveOneOutRidge(std::vector<const RidgePath<Real>*> paths, const std::vector<Index>& active,
                   Matrix<Real> matrix, bool is_wide)
      : paths_(std::move(paths)), task_(*paths_.front()->task), active_(active), is_wide_(is_wide) {
    matrix = task_.base.weighted_residuals(std::move(matrix));
    matrix = is_wide ? task_.base.weighted_residuals(to_matrix(view(matrix).transposed()))
                     : scale_columns(std::move(matrix), select_entries(get_scale(), active));
    const Tridiagonalisation<Real> reduction(is_wide ? matrix : cross(matrix, matrix));
    tridiagonal_ = reduction.tridiagonal();
    basis_ = reduction.apply_basis(make_identity<Real>(matrix.cols()));
    if (is_wide) {
      task_.base.project_out(writable(basis_));
    } else {
      rotation_ = std::exchange(basis_, product(matrix, basis_));
    }
  }

  /// The average of each path. If X is wide, gamma holds the dual coefficients.
  std::vector<LinearSolution<Real>> solve() const {
    Matrix<Real> responses = make_zeros<Real>(basis_.rows(), count(paths_));
    for (Index c = 0; const RidgePath<Real>* path : paths_) {
      assign(writable(responses).col(c++), path->task->response);
    }
    const std::vector<Step> steps = trace_path(responses);
    std::vector<LinearSolution<Real>> solutions;
    for (const RidgePath<Real>* path : paths_) {
      const Index c = count(solutions);
      const Vector<Real> weights =
          compute_path_weights(generate_vector(count(steps),
                                               [&, step = steps.data()](Index s) {
                                                 return sum_squares(view(step[s].residuals).col(c));
                                               }),
                               path->task->data().held_out);
      LearnerFit<Real> fit = path->fit;
      fit.residuals = make_zeros<Real>(basis_.rows());
      Vector<Real> coordinates = make_zeros<Real>(basis_.cols());
      for (Index s = 0; const Step& step : steps) {
        if (const Real weight = weights(s++); weight > 0) {
          add_scaled(fit.residuals, weight, view(step.residuals).col(c));
          add_scaled(coordinates, weight, view(step.coordinates).col(c));
          fit.parameter_count += weight * step.parameter_count;
        }
      }
      solutions.push_back({path->task, expand_coordinates(coordinates), std::move(fit)});
    }
    return solutions;
  }

 private:
  /// The fits at one penalty, with a column for each response.
  struct Step {
    Matrix<Real> coordinates;  ///< (T + lambda)^-1 B'y, for the basis B.
    Matrix<Real> residuals;
    Real parameter_count;
  };

  const Vector<Real>& get_scale() const { return paths_.front()->scale->factors; }

  /// Near interpolation the held-out residuals rest on a few directions, and can be small by
  /// chance. So the path must leave a tenth of the `rows` as degrees of freedom, but from 3 to 30.
  static Real get_min_residual_freedom(Real rows) {
    return std::clamp(rows / 10, Real(3), Real(30));
  }

  /// Wide, the residuals are lambda B (T + lambda)^-1 B'y; tall, that without lambda is the fit.
  std::vector<Step> trace_path(const Matrix<Real>& responses) const {
    constexpr Real least_squares_tolerance = Real(1e-3);  // On the degrees of freedom.
    const HeldOut& held_out = task_.data().held_out;
    const Index n = basis_.rows();
    const Index m = basis_.cols();
    const Index base_rank = task_.base.rank();
    const Matrix<Real> projections = cross(basis_, responses);
    Matrix<Real> factor = is_wide_ ? basis_ : side_by_side(basis_, view(task_.base.basis()));
    const View<Real> penalised = writable(factor).middle_cols(0, m);
    std::vector<Step> steps;
    while (count(steps) < RidgePath<Real>::size) {
      const Real lambda = paths_.front()->compute_penalty(count(steps));
      const ShiftedTridiagonal<Real> shifted(tridiagonal_, lambda);
      shifted.compute_inverse_factor(basis_, is_wide_ ? std::sqrt(lambda) : 1, penalised);
      const Real trace = sum_squares(penalised);
      const Real parameter_count = is_wide_ ? static_cast<Real>(n - base_rank) - trace : trace;
      const auto rows = static_cast<Real>(held_out.distinct_rows());
      if (!steps.empty() &&
          rows - static_cast<Real>(base_rank) - parameter_count < get_min_residual_freedom(rows)) {
        break;
      }
      Matrix<Real> coordinates = projections;
      for (Index c = 0; c < coordinates.cols(); ++c) {
        assign(writable(coordinates).col(c), shifted.solve(to_vector(view(projections).col(c))));
      }
      Matrix<Real> residuals = product(basis_, coordinates);
      scale_entries(residuals, is_wide_ ? lambda : -1);
      add_scaled(residuals, is_wide_ ? 0 : 1, responses);
      steps.push_back({std::move(coordinates),
                       held_out.compute_residuals(factor, residuals, is_wide_), parameter_count});
      if (parameter_count > static_cast<Real>(m) - least_squares_tolerance) {
        break;
      }
    }
    return steps;
  }

  Vector<Real> expand_coordinates(const Vector<Real>& coordinates) const {
    if (is_wide_) {
      return multiply_vector(basis_, coordinates);
    }
    const Vector<Real> scaled = multiply_vector(rotation_, coordinates);
    Vector<Real> gamma = make_zeros<Real>(get_scale().size());
    for (Index c = 0; const Index j : active_) {
      gamma(j) = get_scale()(j) * scaled(c++);
    }
    return gamma;
  }

  std::vector<const RidgePath<Real>*> paths_;
  const PenalisedTask<Real>& task_;
  const std::vector<Index>& active_;
  bool is_wide_;
  Tridiagonal<Real> tridiagonal_;
  Matrix<Real> basis_;     // Q if X is wide, and A Q if it is tall.
  Matrix<Real> rotation_;  // Q if it is tall.
};

/// The Gram matrices of some rows under each scale, which the tasks on those rows share.
template <class Real>
class RowGramCache {
 public:
  RowGramCache(const TaskBatch<Real>& batch, std::vector<Index> all_rows)
      : x_(batch.x),
        all_rows_(std::move(all_rows)),
        weights_(
            side_by_side(to_matrix(batch.whitening.factors), view(batch.standardising.factors))),
        whitening_(&batch.whitening) {
    weights_ = multiply_entries(weights_, weights_);
  }

  /// Makes `select` work for `rows`.
  void prepare(const std::vector<Index>& rows) {
    std::vector<Index> covered =
        count(all_rows_) <= max_gram_size ? all_rows_ : unite_rows({&rows});
    if (covered != rows_) {
      rows_ = std::move(covered);
      grams_ = x_.compute_row_grams(rows_, weights_);
    }
  }

  Matrix<Real> select(const std::vector<Index>& rows, const ColumnScale<Real>* scale) const {
    const std::vector<Index> indices = locate_rows(rows_, rows);
    return select_columns(
        select_rows(scale == whitening_ ? grams_.front() : grams_.back(), indices), indices);
  }

 private:
  const CovariateMatrix<Real>& x_;
  std::vector<Index> all_rows_;
  Matrix<Real> weights_;
  const ColumnScale<Real>* whitening_;
  std::vector<Index> rows_;
  std::vector<Matrix<Real>> grams_;
};

/// The paths that can share a decomposition with `first`, and have the given `scale`.
template <class Real>
std::vector<const RidgePath<Real>*> select_alike_paths(const std::vector<RidgePath<Real>>& paths,
                                                       const PenalisedTask<Real>& first,
                                                       const ColumnScale<Real>* scale) {
  std::vector<const RidgePath<Real>*> alike;
  for (const RidgePath<Real>& path : paths) {
    if (path.scale == scale && path.task->base_columns.size == first.base_columns.size &&
        path.task->has_same_rows(first) &&
        path.task->data().held_out.has_same_groups(first.data().held_out)) {
      alike.push_back(&path);
    }
  }
  return alike;
}

/// Solves `paths`, which hold each of their tasks under both scales of the batch.
template <class Real>
std::vector<LinearSolution<Real>> solve_leave_one_out(const TaskBatch<Real>& batch,
                                                      const std::vector<RidgePath<Real>>& paths) {
  const std::vector<Index>& active = batch.covariates.active;
  std::vector<const std::vector<Index>*> row_lists;
  row_lists.reserve(paths.size());
  for (const RidgePath<Real>& path : paths) {
    row_lists.push_back(&path.task->data().rows);
  }
  RowGramCache<Real> grams(batch, unite_rows(row_lists));
  std::vector<LinearSolution<Real>> solutions(paths.size());
  std::vector<ProductRequest<Real>> requests;
  std::vector<std::size_t> wide_indices;
  for (std::size_t first = 0; first < paths.size(); ++first) {
    const PenalisedTask<Real>& task = *paths[first].task;
    const std::vector<Index>& rows = task.data().rows;
    const bool is_wide = count(active) >= count(rows);
    if (solutions[first].task == nullptr) {
      Matrix<Real> columns;
      is_wide ? grams.prepare(rows) : void(columns = batch.x.gather(rows, active));
      const Count size = std::min(count(active), count(rows));
      parallel_each(2, 4 * count(rows) * size * size, [&](Index index) {
        const ColumnScale<Real>* scale = index == 0 ? &batch.whitening : &batch.standardising;
        const std::vector<const RidgePath<Real>*> alike = select_alike_paths(paths, task, scale);
        const LeaveOneOutRidge<Real> ridge(alike, active,
                                           is_wide ? grams.select(rows, scale) : columns, is_wide);
        for (auto path = alike.begin(); LinearSolution<Real>& solution : ridge.solve()) {
          solutions[static_cast<std::size_t>(*path++ - paths.data())] = std::move(solution);
        }
      });
    }
    if (is_wide) {
      requests.push_back({&rows, {}, solutions[first].gamma, task.base.sqrt_weights()});
      wide_indices.push_back(first);
    }
  }
  // gamma = diag(scale)^2 A' times the dual coefficients.
  for (auto index = wide_indices.begin();
       ProductResult<Real>& result : multiply_together(batch.x, std::move(requests))) {
    const Vector<Real>& scale = paths[*index].scale->factors;
    solutions[*index++].gamma =
        multiply_entries(multiply_entries(std::move(result.backward), scale), scale);
  }
  return solutions;
}

}  // namespace lfm::detail
