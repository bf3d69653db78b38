#pragma once

#include <lfm/detail/core/types.hpp>

namespace lfm {

/// How hard to work on the integral over the factors when the natural parameter is not linear.
struct IntegrationOptions {
  /// Stop once `Predictive::integration_error()` <= tolerance.
  double tolerance = 1e-7;
  /// Use rules of at most about this many points. 0 stands for 100,000 in up to 3 dimensions, and
  /// for 8,192 above, where quasi-Monte Carlo gains slowly.
  Index max_points = 0;
};

}  // namespace lfm
