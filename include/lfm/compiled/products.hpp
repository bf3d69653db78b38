#pragma once

// What src/products.cpp compiles once for lfm::compiled.

#include <lfm/detail/core/linalg/tall.hpp>

#define LFM_PRODUCTS(kind, In, Acc, by_row)                                                   \
  kind void multiply_add_serial(const Centred<In, Acc, by_row>&, View<const Acc>, View<Acc>); \
  kind void multiply_add(const Centred<In, Acc, by_row>&, View<const Acc>, View<Acc>);        \
  kind void add_squared_residuals(const Centred<In, Acc, by_row>&, View<const Acc>,           \
                                  View<const Acc>, const Acc*, View<Acc>);

#define LFM_TALL(kind, S)                                                              \
  kind struct ViewOperations<S>;                                                       \
  kind void parallel_sum(const Split&, View<S>, FunctionRef<void(Range, View<S>)>);    \
  kind void copy_scaled(View<const S>, const S*, View<S>);                             \
  kind void dispatch<S>(const RowKernel<Lines<S, S, Centring::along, false>>&, Index); \
  kind Matrix<S> product(View<const S>, View<const S>);                                \
  kind Matrix<double> cross(View<const S>, View<const S>, const S*);                   \
  kind void transform_rows(View<const S>, const Matrix<double>&, View<S>, const double*);

namespace lfm::detail {

LFM_PRODUCTS(extern template, double, double, false)
LFM_PRODUCTS(extern template, double, double, true)
#ifndef LFM_WITHOUT_FLOAT
LFM_PRODUCTS(extern template, float, double, false)
LFM_PRODUCTS(extern template, float, double, true)
LFM_PRODUCTS(extern template, float, float, false)
LFM_PRODUCTS(extern template, float, float, true)
#endif
LFM_TALL(extern template, double)
#ifndef LFM_WITHOUT_FLOAT
LFM_TALL(extern template, float)
#endif

/// Matrices cross between the library and the program, so Eigen must allocate, align, order and
/// index them alike in both. Otherwise this function is missing at link time, which is better than
/// a crash. A static initialiser calls it, because linkers discard a mere reference.
template <int MaxAlignment, int HeapAlignment, bool UsesPlainMalloc, int Order, class IndexType>
struct EigenSettings {};
using TheseSettings =
    EigenSettings<EIGEN_MAX_ALIGN_BYTES, EIGEN_DEFAULT_ALIGN_BYTES,
                  EIGEN_MALLOC_ALREADY_ALIGNED != 0, Eigen::MatrixXd::Options, Index>;
bool lfm_compiled_needs_the_same_march_sanitizers_and(TheseSettings settings) noexcept;
[[maybe_unused]] static const bool has_same_settings =
    lfm_compiled_needs_the_same_march_sanitizers_and({});

}  // namespace lfm::detail
