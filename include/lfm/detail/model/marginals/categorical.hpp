#pragma once

#include <lfm/detail/core/linalg/operations.hpp>
#include <lfm/detail/core/numerics/special.hpp>

namespace lfm::detail {

/// The distribution of a class index.
template <class Real>
struct ClassMarginal {
  Vector<Real> probabilities;

  Real mean() const {
    return sum_over(probabilities.size(),
                    [&](Index c) { return probabilities(c) * static_cast<Real>(c); });
  }
  Real variance() const {
    const Real centre = mean();
    return sum_over(probabilities.size(), [&](Index c) {
      return probabilities(c) * square(static_cast<Real>(c) - centre);
    });
  }
  Real density(Real y) const { return y < size() ? probabilities(static_cast<Index>(y)) : 0; }
  Tails<Real> tails(Real t) const {
    const auto below = static_cast<Index>(std::clamp(std::floor(t) + 1, Real(0), size()));
    const View<const Real> p = view(probabilities);
    return {sum_entries(p.middle_rows(0, below)),
            sum_entries(p.middle_rows(below, p.rows - below))};
  }

 private:
  Real size() const { return static_cast<Real>(probabilities.size()); }
};

}  // namespace lfm::detail
