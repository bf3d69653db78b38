#pragma once

#include <random>

#include "evaluation/predictors.hpp"
#include "report/csv.hpp"

namespace analyze {

/// logit = intercept + scale coefficients'(x - mean).
struct LogitCalibration {
  double intercept = 0;
  double scale = 0;
};

/// A probability integrates over the uncertainty of its logit, which differs from row to row. This
/// is the logistic curve that comes closest in cross-entropy, over rows drawn from the factor
/// model.
inline LogitCalibration calibrate_logit(const lfm::Model<lfm::Bernoulli<double>>& model) {
  constexpr Eigen::Index max_entries = 1 << 22;
  constexpr int newton_steps = 30;
  constexpr double damping = 1e-12;  // The index may be constant.
  const lfm::FactorModel<double>& factors = model.factors();
  std::mt19937_64 engine(0);
  const Eigen::MatrixXd x =
      lfm::simulate(factors,
                    std::clamp<Eigen::Index>(max_entries / factors.covariate_count(), 32, 4000),
                    engine)
          .covariates;
  const Eigen::VectorXd probabilities = model.outcome_mean(x);
  const Eigen::VectorXd coefficients = model.coefficients();
  const Eigen::VectorXd indices = (x * coefficients).array() - factors.mean().dot(coefficients);
  LogitCalibration curve;
  for (int step = 0; step < newton_steps; ++step) {
    std::array<double, 2> gradient{};
    std::array<double, 3> hessian{damping, 0, damping};  // Its upper triangle.
    for (Eigen::Index i = 0; i < indices.size(); ++i) {
      const double p = 1 / (1 + std::exp(-curve.intercept - curve.scale * indices(i)));
      gradient[0] += probabilities(i) - p;
      gradient[1] += (probabilities(i) - p) * indices(i);
      hessian[0] += p * (1 - p);
      hessian[1] += p * (1 - p) * indices(i);
      hessian[2] += p * (1 - p) * indices(i) * indices(i);
    }
    const double determinant = hessian[0] * hessian[2] - hessian[1] * hessian[1];
    if (!(determinant > 0)) {
      break;
    }
    curve.intercept += (hessian[2] * gradient[0] - hessian[1] * gradient[1]) / determinant;
    curve.scale += (hessian[0] * gradient[1] - hessian[1] * gradient[0]) / determinant;
  }
  return curve;
}

/// The intercept and then the coefficients, in the units of the covariates: a column for each
/// class, or a single one. A Poisson intercept includes the effect of overdispersion and of extra
/// zeros on the mean, so that the exponential of the linear predictor is the prediction.
template <class F>
Eigen::MatrixXd compute_coefficients(const lfm::Model<F>& model) {
  const Eigen::VectorXd& centre = model.factors().mean();
  Eigen::MatrixXd coefficients = model.coefficients();
  Eigen::MatrixXd table(1 + coefficients.rows(), coefficients.cols());
  if constexpr (has_classes<F>) {
    table.row(0) = model.intercepts().transpose();
  } else if constexpr (std::same_as<F, lfm::Poisson<double>>) {
    table(0, 0) = std::log(model.outcome_mean(centre));
  } else if constexpr (std::same_as<F, lfm::Bernoulli<double>>) {
    const LogitCalibration curve = calibrate_logit(model);
    table(0, 0) = curve.intercept;
    coefficients *= curve.scale;
  } else {
    table(0, 0) = model.natural_parameter().intercept();
  }
  for (Eigen::Index c = 0; c < table.cols(); ++c) {
    table(0, c) -= centre.dot(coefficients.col(c));
  }
  table.bottomRows(coefficients.rows()) = coefficients;

  return table;
}

/// The file that --coefficients writes: a line for the intercept, and one for each covariate.
inline Csv tabulate_coefficients(const Predictors& predictors) {
  std::vector<std::string> names = covariate_names(predictors.sources);
  names.insert(names.begin(), "(intercept)");
  Csv csv(names.size());
  csv.add_text("name", names);
  for (const Predictor& predictor : predictors.all) {
    const std::string name = predictors.get_column_prefix(predictor) + "coefficient";
    const Eigen::MatrixXd table =
        std::visit([](const auto& model) { return compute_coefficients(model); }, predictor.model);
    for (Eigen::Index c = 0; c < table.cols(); ++c) {
      csv.add_numbers(predictor.is_categorical()
                          ? name + '_' + predictor.get_class_name(static_cast<std::size_t>(c))
                          : name,
                      table.col(c));
    }
  }
  return csv;
}

}  // namespace analyze
