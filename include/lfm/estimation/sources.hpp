#pragma once

#include <lfm/detail/core/rows/rows.hpp>

namespace lfm {

/// Rows too many for memory, as a function that visits them a block at a time. It is called once
/// for each pass, and must give the same rows in the same order, in blocks of any size. Weights and
/// outcomes, at one number a row, stay in memory.
///
/// \code
/// lfm::Chunks<double> source(k, [&](const lfm::BlockVisitor<double>& visit) {
///   for (rewind(file); read(file, block);) visit(block);
/// });
/// auto found = lfm::fit_factors(source, {.factors = 8});
/// \endcode
template <std::floating_point S = double>
class Chunks {
 public:
  /// The number type.
  using Scalar = S;

  /// Every block has `cols` columns.
  Chunks(Index cols, std::function<void(const BlockVisitor<Scalar>&)> visit_all)
      : cols_(cols), visit_all_(std::move(visit_all)) {
    if (!visit_all_) {
      detail::invalid("Chunks", "visit_all is empty but must be callable");
    }
  }

  /// k.
  [[nodiscard]] Index cols() const { return cols_; }
  /// Makes one pass.
  void for_each_block(const BlockVisitor<Scalar>& visit) const { visit_all_(visit); }

 private:
  Index cols_;
  std::function<void(const BlockVisitor<Scalar>&)> visit_all_;
};

/// A covariance or correlation matrix in place of the rows that it came from.
template <std::floating_point S>
class Covariance {
 public:
  /// The number type.
  using Scalar = S;

  /// `matrix` is k x k, symmetric and positive semidefinite, with divisor n. The fitted model has
  /// the given `mean`, or zero.
  Covariance(Matrix<Scalar> matrix, Index n, Vector<Scalar> mean = {})
      : matrix_(std::move(matrix)), n_(n), mean_(std::move(mean)) {
    detail::check_symmetric("Covariance", "matrix", matrix_);
    for (Index j = 0; j < cols(); ++j) {
      if (matrix_(j, j) < 0) {
        detail::check_not_negative("Covariance", detail::join("matrix(", j, ", ", j, ")"),
                                   matrix_(j, j));
      }
    }
    detail::check_at_least("Covariance", "n", n, 2);
    if (mean_.size() == 0) {
      mean_.setZero(cols());
    }
    detail::check_size("Covariance", "mean", mean_.size(), "entries", cols(), "row of matrix");
    detail::check_finite("Covariance", "mean", detail::view(mean_));
  }

  /// k.
  [[nodiscard]] Index cols() const { return matrix_.cols(); }
  /// The number of observations.
  [[nodiscard]] Index rows() const { return n_; }
  /// The covariances.
  [[nodiscard]] const Matrix<Scalar>& matrix() const { return matrix_; }
  /// The means.
  [[nodiscard]] const Vector<Scalar>& mean() const { return mean_; }

 private:
  Matrix<Scalar> matrix_;
  Index n_;
  Vector<Scalar> mean_;
};

/// Takes the number type from the matrix.
template <detail::EigenObject S, class... Rest>
Covariance(const S&, const Rest&...) -> Covariance<typename S::Scalar>;

/// What the estimators of the covariates' model accept: rows, or their covariance matrix.
template <class X>
concept FitInput =
    Observations<X, typename X::Scalar> || std::same_as<X, Covariance<typename X::Scalar>>;

}  // namespace lfm
