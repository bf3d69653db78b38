#pragma once

#include <lfm/detail/fit/learner/linear_term.hpp>

namespace lfm::detail {

/// A task and a scale of the columns, on which to solve b = (A'A + lambda)^-1 A'y for a path of
/// penalties. They fall by half decades from 100 times the trace of A'A to 1e-12 times, which
/// spectra need.
template <class Real>
struct RidgePath {
  static constexpr Index size = 29;

  Real compute_penalty(Index step) const {
    return sum_entries(task->task->weights) * scale->total_variance *
           std::pow(Real(10), 2 - static_cast<Real>(step) / 2);
  }

  const PenalisedTask<Real>* task;
  const ColumnScale<Real>* scale;
  LearnerFit<Real> fit;  ///< With its name, for the solver to complete.
};

}  // namespace lfm::detail
