#pragma once

#include <lfm/detail/core/linalg/operations.hpp>
#include <utility>

namespace lfm::detail {

/// A distribution on finitely many values of eta.
template <class Real>
struct Atoms {
  Vector<Real> weights;
  Vector<Real> values;
};

/// Replaces the atoms in each of `bins` equal intervals by two with the same first four moments,
/// so that later queries cost the same however fine the rule was.
template <class Real>
Atoms<Real> compress_atoms(const Atoms<Real>& atoms, Index bins) {
  const Real low = find_min(atoms.values);
  const Real width = (find_max(atoms.values) - low) / static_cast<Real>(bins);
  if (!(width > 0)) {
    return {make_constant<Real>(1, 1), make_constant(1, low)};
  }
  if (atoms.values.size() <= 2 * bins) {
    return atoms;
  }
  Matrix<Real> sums = make_zeros<Real>(4, bins);
  for (Index i = 0; i < atoms.values.size(); ++i) {
    const Real position = (atoms.values(i) - low) / width;
    const Index bin = std::min(static_cast<Index>(position), bins - 1);
    Real term = atoms.weights(i);
    for (Index power = 0; power < 4; ++power) {
      sums(power, bin) += std::exchange(term, term * (position - static_cast<Real>(bin)));
    }
  }
  Atoms<Real> compressed{Vector<Real>(2 * bins), Vector<Real>(2 * bins)};
  Index size = 0;
  for (Index bin = 0; bin < bins; ++bin) {
    const Real mass = sums(0, bin);
    const Real mean = sums(1, bin) / mass;
    const auto add = [&](Real fraction, Real offset) {
      compressed.weights(size) = mass * fraction;
      compressed.values(size++) = low + width * (static_cast<Real>(bin) + mean + offset);
    };
    const Real variance = sums(2, bin) / mass - square(mean);
    if (variance > Real(1e-9)) {
      const Real skew_offset =
          (sums(3, bin) / mass - mean * (3 * variance + square(mean))) / (2 * variance);
      const Real half_distance = std::sqrt(variance + square(skew_offset));
      add((half_distance + skew_offset) / (2 * half_distance), skew_offset - half_distance);
      add((half_distance - skew_offset) / (2 * half_distance), skew_offset + half_distance);
    } else if (mass > 0) {
      add(1, 0);
    }
  }
  return {to_vector(view(compressed.weights).middle_rows(0, size)),
          to_vector(view(compressed.values).middle_rows(0, size))};
}

}  // namespace lfm::detail
