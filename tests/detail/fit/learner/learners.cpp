#include <lfm/detail/fit/learner/linear_learners.hpp>
#include <lfm/detail/fit/learner/stacking.hpp>
#include <lfm/detail/fit/objective/softmax_regression.hpp>

#include "support/catch.hpp"
#include "support/dense_task.hpp"

// The learners against their definitions: dense refits and optimality conditions.
namespace lfm::test {
namespace {

/// The average of the ridge path, from a dense refit for each set of rows with the same `labels`.
/// The path may not leave fewer than `min_freedom` degrees of freedom.
std::pair<VectorXd, VectorXd> average_dense_ridges(const DenseTask& problem,
                                                   const std::vector<Index>& labels,
                                                   double min_freedom) {
  constexpr Index size = detail::RidgePath<double>::size;
  const Index n = problem.x.rows();
  const Index k = problem.x.cols();
  const Matrix<double> a = problem.batch.tasks.front().base.weighted_residuals(problem.x);
  const VectorXd eigenvalues =
      detail::symmetric_eigen(detail::cross(a, a)).values.head(std::min(k, n - 2));
  Matrix<double> coefficients = Matrix<double>::Zero(k, size);
  Matrix<double> residuals = Matrix<double>::Zero(n, size);
  VectorXd errors = VectorXd::Constant(size, detail::infinity<double>);
  for (Index step = 0; step < size; ++step) {
    const double lambda = problem.make_ridge_paths().front().compute_penalty(step);
    const double parameters = (eigenvalues.array() / (eigenvalues.array() + lambda)).sum();
    if (static_cast<double>(n - 2) - parameters < min_freedom) {
      break;
    }
    coefficients.col(step) = problem.solve_ridge(lambda, problem.task.weights).head(k);
    for (Index label = 0; label <= std::ranges::max(labels); ++label) {
      const VectorXd is_test = VectorXd::NullaryExpr(
          n, [&](Index i) { return labels[static_cast<std::size_t>(i)] == label ? 1.0 : 0.0; });
      const VectorXd test_weights = problem.task.weights.cwiseProduct(is_test);
      residuals.col(step) += test_weights.cwiseSqrt().cwiseProduct(problem.compute_residuals(
          problem.solve_ridge(lambda, problem.task.weights - test_weights)));
    }
    errors(step) = residuals.col(step).squaredNorm();
    if (min_freedom > 0 && parameters > static_cast<double>(k) - 1e-3) {
      break;  // The leave-one-out path also ends where the fit is least squares.
    }
  }
  const VectorXd weights = detail::compute_path_weights(errors, problem.data.held_out);
  return {detail::multiply_vector(coefficients, weights),
          detail::multiply_vector(residuals, weights)};
}

}  // namespace

TEST_CASE("ridge on few rows is the average of dense solves, weighted by the errors of refits") {
  for (const auto& [k, group_size] : {std::pair<Index, Index>{6, 1}, {6, 3}, {40, 1}, {40, 2}}) {
    CAPTURE(k, group_size);
    const DenseTask problem(24, k, group_size);
    const auto actual = detail::solve_leave_one_out(problem.batch, problem.make_ridge_paths());
    const auto [gamma, residuals] = average_dense_ridges(problem, problem.groups, 3);
    // A group's block of the residual matrix is regularised by 1e-8.
    CHECK(relative_error(actual.front().gamma, gamma) < 1e-6);
    CHECK(relative_error(actual.front().fit.residuals, residuals) < 1e-6);
  }
}

TEST_CASE("so is ridge by Lanczos's recurrence, on Gram matrices and by passes") {
  for (const auto& [k, uses_grams] : {std::pair<Index, bool>{25, true}, {25, false}, {50, false}}) {
    CAPTURE(k, uses_grams);
    DenseTask problem(40, k, 2);
    if (!uses_grams) {
      problem.batch.grams.front() = nullptr;
    }
    const auto actual = detail::solve_by_lanczos(problem.batch, problem.make_ridge_paths());
    const auto [gamma, residuals] = average_dense_ridges(problem, problem.folds, 0);
    // The error of a solution is the square root of that of the objective, which is 1e-12 or 1e-3.
    const double tolerance = uses_grams ? 1e-5 : 0.03;
    CHECK(actual.front().fit.status == Status::converged);
    CHECK(relative_error(actual.front().gamma, gamma) < tolerance);
    CHECK(relative_error(actual.front().fit.residuals, residuals) < tolerance);
  }
}

TEST_CASE("ridge by passes reports when it reaches its limit of steps", "[long]") {
  // Without noise the least penalty is best, and 800 distinct eigenvalues lie above it.
  Random random(1);
  const VectorXd scales = (-VectorXd::LinSpaced(800, 0, 8).array()).exp();
  const Matrix<double> x = detail::scale_columns<double>(normals(1200, 800, random), scales);
  DenseTask problem(x, detail::multiply_vector<double>(x, scales.cwiseInverse()), 1);
  const auto get_status = [&] {
    return detail::solve_by_lanczos<double>(problem.batch, {problem.make_ridge_paths().front()})
        .front()
        .fit.status;
  };
  CHECK(get_status() == Status::converged);
  problem.batch.grams.front() = nullptr;
  CHECK(get_status() == Status::iteration_limit);
}

TEST_CASE("each fold and step of the elastic net meets its optimality conditions") {
  // The first shape has Gram matrices, and the second needs several working sets.
  for (const Index k : {20, 300}) {
    const DenseTask problem(40, k, 1);
    const auto folded = detail::fold_tasks<double>(problem.batch, {problem.batch.tasks.data()});
    detail::ElasticNetPath<double> path(folded.front(), problem.scale, problem.covariates.active);
    while (!path.is_finished()) {
      detail::run_screening_round<double>(problem.covariates, {&path});
    }
    CHECK(path.status() == Status::converged);
    const Index step_count = path.compute_weights().size();
    for (Index fold = 0; fold < detail::fit_count; ++fold) {
      const VectorXd weights = problem.data.held_out.mask_test_rows(problem.task.weights, fold);
      VectorXd b;
      for (Index step = 0; step < step_count; ++step) {
        CAPTURE(k, fold, step);
        b = path.combine_steps(fold, VectorXd::Unit(step_count, step));
        const auto [lambda, mu, tolerance] = path.get_penalty(step, fold);
        const VectorXd gradient = problem.compute_gradient(b, weights) - mu * b;
        CHECK(tolerance < lambda / 4);
        CHECK(gradient.cwiseAbs().maxCoeff() <= lambda + tolerance);
        CHECK(
            (gradient - lambda * b.cwiseSign()).cwiseProduct(b.cwiseSign()).cwiseAbs().maxCoeff() <=
            tolerance);
      }
      CHECK((b.array() != 0).count() >= 3);
    }
  }
}

TEST_CASE("stacking weights meet the optimality conditions on the simplex") {
  constexpr Index n = 200;
  Random random(3);
  Matrix<double> residuals = 0.5 * normals(n, 5, random);
  residuals.colwise() += VectorXd(normals(n, 1, random));
  residuals.col(4) *= 3;
  const VectorXd weights = detail::compute_stacking_weights<double>(residuals, n);
  const VectorXd gradient =
      residuals.transpose() * (residuals * weights) / residuals.colwise().squaredNorm().minCoeff() +
      5.0 / n * weights;
  CHECK(std::abs(weights.sum() - 1) < 1e-12);
  CHECK((weights.minCoeff() == 0 && weights(4) == 0));
  // Every learner that has weight has the least gradient.
  CHECK(weights.dot(gradient) - gradient.minCoeff() < 1e-10);
}

TEST_CASE("the multinomial fit is the stationary point of its posterior") {
  constexpr Index n = 90;
  Random random(4);
  const Matrix<double> common = with_column(VectorXd::Ones(n), normals(n, 1, random));
  const Matrix<double> index = normals(n, 3, random);
  const VectorXd labels =
      draw_bernoulli(common.col(1), random) + draw_bernoulli(index.col(2), random);
  const VectorXd weights = normals(n, 1, random).array().abs();
  const VectorXd precisions = vec({1, 0.2});
  const VectorXd base_rates = vec({0.1, 0, -0.3});
  const auto compute_objective = [&](const VectorXd& parameters) {
    const Matrix<double> coefficients = parameters.head(6).reshaped(2, 3);
    const Matrix<double> logits = common * coefficients + parameters(6) * index;
    double sum =
        (precisions(0) * (coefficients.row(0).transpose() - base_rates).squaredNorm() +
         precisions(1) * coefficients.row(1).squaredNorm() + 0.01 * parameters(6) * parameters(6)) /
        2;
    for (Index i = 0; i < n; ++i) {
      sum += weights(i) * (std::log(logits.row(i).array().exp().sum()) -
                           logits(i, static_cast<Index>(labels(i))));
    }
    return sum;
  };
  const VectorXd parameters = detail::fit_softmax_regression<double>(
      {3, common, precisions, base_rates, {index}}, labels, weights, 0.01);
  for (Index j = 0; j < 7; ++j) {
    const VectorXd step = 1e-4 * VectorXd::Unit(7, j);
    // The fit stops at a relative gain of 1e-12, which leaves a gradient of about its square root.
    CHECK(std::abs(compute_objective(parameters + step) - compute_objective(parameters - step)) /
              2e-4 <
          1e-4);
  }
}

}  // namespace lfm::test
