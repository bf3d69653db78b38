#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <lfm/detail/core/types.hpp>
#include <utility>

// A kernel is written once, on the compilers' vector extensions, and inlined into one entry point
// per instruction set. So a build without -march runs at the processor's full width.
#ifdef __GNUC__
#define LFM_VECTOR_EXTENSIONS 1
#define LFM_INLINE [[gnu::always_inline]] inline
#define LFM_UNROLL _Pragma("GCC unroll 24")
#else
#define LFM_VECTOR_EXTENSIONS 0
#define LFM_INLINE inline
#define LFM_UNROLL
#endif

namespace lfm::detail {

/// The vector width in bytes; `scalar` is the fallback for other compilers and for long double.
enum class VectorWidth { scalar = 0, bytes16 = 16, bytes32 = 32, bytes64 = 64 };

inline VectorWidth widest_vectors() {
#if LFM_VECTOR_EXTENSIONS && defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
    return VectorWidth::bytes64;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi")) {
    return VectorWidth::bytes32;
  }
#endif
  return LFM_VECTOR_EXTENSIONS ? VectorWidth::bytes16 : VectorWidth::scalar;
}

/// The width in use. Only tests assign to it, to reach the narrower kernels.
inline VectorWidth& vector_width() {
  static VectorWidth width = widest_vectors();
  return width;
}

/// `Lanes` values of `T` in a register. Vectors go by reference, because passing them by value
/// depends on the instruction set.
template <class T, int Lanes>
struct Pack {
#if LFM_VECTOR_EXTENSIONS
  typedef T Type __attribute__((vector_size(sizeof(T) * Lanes)));  // NOLINT(modernize-use-using)
#endif
};

template <class T>
struct Pack<T, 1> {
  using Type = T;
};

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T, int Lanes>
struct Simd {
  using Vec = typename Pack<T, Lanes>::Type;
  using Bits = typename Pack<BitsOf<T>, Lanes>::Type;

  template <class In>
  LFM_INLINE static void load(Vec& to, const In* from) {
    if constexpr (Lanes == 1) {
      to = static_cast<T>(*from);
    } else if constexpr (std::is_same_v<In, T>) {
      std::memcpy(&to, from, sizeof to);
    } else {
      Vec widened{};  // Lane by lane, because GCC splits __builtin_convertvector in two.
      LFM_UNROLL for (int lane = 0; lane < Lanes; ++lane) { widened[lane] = from[lane]; }
      to = widened;
    }
  }

  /// Loads a value that several instructions will use. g++ would read it again for each of them.
  LFM_INLINE static void load_once(Vec& to, const T* from) {
    Vec value;
    load(value, from);
#if defined(__GNUC__) && !defined(__clang__) && defined(__x86_64__) && defined(__OPTIMIZE__)
    if constexpr (Lanes > 1) {
      asm("" : "+v"(value));
    }
#endif
    to = value;
  }

  template <class Out>
  LFM_INLINE static void store(Out* to, const Vec& value) {
    if constexpr (Lanes == 1) {
      *to = static_cast<Out>(value);
    } else {
#if LFM_VECTOR_EXTENSIONS
      const auto converted = __builtin_convertvector(value, typename Pack<Out, Lanes>::Type);
      std::memcpy(to, &converted, sizeof converted);
#endif
    }
  }

  LFM_INLINE static void add_to(T* to, const Vec& value) {
    Vec sum;
    load(sum, to);
    sum += value;
    store(to, sum);
  }

  LFM_INLINE static T sum(const Vec& value) {
    if constexpr (Lanes == 1) {
      return value;
    } else if constexpr (Lanes == 2) {
      return value[0] + value[1];
    } else {
      return fold(value, std::make_index_sequence<Lanes / 2>());
    }
  }

  /// totals[i] = sum(values[i]), in a third of the instructions: neighbours share their shuffles.
  /// `totals` has room for a whole number of vectors.
  template <int Count, int Spread = Lanes>
  LFM_INLINE static void sums(const Vec (&values)[Count], T* totals) {
    if constexpr (Spread == 1) {
      std::memcpy(totals, &values, sizeof values);
    } else {
      Vec merged[(Count + 1) / 2];
      LFM_UNROLL for (int i = 0; i < Count; i += 2) {
        add_pairs(merged[i / 2], values[i], values[std::min(i + 1, Count - 1)],
                  std::make_index_sequence<Lanes>());
      }
      sums<(Count + 1) / 2, Spread / 2>(merged, totals);
    }
  }

  /// Sets each lane of `flags` to 1 where `value` is NaN and to 0 elsewhere.
  LFM_INLINE static void flag_nan(Bits& flags, const Vec& value) {
    if constexpr (Lanes == 1) {
      flags = std::isnan(value) ? 1 : 0;
    } else {
      constexpr auto infinite = std::bit_cast<BitsOf<T>>(infinity<T>);
      flags = (infinite - (reinterpret_cast<Bits>(value) & magnitude)) >> top;
    }
  }

  LFM_INLINE static void zero_nan(Vec& value) {
    if constexpr (compares) {
      value = value == value ? value : Vec{};  // NOLINT(misc-redundant-expression)
    } else {
      Bits flags;
      flag_nan(flags, value);
      value = reinterpret_cast<Vec>(reinterpret_cast<Bits>(value) & (flags - 1));
    }
  }

  /// value <- min(|value|, limit), and a NaN stays one.
  LFM_INLINE static void limit_magnitude(Vec& value, T limit) {
    if constexpr (Lanes == 1) {
      value = std::min(std::abs(value), limit);
    } else {
      Bits nan;
      flag_nan(nan, value);
      const Bits size = reinterpret_cast<Bits>(value) & magnitude;
      const Bits room = std::bit_cast<BitsOf<T>>(limit) - size;
      value = reinterpret_cast<Vec>(size + (room & (nan - (room >> top))));
    }
  }

  /// Gives a `value` that is not negative the sign of `source`.
  LFM_INLINE static void give_sign(Vec& value, const Vec& source) {
    if constexpr (Lanes == 1) {
      value = std::copysign(value, source);
    } else {
      value = reinterpret_cast<Vec>(reinterpret_cast<Bits>(value) |
                                    (reinterpret_cast<Bits>(source) & ~magnitude));
    }
  }

  /// peak <- max(peak, value), to rounding, for finite numbers that are not negative.
  LFM_INLINE static void raise(Vec& peak, const Vec& value) {
    if constexpr (compares) {
      peak = peak > value ? peak : value;
    } else {
      const Vec gap = value - peak;
      peak += T(0.5) * (gap + reinterpret_cast<Vec>(reinterpret_cast<Bits>(gap) & magnitude));
    }
  }

  /// Zeroes the first `lanes` lanes: a run that ends mid-vector steps back over values it has seen.
  LFM_INLINE static void zero_first(Vec& value, Index lanes) {
    if constexpr (Lanes == 1) {
      value = lanes > 0 ? T(0) : value;
    } else {
      static constexpr BitsOf<T> on = ~BitsOf<T>{0};
      static constexpr BitsOf<T> masks[32] = {0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,
                                              0,  0,  0,  0,  0,  on, on, on, on, on, on,
                                              on, on, on, on, on, on, on, on, on, on};
      Bits mask;
      std::memcpy(&mask, masks + 16 - lanes, sizeof mask);
      value = reinterpret_cast<Vec>(reinterpret_cast<Bits>(value) & mask);
    }
  }

 private:
  // g++ would take a comparison of 64 bytes apart lane by lane, so arithmetic stands in.
  static constexpr bool compares = sizeof(Vec) < 64;
  static constexpr int top = 8 * sizeof(T) - 1;
  static constexpr BitsOf<T> magnitude = ~BitsOf<T>{0} >> 1;

  template <std::size_t... Lane>
  LFM_INLINE static void add_pairs(Vec& to, const Vec& a, const Vec& b,
                                   std::index_sequence<Lane...> /*lanes*/) {
    to = __builtin_shufflevector(a, b, (2 * Lane)...) +
         __builtin_shufflevector(a, b, (2 * Lane + 1)...);
  }

  template <std::size_t... Lane>
  LFM_INLINE static T fold(const Vec& value, std::index_sequence<Lane...> /*lanes*/) {
    using Half = Simd<T, Lanes / 2>;
    const typename Half::Vec halves = __builtin_shufflevector(value, value, Lane...) +
                                      __builtin_shufflevector(value, value, (Lane + Lanes / 2)...);
    return Half::sum(halves);
  }
};

LFM_INLINE void prefetch([[maybe_unused]] const void* address) {
#if LFM_VECTOR_EXTENSIONS
  __builtin_prefetch(address, 0, 3);
#endif
}

#if LFM_VECTOR_EXTENSIONS && defined(__x86_64__)
template <class T, class Kernel>
[[gnu::target("avx512f,avx512dq,fma,bmi")]] void run_avx512(const Kernel& kernel) {
  kernel.template run<64 / sizeof(T)>();
}

template <class T, class Kernel>
[[gnu::target("avx2,fma,bmi")]] void run_avx2(const Kernel& kernel) {
  kernel.template run<32 / sizeof(T)>();
}
#endif

template <int Lanes, class Kernel>
[[gnu::noinline]] void run_baseline(const Kernel& kernel) {
  kernel.template run<Lanes>();
}

template <class T>
inline constexpr bool has_vector_kernels = LFM_VECTOR_EXTENSIONS && !std::is_same_v<T, long double>;

/// Calls `kernel.run<Lanes>()` with the most lanes of `T` that the processor has and `max_bytes`
/// holds, but at least 16 bytes of them. No scalar variant is compiled where there are vectors.
template <class T, class Kernel>
void dispatch_vectorised(const Kernel& kernel, [[maybe_unused]] Count max_bytes = 64) {
  if constexpr (has_vector_kernels<T>) {
#if LFM_VECTOR_EXTENSIONS && defined(__x86_64__)
    const Count bytes = std::min<Count>(std::to_underlying(vector_width()), max_bytes);
    if (bytes >= 64) {
      return run_avx512<T>(kernel);
    }
    if (bytes >= 32) {
      return run_avx2<T>(kernel);
    }
#endif
    run_baseline<16 / sizeof(T)>(kernel);
  } else {
    run_baseline<1>(kernel);
  }
}

/// Calls `kernel.run<Lanes>()` with the most lanes of `T` that the processor has and `length`
/// fills.
template <class T, class Kernel>
void dispatch(const Kernel& kernel, Index length) {
  const Count bytes = length * Count{sizeof(T)};
  if (bytes >= 16 && vector_width() != VectorWidth::scalar) {
    dispatch_vectorised<T>(kernel, bytes);
  } else {
    run_baseline<1>(kernel);
  }
}

}  // namespace lfm::detail
