#pragma once

// What src/outcome.cpp compiles once for lfm::compiled.

#include <lfm/compiled/decompositions.hpp>
#include <lfm/detail/fit/learner/linear_learners.hpp>
#include <lfm/detail/fit/learner/network.hpp>
#include <lfm/detail/fit/objective/gaussian.hpp>
#include <lfm/detail/fit/objective/multinomial.hpp>
#include <lfm/detail/fit/objective/poisson.hpp>
#include <lfm/detail/fit/outcome/outcome_outliers.hpp>
#include <lfm/detail/fit/outcome/pipeline.hpp>

#define LFM_OUTCOME(kind)                                                                 \
  kind class ScalarObjective<double>;                                                     \
  kind class GaussianObjective<double>;                                                   \
  kind class BernoulliObjective<double>;                                                  \
  kind class PoissonObjective<double>;                                                    \
  kind class MultinomialObjective<double>;                                                \
  kind std::vector<const Learner<double>*> get_linear_learners();                         \
  kind void add_network(const ScalarObjective<double>&, const OutcomeProblem<double>&,    \
                        const NetworkOptions&, const EpochCallback&, Candidate<double>&); \
  kind std::vector<OutcomeEstimate<double>> fit_outcomes(                                 \
      const OutcomeMethod<double>&, const Covariates<double>&,                            \
      const std::vector<TrainingSet<double>>&, OutcomeSettings);                          \
  kind std::vector<Index> find_outcome_outliers(                                          \
      const Objective<double>&, const Covariates<double>&, const TrainingSet<double>&);

namespace lfm::detail {

LFM_OUTCOME(extern template)

}  // namespace lfm::detail
