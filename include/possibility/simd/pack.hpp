#pragma once

// The vector type of all kernels, and the few operations on it that xsimd lacks or has changed.

#include <possibility/core/matrix.hpp>

#include <xsimd/xsimd.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

static_assert(XSIMD_VERSION_MAJOR * 100 + XSIMD_VERSION_MINOR >= 801,
              "possibility needs xsimd 8.1 or later");

namespace possibility {

/// The scalars that the SIMD kernels and the trainer work in.
template <class T>
concept KernelScalar = std::same_as<T, float> || std::same_as<T, double>;

namespace simd {

template <class T>
using Pack = xsimd::batch<T>;
template <class T>
using Mask = xsimd::batch_bool<T>;
/// Local aggregates of packs are not declared const: GCC would keep a const one in memory.
template <class T, std::size_t N>
using Packs = std::array<Pack<T>, N>;

template <class T>
inline constexpr Index lanes = static_cast<Index>(Pack<T>::size);

/// Buffers start on a cache line, so that no pack straddles two.
inline constexpr std::size_t cache_line = 64;

using xsimd::abs;
using xsimd::all;
using xsimd::any;
using xsimd::select;
using xsimd::sqrt;

constexpr Index divide_up(Index n, Index by) { return (n + by - 1) / by; }
constexpr Index round_up(Index n, Index multiple) { return divide_up(n, multiple) * multiple; }

// A caller's `flatten` reaches every depth in GCC, where `always_inline` would stop it. In Clang it
// reaches one level, so each level needs its own.
#if defined(__clang__) && defined(__OPTIMIZE__)
#define POSSIBILITY_ALWAYS_INLINE [[gnu::always_inline, gnu::flatten]]
#else
#define POSSIBILITY_ALWAYS_INLINE
#endif

template <class Body, std::size_t... I>
POSSIBILITY_ALWAYS_INLINE inline void unrolled(const Body& body,
                                               std::index_sequence<I...> /*indices*/) {
  (body(std::integral_constant<std::size_t, I>{}), ...);
}

/// Calls `body(std::integral_constant<std::size_t, i>)` for i = 0, ..., N - 1, with no loop, which
/// is what keeps a small array of packs in registers. Callers are marked `flatten`.
template <std::size_t N, class Body>
POSSIBILITY_ALWAYS_INLINE inline void unrolled(const Body& body) {
  unrolled(body, std::make_index_sequence<N>{});
}

template <KernelScalar T>
inline Pack<T> load(const T* source) {
  return Pack<T>::load_unaligned(source);
}

template <KernelScalar T>
inline void store(T* target, Pack<T> value) {
  value.store_unaligned(target);
}

/// 0, 1, 2, ... across the lanes.
template <KernelScalar T>
inline Pack<T> lane_numbers() {
  static constexpr std::array<T, 16> numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(numbers.data());
}

/// The first `count` lanes from `source`, `stride` apart, and `fill` in the others. Touches no
/// other memory.
template <KernelScalar T>
POSSIBILITY_ALWAYS_INLINE inline Pack<T> load(const T* source, Index count, Index stride = 1,
                                              T fill = 0) {
  if (stride == 1) [[likely]] {
    if (count >= lanes<T>) [[likely]]
      return load(source);
#if defined(__AVX512F__)
    const unsigned mask = (1U << count) - 1;
    if constexpr (std::same_as<T, float>) {
      return _mm512_mask_loadu_ps(Pack<T>(fill), static_cast<__mmask16>(mask), source);
    } else {
      return _mm512_mask_loadu_pd(Pack<T>(fill), static_cast<__mmask8>(mask), source);
    }
#elif defined(__AVX__)
    const Mask<T> mask = lane_numbers<T>() < Pack<T>(static_cast<T>(count));
    if constexpr (std::same_as<T, float>) {
      return select(mask, Pack<T>(_mm256_maskload_ps(source, _mm256_castps_si256(mask))),
                    Pack<T>(fill));
    } else {
      return select(mask, Pack<T>(_mm256_maskload_pd(source, _mm256_castpd_si256(mask))),
                    Pack<T>(fill));
    }
#endif
  }
  return [&]<Index... I>(std::integer_sequence<Index, I...>) {
    return Pack<T>(typename Pack<T>::register_type{(I < count ? source[I * stride] : fill)...});
  }
  (std::make_integer_sequence<Index, lanes<T>>{});
}

/// Writes the first `count` lanes, `stride` apart. Touches no other memory.
template <KernelScalar T>
POSSIBILITY_ALWAYS_INLINE inline void store(T* target, Pack<T> value, Index count,
                                            Index stride = 1) {
  if (stride == 1) [[likely]] {
    if (count >= lanes<T>) [[likely]]
      return store(target, value);
#if defined(__AVX512F__)
    const unsigned mask = (1U << count) - 1;
    if constexpr (std::same_as<T, float>) {
      return _mm512_mask_storeu_ps(target, static_cast<__mmask16>(mask), value);
    } else {
      return _mm512_mask_storeu_pd(target, static_cast<__mmask8>(mask), value);
    }
#endif
  }
  std::array<T, lanes<T>> values;
  store(values.data(), value);
  for (Index i = 0; i < lanes<T>; ++i) {
    if (i < count) target[i * stride] = values[i];
  }
}

/// Takes a number, not a pointer, since the address need not be that of any object.
inline void prefetch(std::uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
}

/// Whether `mul_add` rounds once.
#if defined(__AVX512F__) || (defined(__AVX2__) && defined(__FMA__))
inline constexpr bool fuses = true;
#else
inline constexpr bool fuses = false;
#endif

/// a b + c. Where `fuses` is true the kernels' accuracy depends on it, so the instruction is named
/// here: xsimd::fma is not fused on AVX-512 before version 11, nor with AVX-VNNI from version 12.
template <KernelScalar T>
inline Pack<T> mul_add(Pack<T> a, Pack<T> b, Pack<T> c) {
#if defined(__AVX512F__)
  if constexpr (std::same_as<T, float>) {
    return _mm512_fmadd_ps(a, b, c);
  } else {
    return _mm512_fmadd_pd(a, b, c);
  }
#elif defined(__AVX2__) && defined(__FMA__)
  if constexpr (std::same_as<T, float>) {
    return _mm256_fmadd_ps(a, b, c);
  } else {
    return _mm256_fmadd_pd(a, b, c);
  }
#else
  return xsimd::fma(a, b, c);
#endif
}

/// max(x, bound), and NaN where x is NaN. xsimd 14 swapped the operand that survives a NaN.
template <KernelScalar T>
inline Pack<T> at_least(Pack<T> x, std::type_identity_t<Pack<T>> bound) {
  return XSIMD_VERSION_MAJOR < 14 ? xsimd::max(bound, x) : xsimd::max(x, bound);
}

/// min(x, bound), and NaN where x is NaN.
template <KernelScalar T>
inline Pack<T> at_most(Pack<T> x, std::type_identity_t<Pack<T>> bound) {
  return XSIMD_VERSION_MAJOR < 14 ? xsimd::min(bound, x) : xsimd::min(x, bound);
}

template <KernelScalar T>
inline Mask<T> is_finite(Pack<T> x) {
  return abs(x) < Pack<T>(std::numeric_limits<T>::infinity());
}

/// Lane i of the result is lane `Pick{}(i)` of the concatenation of a and b.
template <class Pick, KernelScalar T>
inline Pack<T> shuffle(Pack<T> a, Pack<T> b) {
  using Register = typename Pack<T>::register_type;
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    return Pack<T>(Register(__builtin_shufflevector(Register(a), Register(b), Pick{}(I)...)));
  }
  (std::make_integer_sequence<int, lanes<T>>{});
}

template <int Distance>
struct PickPartner {
  constexpr int operator()(int lane) const { return lane ^ Distance; }
};

/// Folds the lanes with an associative `combine`, leaving the result in every lane.
template <KernelScalar T, class Combine, int Distance = lanes<T> / 2>
inline Pack<T> fold_lanes(Pack<T> x, Combine combine) {
  const Pack<T> folded = combine(x, shuffle<PickPartner<Distance>>(x, x));
  if constexpr (Distance == 1) {
    return folded;
  } else {
    return fold_lanes<T, Combine, Distance / 2>(folded, combine);
  }
}

template <KernelScalar T>
inline T first_lane(Pack<T> x) {
  return typename Pack<T>::register_type(x)[0];
}

template <KernelScalar T>
inline T sum_lanes(Pack<T> x) {
  return first_lane(fold_lanes(x, [](Pack<T> a, Pack<T> b) { return a + b; }));
}

template <KernelScalar T>
inline T max_lane(Pack<T> x) {
  return first_lane(fold_lanes(x, [](Pack<T> a, Pack<T> b) { return at_least(a, b); }));
}

}  // namespace simd
}  // namespace possibility
