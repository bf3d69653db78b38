#pragma once

#include <lfm/detail/core/linalg/kernels/lines.hpp>

namespace lfm::detail {

/// to = diag(scale) from for contiguous columns; a null `scale` stands for ones.
template <class From, class Scale, class To>
struct CopyKernel {
  View<const From> from;
  const Scale* scale;
  View<To> to;

  template <int Lanes>
  LFM_INLINE void run() const {
    using S = Simd<std::common_type_t<From, Scale, To>, Lanes>;
    const CopyKernel local = *this;
    const Index vectorised_rows = from.rows / Lanes * Lanes;
    for (Index c = 0; c < local.from.cols; ++c) {
      Index offset = 0;
      for (; offset < vectorised_rows; offset += Lanes) {
        prefetch(local.from.data + c * local.from.col_stride + offset +
                 local.from.rows);  // The next chunk.
        local.template copy<S>(c, offset);
      }
      for (; offset < local.from.rows; ++offset) {
        local.template copy<Simd<std::common_type_t<From, Scale, To>, 1>>(c, offset);
      }
    }
  }

  template <class S>
  LFM_INLINE void copy(Index column, Index offset) const {
    typename S::Vec value;
    S::load(value, from.data + column * from.col_stride + offset);
    if (scale != nullptr) {
      typename S::Vec factor;
      S::load(factor, scale + offset);
      value *= factor;
    }
    S::store(to.data + column * to.col_stride + offset, value);
  }
};

}  // namespace lfm::detail
