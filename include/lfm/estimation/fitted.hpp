#pragma once

#include <lfm/estimation/summary.hpp>
#include <lfm/model/model.hpp>

namespace lfm {

/// A fitted model of covariates and outcome.
template <OutcomeFamily F, class Natural = Linear<typename F::Scalar>>
struct [[nodiscard]] Fit {
  /// The number type.
  using Scalar = typename F::Scalar;

  Model<F, Natural> model;  ///< Gives predictions and decisions, with its estimation error.
  FitSummary summary;       ///< How the fit went.

  /// Of the intercept, alpha and the regressors' coefficients, in that order, given the fitted
  /// factors. Empty for a model whose parameters are known.
  [[nodiscard]] Vector<Scalar> standard_errors() const
    requires(Family<F> && Model<F, Natural>::is_linear)
  {
    const EstimationError<Scalar>& error = model.estimation_error();
    Vector<Scalar> variances = error.covariance.diagonal();
    variances.tail(error.regressor_variances.size()) = error.regressor_variances;
    return detail::compute_sqrt(variances);
  }

  /// The same as `model.prediction_interval`.
  template <Data<typename F::Scalar> X>
  [[nodiscard]] detail::VectorPerRow<X> prediction_interval(const X& x, double level) const {
    return model.prediction_interval(x, level);
  }
};

/// The four steps as the paper prints them. Its outcome model is a function of the WLSE, not of z,
/// and has absorbed the shrinkage that exact answers would apply again; so it offers none.
template <Family F, class Natural = Linear<typename F::Scalar>>
class [[nodiscard]] PlugInFit {
 public:
  /// Wraps an outcome model that was fitted on the WLSE.
  PlugInFit(Model<F, Natural> on_wlse, FitSummary summary)
      : model_(std::move(on_wlse)), summary_(std::move(summary)) {}

  /// The covariates' model.
  [[nodiscard]] const FactorModel<typename F::Scalar>& factors() const { return model_.factors(); }
  /// The distribution of y given eta.
  [[nodiscard]] const F& family() const { return model_.family(); }
  /// eta as a function of the WLSE.
  [[nodiscard]] const Natural& natural_parameter() const { return model_.natural_parameter(); }
  /// How the fit went.
  [[nodiscard]] const FitSummary& summary() const { return summary_; }

  /// The distribution of y at the WLSE, for step 4.
  template <Data<typename F::Scalar> X>
  [[nodiscard]] PredictiveOf<F, X> plug_in(const X& x) const {
    return model_.plug_in(x);
  }

 private:
  Model<F, Natural> model_;
  FitSummary summary_;
};

}  // namespace lfm
