#pragma once

#include <lfm/detail/model/class_probabilities.hpp>
#include <lfm/model/model.hpp>

namespace lfm {

/// Covariates and a class: P(y = c | z, x) is the softmax of eta = intercepts + alpha'z +
/// gamma'(x - mean), where alpha and gamma have a column for each class.
///
/// \code
/// auto model = lfm::fit<lfm::Categorical>(X, labels).model;
/// Eigen::MatrixXd p = model.probabilities(X_new);  // n x classes
/// auto best = lfm::best_action(model.predictive(X_new), lfm::CostMatrix(costs));
/// \endcode
template <std::floating_point S>
class Model<Categorical<S>, Linear<S>> {
 public:
  /// The number type.
  using Scalar = S;

  /// `alpha` is d x classes, and there are from 2 to 1,000 `intercepts`.
  Model(FactorModel<Scalar> factors, Categorical<Scalar> /*family*/, Matrix<Scalar> alpha,
        Vector<Scalar> intercepts)
      : factors_(std::move(factors)) {
    const Index classes = intercepts.size();
    if (classes < 2 || !Categorical<Scalar>::support.contains(static_cast<double>(classes - 1))) {
      detail::invalid("Model", "intercepts has ", classes, " entries but needs from 2 to 1,000");
    }
    detail::check_size("Model", "alpha", alpha.rows(), "rows", factors_.factor_count(), "factor");
    detail::check_size("Model", "alpha", alpha.cols(), "columns", classes, "class");
    detail::check_finite("Model", "alpha", detail::view(alpha));
    detail::check_finite("Model", "intercepts", detail::view(intercepts));
    set({std::move(intercepts), std::move(alpha),
         detail::make_zeros<Scalar>(factors_.covariate_count(), classes)});
  }

  /// This model with the k x classes direct effects `gamma` in place of its own.
  [[nodiscard]] Model with_direct_effects(Matrix<Scalar> gamma) const {
    detail::check_size("Model::with_direct_effects", "gamma", gamma.cols(), "columns",
                       class_count(), "class");
    for (Index c = 0; c < gamma.cols(); ++c) {
      const detail::View<Scalar> column = detail::writable(gamma).col(c);
      const Vector<Scalar> checked =
          detail::check_direct_effects(state(), detail::to_vector(column));
      checked.size() > 0 ? detail::assign(column, checked) : detail::fill(column, 0);
    }
    return with(&Parameters::gamma, std::move(gamma));
  }

  /// This model with `error` as that of the difference between any two classes' eta.
  [[nodiscard]] Model with_estimation_error(EstimationError<Scalar> error) const {
    detail::check_estimation_error(error, factors_);
    return with(&Parameters::error, std::move(error));
  }

  /// This model when a `share` of the labels are drawn evenly from all classes, whatever x is.
  [[nodiscard]] Model with_label_noise(Scalar share) const {
    if (!(share >= 0 && share < 1)) {
      detail::out_of_domain("Model::with_label_noise", "share is ", share,
                            " but must be at least 0 and below 1");
    }
    return with(&Parameters::label_noise, share);
  }

  /// The covariates' model.
  [[nodiscard]] const FactorModel<Scalar>& factors() const { return factors_; }
  /// The number of classes.
  [[nodiscard]] Index class_count() const { return intercepts().size(); }
  /// One for each class.
  [[nodiscard]] const Vector<Scalar>& intercepts() const { return classes_->intercepts; }
  /// The coefficients on z, d x classes.
  [[nodiscard]] const Matrix<Scalar>& alpha() const { return classes_->alpha; }
  /// gamma, k x classes.
  [[nodiscard]] const Matrix<Scalar>& direct_effects() const { return classes_->gamma; }
  /// The slopes of E[eta|x] in a complete x, k x classes.
  [[nodiscard]] const Matrix<Scalar>& coefficients() const { return classes_->weights; }
  /// What the fit that made this model leaves unknown, where it is not in the slopes already.
  [[nodiscard]] const EstimationError<Scalar>& estimation_error() const { return classes_->error; }

  /// The share of labels that x says nothing about.
  [[nodiscard]] Scalar label_noise() const { return classes_->label_noise; }

  /// P(y = c | x): n x classes, or a vector for one observation. With three classes or more, what a
  /// row leaves unknown is integrated by quasi-Monte Carlo, to about 0.002.
  template <Data<S> X>
  [[nodiscard]] detail::VectorPerRow<X> probabilities(const X& x) const {
    return detail::vector_per_row<X>(compute_probabilities("probabilities", x));
  }

  /// The same as a distribution, or a batch of them, for `expected_loss` and `best_action`.
  template <Data<S> X>
  [[nodiscard]] PredictiveOf<Categorical<S>, X> predictive(const X& x) const {
    using Real = detail::Wide<Scalar>;
    const auto p = std::make_shared<const Matrix<Scalar>>(compute_probabilities("predictive", x));
    return detail::predictive_per_row<X>(
        PredictiveBatch<Categorical<S>>(p->rows(), 20 * p->cols(), [p](Index i) {
          return detail::Access::make<Predictive<Categorical<S>>>(
              detail::ClassMarginal<Real>{detail::to_vector<Real>(detail::view(*p).row_vector(i))});
        }));
  }

 private:
  using Parameters = detail::ClassParameters<Scalar>;

  const detail::FactorState<Scalar>& state() const { return *detail::Access::state(factors_); }

  template <class X>
  Matrix<Scalar> compute_probabilities(std::string_view function_name, const X& x) const {
    return detail::class_probabilities(
        state(), *classes_,
        detail::screen_rows(factors_,
                            detail::rows_of(function_name, x, factors_.covariate_count())));
  }

  template <class T>
  Model with(T Parameters::* member, T value) const {
    Parameters classes = *classes_;
    classes.*member = std::move(value);
    Model model = *this;
    model.set(std::move(classes));
    return model;
  }

  void set(Parameters classes) {
    classes.weights = detail::plus_scaled(
        detail::product(state().signal.weights.view(), detail::view(classes.alpha)), 1,
        classes.gamma);
    classes_ = std::make_shared<const Parameters>(std::move(classes));
  }

  FactorModel<Scalar> factors_;
  std::shared_ptr<const Parameters> classes_;
};

/// Takes the number type from the factors.
template <class Scalar, class Alpha, class Intercepts>
Model(FactorModel<Scalar>, Categorical<Scalar>, const Alpha&, const Intercepts&)
    -> Model<Categorical<Scalar>>;

}  // namespace lfm
