#pragma once

#include <lfm/detail/core/checks.hpp>
#include <lfm/detail/core/linalg/operations.hpp>

namespace lfm::detail {

/// eta at each row of `z`.
template <class Scalar, class Natural>
Vector<Scalar> natural_at_rows(const Natural& natural, const Matrix<Scalar>& z) {
  Vector<Scalar> eta(z.rows());
  if constexpr (requires { natural.at_rows(z); }) {
    eta = natural.at_rows(z);
  } else {
    Vector<Scalar> row(z.cols());
    for (Index i = 0; i < z.rows(); ++i) {
      for (Index c = 0; c < z.cols(); ++c) {
        row(c) = z(i, c);
      }
      eta(i) = static_cast<Scalar>(natural(row));
    }
  }
  if (!all_finite(view(eta))) {
    out_of_domain("Model", "natural_parameter returned NaN or an infinity, but must be finite");
  }
  return eta;
}

}  // namespace lfm::detail
