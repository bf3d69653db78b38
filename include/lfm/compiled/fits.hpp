#pragma once

// What src/fits.cpp compiles once for lfm::compiled.

#include <lfm/compiled/estimators.hpp>
#include <lfm/compiled/outcome.hpp>
#include <lfm/detail/estimation/fit_labels.hpp>

#define LFM_ASSEMBLY(kind, F, S)                        \
  kind std::vector<Fit<F<S>>> assemble_fits<Linear<S>>( \
      const FamilyObjective<F<S>>&, const FittedParts<S>&, const std::vector<Index>&);

#define LFM_FITS(kind, S)                                                               \
  kind FittedParts<S> fit_stages(Dataset<S>&, View<const S>, const FitRequest<S>&);     \
  kind Fit<Categorical<S>> assemble_classes(FittedParts<S>, const std::vector<Index>&); \
  LFM_ASSEMBLY(kind, Gaussian, S)                                                       \
  LFM_ASSEMBLY(kind, Bernoulli, S)                                                      \
  LFM_ASSEMBLY(kind, Poisson, S)

namespace lfm::detail {

LFM_FITS(extern template, double)
#ifndef LFM_WITHOUT_FLOAT
LFM_FITS(extern template, float)
#endif

}  // namespace lfm::detail
