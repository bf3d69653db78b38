#pragma once

// What src/closed_forms.cpp compiles once for lfm::compiled.

#include <lfm/compiled/decompositions.hpp>
#include <lfm/decision/best_action.hpp>
#include <lfm/information/class_losses.hpp>
#include <lfm/model/diagnose.hpp>
#include <lfm/model/simulate.hpp>
#include <lfm/representation/sufficiency.hpp>

#define LFM_CLOSED_FORMS(kind, S)                                                               \
  kind struct Signal<S>;                                                                        \
  kind class RangeScreen<S>;                                                                    \
  kind void find_entries_outside(View<const S>, const S*, const S*, std::vector<EntryIndex>&);  \
  kind class RowSpace<S>;                                                                       \
  kind Matrix<S> scores_of(const FactorState<S>&, const Rows<S>&, Score);                       \
  kind Vector<S> distances_of(const FactorState<S>&, const Rows<S>&, Distance);                 \
  kind Posteriors<S> posteriors_of(const FactorState<S>&, const Rows<S>&, Index, Extras<S>);    \
  kind Posteriors<S> posteriors_with_terms(const FactorState<S>&, const Rows<S>&,               \
                                           const Vector<S>&, const EstimationError<S>&);        \
  kind Matrix<S> class_probabilities(const FactorState<S>&, const ClassParameters<S>&,          \
                                     const Rows<S>&);                                           \
  kind InformationLosses<S> losses_over_draws<S>(const Matrix<double>&, const Matrix<double>&,  \
                                                 const Matrix<double>&, double);                \
  kind Diagnosis<S> diagnose_rows(const FactorModel<S>&, const Rows<S>&, DiagnoseOptions);      \
  kind Matrix<S> impute_rows(const FactorState<S>&, const Rows<S>&);                            \
  kind Matrix<S> compute_residuals(const FactorState<S>&, const Rows<S>&);                      \
  kind Vector<S> index_law(const FactorState<S>&, const Rows<S>&, const Vector<S>&,             \
                           const Vector<S>&, const EstimationError<S>&, View<const S>, Index);  \
  kind Matrix<S> index_law(const FactorState<S>&, const Rows<S>&, const Vector<S>&,             \
                           const Vector<S>&, const EstimationError<S>&, View<const S>, Index);  \
  kind Revealed<double> compute_revealed(const FactorState<S>&, const Vector<S>&,               \
                                         const RowSpace<S>*);                                   \
  kind Sample<S> draw_covariates(const FactorModel<S>&, Index, std::uint64_t, std::uint64_t);   \
  kind Sufficiency<S> audit(const GaussianLinearModel<S>&, const LinearMap<S>&);                \
  kind Sufficiency<S> audit_rows(const GaussianLinearModel<S>&, const LinearMap<S>&,            \
                                 const Matrix<S>&, const Vector<S>&);                           \
  kind std::shared_ptr<const FactorState<S>> make_factor_state(                                 \
      Matrix<S>, Vector<S>, Vector<S>, const std::vector<Index>&, std::vector<Duplicate>);      \
  kind std::shared_ptr<const RangeLimits<S>> make_range_limits(const FactorState<S>&,           \
                                                               TrainingRange<S>);               \
  kind std::shared_ptr<const ErrorState<S>> make_error_state(const FactorModel<S>&,             \
                                                             EstimationError<S>, bool);         \
  kind std::shared_ptr<const AlignedMatrix<S>> compute_index_weights(                           \
      const FactorState<S>&, const Vector<S>&, const Vector<S>&);                               \
  kind Vector<S> check_direct_effects(const FactorState<S>&, Vector<S>);                        \
  kind void check_estimation_error(const EstimationError<S>&, const FactorModel<S>&);           \
  kind Rows<S> screen_rows(const FactorModel<S>&, Rows<S>);                                     \
  kind Missed<double> compute_missed(const RowSpace<S>&, const FactorModel<S>&, View<const S>); \
  kind Matrix<S> apply_layer(const Layer<S>&, View<const S>, bool, Activation);                 \
  kind Vector<double> network_means(const Network<S>&, View<const S>,                           \
                                    FunctionRef<const Matrix<double>&(Index)>);

#define LFM_NUMERICS(kind)                                                                  \
  kind double normal_quantile(double);                                                      \
  kind double find_root(const Function<double>&, double, double, double, double);           \
  kind class AdaptiveIntegral<double>;                                                      \
  kind class Expectation<double>;                                                           \
  kind Integral<double> normal_expectation(const Function<double>&, Normal<double>, double, \
                                           std::vector<double>, double, double);            \
  kind Tails<double> logistic_normal(Normal<double>);                                       \
  kind void logistic_normals(View<double>);                                                 \
  kind Atoms<double> compress_atoms(const Atoms<double>&, Index);                           \
  kind Point<double> search_actions(const Function<double>&, std::vector<double>, double,   \
                                    Interval<double>, bool);                                \
  kind LossSums<double> sum_over_cells(std::string_view, const Matrix<double>&,             \
                                       const std::vector<Index>&, const std::vector<Index>&);

namespace lfm::detail {

LFM_NUMERICS(extern template)
LFM_CLOSED_FORMS(extern template, double)
#ifndef LFM_WITHOUT_FLOAT
LFM_CLOSED_FORMS(extern template, float)
#endif

}  // namespace lfm::detail
