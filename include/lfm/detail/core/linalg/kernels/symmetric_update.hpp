#pragma once

#include <lfm/detail/core/linalg/simd.hpp>
#include <lfm/detail/core/linalg/view.hpp>

namespace lfm::detail {

/// a -= v w' + w v', then product += a u, in one sweep over the lower triangle of the symmetric,
/// column-major `a`.
template <class Real>
struct SymmetricUpdateKernel {
  View<Real> a;
  const Real* v;
  const Real* w;
  const Real* u;
  Real* product;

  template <int Lanes>
  LFM_INLINE void run() const {
    const SymmetricUpdateKernel local = *this;  // Stores cannot alias a copy.
    for (Index j = 0; j < local.a.cols; ++j) {
      Real* const column = &local.a(0, j);
      const Real factors[3] = {local.v[j], local.w[j], local.u[j]};
      column[j] -= 2 * factors[0] * factors[1];
      Real sum = column[j] * factors[2];
      typename Simd<Real, Lanes>::Vec sums{};
      Index i = j + 1;
      for (; i + Lanes <= local.a.rows; i += Lanes) {
        local.template update<Simd<Real, Lanes>>(column, i, factors, sums);
      }
      for (; i < local.a.rows; ++i) {
        local.template update<Simd<Real, 1>>(column, i, factors, sum);
      }
      local.product[j] += sum + Simd<Real, Lanes>::sum(sums);
    }
  }

  template <class S>
  LFM_INLINE void update(Real* column, Index i, const Real (&factors)[3],
                         typename S::Vec& sum) const {
    typename S::Vec entries;
    typename S::Vec from_v;
    typename S::Vec from_w;
    typename S::Vec from_u;
    S::load(entries, column + i);
    S::load(from_v, v + i);
    S::load(from_w, w + i);
    S::load(from_u, u + i);
    entries -= from_v * factors[1] + from_w * factors[0];
    S::store(column + i, entries);
    S::add_to(product + i, entries * factors[2]);
    sum += entries * from_u;
  }
};

}  // namespace lfm::detail
