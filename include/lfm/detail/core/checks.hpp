#pragma once

#include <cmath>
#include <lfm/detail/core/linalg/view.hpp>
#include <lfm/detail/core/message.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace lfm::detail {

/// Requires `name` to have as many `units` as there are of `per_item`.
inline void check_size(std::string_view function_name, std::string_view name, Index size,
                       std::string_view units, Index expected, std::string_view per_item) {
  if (size != expected) {
    invalid(function_name, name, " has ", size, " ", units, " but needs ", expected, ", one per ",
            per_item);
  }
}

inline void check_covariate(std::string_view function_name, std::string_view name, Index j,
                            Index covariates) {
  if (j < 0 || j >= covariates) {
    invalid(function_name, name, " holds ", j, " but covariates run from 0 to ", covariates - 1);
  }
}

inline void check_at_least(std::string_view function_name, std::string_view name, Index value,
                           Index min_value) {
  if (value < min_value) {
    invalid(function_name, name, " is ", value, " but must be at least ", min_value);
  }
}

template <std::floating_point Scalar>
void check_finite(std::string_view function_name, std::string_view name, Scalar value) {
  if (!std::isfinite(value)) {
    out_of_domain(function_name, name, " is ", value, " but must be finite");
  }
}

template <std::floating_point Scalar>
void check_not_negative(std::string_view function_name, std::string_view name, Scalar value) {
  if (!(value >= 0 && std::isfinite(value))) {
    out_of_domain(function_name, name, " is ", value, " but must be finite and not negative");
  }
}

template <std::floating_point Scalar>
void check_open_unit(std::string_view function_name, std::string_view name, Scalar value) {
  if (std::isnan(value) || value <= 0 || value >= 1) {
    out_of_domain(function_name, name, " is ", value, " but must lie strictly between 0 and 1");
  }
}

/// Throws for the first entry that `accept` rejects, with its index and the `requirement`.
template <class Scalar, class Accept>
void check_entries(std::string_view function_name, std::string_view name, View<const Scalar> values,
                   const Accept& accept, std::string_view requirement) {
  for (Index col = 0; col < values.cols; ++col) {
    for (Index row = 0; row < values.rows; ++row) {
      if (!accept(values(row, col))) {
        const std::string index = values.cols == 1 ? join(row) : join(row, ", ", col);
        out_of_domain(function_name, name, "(", index, ") is ", values(row, col), " but ",
                      requirement);
      }
    }
  }
}

template <class Scalar>
void check_finite(std::string_view function_name, std::string_view name,
                  View<const Scalar> values) {
  check_entries(
      function_name, name, values, [](Scalar value) { return std::isfinite(value); },
      "must be finite");
}

template <class Scalar>
void check_ascending(std::string_view function_name, std::string_view name,
                     const std::vector<Scalar>& values) {
  check_finite(function_name, name, View<const Scalar>{values.data(), count(values), 1});
  if (const auto descent = std::is_sorted_until(values.begin(), values.end());
      descent != values.end()) {
    out_of_domain(function_name, name, "(", descent - values.begin(), ") is ", *descent, " after ",
                  *(descent - 1), ", but they must ascend");
  }
}

/// Requires a finite square matrix whose triangles agree up to rounding.
template <class Scalar>
void check_symmetric(std::string_view function_name, std::string_view name,
                     const Matrix<Scalar>& matrix) {
  check_size(function_name, name, matrix.cols(), "columns", matrix.rows(), "row");
  check_finite(function_name, name, view(matrix));
  const View<const Scalar> entries = view(matrix);
  Vector<Scalar> scale_storage(entries.rows);
  Scalar* const scale = scale_storage.data();
  for (Index j = 0; j < entries.cols; ++j) {
    scale[j] = std::sqrt(std::abs(entries(j, j)) * std::sqrt(epsilon<Scalar>));
    for (Index i = 0; i < j; ++i) {
      if (std::abs(entries(i, j) - entries(j, i)) > scale[i] * scale[j]) {
        out_of_domain(function_name, name, "(", i, ", ", j, ") is ", entries(i, j), " and (", j,
                      ", ", i, ") is ", entries(j, i), ", but it must be symmetric");
      }
    }
  }
}

}  // namespace lfm::detail
