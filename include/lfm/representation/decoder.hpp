#pragma once

#include <lfm/detail/core/rows/rows.hpp>

namespace lfm {

/// Turns a representation back into a prediction: E[y | map(x)] (Proposition 2).
template <std::floating_point Scalar>
class Decoder {
 public:
  /// Predicts intercept + coefficients'(u - centre).
  Decoder(Vector<Scalar> coefficients, Vector<Scalar> centre, Scalar intercept)
      : coefficients_(std::move(coefficients)), centre_(std::move(centre)), intercept_(intercept) {
    detail::check_size("Decoder", "centre", centre_.size(), "entries", coefficients_.size(),
                       "coefficient");
    detail::check_finite("Decoder", "coefficients", detail::view(coefficients_));
    detail::check_finite("Decoder", "centre", detail::view(centre_));
    detail::check_finite("Decoder", "intercept", intercept);
  }

  /// The paper's q: one for each row of the map.
  [[nodiscard]] const Vector<Scalar>& coefficients() const { return coefficients_; }

  /// E[y|u] for `u` = map(X): n, or a number for one observation.
  template <detail::Dense U>
  [[nodiscard]] detail::NumberPerRow<U> operator()(const U& u) const {
    const detail::Rows<Scalar> rows("Decoder", u);
    const detail::Block<Scalar>& block = *rows.whole();
    detail::check_size("Decoder", "u", block.cols(), "columns", coefficients_.size(),
                       "row of the map");
    Vector<Scalar> y = detail::make_constant(block.rows(), intercept_);
    block.project(centre_.data(), false, detail::view(coefficients_), detail::writable(y));
    if (!detail::all_finite(detail::view(y))) {
      detail::check_finite("Decoder", "u", block.dense());
    }
    return detail::number_per_row<U>(std::move(y));
  }

 private:
  Vector<Scalar> coefficients_;
  Vector<Scalar> centre_;
  Scalar intercept_;
};

}  // namespace lfm
