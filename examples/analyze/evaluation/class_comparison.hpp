#pragma once

#include <Eigen/Cholesky>

#include "evaluation/comparison.hpp"

// The table of representations for an outcome with classes.
namespace analyze {

using ClassModel = lfm::Model<lfm::Categorical<double>>;

/// The Gaussian models of each class's eta less the first's.
inline std::vector<lfm::GaussianLinearModel<double>> contrast_models(const ClassModel& model) {
  std::vector<lfm::GaussianLinearModel<double>> contrasts;
  for (lfm::Index c = 1; c < model.class_count(); ++c) {
    contrasts.push_back(
        lfm::Model(model.factors(), lfm::Gaussian(0.0),
                   lfm::Linear(model.alpha().col(c) - model.alpha().col(0),
                               model.intercepts()(c) - model.intercepts()(0)))
            .with_direct_effects(model.direct_effects().col(c) - model.direct_effects().col(0)));
  }
  return contrasts;
}

/// The probabilities given what a map has `kept` of the contrasts, when what it loses of them is
/// normal, like the `lost` rows. The latter are missing covariates, which a model integrates out.
inline Eigen::MatrixXd probabilities_given(const Eigen::MatrixXd& kept, const Eigen::MatrixXd& lost,
                                           lfm::Index degrees_of_freedom, double label_noise) {
  const lfm::Index m = kept.cols();
  const Eigen::LDLT<Eigen::MatrixXd> spread(lost.transpose() * lost /
                                            static_cast<double>(degrees_of_freedom));
  Eigen::MatrixXd gamma = Eigen::MatrixXd::Zero(2 * m, m + 1);
  gamma.topRightCorner(m, m).setIdentity();
  gamma.bottomRightCorner(m, m) =
      (spread.transpositionsP().transpose() * Eigen::MatrixXd(spread.matrixL())).transpose();
  Eigen::VectorXd variances(2 * m);
  variances << Eigen::VectorXd::Ones(m), spread.vectorD().cwiseMax(1e-100);
  Eigen::MatrixXd x = Eigen::MatrixXd::Constant(kept.rows(), 2 * m, unknown);
  x.leftCols(m) = kept;
  return ClassModel(lfm::FactorModel(Eigen::MatrixXd(2 * m, 0), variances), {},
                    Eigen::MatrixXd(0, m + 1), Eigen::VectorXd::Zero(m + 1))
      .with_direct_effects(gamma)
      .with_label_noise(label_noise)
      .probabilities(x);
}

inline lfm::Index likeliest(const Eigen::MatrixXd& probabilities, lfm::Index row) {
  lfm::Index best = 0;
  probabilities.row(row).maxCoeff(&best);
  return best;
}

inline std::vector<AuditLine> compare(const ClassModel& model, const std::vector<NamedMap>& maps,
                                      const Rows& training, const Rows& test,
                                      lfm::ZeroOneLoss<double> loss) {
  std::vector<AuditLine> lines;
  const auto contrasts = contrast_models(model);
  const Eigen::MatrixXd known = model.factors().impute(training.x);
  const Eigen::MatrixXd filled = model.factors().impute(test.x);
  const Eigen::MatrixXd eta = lfm::outcome_mean_map(contrasts)(known);
  const Eigen::MatrixXd given_x = probabilities_given(eta, 0 * eta, 1, model.label_noise());
  for (const auto& [name, map] : maps) {
    const auto audits = known.rows() > map.rows() + 1 ? lfm::sufficiency(contrasts, map, known)
                                                      : lfm::sufficiency(contrasts, map);
    Eigen::MatrixXd u(known.rows() + filled.rows(), map.rows());
    u << map(known), map(filled);
    Eigen::MatrixXd kept(u.rows(), eta.cols());
    for (const auto& [c, audit] : std::views::enumerate(audits)) {
      kept.col(c) = audit.decoder(u);
    }
    const Eigen::MatrixXd given_map = probabilities_given(
        kept, eta - kept.topRows(known.rows()),
        std::max<lfm::Index>(known.rows() - map.rows() - 1, 1), model.label_noise());
    const double information = training.mean([&](lfm::Index i) {
      return (given_x.row(i).array() * (given_x.row(i).array() / given_map.row(i).array()).log())
          .sum();
    });
    const double error =
        training.mean([&](lfm::Index i) { return 1 - given_x(i, likeliest(given_map, i)); });
    const double least = training.mean([&](lfm::Index i) { return 1 - given_x.row(i).maxCoeff(); });
    const double held_out = test.mean([&](lfm::Index i) {
      return loss(test.y(i), static_cast<double>(likeliest(given_map, known.rows() + i)));
    });
    lines.push_back(with_audit({.name = name,
                                .dimension = map.rows(),
                                .information = information,
                                .operation = error - least,
                                .expected = error,
                                .held_out = held_out},
                               std::ranges::max(audits, {}, &lfm::Sufficiency<double>::gap)));
  }
  return lines;
}

}  // namespace analyze
