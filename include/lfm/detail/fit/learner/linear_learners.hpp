#pragma once

#include <lfm/detail/fit/learner/elastic_net.hpp>
#include <lfm/detail/fit/learner/factor_regression.hpp>
#include <lfm/detail/fit/learner/ridge.hpp>

namespace lfm::detail {

/// The learners of the default fit. Their terms are all linear in x, and so is their average.
template <class Real>
std::vector<const Learner<Real>*> get_linear_learners() {
  static const FactorRegressionLearner<Real> factor_regression;
  static const RidgeLearner<Real> ridge;
  static const ElasticNetLearner<Real> elastic_net;
  return {&factor_regression, &ridge, &elastic_net};
}

}  // namespace lfm::detail
