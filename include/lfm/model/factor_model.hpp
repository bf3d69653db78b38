#pragma once

#include <lfm/detail/model/range_limits.hpp>
#include <lfm/detail/model/reconstruction.hpp>
#include <lfm/detail/model/scoring.hpp>
#include <lfm/model/training_range.hpp>

namespace lfm {

/// The covariates' model: x = mean + loadings z + v, with z ~ N(0, I) and independent normal noise
/// v (Montiel Olea and Velez 2022, equations 1 and 3).
///
/// A model is an immutable value: copies share their parameters, and any number of threads may use
/// one. Every method that takes data reads it in place, costs O(k d) a row, and conditions a row
/// with NaN on its observed covariates. An infinity throws `std::domain_error`.
///
/// \code
/// lfm::FactorModel<double> factors(loadings, noise_variances);
/// Eigen::MatrixXd scores = factors.factor_mean(X);  // n x d
/// \endcode
template <std::floating_point S>
class FactorModel {
 public:
  /// The number type.
  using Scalar = S;

  /// Takes k x d `loadings` with d < k, k positive `noise_variances`, k means (zero if empty), and
  /// the covariates that scores and densities leave out: those `ignored`, and the `duplicates` of
  /// others. Costs O(k d^2).
  FactorModel(Matrix<Scalar> loadings, Vector<Scalar> noise_variances, Vector<Scalar> mean = {},
              const std::vector<Index>& ignored = {}, std::vector<Duplicate> duplicates = {})
      : state_(detail::make_factor_state(std::move(loadings), std::move(noise_variances),
                                         std::move(mean), ignored, std::move(duplicates))) {}

  /// The model of x = mean + exposures f + v, where f has the given positive semidefinite
  /// covariance C. Its factors are z with f = C^1/2 z, by the symmetric square root.
  [[nodiscard]] static FactorModel from_exposures(const Matrix<Scalar>& exposures,
                                                  const Matrix<Scalar>& factor_covariance,
                                                  Vector<Scalar> specific_variances,
                                                  Vector<Scalar> mean = {}) {
    using Real = detail::Wide<Scalar>;
    constexpr std::string_view function_name = "FactorModel::from_exposures";
    detail::check_size(function_name, "factor_covariance", factor_covariance.rows(), "rows",
                       exposures.cols(), "column of exposures");
    detail::check_symmetric(function_name, "factor_covariance", factor_covariance);
    detail::check_finite(function_name, "exposures", detail::view(exposures));
    const auto spectrum = detail::symmetric_eigen<Real>(detail::to_matrix<Real>(factor_covariance));
    if (exposures.cols() > 0 && detail::find_min(spectrum.values) <
                                    -detail::rank_tolerance<Scalar>() * spectrum.values(0)) {
      detail::out_of_domain(function_name, "factor_covariance has the eigenvalue ",
                            detail::find_min(spectrum.values),
                            " but must be positive semidefinite");
    }
    Matrix<Scalar> loadings(exposures.rows(), exposures.cols());
    detail::transform_rows(detail::view(exposures),
                           detail::compose(spectrum.vectors, detail::compute_sqrt(spectrum.values)),
                           detail::writable(loadings));
    return {std::move(loadings), std::move(specific_variances), std::move(mean)};
  }

  /// This model as one that maximum likelihood fitted to so many rows, which `diagnose` allows for.
  [[nodiscard]] FactorModel with_training_rows(double rows) const {
    if (!(rows > 0)) {
      detail::out_of_domain("FactorModel::with_training_rows", "rows is ", rows,
                            " but must be positive");
    }
    FactorModel model = *this;
    model.training_rows_ = rows;
    return model;
  }

  /// This model with `range` in place of its own; `{}` removes it. A `Model` on these factors
  /// treats an isolated entry far outside the range as missing, and `diagnose` names that entry.
  [[nodiscard]] FactorModel with_training_range(TrainingRange<Scalar> range) const {
    FactorModel model = *this;
    model.limits_ = detail::make_range_limits(*state_, std::move(range));
    return model;
  }

  /// The range that `fit` recorded; its vectors are empty if there is none.
  [[nodiscard]] const TrainingRange<Scalar>& training_range() const { return limits_->range; }
  /// The effective number of training rows, or infinity if the parameters are known.
  [[nodiscard]] double training_rows() const { return training_rows_; }
  /// k.
  [[nodiscard]] Index covariate_count() const { return state_->loadings.rows(); }
  /// d, which may be 0.
  [[nodiscard]] Index factor_count() const { return state_->loadings.cols(); }
  /// L, k x d: the transpose of the paper's beta.
  [[nodiscard]] const Matrix<Scalar>& loadings() const { return state_->loadings; }
  /// The diagonal of D = Var(v).
  [[nodiscard]] const Vector<Scalar>& noise_variances() const { return state_->noise_variances; }
  /// E[x].
  [[nodiscard]] const Vector<Scalar>& mean() const { return state_->mean; }
  /// The covariates that scores and densities leave out, duplicates included, in ascending order.
  [[nodiscard]] const std::vector<Index>& ignored() const { return state_->ignored.columns; }
  /// The covariates that repeat others. An audit counts a map's use of one as use of its original.
  [[nodiscard]] const std::vector<Duplicate>& duplicates() const {
    return state_->ignored.duplicates;
  }

  /// E[z|x]: n x d, or d for one observation.
  template <Data<S> X>
  [[nodiscard]] detail::VectorPerRow<X> factor_mean(const X& x) const {
    if constexpr (Observation<X, Scalar>) {
      Vector<Scalar> scores(factor_count());
      factor_mean(x, scores);
      return scores;
    } else {
      return detail::scores_of(*state_, rows("factor_mean", x), detail::Score::factor_mean);
    }
  }

  /// Writes E[z|x] to the d entries of `scores`. For a complete row it allocates nothing.
  template <Observation<S> X>
  void factor_mean(const X& x, Eigen::Ref<Vector<Scalar>> scores) const {
    detail::check_size("factor_mean", "scores", scores.size(), "entries", factor_count(), "factor");
    if (!detail::try_score_row(x, state_->mean, state_->signal.weights.view(), scores.data())) {
      const Matrix<Scalar> row =
          detail::scores_of(*state_, rows("factor_mean", x), detail::Score::factor_mean);
      std::copy_n(row.data(), row.size(), scores.data());
    }
  }

  /// The weighted least squares scores (L'D^-1 L)^-1 L'D^-1 (x - mean): n x d, or d for one
  /// observation. They are NaN for a row whose observed covariates do not determine all factors.
  template <Data<S> X>
  [[nodiscard]] detail::VectorPerRow<X> wlse(const X& x) const {
    return detail::vector_per_row<X>(
        detail::scores_of(*state_, rows("wlse", x), detail::Score::wlse));
  }

  /// Var(z|x) for a complete row, d x d.
  [[nodiscard]] Matrix<Scalar> factor_covariance() const {
    return compute_covariance(state_->signal.root);
  }

  /// Var(z|x) given the observed covariates of `x`, d x d.
  template <Observation<S> X>
  [[nodiscard]] Matrix<Scalar> factor_covariance(const X& x) const {
    return compute_covariance(detail::posteriors_of(*state_, rows("factor_covariance", x)).root(0));
  }

  /// The log density of each row's observed covariates; 0 if there are none.
  template <Data<S> X>
  [[nodiscard]] detail::NumberPerRow<X> log_density(const X& x) const {
    return detail::number_per_row<X>(
        detail::distances_of(*state_, rows("log_density", x), detail::Distance::log_density));
  }

  /// (x - mean)' Var(x)^-1 (x - mean) over each row's observed covariates. Under the model it is
  /// chi-square, with a degree of freedom for each of them.
  template <Data<S> X>
  [[nodiscard]] detail::NumberPerRow<X> squared_mahalanobis(const X& x) const {
    return detail::number_per_row<X>(detail::distances_of(*state_, rows("squared_mahalanobis", x),
                                                          detail::Distance::squared_mahalanobis));
  }

  /// x - mean - L E[z|x], the part that the factors leave; NaN where x is missing.
  template <Data<S> X>
  [[nodiscard]] detail::VectorPerRow<X> residuals(const X& x) const {
    return detail::vector_per_row<X>(detail::compute_residuals(*state_, rows("residuals", x)));
  }

  /// x with each missing value replaced by its expectation given the rest of its row.
  template <Data<S> X>
  [[nodiscard]] detail::VectorPerRow<X> impute(const X& x) const {
    return detail::vector_per_row<X>(detail::impute_rows(*state_, rows("impute", x)));
  }

 private:
  friend detail::Access;

  template <class X>
  detail::Rows<Scalar> rows(std::string_view function_name, const X& x) const {
    return detail::rows_of(function_name, x, covariate_count());
  }

  static Matrix<Scalar> compute_covariance(const Matrix<detail::Wide<Scalar>>& root) {
    return detail::to_matrix<Scalar>(detail::outer(root, root));
  }

  std::shared_ptr<const detail::FactorState<Scalar>> state_;
  std::shared_ptr<const detail::RangeLimits<Scalar>> limits_ =
      detail::make_range_limits(*state_, TrainingRange<Scalar>{});
  double training_rows_ = detail::infinity<double>;
};

/// Takes the number type from the loadings.
template <detail::EigenObject Loadings, class... Rest>
FactorModel(const Loadings&, const Rest&...) -> FactorModel<typename Loadings::Scalar>;

}  // namespace lfm
