#pragma once

#include <functional>
#include <lfm/detail/fit/factors/profile_likelihood.hpp>
#include <lfm/detail/fit/factors/stopping_rule.hpp>
#include <lfm/estimation/summary.hpp>

// One run of the estimator: how it starts, and what it finds.
namespace lfm::detail {

template <class Real>
struct Settings {
  Index factors = 0;
  Real floor = 0;
  Real tolerance = 0;  ///< On the deviance.
  Index max_iterations = 0;
  /// Receives the factors, start, iteration and deviance; false cancels.
  std::function<bool(Index, Index, Index, Real)> should_continue{};
  bool reports_progress =
      false;             ///< Whether that reaches the caller, who expects one call at a time.
  Real noise_prior = 0;  ///< EM adds this times the sum of 1 / noise to the deviance.
  /// Receives the noise variances; true ends the run as one that needs that prior.
  std::function<bool(const Vector<Real>&)> is_degenerate{};

  Index width() const { return factors + guard_directions; }
};

template <class Real>
struct Run;

template <class Real>
struct Start {
  Estimate<Real> estimate;  ///< Its loadings may have no columns.
  Matrix<Real> directions;
  Index number = 0;
  Index burn_in = 0;  ///< Iterations before the noise may move.
  /// Receives the run so far and its noise variances; true ends it as not worth finishing.
  std::function<bool(const Run<Real>&, const Vector<Real>&)> should_abandon{};
};

template <class Real>
struct Run {
  Estimate<Real> estimate{};
  Real deviance = infinity<Real>;
  Status status = Status::iteration_limit;
  std::vector<Real> history{};
  Real next_eigenvalue = 0;
  Real leverage = 0;  ///< The highest.
  bool is_degenerate = false;

  Index iterations() const { return count(history); }
  StoppingRule<Real> progress() const { return {history}; }

  /// Records an iteration, whose deviance has the error `rounding`; true if it is the last.
  bool record(const Settings<Real>& settings, const Start<Real>& start, Real value,
              const Vector<Real>& noise, Real rounding) {
    history.push_back(deviance = value);
    const bool is_moving = iterations() > start.burn_in + 1;
    if (!settings.should_continue(settings.factors, start.number, iterations(), deviance)) {
      status = Status::cancelled;
    } else if (is_moving && progress().has_converged(settings.tolerance, rounding)) {
      status = Status::converged;
    }
    is_degenerate = is_moving && status != Status::cancelled && settings.is_degenerate &&
                    settings.is_degenerate(noise);
    return status != Status::iteration_limit || is_degenerate ||
           iterations() == settings.max_iterations ||
           (is_moving && start.should_abandon && start.should_abandon(*this, noise));
  }

  /// Stores the statistics that indicate whether another maximum is plausible.
  void record_diagnostics(const ProfileLikelihood<Real>& profile) {
    next_eigenvalue = profile.next_eigenvalue();
    leverage = find_max(profile.leverage());
  }
};

}  // namespace lfm::detail
