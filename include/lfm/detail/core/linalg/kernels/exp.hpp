#pragma once

#include <lfm/detail/core/linalg/simd.hpp>
#include <numbers>

// Exponentials at the processor's full width. Eigen's are as narrow as the build's -march.

namespace lfm::detail {

/// value <- e^-|value|, with a relative error under 3 epsilon. It never falls below e^-700, or
/// e^-80 for float.
template <class T, int Lanes>
LFM_INLINE void exp_of_minus_abs(typename Simd<T, Lanes>::Vec& value) {
  // The rounding below must happen as written. GCC reports reassociation, and is then refused.
#ifdef __clang__
#pragma clang fp reassociate(off)
#endif
  using S = Simd<T, Lanes>;
  constexpr bool is_float = std::is_same_v<T, float>;
  S::limit_magnitude(value, is_float ? 80 : 700);
  if constexpr (Lanes == 1) {
    value = std::exp(-value);
  } else {
    using Bits = typename S::Bits;
    using Vec = typename S::Vec;
    constexpr int fraction = std::numeric_limits<T>::digits - 1;
    // -value = n log 2 + rest (Cody and Waite 1980). Adding `rounder` leaves n in the low bits.
    constexpr T rounder = T(3) * T(BitsOf<T>{1} << (fraction - 1));
    constexpr T head = T(22713) / 32768;  // So short that n times it is exact.
    constexpr auto tail = static_cast<T>(1.42860682030941723212e-6);
    const Vec shifted = rounder - value * std::numbers::log2e_v<T>;
    const Vec n = shifted - rounder;
    const Vec rest = -(value + n * head) - n * tail;
    Vec series{};
    T coefficient = is_float ? T(1) / 5040 : T(1) / 479001600;
    LFM_UNROLL for (int power = is_float ? 7 : 12; power > 0; --power) {
      series = (series + coefficient) * rest;
      coefficient *= static_cast<T>(power);
    }
    const Bits scale =
        (reinterpret_cast<Bits>(shifted) << fraction) + std::bit_cast<BitsOf<T>>(T(1));
    value = (series + 1) * reinterpret_cast<Vec>(scale);
  }
}

/// Replaces each of the values, none of which is positive, by its exponential.
template <class T>
struct ExpKernel {
  T* values;
  Index size;

  template <int Lanes>
  LFM_INLINE void run() const {
    using S = Simd<T, Lanes>;
    const ExpKernel local = *this;
    Index offset = 0;
    for (; offset + Lanes <= local.size; offset += Lanes) {
      typename S::Vec value;
      S::load(value, local.values + offset);
      exp_of_minus_abs<T, Lanes>(value);
      S::store(local.values + offset, value);
    }
    if constexpr (Lanes > 1) {
      ExpKernel{values + offset, size - offset}.template run<1>();
    }
  }
};

/// Replaces each of the values by its hyperbolic tangent.
template <class T>
struct TanhKernel {
  T* values;
  Index size;

  template <int Lanes>
  LFM_INLINE void run() const {
    using S = Simd<T, Lanes>;
    const TanhKernel local = *this;
    Index offset = 0;
    for (; offset + Lanes <= local.size; offset += Lanes) {
      typename S::Vec input;
      S::load(input, local.values + offset);
      typename S::Vec value = 2 * input;
      exp_of_minus_abs<T, Lanes>(value);
      value = (1 - value) / (1 + value);
      S::give_sign(value, input);
      S::store(local.values + offset, value);
    }
    if constexpr (Lanes > 1) {
      TanhKernel{values + offset, size - offset}.template run<1>();
    }
  }
};

}  // namespace lfm::detail
