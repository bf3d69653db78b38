#pragma once

#include <lfm/detail/model/direct_effects.hpp>
#include <lfm/detail/model/factor_integrator.hpp>
#include <lfm/detail/model/natural_parameter.hpp>
#include <lfm/detail/model/network_mean.hpp>
#include <lfm/detail/model/predictive_per_row.hpp>
#include <lfm/detail/model/range_screen.hpp>
#include <lfm/model/bernoulli.hpp>
#include <lfm/model/factor_model.hpp>
#include <lfm/model/gaussian.hpp>
#include <lfm/model/linear.hpp>
#include <lfm/model/nonlinear.hpp>
#include <lfm/model/poisson.hpp>
#include <lfm/model/predictive_batch.hpp>

namespace lfm {

/// Covariates and an outcome: y follows the family, with eta = natural_parameter(z) +
/// gamma'(x - mean) plus optional normal noise. Without the direct effects gamma it is the model of
/// Montiel Olea and Velez (2022, equations 1-3 and 12-16), whose main case is Gaussian and Linear.
/// If its factors have a training range, an isolated entry far outside it counts as missing. Like
/// its factors, a model is immutable and safe to share.
///
/// \code
/// lfm::Model model(factors, lfm::Bernoulli(), lfm::Linear(alpha, intercept));
/// double probability = model.predictive(x).mean();
/// \endcode
template <OutcomeFamily F,
          NaturalParameter<typename F::Scalar> Natural = Linear<typename F::Scalar>>
class Model {
 public:
  /// The number type.
  using Scalar = typename F::Scalar;
  /// Whether eta is linear in the factors.
  static constexpr bool is_linear = std::same_as<Natural, Linear<Scalar>>;
  /// Whether x and y are jointly normal.
  static constexpr bool is_jointly_normal = is_linear && std::same_as<F, Gaussian<Scalar>>;

  /// `natural_noise_variance` is that of a normal term added to eta, which overdisperses counts.
  Model(FactorModel<Scalar> factors, F family, Natural natural_parameter,
        Scalar natural_noise_variance = 0, IntegrationOptions integration = {})
      : factors_(std::move(factors)),
        family_(std::move(family)),
        natural_(std::move(natural_parameter)),
        noise_(natural_noise_variance),
        integration_(integration) {
    detail::check_not_negative("Model", "natural_noise_variance", noise_);
    detail::check_not_negative("Model", "integration.tolerance", integration.tolerance);
    if (integration.max_points < 0 || integration.max_points > (1 << 24)) {
      detail::invalid("Model", "integration.max_points is ", integration.max_points,
                      " but must be from 0 to 2^24");
    }
    if constexpr (requires { natural_.factor_count(); }) {
      detail::check_size("Model", is_linear ? "alpha" : "natural_parameter",
                         natural_.factor_count(), is_linear ? "entries" : "inputs",
                         factors_.factor_count(), "factor");
    }
    if constexpr (is_linear) {
      update_weights();
    } else {
      integrator_ = std::make_shared<const detail::FactorIntegrator<Scalar>>(
          factors_.factor_count(), integration, F::support);
    }
  }

  /// This model with the k direct effects `gamma` in place of its own. A duplicate's effect is
  /// moved to its original, and other ignored covariates that vary can have none.
  [[nodiscard]] Model with_direct_effects(Vector<Scalar> gamma) const {
    Model model = *this;
    model.gamma_ = std::make_shared<const Vector<Scalar>>(
        detail::check_direct_effects(state(), std::move(gamma)));
    if constexpr (is_linear) {
      model.update_weights();
    }
    return model;
  }

  /// This model with `error` in place of its own; `{}` takes its parameters as known.
  [[nodiscard]] Model with_estimation_error(EstimationError<Scalar> error) const {
    Model model = *this;
    model.error_ = detail::make_error_state(factors_, std::move(error), is_jointly_normal);
    return model;
  }

  /// The covariates' model.
  [[nodiscard]] const FactorModel<Scalar>& factors() const { return factors_; }
  /// The distribution of y given eta.
  [[nodiscard]] const F& family() const { return family_; }
  /// eta as a function of z.
  [[nodiscard]] const Natural& natural_parameter() const { return natural_; }
  /// The variance of the normal noise in eta.
  [[nodiscard]] Scalar natural_noise_variance() const { return noise_; }
  /// The effort spent on a nonlinear natural parameter.
  [[nodiscard]] const IntegrationOptions& integration() const { return integration_; }

  /// What the fit that made this model leaves unknown.
  [[nodiscard]] const EstimationError<Scalar>& estimation_error() const {
    return error_->parameters;
  }
  /// Whether gamma is not zero.
  [[nodiscard]] bool has_direct_effects() const { return gamma_->size() > 0; }
  /// gamma: k numbers, which are zeros if there are none.
  [[nodiscard]] Vector<Scalar> direct_effects() const {
    return has_direct_effects() ? *gamma_ : detail::make_zeros<Scalar>(factors_.covariate_count());
  }
  /// The k coefficients of E[eta|x] in a complete x, through the factors and directly.
  [[nodiscard]] Vector<Scalar> coefficients() const
    requires is_linear
  {
    return detail::to_vector(weights_->view());
  }

  /// E[y|x]. For one complete row of the Gaussian, Linear model it allocates nothing.
  template <Data<typename F::Scalar> X>
  [[nodiscard]] detail::NumberPerRow<X> outcome_mean(const X& x) const {
    if constexpr (is_jointly_normal) {
      if constexpr (Observation<X, Scalar>) {
        if (Scalar index; detail::try_score_row(x, state().mean, weights_->view(), &index) &&
                          detail::is_within_limits(factors_, x)) {
          return natural_.intercept() + index;
        }
      }
      auto means = index_law<Vector<Scalar>>(rows("outcome_mean", x), 1);
      add_intercept(detail::writable(means));
      return detail::number_per_row<X>(std::move(means));
    } else {
      return detail::number_per_row<X>(compute_outcome_means(rows("outcome_mean", x)));
    }
  }

  /// Var(y|x).
  template <Data<typename F::Scalar> X>
  [[nodiscard]] detail::NumberPerRow<X> outcome_variance(const X& x) const {
    return detail::number_per_row<X>(predict_rows(rows("outcome_variance", x)).variance());
  }

  /// The distribution of y given x, with z and any estimation error integrated out. For a linear
  /// natural parameter that is one integral whatever d is, or a closed form.
  template <Data<typename F::Scalar> X>
  [[nodiscard]] PredictiveOf<F, X> predictive(const X& x) const {
    return detail::predictive_per_row<X>(predict_rows(rows("predictive", x)));
  }

  /// Bounds with equal tails that hold a new outcome with probability `level`, or more if it is
  /// discrete: n x 2, or 2 for one observation. They are quantiles of `predictive`.
  template <Data<typename F::Scalar> X>
  [[nodiscard]] detail::VectorPerRow<X> prediction_interval(const X& x, double level) const {
    detail::check_open_unit("prediction_interval", "level", level);
    const PredictiveBatch<F> ys = predict_rows(rows("prediction_interval", x));
    Matrix<Scalar> bounds(ys.size(), 2);
    ys.for_each([&](Index i, const Predictive<F>& y) {
      bounds(i, 0) = y.quantile(static_cast<Scalar>((1 - level) / 2));
      bounds(i, 1) = std::max(bounds(i, 0), y.quantile(static_cast<Scalar>((1 + level) / 2)));
    });
    return detail::vector_per_row<X>(std::move(bounds));
  }

  /// The auxiliary distribution of Proposition 4, with z set to the WLSE. It ignores what remains
  /// unknown about z, which matters less as k grows, and any estimation error.
  template <Data<typename F::Scalar> X>
  [[nodiscard]] PredictiveOf<F, X> plug_in(const X& x) const {
    return detail::predictive_per_row<X>(predict_at_wlse(rows("plug_in", x)));
  }

  /// The distribution of y given only E[y|x] of a complete row. With known parameters it equals
  /// `predictive(x)`, so that one number settles every decision (Proposition 3). A fitted model
  /// takes the estimation error of a typical row.
  [[nodiscard]] Predictive<F> predictive_from_mean(Scalar outcome_mean) const
    requires is_jointly_normal
  {
    detail::check_finite("predictive_from_mean", "outcome_mean", outcome_mean);
    return predict_from_eta(outcome_mean,
                            detail::variance_along(state().signal.root, natural_.alpha()),
                            error_->mean_variance);
  }

  /// The distribution of y given z ~ N(mean, root root'), for a d x d `root`. The covariates behind
  /// any direct effects count as missing.
  [[nodiscard]] Predictive<F> predictive_from_factors(
      const Vector<Scalar>& mean, const Matrix<detail::Wide<Scalar>>& root) const {
    constexpr std::string_view function_name = "predictive_from_factors";
    detail::check_size(function_name, "mean", mean.size(), "entries", factors_.factor_count(),
                       "factor");
    detail::check_size(function_name, "root", root.rows(), "rows", mean.size(), "factor");
    detail::check_size(function_name, "root", root.cols(), "columns", mean.size(), "factor");
    Term term;
    if (has_direct_effects()) {
      const auto gamma = detail::view(*gamma_);
      term = {0, detail::cross(gamma, gamma, state().noise_variances.data())(0, 0),
              detail::to_vector(detail::cross(detail::view(state().loadings), gamma))};
    }
    return predict_from_factors(mean, root, term, error_->mean_variance);
  }

 private:
  friend detail::Access;
  using Real = detail::Wide<Scalar>;
  using Term = detail::DirectTerm<Real>;
  static constexpr Index row_cost = 1000;
  static constexpr bool is_gaussian_network =
      std::same_as<F, Gaussian<Scalar>> && std::same_as<Natural, Network<Scalar>>;

  const detail::FactorState<Scalar>& state() const { return *detail::Access::state(factors_); }
  const std::shared_ptr<const detail::AlignedMatrix<Scalar>>& weights() const { return weights_; }
  Real typical_noise() const { return noise_ + error_->mean_variance; }

  void update_weights()
    requires is_linear
  {
    weights_ = detail::compute_index_weights(state(), natural_.alpha(), *gamma_);
  }

  template <class T>
  void add_intercept(detail::View<T> indices) const {
    const T intercept = natural_.intercept();
    for (Index i = 0; i < indices.rows; ++i) {
      indices[i] += intercept;
    }
  }

  template <class X>
  detail::Rows<Scalar> rows(std::string_view function_name, const X& x) const {
    return detail::screen_rows(factors_,
                               detail::rows_of(function_name, x, factors_.covariate_count()));
  }

  template <class Result>
  Result index_law(const detail::Rows<Scalar>& x, Index width) const {
    return detail::index_law<Result>(state(), x, natural_.alpha(), *gamma_, error_->parameters,
                                     weights_->view(), width);
  }

  /// Estimation error as noise in eta. It must not raise the mean of a count, nor overflow it.
  static Term as_noise(Real error) {
    if constexpr (std::same_as<F, Poisson<Scalar>>) {
      return {-std::min(error, Real(9)) / 2, std::min(error, Real(9))};
    } else {
      return {0, std::min<Real>(error, std::numeric_limits<Scalar>::max() / Real(1e9))};
    }
  }

  Predictive<F> predict_from_eta(Real mean, Real variance, Real error) const {
    const Term noise = as_noise(error);
    variance += noise_ + noise.variance;
    if constexpr (is_jointly_normal) {
      if (!error_->student_mixture.empty()) {
        return detail::Access::make<Predictive<F>>(mean, variance + family_.noise_variance(),
                                                   std::span(error_->student_mixture));
      }
    }
    return {family_, mean + noise.shift, variance};
  }

  Predictive<F> predict_from_factors(const Vector<Scalar>& mean, const Matrix<Real>& root,
                                     const Term& term, Real error) const {
    const Vector<Scalar> tilt = term.tilt.size() == 0 ? detail::make_zeros<Scalar>(mean.size())
                                                      : detail::to_vector<Scalar>(term.tilt);
    if constexpr (is_linear) {
      return predict_from_eta(
          natural_(mean) + detail::dot(tilt, mean) + term.shift,
          detail::variance_along(root, detail::plus_scaled(natural_.alpha(), 1, tilt)) +
              term.variance,
          error);
    } else {
      const Term noise = as_noise(error);
      const auto eta = [&](const Matrix<Scalar>& z) -> Vector<Scalar> {
        Vector<Scalar> values = detail::natural_at_rows(natural_, z);
        const Matrix<Scalar> linear_terms = detail::product(detail::view(z), detail::view(tilt));
        const auto shift = static_cast<Scalar>(term.shift + noise.shift);
        for (Index i = 0; i < values.size(); ++i) {
          values(i) = values(i) + linear_terms(i, 0) + shift;
        }
        return values;
      };
      const Real extra_variance = noise_ + term.variance + noise.variance;
      std::optional<Real> centre;
      if constexpr (is_gaussian_network) {
        if (natural_.layers().size() == 2) {
          centre = detail::network_means(natural_, detail::as_row(mean),
                                         [&](Index) -> const Matrix<Real>& { return root; })(0) +
                   Real{detail::dot(tilt, mean)} + term.shift;
        }
      }
      if constexpr (std::same_as<Natural, Network<Scalar>>) {
        if (auto y = natural_.activation() == Activation::tanh
                         ? integrator_->linearise(family_, eta, mean, root, extra_variance, centre)
                         : std::nullopt) {
          return *std::move(y);
        }
      }
      return integrator_->integrate(family_, eta, mean, root, extra_variance, centre);
    }
  }

  static Term get_direct_term(const detail::Posteriors<Scalar>& z, Index i) {
    if (z.extras.cols() == 1) {
      return {};
    }
    return {z.extras(i, 1), z.extras(i, 2),
            detail::to_vector<Real>(
                detail::view(z.extras).middle_cols(3, z.means.cols()).row_vector(i))};
  }

  PredictiveBatch<F> predict_rows(const detail::Rows<Scalar>& x) const {
    if constexpr (is_linear) {
      auto eta_moments = std::make_shared<Matrix<Real>>(
          detail::in_wide_type(index_law<Matrix<Scalar>>(x, error_->parameters.is_zero() ? 2 : 3)));
      add_intercept(detail::writable(*eta_moments));
      if constexpr (std::same_as<F, Bernoulli<Scalar>>) {
        const detail::View<Real> moments = detail::writable(*eta_moments);
        for (Index i = 0; i < moments.rows; ++i) {
          moments(i, 1) =
              moments(i, 1) + noise_ + (moments.cols > 2 ? as_noise(moments(i, 2)).variance : 0);
        }
        if (!detail::all_finite(detail::view(*eta_moments).middle_cols(0, 2))) {
          detail::out_of_domain(x.where(), "X is so large that the natural parameter overflows");
        }
        detail::logistic_normals(detail::writable(*eta_moments));
        return {eta_moments->rows(), row_cost, [eta_moments](Index i) {
                  return detail::Access::make<Predictive<F>>(
                      detail::BernoulliMarginal<Real>{(*eta_moments)(i, 0), (*eta_moments)(i, 1)});
                }};
      } else {
        return {eta_moments->rows(), row_cost, [eta_moments, model = *this](Index i) {
                  return model.predict_from_eta((*eta_moments)(i, 0), (*eta_moments)(i, 1),
                                                eta_moments->cols() > 2 ? (*eta_moments)(i, 2) : 0);
                }};
      }
    } else {
      const auto z = std::make_shared<const detail::Posteriors<Scalar>>(
          detail::posteriors_with_terms(state(), x, *gamma_, error_->parameters));
      return {z->means.rows(), 1000 * row_cost, [z, model = *this](Index i) {
                return model.predict_from_factors(
                    detail::to_vector(detail::view(z->means).row_vector(i)), z->root(i),
                    get_direct_term(*z, i), z->extras(i, 0));
              }};
    }
  }

  Vector<Scalar> compute_outcome_means(const detail::Rows<Scalar>& x) const {
    if constexpr (is_gaussian_network) {
      if (natural_.layers().size() == 2) {
        const detail::Posteriors<Scalar> z = detail::posteriors_with_terms(state(), x, *gamma_, {});
        Vector<Scalar> means = detail::to_vector<Scalar>(
            detail::network_means(natural_, detail::view(z.means),
                                  [&](Index i) -> const Matrix<Real>& { return z.root(i); }));
        if (has_direct_effects()) {
          detail::add_scaled(means, 1, compute_direct_means(z.extras, z.means));
        }
        return means;
      }
    }
    return predict_rows(x).mean();
  }

  /// The direct term's mean when the factors are `z`, from the extras of `posteriors_with_terms`.
  static Vector<Scalar> compute_direct_means(const Matrix<Scalar>& terms, const Matrix<Scalar>& z) {
    const detail::View<const Scalar> columns = detail::view(terms);
    return detail::plus_scaled(detail::dot_rows(columns.middle_cols(3, z.cols()), z), 1,
                               columns.col(1));
  }

  PredictiveBatch<F> predict_at_wlse(const detail::Rows<Scalar>& x) const {
    const Matrix<Scalar> z = detail::scores_of(state(), x, detail::Score::wlse);
    for (Index i = 0; i < z.rows(); ++i) {
      if (detail::sum_over(z.cols(), [&](Index c) { return std::isnan(z(i, c)); }) > 0) {
        detail::out_of_domain("plug_in", "row ", i, " of X has too few observed covariates for ",
                              "the WLSE to exist; use predictive");
      }
    }
    const auto eta = std::make_shared<Matrix<Scalar>>(z.rows(), 2);
    const detail::View<Scalar> moments = detail::writable(*eta);
    detail::assign(moments.col(0), detail::natural_at_rows(natural_, z));
    detail::fill(moments.col(1), noise_);
    if (has_direct_effects()) {
      const Matrix<Scalar> terms = detail::posteriors_with_terms(state(), x, *gamma_, {}).extras;
      detail::add_scaled(moments.col(0), 1, compute_direct_means(terms, z));
      detail::add_scaled(moments.col(1), 1, detail::view(terms).col(2));
    }
    return {z.rows(), row_cost, [eta, family = family_](Index i) {
              return Predictive<F>(family, (*eta)(i, 0), (*eta)(i, 1));
            }};
  }

  FactorModel<Scalar> factors_;
  F family_;
  Natural natural_;
  Scalar noise_;
  IntegrationOptions integration_;
  std::shared_ptr<const Vector<Scalar>> gamma_ = std::make_shared<const Vector<Scalar>>();
  std::shared_ptr<const detail::ErrorState<Scalar>> error_ =
      detail::make_error_state(factors_, EstimationError<Scalar>{}, is_jointly_normal);
  std::shared_ptr<const detail::AlignedMatrix<Scalar>> weights_;  // Of E[eta|x], if it is linear.
  std::shared_ptr<const detail::FactorIntegrator<Scalar>> integrator_;
};

/// The paper's main model, in which x and y are jointly normal.
template <std::floating_point Scalar>
using GaussianLinearModel = Model<Gaussian<Scalar>, Linear<Scalar>>;

}  // namespace lfm
