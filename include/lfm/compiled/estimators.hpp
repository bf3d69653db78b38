#pragma once

// What src/estimators.cpp compiles once for lfm::compiled.

#include <lfm/compiled/closed_forms.hpp>
#include <lfm/compiled/factors.hpp>
#include <lfm/detail/fit/factors/robust_estimator.hpp>
#include <lfm/estimation/folds.hpp>
#include <lfm/estimation/principal_components.hpp>

#define LFM_ESTIMATORS(kind, S)                                                                 \
  kind std::unique_ptr<Dataset<S>> open_dataset(const Rows<S>&, const FitOptions<S>&,           \
                                                std::string_view, const Communicator<double>&); \
  kind class MomentsPass<S>;                                                                    \
  kind class RowCovariance<S>;                                                                  \
  kind class FactorEstimator<S>;                                                                \
  kind class RobustEstimator<S>;                                                                \
  kind SampleCovariance<double> given_covariance(std::string_view, const Matrix<S>&, Index,     \
                                                 const Vector<S>&, double);                     \
  kind std::vector<Index> assign_dataset_folds(Dataset<S>&, Index, const Vector<double>&);      \
  kind PrincipalComponents<S> compute_principal_components<PrincipalComponents<S>>(             \
      FactorEstimator<S>&, std::optional<Index>);

namespace lfm::detail {

LFM_ESTIMATORS(extern template, double)
#ifndef LFM_WITHOUT_FLOAT
LFM_ESTIMATORS(extern template, float)
#endif

}  // namespace lfm::detail
