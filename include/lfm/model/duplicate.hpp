#pragma once

#include <lfm/detail/core/types.hpp>

namespace lfm {

/// A covariate that repeats another, up to units and sign. One that is a sum of several has an
/// entry for each, and they are consecutive.
struct Duplicate {
  Index column;      ///< The one that is ignored.
  Index original;    ///< The one that counts.
  double ratio = 1;  ///< Of the first to the second, each less its mean.
};

}  // namespace lfm
