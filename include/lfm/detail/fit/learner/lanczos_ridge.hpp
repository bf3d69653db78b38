#pragma once

#include <lfm/detail/fit/learner/fold_evaluation.hpp>
#include <lfm/detail/fit/learner/ridge_path.hpp>

// Ridge regression on more than `max_gram_size` rows, with five folds. Lanczos's recurrence on the
// smaller Gram matrix G, from the right-hand side g, gives an orthonormal V and a tridiagonal T.
// Then (G + lambda)^-1 g = V (T + lambda)^-1 |g| e_1 at every penalty (Frommer and Maass 1999), up
// to a residual that T reveals. G is A'A in the primal form, and A A' in the dual.
namespace lfm::detail {

/// The recurrence of one fold.
template <class Real>
class LanczosRecurrence {
 public:
  LanczosRecurrence(Vector<Real> right_side, TestResiduals<Real> response) {
    add_test_residuals(std::move(response));
    add_direction(std::move(right_side), 0);
  }

  Index steps() const { return count(diagonal_); }
  /// Whether V spans an invariant subspace, so that the solutions are exact.
  bool is_exact() const { return count(basis_) == steps(); }
  const Vector<Real>& direction() const { return basis_.back(); }

  /// Takes G times `direction`, and the change in the test residuals along it.
  void advance(Vector<Real> image, TestResiduals<Real> test) {
    constexpr Real rounding = Real(1e-14);
    add_test_residuals(std::move(test));
    diagonal_.push_back(std::max(dot(image, basis_.back()), Real(0)));
    max_diagonal_ = std::max(max_diagonal_, diagonal_.back());
    // The three-term recurrence, then full reorthogonalisation.
    for (const std::size_t first : {basis_.size() - std::min<std::size_t>(basis_.size(), 2), 0UZ}) {
      for (std::size_t j = first; j < basis_.size(); ++j) {
        add_scaled(image, -dot(image, basis_[j]), basis_[j]);
      }
    }
    const Real min_length = steps() < image.size() ? rounding * max_diagonal_ : infinity<Real>;
    add_direction(std::move(image), min_length);
  }

  /// The solution's coordinates in V.
  Vector<Real> solve(Real lambda) const {
    const Index m = steps();
    if (m == 0) {
      return {};
    }
    Vector<Real> right_side = make_zeros<Real>(m);
    right_side(0) = lengths_.front();
    return ShiftedTridiagonal<Real>({to_vector(View<const Real>{diagonal_.data(), m, 1}),
                                     to_vector(View<const Real>{lengths_.data() + 1, m - 1, 1})},
                                    lambda)
        .solve(std::move(right_side));
  }

  /// The length of the residual of the linear system.
  Real compute_residual(const Vector<Real>& coordinates) const {
    return is_exact() ? 0 : lengths_.back() * std::abs(coordinates(steps() - 1));
  }

  Real compute_test_error(const Vector<Real>& coordinates) const {
    Real error = test_gram_.front()(0);
    for (Index i = 0; i < steps(); ++i) {
      const Vector<Real>& row = test_gram_[static_cast<std::size_t>(i + 1)];
      const Real cross_terms =
          row(0) + dot(view(row).middle_rows(1, i), view(coordinates).middle_rows(0, i));
      error += coordinates(i) * (2 * cross_terms + coordinates(i) * row(i + 1));
    }
    return error;
  }

  /// out += V coordinates.
  void add_solution(const Vector<Real>& coordinates, Vector<Real>& out) const {
    for (Index i = 0; i < steps(); ++i) {
      add_scaled(out, coordinates(i), basis_[static_cast<std::size_t>(i)]);
    }
  }

 private:
  void add_direction(Vector<Real> direction, Real min_length) {
    lengths_.push_back(std::sqrt(sum_squares(direction)));
    if (lengths_.back() > min_length) {
      scale_entries(direction, 1 / lengths_.back());
      basis_.push_back(std::move(direction));
    }
  }

  void add_test_residuals(TestResiduals<Real> residuals) {
    tests_.push_back(std::move(residuals));
    test_gram_.push_back(generate_vector(count(tests_), [&, test = tests_.data()](Index i) {
      return test[i].multiply(tests_.back());
    }));
    tests_.back().image = {};
  }

  std::vector<Vector<Real>> basis_;
  std::vector<Real> diagonal_;
  std::vector<Real> lengths_;  // |g|, then the subdiagonal of T.
  Real max_diagonal_ = 0;
  std::vector<TestResiduals<Real>> tests_;  // At b = 0, then along each column of V.
  std::vector<Vector<Real>> test_gram_;     // Their inner products, as a lower triangle.
};

/// The recurrences of all folds of one path.
template <class Real>
class LanczosRidge {
 public:
  /// The ridge objective may exceed its minimum by this fraction of the held-out error, at each
  /// penalty that the average uses. Gram matrices make a step cheap, and are solved to rounding.
  static constexpr Real tolerance_by_passes = Real(1e-3);
  static constexpr Real tolerance_on_grams = Real(1e-12);
  static constexpr Index max_steps_by_passes = 500;

  /// `origins` are the evaluations of the folds at b = 0.
  LanczosRidge(const RidgePath<Real>& path, const FoldedTask<Real>& task,
               const FoldEvaluation<Real>* origins)
      : path_(&path), task_(&task), is_dual_(get_scale().size() > count(task.rows())) {
    for (Index fold = 0; fold < fit_count; ++fold) {
      folds_.emplace_back(get_descent(fold, origins[fold]), origins[fold].test);
    }
    check_convergence();
  }

  bool is_finished() const { return is_finished_; }
  bool is_dual() const { return is_dual_; }
  Status status() const { return status_; }

  /// Appends the next direction of each fold that is not exact, in the space of G.
  void append_directions(std::vector<FoldPoint<Real>>& points) const {
    for (Index fold = 0; const LanczosRecurrence<Real>& recurrence : folds_) {
      if (!recurrence.is_exact()) {
        points.push_back({task_, fold, recurrence.direction(), 0});
      }
      ++fold;
    }
  }

  /// Takes the `evaluations` of those directions, and advances the pointer past them.
  void advance(FoldEvaluation<Real>*& evaluations) {
    for (Index fold = 0; LanczosRecurrence<Real>& recurrence : folds_) {
      if (!recurrence.is_exact()) {
        Vector<Real> image = get_descent(fold, *evaluations);
        scale_entries(image, -1);
        recurrence.advance(std::move(image), std::move(evaluations++->test));
      }
      ++fold;
    }
    // A check costs the square of the steps, so they grow by an eighth between checks.
    if (++steps_ >= next_check_) {
      next_check_ = steps_ + steps_ / 8 + 1;
      check_convergence();
    }
  }

  /// Appends each fold's average of the path, in the space of G.
  void append_solutions(std::vector<FoldPoint<Real>>& points) const {
    for (Index fold = 0; const LanczosRecurrence<Real>& recurrence : folds_) {
      Vector<Real> coordinates = make_zeros<Real>(recurrence.steps());
      for (Index step = 0; step < weights_.size(); ++step) {
        if (weights_(step) > 0) {
          add_scaled(coordinates, weights_(step), recurrence.solve(path_->compute_penalty(step)));
        }
      }
      Vector<Real> solution =
          make_zeros<Real>(is_dual_ ? count(task_->rows()) : get_scale().size());
      recurrence.add_solution(coordinates, solution);
      points.push_back({task_, fold++, std::move(solution), 1});
    }
  }

  const Vector<Real>& get_scale() const { return path_->scale->factors; }

 private:
  /// The training residuals in the space of G.
  Vector<Real> get_descent(Index fold, const FoldEvaluation<Real>& evaluation) const {
    return is_dual_ ? task_->held_out().mask_test_rows(evaluation.residuals, fold)
                    : multiply_entries(evaluation.gradient, get_scale());
  }

  void check_convergence() {
    constexpr Real rounding = Real(1e-14);  // Of an error, relative to the response's squares.
    constexpr Index size = RidgePath<Real>::size;
    const Real min_error = rounding * sum_squares(task_->task().response);
    Vector<Real> errors = make_zeros<Real>(size);
    Vector<Real> gaps = errors;
    for (Index step = 0; step < size; ++step) {
      const Real lambda = path_->compute_penalty(step);
      for (const LanczosRecurrence<Real>& recurrence : folds_) {
        const Vector<Real> coordinates = recurrence.solve(lambda);
        errors(step) += recurrence.compute_test_error(coordinates);
        const Real residual = recurrence.steps() == 0 && !recurrence.is_exact()
                                  ? infinity<Real>
                                  : recurrence.compute_residual(coordinates);
        gaps(step) = std::max(gaps(step), square(residual) / (is_dual_ ? 1 : lambda));
      }
      errors(step) = std::max(errors(step), min_error);
    }
    weights_ = compute_path_weights(errors, task_->held_out());
    const bool has_grams = task_->grams() != nullptr;
    const Real tolerance = has_grams ? tolerance_on_grams : tolerance_by_passes;
    bool has_converged = true;
    for (Index step = 0; step < size; ++step) {
      // The next penalty must be known too, since it may prove better.
      if (weights_(step) > 0 || (step > 0 && weights_(step - 1) > 0)) {
        has_converged = has_converged && gaps(step) <= tolerance * errors(step);
      }
    }
    status_ = has_converged ? Status::converged : Status::iteration_limit;
    is_finished_ = has_converged || steps_ >= (has_grams ? max_gram_size : max_steps_by_passes);
  }

  const RidgePath<Real>* path_;
  const FoldedTask<Real>* task_;
  bool is_dual_;
  std::vector<LanczosRecurrence<Real>> folds_;
  Vector<Real> weights_;  // Of the penalties.
  Index steps_ = 0;
  Index next_check_ = 1;
  Status status_ = Status::iteration_limit;
  bool is_finished_ = false;
};

/// The points that `append` gives for all `solvers`, as coefficients in the units of x. Those of
/// the dual form take one pass.
template <class Real>
std::vector<FoldPoint<Real>> collect_points(
    const CovariateMatrix<Real>& x, const std::vector<LanczosRidge<Real>*>& solvers,
    void (LanczosRidge<Real>::*append)(std::vector<FoldPoint<Real>>&) const) {
  std::vector<FoldPoint<Real>> points;
  std::vector<const LanczosRidge<Real>*> owners;
  std::vector<ProductRequest<Real>> requests;
  for (const LanczosRidge<Real>* solver : solvers) {
    (solver->*append)(points);
    for (; owners.size() < points.size(); owners.push_back(solver)) {
      if (FoldPoint<Real>& point = points[owners.size()]; solver->is_dual()) {
        requests.push_back({&point.task->rows(),
                            {},
                            std::move(point.coefficients),
                            point.task->task().base.sqrt_weights()});
      }
    }
  }
  std::vector<ProductResult<Real>> results = multiply_together(x, std::move(requests));
  auto result = results.begin();
  for (auto owner = owners.begin(); FoldPoint<Real>& point : points) {
    const LanczosRidge<Real>& solver = **owner++;
    if (solver.is_dual()) {
      point.coefficients = multiply_entries(std::move(result++->backward), solver.get_scale());
    }
    point.coefficients = multiply_entries(std::move(point.coefficients), solver.get_scale());
  }
  return points;
}

/// Solves `paths`, which list the scales of each task together. All share each pass over X.
template <class Real>
std::vector<LinearSolution<Real>> solve_by_lanczos(const TaskBatch<Real>& batch,
                                                   const std::vector<RidgePath<Real>>& paths) {
  std::vector<const PenalisedTask<Real>*> tasks;
  for (const RidgePath<Real>& path : paths) {
    if (tasks.empty() || tasks.back() != path.task) {
      tasks.push_back(path.task);
    }
  }
  const std::vector<FoldedTask<Real>> folded = fold_tasks(batch, tasks);
  std::vector<FoldPoint<Real>> origins;
  for (const FoldedTask<Real>& task : folded) {
    for (Index fold = 0; fold < fit_count; ++fold) {
      origins.push_back({&task, fold, make_zeros<Real>(batch.covariates.cols())});
    }
  }
  std::vector<FoldEvaluation<Real>> evaluations = evaluate_folds(batch.x, std::move(origins));
  std::vector<LanczosRidge<Real>> solvers;
  solvers.reserve(paths.size());
  std::vector<LanczosRidge<Real>*> all;
  for (std::size_t index = 0; const RidgePath<Real>& path : paths) {
    index += tasks[index] == path.task ? 0 : 1;
    all.push_back(&solvers.emplace_back(path, folded[index], &evaluations[index * fit_count]));
  }
  for (std::vector<LanczosRidge<Real>*> running = all;;) {
    std::erase_if(running, [](const LanczosRidge<Real>* solver) { return solver->is_finished(); });
    if (running.empty()) {
      break;
    }
    evaluations = evaluate_folds(
        batch.x, collect_points(batch.x, running, &LanczosRidge<Real>::append_directions));
    for (FoldEvaluation<Real>* next = evaluations.data(); LanczosRidge<Real>* solver : running) {
      solver->advance(next);
    }
  }

  std::vector<LinearSolution<Real>> solutions;
  for (const RidgePath<Real>& path : paths) {
    solutions.push_back({path.task, {}, path.fit});
    solutions.back().fit.status = solvers[solutions.size() - 1].status();
  }
  const std::vector<FoldErrors<Real>> errors = cross_validate(
      batch.x, collect_points(batch.x, all, &LanczosRidge<Real>::append_solutions), solutions);
  for (auto error = errors.begin(); LinearSolution<Real>& solution : solutions) {
    // The held-out error is the training error over (1 - parameters / n)^2 (Golub, Heath and Wahba
    // 1979).
    const Real ratio = error->training < error->held_out ? error->training / error->held_out : 1;
    solution.fit.parameter_count =
        std::min(static_cast<Real>(solution.task->data().size()) * (1 - std::sqrt(ratio)),
                 static_cast<Real>(batch.covariates.active.size()));
    ++error;
  }
  return solutions;
}

}  // namespace lfm::detail
