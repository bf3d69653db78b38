#pragma once

#include <lfm/detail/fit/learner/learner.hpp>

// A task as six least squares problems: one on the training rows of each fold, and one on all rows.
// Each refits the base, whose fit to all rows would leak the held-out outcomes. Write A for X with
// weighted rows, and E for the base's orthonormal columns beside the response. Coefficients b on A
// then imply coefficients e on E, and the residuals are E e - A b.
namespace lfm::detail {

template <class Real>
class FoldedTask {
 public:
  /// Asks for a column of A'E on the training rows of `fold`.
  static ProductRequest<Real> request_product(const PenalisedTask<Real>& task, Index fold,
                                              Index column) {
    return {
        &task.data().rows,
        {},
        column < task.base.rank() ? to_vector(view(task.base.basis()).col(column)) : task.response,
        task.data().held_out.mask_test_rows(task.base.sqrt_weights(), fold)};
  }

  /// Takes those products, fold by fold, from `results`, and advances it past them.
  FoldedTask(const PenalisedTask<Real>& task, const FoldGrams<Real>* grams, Vector<Real>*& results)
      : task_(&task), grams_(grams), extras_(side_by_side(task.base.basis(), view(task.response))) {
    // The base has columns of length 1, so this much of one is no evidence about its coefficient.
    constexpr Real min_squares = Real(1e-10);
    const Index p = task.base.rank();
    for (Index fold = 0; fold < fit_count; ++fold) {
      Matrix<Real> products = make_zeros<Real>(results->size(), p + 1);
      for (Index c = 0; c <= p; ++c) {
        assign(writable(products).col(c), std::exchange(*results++, {}));
      }
      const Vector<Real> mask =
          held_out().mask_test_rows(make_constant<Real>(extras_.rows(), 1), fold);
      Matrix<Real> gram = cross(view(extras_), view(extras_), mask.data());
      Matrix<Real> factor =
          inverse_root(to_matrix(view(gram).block(0, 0, p, p)), make_constant(p, min_squares));
      folds_.push_back({std::move(products), std::move(gram), std::move(factor)});
    }
  }

  const PenalisedTask<Real>& task() const { return *task_; }
  const HeldOut& held_out() const { return task_->data().held_out; }
  const std::vector<Index>& rows() const { return task_->data().rows; }
  /// Null unless X is tall.
  const FoldGrams<Real>* grams() const { return grams_; }
  const Matrix<Real>& extras() const { return extras_; }
  /// A'E and E'E on the training rows of `fold`.
  const Matrix<Real>& products(Index fold) const { return get_fold(fold).products; }
  const Matrix<Real>& extra_gram(Index fold) const { return get_fold(fold).extra_gram; }

  /// e, if the response counts `response_weight` times.
  Vector<Real> fit_base(Index fold, const Vector<Real>& b, Real response_weight) const {
    const Fold& moments = get_fold(fold);
    const Index p = extras_.cols() - 1;
    Vector<Real> e = make_zeros<Real>(p + 1);
    const Vector<Real> excess = generate_vector(p, [&](Index c) {
      return dot(view(moments.products).col(c), b) - response_weight * moments.extra_gram(c, p);
    });
    for (Index c = 0; c < moments.inverse_factor.cols(); ++c) {
      const View<const Real> direction = view(moments.inverse_factor).col(c);
      add_scaled(writable(e).middle_rows(0, p), dot(direction, excess), direction);
    }
    e(p) = response_weight;
    return e;
  }

  /// A'r on the training rows at b = 0.
  Vector<Real> compute_initial_gradient(Index fold) const {
    return multiply_vector(products(fold),
                           fit_base(fold, make_zeros<Real>(products(fold).rows()), 1));
  }

  /// Removes the base's part from the `gram` matrix of some `columns` on the training rows.
  void project_gram(Index fold, const std::vector<Index>& columns, Matrix<Real>& gram) const {
    const Fold& moments = get_fold(fold);
    const Matrix<Real> components =
        product(select_rows(view(moments.products).middle_cols(0, extras_.cols() - 1), columns),
                moments.inverse_factor);
    Matrix<Real> negated = to_matrix(view(components).transposed());
    scale_entries(negated, -1);
    multiply_add(Centred<Real, Real>{view(components)}, view(negated), writable(gram));
  }

 private:
  struct Fold {
    Matrix<Real> products;
    Matrix<Real> extra_gram;
    Matrix<Real> inverse_factor;  ///< Its outer product inverts the base's Gram matrix.
  };

  const Fold& get_fold(Index fold) const { return folds_[static_cast<std::size_t>(fold)]; }

  const PenalisedTask<Real>* task_;
  const FoldGrams<Real>* grams_;
  Matrix<Real> extras_;
  std::vector<Fold> folds_;
};

/// Folds some `tasks` of a batch, in one pass or as many as bound the memory.
template <class Real>
std::vector<FoldedTask<Real>> fold_tasks(const TaskBatch<Real>& batch,
                                         const std::vector<const PenalisedTask<Real>*>& tasks) {
  constexpr Count max_entries = 1 << 24;
  std::vector<ProductRequest<Real>> requests;
  std::vector<Vector<Real>> results;
  const auto flush_requests = [&] {
    for (ProductResult<Real>& result : multiply_together(batch.x, std::exchange(requests, {}))) {
      results.push_back(std::move(result.backward));
    }
  };
  for (const PenalisedTask<Real>* task : tasks) {
    for (Index fold = 0; fold < fit_count; ++fold) {
      for (Index column = 0; column <= task->base.rank(); ++column) {
        requests.push_back(FoldedTask<Real>::request_product(*task, fold, column));
        if (count(requests) * (Count{task->data().size()} + batch.covariates.cols()) >
            max_entries) {
          flush_requests();
        }
      }
    }
  }
  flush_requests();
  std::vector<FoldedTask<Real>> folded;
  folded.reserve(tasks.size());
  Vector<Real>* next = results.data();
  for (const PenalisedTask<Real>* task : tasks) {
    folded.emplace_back(*task, batch.grams[static_cast<std::size_t>(task->index)].get(), next);
  }
  return folded;
}

}  // namespace lfm::detail
