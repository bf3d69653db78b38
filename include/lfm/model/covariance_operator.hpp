#pragma once

#include <lfm/model/factor_model.hpp>

namespace lfm {

/// The variance of a linear combination of the covariates, by its source.
template <std::floating_point Scalar>
struct VarianceSplit {
  Scalar total;     ///< factor + specific.
  Scalar factor;    ///< |L'w|^2.
  Scalar specific;  ///< w'D w.
};

/// Var(x) = L L' + D of a factor model, used without being formed: O(k d) a vector.
template <std::floating_point Scalar>
class CovarianceOperator {
 public:
  /// Shares the model's parameters.
  explicit CovarianceOperator(FactorModel<Scalar> factors) : factors_(std::move(factors)) {}

  /// Var(x) times each of the k-vectors in the columns of `vectors`.
  [[nodiscard]] Matrix<Scalar> multiply(const Matrix<Scalar>& vectors) const {
    check("CovarianceOperator::multiply", "vectors", detail::view(vectors));
    Matrix<Scalar> result = noise_times(vectors);
    add_loadings_times(detail::cross(loadings(), detail::view(vectors)), result);
    return result;
  }

  /// Var(x)^-1 times each column of `vectors`. Ignored covariates are left out, and get zero.
  [[nodiscard]] Matrix<Scalar> solve(const Matrix<Scalar>& vectors) const {
    check("CovarianceOperator::solve", "vectors", detail::view(vectors));
    // Woodbury's formula cancels where a noise variance is tiny; solving for its residual corrects
    // that.
    Matrix<Scalar> solution = solve_once(vectors);
    detail::add_scaled(solution, 1,
                       solve_once(detail::plus_scaled(vectors, -1, multiply(solution))));
    return solution;
  }

  /// log det Var(x), over the covariates that are not ignored.
  [[nodiscard]] Scalar log_determinant() const {
    return static_cast<Scalar>(detail::Access::state(factors_)->signal.log_determinant);
  }

  /// The variance of weights'x, such as a portfolio's return.
  [[nodiscard]] VarianceSplit<Scalar> variance(const Vector<Scalar>& weights) const {
    check("CovarianceOperator::variance", "weights", detail::view(weights));
    const Real factor = detail::sum_squares(detail::cross(loadings(), detail::view(weights)));
    Vector<Real> folded = detail::to_vector<Real>(weights);
    detail::fold_duplicates(factors_.duplicates(), detail::writable(folded));
    const Real specific = detail::cross(detail::view(folded), detail::view(folded),
                                        factors_.noise_variances().data())(0, 0);
    return {static_cast<Scalar>(factor + specific), static_cast<Scalar>(factor),
            static_cast<Scalar>(specific)};
  }

  /// Each factor's part of `variance(weights).factor`: its squared exposure.
  [[nodiscard]] Vector<Scalar> variance_by_factor(const Vector<Scalar>& weights) const {
    check("CovarianceOperator::variance_by_factor", "weights", detail::view(weights));
    const Matrix<Real> exposures = detail::cross(loadings(), detail::view(weights));
    return detail::to_vector<Scalar>(detail::multiply_entries(exposures, exposures));
  }

  /// Each covariate's part of `variance(weights).total`: its weight times its covariance with the
  /// whole. That of a hedge is negative.
  [[nodiscard]] Vector<Scalar> variance_by_covariate(const Vector<Scalar>& weights) const {
    check("CovarianceOperator::variance_by_covariate", "weights", detail::view(weights));
    return detail::multiply_entries(weights, multiply(detail::to_matrix(weights)));
  }

 private:
  using Real = detail::Wide<Scalar>;

  detail::View<const Scalar> loadings() const { return detail::view(factors_.loadings()); }

  void check(std::string_view function_name, std::string_view name,
             detail::View<const Scalar> values) const {
    detail::check_size(function_name, name, values.rows, "rows", factors_.covariate_count(),
                       "covariate");
    detail::check_finite(function_name, name, values);
  }

  /// A duplicate has no noise of its own, but its original's.
  Matrix<Scalar> noise_times(Matrix<Scalar> vectors) const {
    detail::fold_duplicates(factors_.duplicates(), detail::writable(vectors));
    vectors = detail::multiply_entries(std::move(vectors), factors_.noise_variances());
    detail::copy_to_duplicates(factors_.duplicates(), detail::writable(vectors));
    return vectors;
  }

  void add_loadings_times(const Matrix<Real>& wide, Matrix<Scalar>& out) const {
    const Matrix<Scalar> small = detail::to_matrix<Scalar>(wide);
    detail::multiply_add(detail::Centred<Scalar, Scalar>{loadings()}, detail::view(small),
                         detail::writable(out));
  }

  Matrix<Scalar> solve_once(Matrix<Scalar> vectors) const {
    const detail::FactorState<Scalar>& state = *detail::Access::state(factors_);
    Matrix<Real> scores = detail::cross(state.signal.weights.view(), detail::view(vectors));
    detail::scale_entries(scores, -1);
    add_loadings_times(scores, vectors);
    return detail::multiply_entries(std::move(vectors),
                                    detail::multiply_entries(state.whitening, state.whitening));
  }

  FactorModel<Scalar> factors_;
};

}  // namespace lfm
