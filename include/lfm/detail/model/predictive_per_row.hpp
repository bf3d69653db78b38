#pragma once

#include <lfm/model/predictive_batch.hpp>

namespace lfm::detail {

/// The only distribution of `batch` if `X` is one observation, and otherwise the batch.
template <class X, class F>
PredictiveOf<F, X> predictive_per_row(PredictiveBatch<F> batch) {
  if constexpr (Observation<X, typename F::Scalar>) {
    return batch[0];
  } else {
    return batch;
  }
}

}  // namespace lfm::detail
