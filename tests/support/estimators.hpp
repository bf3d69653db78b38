#pragma once

#include "support/simulation.hpp"

// Every estimator behind one interface, and the grid of problems that the estimator checks run.
namespace lfm::test {

enum class Response { none, gaussian, binary, count, positive, classes };
enum class Effect { none, factors, direct };

struct ProblemShape {
  Index n;
  Index k;
  double missing_fraction = 0;
};

struct Problem {
  LabelledRows training;
  LabelledRows test;
};

inline constexpr Index problem_classes = 4;

inline VectorXd draw_response(Response response, const VectorXd& eta, Random& random) {
  return eta.unaryExpr([&](double value) -> double {
    const auto draw_logistic = [&] { return std::log(1 / random.uniform() - 1); };
    switch (response) {
      case Response::binary:
        return 1.5 * value - 0.5 > draw_logistic() ? 1 : 0;
      case Response::count:
        return draw_poisson(std::exp(1 + value / 2), random);
      case Response::positive:
        return -std::exp(value / 2) * std::log(random.uniform());
      case Response::classes:
        return std::clamp(std::floor(2 + value + draw_logistic() / 2), 0.0, problem_classes - 1.0);
      default:
        return value + random.normal() / 2;
    }
  });
}

/// Three factors, with an eta of about unit variance unless there is no effect.
inline Problem make_problem(ProblemShape shape, Response response, Effect effect, Index test_rows,
                            std::uint64_t seed) {
  Random random(seed, shape.n + shape.k);
  const MatrixXd loadings = normals(shape.k, 3, random);
  const auto draw_rows = [&](Index n) {
    const FactorRows rows = draw_factor_rows(n, loadings, random);
    VectorXd eta = (effect == Effect::none ? 0 : 1) * rows.index;
    if (effect == Effect::direct) {
      const double variance = (loadings.row(0) - loadings.row(1)).squaredNorm() + 2;
      eta = eta / 2 + (rows.x.col(0) - rows.x.col(1)) / std::sqrt(variance);
    }
    return LabelledRows{with_missing(rows.x, shape.missing_fraction, random.bits()),
                        draw_response(response, eta, random)};
  };
  Problem problem{draw_rows(shape.n), draw_rows(test_rows)};
  if (response == Response::classes) {  // Each class occurs.
    problem.training.y.head(problem_classes).setLinSpaced(0, problem_classes - 1);
  }
  return problem;
}

/// The mean squared error, log loss, Poisson deviance or exponential negative log likelihood.
inline double compute_loss(Response response, const MatrixXd& predictions, const VectorXd& y) {
  const Eigen::ArrayXd means = predictions.col(0);
  switch (response) {
    case Response::none:
      return -means.mean();
    case Response::gaussian:
      return compute_mse(means, y);
    case Response::count:
      return 2 * (y.array() * (y.array().max(1) / means).log() - y.array() + means).mean();
    case Response::positive:
      return (means.log() + y.array() / means).mean();
    default:
      return compute_log_loss(predictions, y);
  }
}

/// The test loss of the training mean, of the class frequencies with half a row added to each, or
/// of independent normal columns.
inline double compute_baseline_loss(Response response, const Problem& problem) {
  const auto& [x, y] = problem.training;
  const auto n = static_cast<double>(y.size());
  Eigen::RowVectorXd constant = Eigen::RowVectorXd::Constant(1, y.mean());
  if (response == Response::binary) {
    constant(0) = (y.sum() + 0.5) / (n + 1);
  } else if (response == Response::classes) {
    constant.setConstant(problem_classes, 0.5);
    for (const double label : y) {
      ++constant(static_cast<Index>(label));
    }
    constant /= constant.sum();
  } else if (response == Response::none) {
    const Eigen::ArrayXXd observed = x.array().isFinite().cast<double>();
    const Eigen::ArrayXXd filled = x.array().isNaN().select(0, x);
    const Eigen::ArrayXd means = filled.colwise().sum() / observed.colwise().sum();
    const Eigen::ArrayXd squares = filled.square().colwise().sum() / observed.colwise().sum();
    const FactorModel<double> independent(MatrixXd(x.cols(), 0), squares - means.square(), means);
    return -independent.log_density(problem.test.x).mean() / static_cast<double>(x.cols());
  }
  return compute_loss(response, constant.replicate(problem.test.y.size(), 1), problem.test.y);
}

struct Evaluation {
  MatrixXd predictions;  ///< Means, class probabilities, or log densities per column.
  double test_loss = 0;
  double held_out_loss = missing;  ///< As the summary states it, if it does.
  double coverage = missing;       ///< Of 90% intervals, if there are any.
};

struct Estimator {
  std::string name;
  Response response;
  std::function<Evaluation(const Problem&, FitOptions<>)> run;

  Evaluation evaluate(const Problem& problem, const FitOptions<>& options = {}) const {
    Evaluation evaluation = run(problem, options);
    evaluation.test_loss = compute_loss(response, evaluation.predictions, problem.test.y);
    return evaluation;
  }
};

template <class F, class Natural>
Evaluation evaluate_fit(const Fit<F, Natural>& fitted, const LabelledRows& test) {
  Evaluation evaluation{.predictions = {},
                        .held_out_loss = get_outcome_summary(fitted.summary).held_out_loss};
  if constexpr (std::same_as<F, Categorical<double>>) {
    evaluation.predictions = fitted.model.probabilities(test.x);
  } else {
    evaluation.predictions = fitted.model.outcome_mean(test.x);
    if (!F::support.is_binary()) {
      const Index rows =
          std::min<Index>(test.y.size(), 40);  // Distributions are slow to integrate.
      evaluation.coverage = compute_coverage(fitted.model.predictive(test.x.topRows(rows)),
                                             test.y.head(rows), F::support.discrete);
    }
  }
  return evaluation;
}

inline Evaluation evaluate_density(const FactorModel<double>& model, const LabelledRows& test) {
  return {model.log_density(test.x) / static_cast<double>(test.x.cols())};
}

template <template <std::floating_point> class F, template <std::floating_point> class... Natural>
Evaluation run_fit(const Problem& problem, const FitOptions<>& options) {
  return evaluate_fit(fit<F, Natural...>(problem.training.x, problem.training.y, options),
                      problem.test);
}

inline std::vector<Estimator> list_estimators() {
  using P = const Problem&;
  using O = FitOptions<>;
  return {{"Gaussian", Response::gaussian, run_fit<Gaussian>},
          {"Bernoulli", Response::binary, run_fit<Bernoulli>},
          {"Poisson", Response::count, run_fit<Poisson>},
          {"Categorical", Response::classes, run_fit<Categorical>},
          {"Gaussian network", Response::gaussian, run_fit<Gaussian, Network>},
          {"user's family", Response::positive,
           [](P p, const O& o) {
             return evaluate_fit(fit(ExponentialFamily(), p.training.x, p.training.y, o), p.test);
           }},
          {"no direct effects", Response::gaussian,
           [](P p, O o) {
             o.direct_effects = false;
             return run_fit<Gaussian>(p, o);
           }},
          {"sparse input", Response::gaussian,
           [](P p, const O& o) {
             return evaluate_fit(fit<Gaussian>(p.training.x.sparseView(), p.training.y, o), p.test);
           }},
          {"given factors", Response::gaussian,
           [](P p, const O& o) {
             const FactorModel<double> factors = fit_factors(p.training.x, o).model;
             return evaluate_fit(fit<Gaussian>(factors, p.training.x, p.training.y, o), p.test);
           }},
          {"fit_each", Response::gaussian,
           [](P p, const O& o) {
             const MatrixXd outcomes = with_column(p.training.y.cwiseAbs(), p.training.y);
             return evaluate_fit(fit_each<Gaussian>(p.training.x, outcomes, o).back(), p.test);
           }},
          {"fit_factors", Response::none,
           [](P p, const O& o) {
             return evaluate_density(fit_factors(p.training.x, o).model, p.test);
           }},
          {"fit_principal_components", Response::none,
           [](P p, const O& o) {
             return evaluate_density(fit_principal_components(p.training.x, o).model, p.test);
           }},
          {"fit_covariance", Response::none, [](P p, const O& o) {
             return evaluate_density(fit_covariance(p.training.x, o).model, p.test);
           }}};
}

}  // namespace lfm::test
