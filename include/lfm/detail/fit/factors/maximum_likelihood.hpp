#pragma once

#include <lfm/detail/fit/factors/em.hpp>

// Maximum likelihood from one start (Joreskog 1967): minimise log det V + tr(V^-1 S) over
// V = L L' + Psi. Each iteration takes one product with S, and fits the noise and the loadings to
// what that product reveals.
namespace lfm::detail {

/// For complete data. A `sketch` R stands in for it as S = R R', at no passes at all.
template <class Real>
Run<Real> maximise_profile(const SampleCovariance<Real>& sample, const Settings<Real>& settings,
                           Start<Real> start, const Matrix<Real>* sketch = nullptr) {
  const Vector<Real> ones = make_constant<Real>(sample.size(), 1);
  Subspace<Real> subspace(sample);
  const bool fixed = sketch != nullptr || prefers_full_matrix(sample.size(), settings.width());
  if (fixed) {
    start.burn_in = 0;
    if (sketch == nullptr) {
      subspace.take_full_matrix();
    }
  }
  const Matrix<Real>& root = sketch != nullptr ? *sketch : subspace.root();
  Run<Real> run;
  Random random(1, start.number);
  std::optional<ProfileLikelihood<Real>> profile;
  Index depth = 0;
  do {
    if (!fixed) {
      Matrix<Real> fresh =
          profile ? profile->directions(settings.width()) : std::move(start.directions);
      depth = depth > 0 || run.progress().is_slow() ? krylov_depth : 0;
      subspace.advance(with_width(std::move(fresh), settings.width(), random),
                       profile ? profile->pinned_directions() : Matrix<Real>(), depth);
    }
    if (!fixed || !profile) {
      Vector<Real> noise = profile ? profile->noise() : start.estimate.noise;
      profile.emplace(root, ones, settings.factors, settings.floor, std::move(noise));
    }
    if (run.iterations() == start.burn_in) {
      profile->take_em_step();  // From a cold start, Newton's method can reach a poor maximum.
    } else if (run.iterations() > start.burn_in) {
      profile->improve(fixed ? 1 : max_newton_steps, run.deviance - profile->deviance());
    }
  } while (
      !run.record(settings, start, profile->deviance(), profile->noise(), profile->rounding()));
  run.record_diagnostics(*profile);
  run.estimate = {make_zeros<Real>(sample.size()), profile->loadings(), profile->noise()};
  return run;
}

template <class Real>
Run<Real> maximise_likelihood(const SampleCovariance<Real>& sample, const Settings<Real>& settings,
                              Start<Real> start) {
  return sample.columns.is_complete() ? maximise_profile(sample, settings, std::move(start))
                                      : Em<Real>(sample, settings, std::move(start)).run();
}

}  // namespace lfm::detail
