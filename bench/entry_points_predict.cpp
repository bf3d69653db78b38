// The default fits, which prediction.py and risk.py compare with tuned peers.
#include <numeric>

#include "arrays.hpp"

namespace {

template <class Family, class Omega = lfm::Linear<double>>
double predict_with(const Array& x, const Array& y, const Array& next, const Array& out,
                    const lfm::FitOptions<>& options) {
  const auto [model, summary] = lfm::fit<Family, Omega>(x.matrix(), y.matrix(), options);
  if (next.rows > 0) {
    auto results = out.by_columns();
    results.col(0) = model.outcome_mean(next.matrix());
    if (out.cols > 1) {
      results.middleCols(1, 2) = model.prediction_interval(next.matrix(), 0.9);
      results.middleCols(3, 2) = model.prediction_interval(next.matrix(), 0.99);
    }
  }
  return summary.outcome.value_or(lfm::OutcomeSummary{}).held_out_loss;
}

}  // namespace

/// Fits each column of y, and writes E[y|x] for the rows `next` to `out`, which is stored by
/// columns.
extern "C" double predict_each(Array x, Array y, Array next, Array out) {
  const auto fits = lfm::fit_each<lfm::Gaussian>(x.matrix(), y.matrix());
  out.by_columns() = lfm::outcome_mean_map(fits)(next.matrix());
  return 0;
}

/// The same for the probabilities of classes.
extern "C" double predict_classes(Array x, Array labels, Array next, Array out) {
  const auto fitted = lfm::fit<lfm::Categorical>(x.matrix(), labels.matrix().col(0));
  out.by_columns() = fitted.model.probabilities(next.matrix());
  return 0;
}

/// The default fit with `groups`, which may be empty. It writes E[y|x] for the rows `next` if `out`
/// has one column, and otherwise the probability of each class.
extern "C" double predict_in_groups(Array x, Array y, Array groups, Array next, Array out) {
  lfm::FitOptions<> options;
  for (lfm::Index i = 0; i < groups.rows; ++i) {
    options.groups.push_back(static_cast<lfm::Index>(groups.matrix()(i, 0)));
  }
  if (out.cols == 1) {
    return predict_with<lfm::Gaussian<double>>(x, y, next, out, options);
  }
  const auto [model, summary] = lfm::fit<lfm::Categorical>(x.matrix(), y.matrix().col(0), options);
  out.by_columns() = model.probabilities(next.matrix());
  return summary.outcome.value_or(lfm::OutcomeSummary{}).held_out_loss;
}

/// Runs `fit_covariance` or else `fit_factors`, and writes the whole matrix if `out` has room.
extern "C" double covariance(lfm::Index is_robust, Array x, Array out) {
  const auto found =
      is_robust != 0 ? lfm::fit_covariance(x.matrix()) : lfm::fit_factors(x.matrix());
  if (out.rows > 0) {
    out.by_columns() =
        lfm::CovarianceOperator(found.model).multiply(Eigen::MatrixXd::Identity(x.cols, x.cols));
  }
  return 0;
}

/// The held-out variance of the minimum-variance portfolio.
extern "C" double risk(Array x) {
  return lfm::held_out_risk(x.matrix(), [&](const lfm::FactorModel<double>& model) {
    const Eigen::VectorXd weights =
        lfm::CovarianceOperator(model).solve(Eigen::VectorXd::Ones(x.cols));
    return Eigen::VectorXd(weights / weights.sum());
  });
}

/// Fits x and y, with the first columns as regressors, and returns the summary's held-out loss.
/// `out` is stored by columns, and gets E[y|x] for the rows `next`, then the ends of the 90% and
/// 99% intervals if it has room. `kind` is Gaussian, Bernoulli, Poisson or a Gaussian network.
extern "C" double predict(lfm::Index kind, lfm::Index regressors, Array x, Array y, Array next,
                          Array out) {
  lfm::FitOptions<> options;
  options.regressors.resize(static_cast<std::size_t>(regressors));
  std::ranges::iota(options.regressors, 0);
  const std::array fits{predict_with<lfm::Gaussian<double>>, predict_with<lfm::Bernoulli<double>>,
                        predict_with<lfm::Poisson<double>>,
                        predict_with<lfm::Gaussian<double>, lfm::Network<double>>};
  return fits.at(static_cast<std::size_t>(kind))(x, y, next, out, options);
}
