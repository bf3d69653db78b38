#pragma once

#include <lfm/detail/core/numerics/special.hpp>
#include <lfm/model/estimation_error.hpp>

// The variance that a fit's estimation error adds to eta.
namespace lfm::detail {

template <class Scalar>
void check_estimation_error(const EstimationError<Scalar>& error,
                            const FactorModel<Scalar>& factors) {
  constexpr std::string_view function_name = "Model::with_estimation_error";
  if (error.covariance.size() > 0 || !error.regressors.empty()) {
    check_size(function_name, "covariance", error.covariance.rows(), "rows",
               1 + factors.factor_count() + count(error.regressors),
               "intercept, factor and regressor");
    check_symmetric(function_name, "covariance", error.covariance);
  }
  for (const Index j : error.regressors) {
    check_covariate(function_name, "regressors", j, factors.covariate_count());
  }
  if (error.regressor_variances.size() > 0) {
    check_size(function_name, "regressor_variances", error.regressor_variances.size(), "entries",
               count(error.regressors), "regressor");
  }
  for (Index c = 0; c < error.regressor_variances.size(); ++c) {
    check_not_negative(function_name, "an entry of regressor_variances",
                       error.regressor_variances(c));
  }
  check_not_negative(function_name, "per_distance", error.per_distance);
  if (std::isnan(error.degrees_of_freedom) || error.degrees_of_freedom < 3) {
    out_of_domain(function_name, "degrees_of_freedom is ", error.degrees_of_freedom,
                  " but must be at least 3");
  }
}

/// out += the variance that `error` adds to each row's eta.
template <class Scalar>
void add_estimation_variances(const FactorState<Scalar>& model,
                              const EstimationError<Scalar>& error, const Block<Scalar>& panel,
                              const Matrix<Scalar>& scores, View<Scalar> out) {
  if (error.per_distance > 0) {
    Vector<Scalar> distances = make_zeros<Scalar>(panel.rows());
    add_squared_distances(model, panel, scores, writable(distances));
    const Scalar threshold = 10 * static_cast<Scalar>(std::max<Index>(model.signal.observed, 1));
    for (Index i = 0; i < out.rows; ++i) {
      const Scalar squared = distances(i);
      out[i] += error.per_distance *
                (squared > threshold ? threshold * (1 + std::log(squared / threshold)) : squared);
    }
  }
  if (error.covariance.size() > 0) {
    Matrix<Scalar> u(panel.rows(), error.covariance.rows());
    fill(writable(u).col(0), 1);
    assign(writable(u).middle_cols(1, scores.cols()), scores);
    copy_centred(panel, model.mean, error.regressors,
                 writable(u).middle_cols(1 + scores.cols(), count(error.regressors)));
    const Vector<Scalar> variances = dot_rows(product(u, error.covariance), u);
    for (Index i = 0; i < out.rows; ++i) {
      out[i] += std::max(variances(i), Scalar(0));
    }
  }
}

/// The mean of that variance over the rows that the model describes.
template <class Scalar>
Wide<Scalar> mean_estimation_variance(const FactorState<Scalar>& model,
                                      const EstimationError<Scalar>& error) {
  const Index d = model.loadings.cols();
  Wide<Scalar> variance = error.per_distance * static_cast<Scalar>(model.signal.observed);
  if (error.covariance.size() > 0) {
    const View<const Scalar> covariance = view(error.covariance);
    variance += sum_entries(covariance.diagonal().middle_rows(0, 1 + d)) -
                dot(outer(model.signal.root, model.signal.root),
                    to_matrix<Wide<Scalar>>(covariance.block(1, 1, d, d)));
    for (Index c = 1 + d; const Index j : error.regressors) {
      variance += covariance(c, c) * model.noise_variances(j);
      ++c;
    }
  }
  return std::max(variance, Wide<Scalar>(0));
}

/// An estimation error with the quantities that a model derives from it.
template <class Scalar>
struct ErrorState {
  EstimationError<Scalar> parameters;
  Wide<Scalar> mean_variance;                  ///< What it adds to the variance of eta, on average.
  std::vector<VarianceScale> student_mixture;  ///< Empty unless the outcome is Student's.
};

/// Validates `error`. Only a jointly normal model can have a Student outcome.
template <class Scalar>
std::shared_ptr<const ErrorState<Scalar>> make_error_state(const FactorModel<Scalar>& factors,
                                                           EstimationError<Scalar> error,
                                                           bool is_jointly_normal) {
  constexpr double max_student_degrees = 1000;
  check_estimation_error(error, factors);
  const Wide<Scalar> mean_variance = mean_estimation_variance(*Access::state(factors), error);
  std::vector<VarianceScale> mixture;
  if (is_jointly_normal && error.degrees_of_freedom < max_student_degrees) {
    mixture = student_mixture(error.degrees_of_freedom);
  }
  return std::make_shared<const ErrorState<Scalar>>(
      ErrorState<Scalar>{std::move(error), mean_variance, std::move(mixture)});
}

}  // namespace lfm::detail
