#pragma once

#include <lfm/detail/fit/learner/coordinate_descent.hpp>
#include <lfm/detail/fit/learner/fold_evaluation.hpp>

// The elastic net's path in all folds of one task, by batch screening (Qian and others 2020). A
// round solves the next few penalties on a working set of columns. One evaluation then checks the
// optimality conditions of all other columns, and the path resumes from the first that fails.
namespace lfm::detail {

template <class Real>
class ElasticNetPath {
 public:
  /// The penalties fall by this ratio from the one at which all coefficients are zero.
  static constexpr Real penalty_ratio = Real(0.78);
  /// The path spans two and a half decades at most. It ends this many steps after its best, or at
  /// `max_nonzeros`: a denser fit is the ridge's job, and the limit bounds the memory.
  static constexpr Index max_steps = 24;
  static constexpr Index steps_past_best = 4;
  static constexpr Index max_nonzeros = 512;
  /// mu / lambda, for standardised columns and response. It spreads an effect over columns that are
  /// nearly equal.
  static constexpr Real ridge_ratio = Real(0.1);
  /// At a solution, no single coefficient can lower the objective by more than about this fraction
  /// of its value at zero, which is the criterion of Friedman, Hastie and Tibshirani (2010).
  static constexpr Real tolerance = Real(1e-7);

  ElasticNetPath(const FoldedTask<Real>& task, const ColumnScale<Real>& scale,
                 const std::vector<Index>& active)
      : task_(&task), scale_(&scale.factors), active_(&active) {
    const Vector<Real>& weights = task.task().task->weights;
    const Real total_weight = sum_entries(weights);
    for (Index fold = 0; fold < fit_count; ++fold) {
      folds_.push_back({sum_entries(task.held_out().mask_test_rows(weights, fold)) / total_weight,
                        multiply_entries(task.compute_initial_gradient(fold), *scale_)});
    }
    max_lambda_ = std::max(find_max(folds_.back().gradient), -find_min(folds_.back().gradient));
    const Real column_squares =
        total_weight * scale.total_variance / static_cast<Real>(active.size());
    const Real response_squares = std::max(sum_squares(task.task().response), Real(1e-300));
    mu_ratio_ = ridge_ratio * std::sqrt(column_squares / response_squares);
    max_violation_ = std::sqrt(tolerance * column_squares * response_squares);
  }

  const FoldedTask<Real>& task() const { return *task_; }
  bool is_finished() const { return count(errors_) >= end_; }
  Status status() const { return status_; }

  ElasticNetPenalty<Real> get_penalty(Index step, Index fold) const {
    const Real lambda = get_fold(fold).weight_fraction * max_lambda_ *
                        std::pow(penalty_ratio, static_cast<Real>(step + 1));
    return {lambda, mu_ratio_ * lambda, max_violation_};
  }

  /// Starts a round. The working set of `fold` is its nonzero columns, and as many again of those
  /// with the largest gradients, or more after a round that has failed at once.
  const std::vector<Index>& select_working_set(Index fold) {
    constexpr Index min_candidates = 32;
    Fold& state = folds_[static_cast<std::size_t>(fold)];
    Vector<Real> sizes = generate_vector(
        scale_->size(),
        [gradient = view(state.gradient)](Index j) { return std::abs(gradient[j]); });
    for (const Index j : state.current.columns) {
      sizes(j) = infinity<Real>;
    }
    const Index nonzeros = count(state.current.columns);
    const Index candidates = (nonzeros + min_candidates) << std::min(failures_, 2);
    return state.working_set =
               select_largest(sizes, *active_, nonzeros + std::min(candidates, max_nonzeros));
  }

  /// Solves the next penalties of `fold`, given X'WX of its working set on its training rows.
  void solve_working_set(Index fold, Matrix<Real> gram) {
    Fold& state = folds_[static_cast<std::size_t>(fold)];
    const std::vector<Index>& columns = state.working_set;
    const Vector<Real> scale = select_entries(*scale_, columns);
    task_->project_gram(fold, columns, gram);
    gram = scale_columns(multiply_entries(std::move(gram), scale), scale);
    Vector<Real> coefficients = select_entries(expand(state.current), columns);
    Vector<Real> gradient = select_entries(state.gradient, columns);
    state.trials.clear();
    for (Index step = count(errors_); step < std::min(count(errors_) + get_round_steps(), end_);
         ++step) {
      descend_coordinates(gram, get_penalty(step, fold), coefficients, gradient);
      state.trials.push_back(compress(columns, coefficients));
      // A working set that is mostly in use will not hold the next solution.
      if (columns.size() < active_->size() &&
          4 * state.trials.back().columns.size() > 3 * columns.size()) {
        break;
      }
    }
  }

  /// Appends those solutions for the penalties that all folds have reached.
  void append_trials(std::vector<FoldPoint<Real>>& points) const {
    for (std::size_t trial = 0; trial < count_trials(); ++trial) {
      for (Index fold = 0; fold < fit_count; ++fold) {
        points.push_back(
            {task_, fold, multiply_entries(expand(get_fold(fold).trials[trial]), *scale_)});
      }
    }
  }

  /// Ends a round with the `evaluations` of those points, and advances the pointer past them.
  void verify_trials(FoldEvaluation<Real>*& evaluations) {
    constexpr int max_failures = 50;
    FoldEvaluation<Real>* next =
        std::exchange(evaluations, evaluations + count_trials() * fit_count);
    ++failures_;
    for (std::size_t trial = 0; trial < count_trials() && !is_finished(); ++trial) {
      bool is_optimal = true;
      Real error = 0;
      Index nonzeros = 0;
      for (Index fold = 0; Fold& state : folds_) {
        state.current = state.trials[trial];
        state.gradient = multiply_entries(std::move(next->gradient), *scale_);
        is_optimal = is_optimal && are_excluded_columns_optimal(fold);
        error += next->test.multiply(next->test);
        nonzeros = std::max(nonzeros, count(state.current.columns));
        ++next;
        ++fold;
      }
      if (nonzeros > max_nonzeros) {
        end_path();
      } else if (is_optimal || failures_ > max_failures) {
        accept_step(error, is_optimal);
      } else {
        return;
      }
    }
  }

  /// The weights of the steps in the average.
  Vector<Real> compute_weights() const {
    return compute_path_weights(to_vector(View<const Real>{errors_.data(), count(errors_), 1}),
                                task_->held_out());
  }

  /// The sum of the steps of `fold` times their `weights`, in the units of x.
  Vector<Real> combine_steps(Index fold, const Vector<Real>& weights) const {
    Vector<Real> sum = make_zeros<Real>(scale_->size());
    for (Index step = 0; const SparseVector& solution : get_fold(fold).path) {
      solution.add_to(sum, weights(step++));
    }
    return multiply_entries(std::move(sum), *scale_);
  }

  Real count_parameters(const Vector<Real>& weights) const {
    return sum_over(weights.size(), [&, path = folds_.back().path.data()](Index step) {
      return weights(step) * static_cast<Real>(path[step].columns.size());
    });
  }

 private:
  struct SparseVector {
    std::vector<Index> columns;
    std::vector<Real> values;

    void add_to(Vector<Real>& sum, Real weight) const {
      for (std::size_t i = 0; i < columns.size(); ++i) {
        sum(columns[i]) += weight * values[i];
      }
    }
  };

  /// Coefficients and gradients are those of the scaled columns.
  struct Fold {
    Real weight_fraction;
    Vector<Real> gradient;  ///< At `current`, for all k columns.
    SparseVector current{};
    std::vector<Index> working_set{};
    std::vector<SparseVector> trials{};
    std::vector<SparseVector> path{};
  };

  const Fold& get_fold(Index fold) const { return folds_[static_cast<std::size_t>(fold)]; }

  /// The penalties of a round, which are fewer where each takes much memory to evaluate.
  Index get_round_steps() const {
    constexpr Index max_entries = 1 << 19;
    return std::clamp<Index>(max_entries / std::max(scale_->size(), count(task_->rows())), 1, 4);
  }

  std::size_t count_trials() const {
    std::size_t size = folds_.front().trials.size();
    for (const Fold& state : folds_) {
      size = std::min(size, state.trials.size());
    }
    return size;
  }

  Vector<Real> expand(const SparseVector& sparse) const {
    Vector<Real> dense = make_zeros<Real>(scale_->size());
    sparse.add_to(dense, 1);
    return dense;
  }

  static SparseVector compress(const std::vector<Index>& columns, const Vector<Real>& values) {
    SparseVector sparse;
    for (Index i = 0; const Index j : columns) {
      if (const Real value = values(i++); value != 0) {
        sparse.columns.push_back(j);
        sparse.values.push_back(value);
      }
    }
    return sparse;
  }

  bool are_excluded_columns_optimal(Index fold) const {
    const Fold& state = get_fold(fold);
    const ElasticNetPenalty<Real> penalty = get_penalty(count(errors_), fold);
    const auto is_violated = [&, gradient = view(state.gradient)](Index j) {
      return penalty.compute_violation(0, gradient[j]) > penalty.tolerance;
    };
    return sum_over(scale_->size(), is_violated) ==
           sum_over(count(state.working_set), [&, columns = state.working_set.data()](Index i) {
             return is_violated(columns[i]);
           });
  }

  /// Ends before the present step. If that is the first, the path is the fit with no coefficients.
  void end_path() {
    if (errors_.empty()) {
      for (Fold& state : folds_) {
        state.current = {};
      }
      accept_step(0, true);
    }
    end_ = count(errors_);
  }

  void accept_step(Real error, bool is_optimal) {
    for (Fold& state : folds_) {
      state.path.push_back(state.current);
    }
    status_ = is_optimal ? status_ : Status::iteration_limit;
    if (error < min_error_) {
      min_error_ = error;
      end_ = std::min(std::max(end_, count(errors_) + 1 + steps_past_best), max_steps);
    }
    errors_.push_back(error);
    failures_ = 0;
  }

  const FoldedTask<Real>* task_;
  const Vector<Real>* scale_;
  const std::vector<Index>* active_;
  std::vector<Fold> folds_;
  Real max_lambda_ = 0;
  Real mu_ratio_ = 0;
  Real max_violation_ = 0;
  std::vector<Real> errors_;  // Held out, for each step so far.
  Real min_error_ = infinity<Real>;
  Index end_ = 3 + steps_past_best;  // The first steps shrink too much for their errors to tell.
  int failures_ = 0;                 // Rounds since the last step.
  Status status_ = Status::converged;
};

}  // namespace lfm::detail
