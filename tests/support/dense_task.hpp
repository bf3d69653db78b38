#pragma once

#include <lfm/detail/fit/learner/ridge_path.hpp>
#include <lfm/detail/fit/learner/task_batch.hpp>

#include "support/simulation.hpp"

// A learner's input without a factor model behind it, and the dense algebra that checks its output.
namespace lfm::test {

/// `Covariates` for a matrix of which a task uses all rows.
class DenseCovariates final : public detail::Covariates<double> {
 public:
  explicit DenseCovariates(const Matrix<double>& x) : x_(x) {
    active = make_sequence(x.cols());
    sd = noise_sd = VectorXd::Ones(x.cols());
  }

  Matrix<double> gather(const std::vector<Index>& /*rows*/,
                        const std::vector<Index>& columns) const override {
    return detail::select_columns(x_, columns);
  }
  detail::Products<double> multiply(const std::vector<Index>& /*rows*/, const Matrix<double>& v,
                                    const Matrix<double>& shift,
                                    const Matrix<double>& weights) const override {
    const Matrix<double> forward =
        v.size() > 0 ? detail::product(x_, v) : Matrix<double>(0 * shift);
    return {forward, weights.size() > 0
                         ? detail::cross<double>(x_, weights.cwiseProduct(forward + shift))
                         : Matrix<double>()};
  }
  std::vector<Matrix<double>> compute_column_grams(
      const std::vector<detail::GramRequest<double>>& requests) const override {
    std::vector<Matrix<double>> grams;
    for (const auto& [rows, weights, columns] : requests) {
      const Matrix<double> selected = gather(*rows, columns);
      grams.push_back(detail::cross<double>(selected, weights.asDiagonal() * selected));
    }
    return grams;
  }
  VectorXd compute_index_variances(const std::vector<Index>& rows,
                                   const VectorXd& /*gamma*/) const override {
    return VectorXd::Zero(detail::count(rows));
  }
  VectorXd expand_factor_coefficients(detail::View<const double> /*alpha*/) const override {
    return 0 * sd;
  }
  VectorXd compute_kurtoses() const override { return 3 * sd; }

 private:
  const Matrix<double>& x_;
};

/// A weighted task with one regressor. Its rows come in groups, which go to the folds in turn.
struct DenseTask {
  DenseTask(Matrix<double> matrix, const VectorXd& y, Index group_size)
      : x(std::move(matrix)), groups(make_sequence(x.rows())), folds(groups) {
    data.rows = groups;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      groups[i] /= group_size;
      folds[i] = groups[i] % detail::HeldOut::fold_count;
    }
    Random random(2);
    data.design = normals(x.rows(), 1, random);
    data.held_out = {groups, folds, 0, 1};
    task = {&data, y + data.design, normals(x.rows(), 1, random).array().abs() + 0.5};
    detail::fill_batch<double>({&task, 1}, batch);
  }

  /// n x k normal columns, of which three have an effect.
  DenseTask(Index n, Index k, Index group_size, Random random = Random(1))
      : DenseTask(normals(n, k + 1, random), group_size) {}

  /// The task under both scales, which are the same here.
  std::vector<detail::RidgePath<double>> make_ridge_paths() const {
    return {{batch.tasks.data(), &scale, {}}, {batch.tasks.data(), &other_scale, {}}};
  }

  /// The coefficients of x, the regressor and the intercept, of which the first are penalised.
  VectorXd solve_ridge(double lambda, const VectorXd& weights) const {
    return solve(with_column(with_column(x, data.design), VectorXd::Ones(x.rows())), task.response,
                 weights, lambda);
  }

  VectorXd compute_residuals(const VectorXd& coefficients) const {
    return task.response -
           detail::multiply_vector(
               with_column(with_column(x, data.design), VectorXd::Ones(x.rows())), coefficients);
  }

  /// X'W r, where r is what `gamma` and a refit of the regressor and the intercept leave.
  VectorXd compute_gradient(const VectorXd& gamma, const VectorXd& weights) const {
    const Matrix<double> base = with_column(data.design, VectorXd::Ones(x.rows()));
    VectorXd residuals = task.response - detail::multiply_vector(x, gamma);
    residuals -= detail::multiply_vector(base, solve(base, residuals, weights, 0));
    return detail::cross<double>(x, residuals.cwiseProduct(weights));
  }

  Matrix<double> x;
  std::vector<Index> groups;
  std::vector<Index> folds;
  DenseCovariates covariates{x};
  detail::ColumnScale<double> scale{covariates.sd, static_cast<double>(x.cols())};
  detail::ColumnScale<double> other_scale = scale;
  detail::TrainingSet<double> data;
  detail::Task<double> task{};
  detail::TaskBatch<double> batch{covariates, covariates, scale, other_scale, {}, {}};

 private:
  DenseTask(const Matrix<double>& draws, Index group_size)
      : DenseTask(draws.rightCols(draws.cols() - 1), draws.leftCols(4).rowwise().sum(),
                  group_size) {}

  /// Weighted least squares, with the penalty `lambda` on all but the last two columns.
  static VectorXd solve(const Matrix<double>& design, const VectorXd& y, const VectorXd& weights,
                        double lambda) {
    const Matrix<double> weighted = weights.asDiagonal() * design;
    Matrix<double> gram = detail::cross(design, weighted);
    gram.diagonal().head(design.cols() - 2).array() += lambda;
    return gram.llt().solve(VectorXd(detail::cross<double>(weighted, y)));
  }
};

}  // namespace lfm::test
