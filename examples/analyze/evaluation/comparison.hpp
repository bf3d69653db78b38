#pragma once

#include <format>
#include <lfm/lfm.hpp>
#include <random>
#include <ranges>
#include <set>

#include "evaluation/findings.hpp"

namespace analyze {

using NamedMap = std::pair<std::string, lfm::LinearMap<double>>;

inline Eigen::VectorXd standard_deviations(const lfm::FactorModel<double>& factors) {
  return (factors.loadings().rowwise().squaredNorm() + factors.noise_variances())
      .unaryExpr([](double variance) { return std::sqrt(variance); });
}

/// The training rows, or those held out.
struct Rows {
  Eigen::MatrixXd x;
  Eigen::VectorXd y;
  Eigen::VectorXd weights;

  /// The weighted mean of `f(i)` over the rows that have an outcome.
  double mean(const std::function<double(lfm::Index)>& f) const {
    double total = 0;
    for (lfm::Index i = 0; i < y.size(); ++i) {
      total += std::isnan(y(i)) ? 0 : weights(i) * f(i);
    }
    return total / y.array().isNaN().select(0, weights).sum();
  }
};

/// The model with the same index and a Gaussian outcome, whose audit gives the index's decoder.
template <lfm::Family F>
lfm::GaussianLinearModel<double> index_model(const lfm::Model<F>& model) {
  if constexpr (lfm::Model<F>::is_jointly_normal) {
    return model;
  } else {
    return lfm::Model(model.factors(), lfm::Gaussian(0.0), model.natural_parameter())
        .with_direct_effects(model.direct_effects());
  }
}

/// The representations that were learnt from an outcome, and from those fitted `alike`.
template <lfm::Family F>
std::vector<NamedMap> maps_of_outcome(const lfm::Fit<F>& fitted,
                                      const std::vector<lfm::Fit<F>>& alike) {
  const std::string name = lfm::Model<F>::is_jointly_normal ? "E[y|x]" : "E[eta|x]";
  std::vector<NamedMap> maps{{name, lfm::outcome_mean_map(index_model(fitted.model))}};
  if (alike.size() > 1) {
    const auto index = [](const lfm::Fit<F>& one) { return index_model(one.model); };
    maps.emplace_back(std::format("the same of {} outcomes", alike.size()),
                      lfm::outcome_mean_map(alike | std::views::transform(index) |
                                            std::ranges::to<std::vector>()));
  }
  if (const auto& step = fitted.summary.outcome; step && step->ridge.size() > 0) {
    maps.emplace_back("ridge",
                      lfm::LinearMap(step->ridge.transpose(), fitted.model.factors().mean()));
  }
  return maps;
}

/// Those that need no outcome: the paper's other two, and the usual alternatives.
inline std::vector<NamedMap> maps_of_covariates(const lfm::FactorModel<double>& factors,
                                                const Eigen::MatrixXd& training) {
  const lfm::Index d = factors.factor_count();
  std::vector<NamedMap> maps{{"E[z|x]", lfm::factor_mean_map(factors)},
                             {"WLSE", lfm::wlse_map(factors)}};

  // Components beyond the factors are nearly tied, and converge slowly to no purpose.
  const lfm::Index rows = training.array().isFinite().rowwise().any().count();
  const lfm::Index most = std::min({std::max<lfm::Index>(d, 5), rows - 1, training.cols() - 1});
  const auto components =
      lfm::fit_principal_components(training, {.factors = most, .max_iterations = 30, .starts = 1});
  const auto without_ignored = [&](Eigen::MatrixXd map) {
    for (const lfm::Index j : factors.ignored()) {
      map.col(j).setZero();
    }
    return map;
  };
  const Eigen::MatrixXd weights = without_ignored(components.map.matrix());

  for (const lfm::Index p : std::set<lfm::Index>{1, 5, d}) {
    if (p >= 1 && p <= weights.rows()) {
      const std::string name = std::format("{} PC{}, {:.1f}% of variance", p, p == 1 ? "" : "s",
                                           100 * components.variance_shares.head(p).sum());
      maps.emplace_back(name, lfm::LinearMap<double>(weights.topRows(p), factors.mean()));
    }
  }
  // Random weights on standardised covariates, dealt out by variance, not by the columns' order.
  const Eigen::VectorXd sd = standard_deviations(factors);
  auto order = std::views::iota(lfm::Index{0}, sd.size()) | std::ranges::to<std::vector>();
  std::ranges::sort(order, {}, [&](lfm::Index j) { return sd(j); });
  std::mt19937_64 engine(1);
  const lfm::FactorModel white(Eigen::MatrixXd(sd.size(), 0), Eigen::VectorXd::Ones(sd.size()));
  const Eigen::MatrixXd draws = lfm::simulate(white, std::max<lfm::Index>(d, 1), engine).covariates;
  Eigen::MatrixXd random(draws.rows(), draws.cols());
  for (lfm::Index rank = 0; const lfm::Index j : order) {
    random.col(j) = draws.col(rank++) / sd(j);
  }
  random = without_ignored(random);
  maps.emplace_back("random projection", lfm::LinearMap<double>(random, factors.mean()));
  return maps;
}

/// `line` with what the `audit` of its map says.
inline AuditLine with_audit(AuditLine line, const lfm::Sufficiency<double>& audit) {
  line.verdict = audit.gap < 1e-6 ? "nearly" : "no";
  line.nuisance = audit.nuisance;
  if (audit.sufficient) {
    line.verdict = "yes";
    line.information = 0;
    line.operation = line.operation.transform([](double) { return 0.0; });
  }
  return line;
}

/// A model of two covariates, the parts of E[eta|x] that a map keeps and loses, with the variances
/// that were measured. Auditing its first covariate gives the map's losses in any family.
template <lfm::Family F>
lfm::Model<F> kept_and_lost(const F& family, const Eigen::VectorXd& eta, double lost,
                            double hidden) {
  const double total = (eta.array() - eta.mean()).square().mean();
  const Eigen::Vector2d variances =
      Eigen::Vector2d(total - lost, lost).cwiseMax(1e-30 * total + 1e-200);
  return lfm::Model(lfm::FactorModel(Eigen::MatrixXd(2, 0), variances), family,
                    lfm::Linear(Eigen::VectorXd(), eta.mean()), hidden)
      .with_direct_effects(Eigen::Vector2d::Ones());
}

/// What each representation keeps and loses, on the training and the held-out rows.
template <lfm::Family F, class Loss>
std::vector<AuditLine> compare(const lfm::Model<F>& model, const std::vector<NamedMap>& maps,
                               const Rows& training, const Rows& test, const Loss& loss) {
  std::vector<AuditLine> lines;
  const Eigen::MatrixXd filled = model.factors().impute(test.x);
  const Eigen::MatrixXd known = model.factors().impute(training.x);
  const Eigen::VectorXd& alpha = model.natural_parameter().alpha();
  double eta_variance =
      alpha.dot(model.factors().factor_covariance() * alpha) + model.natural_noise_variance();
  if constexpr (lfm::Model<F>::is_jointly_normal) {
    eta_variance =
        std::max(model.outcome_variance(known).mean() - model.family().noise_variance(), 0.0);
  }
  const auto index = index_model(model);
  const Eigen::VectorXd known_eta = index.outcome_mean(known);
  const lfm::LinearMap first(Eigen::RowVector2d(1, 0));
  for (const auto& [name, map] : maps) {
    // On few rows a wide map fits anything, and only the model can audit it.
    const auto audit = known.rows() > map.rows() + 1 ? lfm::sufficiency(index, map, known)
                                                     : lfm::sufficiency(index, map);
    const lfm::Model<F> parts =
        kept_and_lost(model.family(), known_eta, audit.excess_risk, eta_variance);
    AuditLine losses{
        .name = name, .dimension = map.rows(), .expected = lfm::risk(parts, first, loss).value};
    if constexpr (F::support.is_binary()) {
      const auto of_classes = lfm::information_losses(parts, first);
      losses.information = of_classes.information;
      losses.operation = of_classes.operation;
    } else if constexpr (lfm::Model<F>::is_jointly_normal) {
      losses.information = lfm::sufficiency(parts, first).information_loss;
    }
    const Eigen::VectorXd eta = audit.decoder(map(filled));
    losses.held_out = test.mean([&](lfm::Index i) {
      const lfm::Predictive<F> given_map(model.family(), eta(i), eta_variance + audit.excess_risk);
      return loss(test.y(i), lfm::best_action(given_map, loss).action);
    });
    lines.push_back(with_audit(losses, audit));
  }
  return lines;
}

}  // namespace analyze
