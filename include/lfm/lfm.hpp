#pragma once

/// \file
/// Everything that needs only Eigen. `<lfm/json.hpp>` and `<lfm/mpi.hpp>` are opt-in.

#include <lfm/decision/risk.hpp>
#include <lfm/estimation/fit_classes.hpp>
#include <lfm/estimation/fit_covariance.hpp>
#include <lfm/estimation/fit_each.hpp>
#include <lfm/estimation/fit_factors.hpp>
#include <lfm/estimation/folds.hpp>
#include <lfm/estimation/forecast.hpp>
#include <lfm/estimation/likelihood_ratio.hpp>
#include <lfm/estimation/metrics.hpp>
#include <lfm/estimation/principal_components.hpp>
#include <lfm/estimation/sources.hpp>
#include <lfm/information/class_losses.hpp>
#include <lfm/information/estimates.hpp>
#include <lfm/information/trees.hpp>
#include <lfm/model/covariance_operator.hpp>
#include <lfm/model/diagnose.hpp>
#include <lfm/model/rotation.hpp>
#include <lfm/model/simulate.hpp>
#include <lfm/representation/invariance.hpp>
#include <lfm/representation/several_outcomes.hpp>

#ifdef LFM_COMPILED
#include <lfm/compiled/fits.hpp>
#endif
