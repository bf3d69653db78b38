#pragma once

#include <lfm/detail/core/types.hpp>

namespace lfm {

/// The smallest and largest value of each covariate in the rows that a model was fitted to. A
/// covariate with an infinite limit, as a regressor has, is never out of range. The default is no
/// range at all.
template <std::floating_point Scalar>
struct TrainingRange {
  Vector<Scalar> minimum{};  ///< k entries, or none.
  Vector<Scalar> maximum{};  ///< As many.
};

}  // namespace lfm
