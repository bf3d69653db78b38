#pragma once

#include <lfm/detail/fit/learner/folded_task.hpp>
#include <lfm/detail/fit/learner/linear_term.hpp>

// All that a solver asks of the problems of folded_task.hpp: the gradient and the held-out error at
// given coefficients. They come from the folds' Gram matrices if there are any, and else from one
// pass over X.
namespace lfm::detail {

template <class Real>
struct FoldPoint {
  const FoldedTask<Real>* task;
  Index fold;
  Vector<Real> coefficients;  ///< b, in the units of x.
  Real response_weight = 1;   ///< With 0, the results are linear in b.
};

/// The residuals on a fold's test rows, in any form that gives their inner products.
template <class Real>
struct TestResiduals {
  Vector<Real> values;
  Vector<Real> image{};  ///< The values times a Gram matrix; empty if that is the identity.

  Real multiply(const TestResiduals& other) const {
    return dot(values, other.image.size() > 0 ? other.image : other.values);
  }
};

template <class Real>
struct FoldEvaluation {
  Vector<Real> gradient;  ///< A'r on the training rows.
  TestResiduals<Real> test;
  Vector<Real> residuals{};  ///< r on all rows, if it took a pass.
};

enum class Evaluate { residuals, gradients };

/// Evaluates `points` in one pass.
template <class Real>
std::vector<FoldEvaluation<Real>> evaluate_on_rows(const CovariateMatrix<Real>& x,
                                                   std::vector<FoldPoint<Real>> points,
                                                   Evaluate what) {
  std::vector<FoldEvaluation<Real>> evaluations;
  std::vector<ProductRequest<Real>> requests;
  for (auto& [task, fold, b, response_weight] : points) {
    const Vector<Real> e = task->fit_base(fold, b, response_weight);
    // The gradient is A'E e - A'A b, of which the task has the first term.
    evaluations.push_back(
        {what == Evaluate::gradients ? multiply_vector(task->products(fold), e) : Vector<Real>(),
         {},
         multiply_vector(task->extras(), e)});
    requests.push_back({&task->rows(), std::move(b)});
    if (what == Evaluate::gradients) {
      requests.back().shift = make_zeros<Real>(count(task->rows()));
      requests.back().weights = task->held_out().mask_test_rows(task->task().task->weights, fold);
    }
  }
  for (std::size_t index = 0;
       ProductResult<Real>& result : multiply_together(x, std::move(requests))) {
    const FoldPoint<Real>& point = points[index];
    FoldEvaluation<Real>& evaluation = evaluations[index++];
    add_scaled(evaluation.gradient, -1, std::exchange(result.backward, {}));
    add_scaled(evaluation.residuals, -1,
               multiply_entries(std::move(result.forward), point.task->task().base.sqrt_weights()));
    std::vector<Index> test_rows;
    for (Index i = 0; i < evaluation.residuals.size(); ++i) {
      if (point.task->held_out().fold(i) == point.fold) {
        test_rows.push_back(i);
      }
    }
    evaluation.test.values = select_entries(evaluation.residuals, test_rows);
  }
  return evaluations;
}

/// Evaluates a point from A'A b on its `training` rows and on `all` rows. The test residuals are
/// held as (b, e), and the Gram matrix of (-A, E) on the test rows is a difference of two.
template <class Real>
FoldEvaluation<Real> evaluate_from_products(const FoldPoint<Real>& point, View<const Real> training,
                                            View<const Real> all) {
  const FoldedTask<Real>& task = *point.task;
  const Vector<Real>& b = point.coefficients;
  const Vector<Real> e = task.fit_base(point.fold, b, point.response_weight);
  const Index k = b.size();
  const auto multiply_gram = [&](Index fold, View<const Real> product) {
    Vector<Real> image = make_zeros<Real>(k + e.size());
    assign(writable(image).middle_rows(0, k), product);
    for (Index c = 0; c < e.size(); ++c) {
      const View<const Real> column = view(task.products(fold)).col(c);
      add_scaled(writable(image).middle_rows(0, k), -e(c), column);
      image(k + c) = dot(view(task.extra_gram(fold)).col(c), e) - dot(column, b);
    }
    return image;
  };
  const Vector<Real> on_training = multiply_gram(point.fold, training);
  return {generate_vector(k, [&](Index j) { return -view(on_training)[j]; }),
          {generate_vector(k + e.size(), [&](Index j) { return j < k ? view(b)[j] : e(j - k); }),
           plus_scaled(multiply_gram(HeldOut::fold_count, all), -1, on_training)}};
}

/// The gradients and test residuals at `points`, with a pass if any has no Gram matrices.
template <class Real>
std::vector<FoldEvaluation<Real>> evaluate_folds(const CovariateMatrix<Real>& x,
                                                 std::vector<FoldPoint<Real>> points) {
  // The points of each Gram matrix are multiplied together.
  std::vector<const Matrix<Real>*> grams;
  std::vector<std::vector<FoldPoint<Real>*>> groups;
  std::vector<FoldPoint<Real>> on_rows;
  for (FoldPoint<Real>& point : points) {
    if (point.task->grams() == nullptr) {
      on_rows.push_back(std::move(point));
      continue;
    }
    const Matrix<Real>* gram = point.task->grams()->data() + point.fold;
    const auto index = static_cast<std::size_t>(std::ranges::find(grams, gram) - grams.begin());
    if (index == grams.size()) {
      grams.push_back(gram);
      groups.emplace_back();
    }
    groups[index].push_back(&point);
  }
  std::vector<FoldEvaluation<Real>> evaluations(points.size());
  const Count cost = groups.empty() ? 0 : Count{grams.front()->size()} * count(groups.front());
  parallel_each(count(groups), cost, [&](Index index) {
    const std::vector<FoldPoint<Real>*>& group = groups[static_cast<std::size_t>(index)];
    const Matrix<Real>& gram = *grams[static_cast<std::size_t>(index)];
    Matrix<Real> b = make_zeros<Real>(gram.rows(), count(group));
    for (Index c = 0; const FoldPoint<Real>* point : group) {
      assign(writable(b).col(c++), point->coefficients);
    }
    const Matrix<Real> training = product(gram, b);
    const Matrix<Real> all = product(group.front()->task->grams()->back(), b);
    for (Index c = 0; const FoldPoint<Real>* point : group) {
      evaluations[static_cast<std::size_t>(point - points.data())] =
          evaluate_from_products(*point, view(training).col(c), view(all).col(c));
      ++c;
    }
  });
  for (std::size_t index = 0; FoldEvaluation<Real>& evaluation :
                              evaluate_on_rows(x, std::move(on_rows), Evaluate::gradients)) {
    while (points[index].task->grams() != nullptr) {
      ++index;
    }
    evaluations[index++] = std::move(evaluation);
  }
  return evaluations;
}

/// The sums of squared residuals of a fit to all rows, and of its folds on their test rows.
template <class Real>
struct FoldErrors {
  Real training;
  Real held_out;
};

/// Sets the gamma and the held-out residuals of each of the `solutions` in one pass, from its
/// `fit_count` consecutive `points`.
template <class Real>
std::vector<FoldErrors<Real>> cross_validate(const CovariateMatrix<Real>& x,
                                             std::vector<FoldPoint<Real>> points,
                                             std::vector<LinearSolution<Real>>& solutions) {
  for (std::size_t index = 0; index < solutions.size(); ++index) {
    solutions[index].gamma = points[(index + 1) * fit_count - 1].coefficients;
  }
  const std::vector<FoldEvaluation<Real>> evaluations =
      evaluate_on_rows(x, std::move(points), Evaluate::residuals);
  std::vector<FoldErrors<Real>> errors;
  for (LinearSolution<Real>& solution : solutions) {
    const FoldEvaluation<Real>* by_fold = &evaluations[errors.size() * fit_count];
    const TrainingSet<Real>& data = solution.task->data();
    solution.fit.residuals = generate_vector(
        data.size(), [&](Index i) { return by_fold[data.held_out.fold(i)].residuals(i); });
    errors.push_back(
        {sum_squares(by_fold[HeldOut::fold_count].residuals), sum_squares(solution.fit.residuals)});
  }
  return errors;
}

}  // namespace lfm::detail
