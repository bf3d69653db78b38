#pragma once

#include <lfm/detail/core/linalg/kernels/exp.hpp>
#include <lfm/detail/core/linalg/operations.hpp>

namespace lfm::detail {

/// Each row of `logits` as probabilities. None is 0, so that a log loss stays finite.
template <class Real>
Matrix<Real> softmax(Matrix<Real> logits) {
  const View<Real> entries = writable(logits);
  const Real min_logit = Real(0.9) * std::log(std::numeric_limits<Real>::min());
  for (Index i = 0; i < entries.rows; ++i) {
    Real max_logit = -infinity<Real>;
    for (Index c = 0; c < entries.cols; ++c) {
      max_logit = std::max(max_logit, entries(i, c));
    }
    for (Index c = 0; c < entries.cols; ++c) {
      entries(i, c) = std::max(entries(i, c) - max_logit, min_logit);
    }
  }
  dispatch<Real>(ExpKernel<Real>{logits.data(), logits.size()}, logits.size());
  Vector<Real> totals = make_zeros<Real>(entries.rows);
  for (Index c = 0; c < entries.cols; ++c) {
    add_scaled(totals, 1, entries.col(c));
  }
  logits = multiply_entries(std::move(logits), compute_reciprocals(std::move(totals)));
  return logits;
}

}  // namespace lfm::detail
