#pragma once

#include <lfm/detail/core/checks.hpp>
#include <lfm/detail/core/linalg/operations.hpp>

// Validation, entropies and error rates of a table of probabilities.
namespace lfm::detail {

/// p log(p / q), which is 0 at p = 0.
template <class Real>
Real relative_term(Real p, Real q) {
  return p > 0 ? p * std::log(p / q) : 0;
}

/// The entropy of `masses` once normalised, times their sum.
template <class Real>
Real weighted_entropy(View<const Real> masses) {
  const Real total = sum_entries(masses);
  Real entropy = 0;
  for (Index j = 0; j < masses.cols; ++j) {
    for (Index i = 0; i < masses.rows; ++i) {
      entropy -= relative_term(masses(i, j), total);
    }
  }
  return entropy;
}

/// The mass of all classes but `label` in a column, without subtracting from the total.
template <class Real>
Real mass_outside(View<const Real> masses, Index label) {
  return sum_over(masses.rows, [&](Index y) { return y == label ? 0 : masses[y]; });
}

/// The mass of each class: the column sums of `joint`.
template <class Real>
Vector<Real> sum_by_class(const Matrix<Real>& joint) {
  return generate_vector(joint.cols(), [&](Index y) { return sum_entries(view(joint).col(y)); });
}

/// H(Y).
template <class Real>
Real compute_class_entropy(const Matrix<Real>& joint) {
  const Vector<Real> by_class = sum_by_class(joint);
  return weighted_entropy(view(by_class));
}

template <class Scalar>
void check_probabilities(std::string_view function_name, std::string_view name,
                         View<const Scalar> values) {
  check_entries(
      function_name, name, values, [](Scalar p) { return p >= 0 && std::isfinite(p); },
      "must be a probability");
}

template <class Scalar, class Real>
bool is_normalised(Real total) {
  return std::abs(total - 1) <= std::sqrt(input_rounding<Scalar>);
}

template <class Derived>
Matrix<Wide<typename Derived::Scalar>> check_table(std::string_view function_name,
                                                   std::string_view name,
                                                   const Eigen::DenseBase<Derived>& table) {
  using Scalar = typename Derived::Scalar;
  const Matrix<Scalar> stored = table;
  check_probabilities(function_name, name, view(stored));
  Matrix<Wide<Scalar>> wide = to_matrix<Wide<Scalar>>(stored);
  const Wide<Scalar> total = sum_entries(wide);
  if (!is_normalised<Scalar>(total)) {
    out_of_domain(function_name, name, " sums to ", total, " but must sum to 1");
  }
  return wide;
}

template <class Real>
Real compute_conditional_entropy(const Matrix<Real>& joint) {
  Real total = 0;
  for (Index x = 0; x < joint.rows(); ++x) {
    total += weighted_entropy(view(joint).row_vector(x));
  }
  return total;
}

template <class Real>
Real compute_bayes_error(const Matrix<Real>& joint) {
  Real total = 0;
  for (Index x = 0; x < joint.rows(); ++x) {
    const View<const Real> masses = view(joint).row_vector(x);
    total += mass_outside(masses, find_max_index(masses));
  }
  return total;
}

}  // namespace lfm::detail
