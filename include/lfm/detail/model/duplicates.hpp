#pragma once

#include <lfm/detail/core/linalg/operations.hpp>
#include <lfm/model/duplicate.hpp>
#include <span>
#include <vector>

// Moves weights and values between duplicated covariates and their originals.
namespace lfm::detail {

/// Standardised columns closer than this, in root mean square, are one column rounded twice.
inline constexpr double duplicate_distance = 1e-5;

/// The sum of an original's weight and its duplicate's contribution, or zero if they cancel to
/// within `duplicate_distance`.
template <class Real>
Real fold_weight(Real on_original, Real from_copy) {
  const Real sum = on_original + from_copy;
  return std::abs(sum) > Real(duplicate_distance) * std::abs(from_copy) ? sum : 0;
}

/// The entries of `duplicates`, grouped by their `column`.
inline std::vector<std::span<const Duplicate>> by_column(const std::vector<Duplicate>& duplicates) {
  std::vector<std::span<const Duplicate>> groups;
  std::size_t first = 0;
  for (std::size_t end = 1; end <= duplicates.size(); ++end) {
    if (end == duplicates.size() || duplicates[end].column != duplicates[first].column) {
      const std::span<const Duplicate> group(&duplicates[first], end - first);
      groups.push_back(group);
      first = end;
    }
  }
  return groups;
}

/// Moves the weight of each duplicate, a row of `weights`, to its originals.
template <class Scalar>
void fold_duplicates(const std::vector<Duplicate>& duplicates, View<Scalar> weights) {
  for (const auto terms : by_column(duplicates)) {
    for (const auto [copy, original, ratio] : terms) {
      add_scaled(weights.row_vector(original), static_cast<Scalar>(ratio),
                 weights.row_vector(copy));
    }
    fill(weights.row_vector(terms.front().column), 0);
  }
}

/// Sets each duplicate, a row of centred `values`, from its originals.
template <class Scalar>
void copy_to_duplicates(const std::vector<Duplicate>& duplicates, View<Scalar> values) {
  for (const auto terms : by_column(duplicates)) {
    fill(values.row_vector(terms.front().column), 0);
    for (const auto [copy, original, ratio] : terms) {
      add_scaled(values.row_vector(copy), static_cast<Scalar>(ratio), values.row_vector(original));
    }
  }
}

/// Gives the duplicates the parameters that follow from their originals'. `centre` is a point that
/// satisfies all their linear relations.
template <class Scalar, class Real>
void derive_duplicates(const std::vector<Duplicate>& duplicates, const Vector<Real>& centre,
                       Matrix<Scalar>& loadings, Vector<Scalar>& noise, Vector<Scalar>& mean) {
  copy_to_duplicates(duplicates, writable(loadings));
  for (const auto terms : by_column(duplicates)) {
    Wide<Scalar> shift = 0;
    Wide<Scalar> variance = 0;
    for (const auto [copy, original, ratio] : terms) {
      shift += ratio * (mean(original) - Wide<Scalar>{centre(original)});
      variance += ratio * (Wide<Scalar>{ratio} * noise(original));
    }
    mean(terms.front().column) = static_cast<Scalar>(centre(terms.front().column) + shift);
    noise(terms.front().column) = static_cast<Scalar>(variance);
  }
}

}  // namespace lfm::detail
