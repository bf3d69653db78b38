#pragma once

// What src/factors.cpp compiles once for lfm::compiled.

#include <lfm/compiled/decompositions.hpp>
#include <lfm/detail/fit/data/row_groups.hpp>
#include <lfm/detail/fit/factors/factor_count.hpp>

#define LFM_FACTOR_SEARCH(kind)                                                                  \
  kind Run<double> maximise_likelihood(const SampleCovariance<double>&, const Settings<double>&, \
                                       Start<double>);                                           \
  kind Search<double> search_with_noise_prior(const SampleCovariance<double>&, Settings<double>, \
                                              Start<double>, std::optional<Index>);              \
  kind Eigenpairs<double> leading_eigenpairs(const SampleCovariance<double>&,                    \
                                             const Settings<double>&);                           \
  kind std::vector<Duplicate> find_duplicates(const Matrix<double>&, double, const Confirm&);    \
  kind std::string format_report(const FitSummary&, const std::vector<std::string>&,             \
                                 const std::vector<std::string>&);                               \
  kind class FactorCounter<double>;                                                              \
  kind RowGroups<double> build_row_groups(const RowSketch<double>&, RepeatedRows<double>,        \
                                          const Strata&);

namespace lfm::detail {

LFM_FACTOR_SEARCH(extern template)

}  // namespace lfm::detail
