#pragma once

// Vector functions, each fitted to the range that the kernels use. All pass NaN through.
// tests/reference/fit_polynomials.py gives the coefficients; docs/performance.md, the errors.

#include <possibility/simd/pack.hpp>

#include <bit>
#include <limits>
#include <numbers>

namespace possibility::simd {

/// The layout of a floating-point number, and the polynomials fitted to its precision.
template <KernelScalar T>
struct Format;

template <>
struct Format<float> {
  using Bits = std::uint32_t;
  static constexpr float ln2_high = 0.693359375F;  // Few bits, so that n ln2_high is exact.
  static constexpr float ln2_low = -2.12194440e-4F;
  static constexpr std::array<float, 5> expm1_ratio{1, 0.499993721F, 0.16666577F, 0.0418756445F,
                                                    0.00836317307F};
  static constexpr std::array<float, 8> log1p_ratio{0.999999781F,  -0.499971745F,  0.332719284F,
                                                    -0.244747742F, 0.176874767F,   -0.106850029F,
                                                    0.0434938998F, -0.00837115255F};
  static constexpr std::array<float, 3> atanh_tail{0.66666685F, 0.399887806F, 0.295799494F};
};

template <>
struct Format<double> {
  using Bits = std::uint64_t;
  static constexpr double ln2_high = 6.93147180369123816490e-01;
  static constexpr double ln2_low = 1.90821492927058770002e-10;
  static constexpr std::array<double, 11> expm1_ratio{1,
                                                      0.50000000000000056,
                                                      0.16666666666666671,
                                                      0.041666666666573142,
                                                      0.0083333333333261411,
                                                      0.0013888888932488599,
                                                      0.00019841269874800493,
                                                      2.4801504346997686e-05,
                                                      2.7557255425746435e-06,
                                                      2.7626357241447223e-07,
                                                      2.5105206373957011e-08};
  static constexpr std::array<double, 19> log1p_ratio{
      0.99999999999999956,   -0.49999999999971906,    0.33333333329940107,   -0.24999999836556086,
      0.19999995817342595,   -0.16666600961412256,    0.14285023617558082,   -0.12494859138938634,
      0.11082925631397271,   -0.0988285620764629,     0.087136661584050992,  -0.073751896630450134,
      0.05742104178532733,   -0.039077269515731143,   0.021994138970560399,  -0.0096294073603512362,
      0.0030326652758831639, -0.00060563313812386278, 5.7257071651592704e-05};
  static constexpr std::array<double, 8> atanh_tail{
      0.66666666666666663, 0.40000000000000879, 0.28571428570803614, 0.22222222391713917,
      0.18181795640132906, 0.15386239702814658, 0.13268773138656886, 0.13086626147840102};
};

template <class T>
using BitPack = xsimd::batch<typename Format<T>::Bits>;
template <class T>
inline constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;
template <class T>
inline constexpr int exponent_bias = std::numeric_limits<T>::max_exponent - 1;
/// Adding this to a small number leaves it, rounded to an integer, in the low bits.
template <class T>
inline constexpr T integer_shift = static_cast<T>(std::uint64_t{3} << (mantissa_bits<T> - 1));

template <KernelScalar T>
inline BitPack<T> to_bits(Pack<T> x) {
  using Register = typename BitPack<T>::register_type;
  return reinterpret_cast<Register>(typename Pack<T>::register_type(x));
}

template <KernelScalar T>
inline Pack<T> from_bits(BitPack<T> x) {
  using Register = typename Pack<T>::register_type;
  return reinterpret_cast<Register>(typename BitPack<T>::register_type(x));
}

/// c[First] + c[First + Step] x + c[First + 2 Step] x^2 + ...
template <std::size_t First = 0, std::size_t Step = 1, KernelScalar T, std::size_t N>
inline Pack<T> horner(Pack<T> x, const std::array<T, N>& c) {
  if constexpr (First + Step >= N) {
    return Pack<T>(c[First]);
  } else {
    return mul_add(horner<First + Step, Step>(x, c), x, Pack<T>(c[First]));
  }
}

/// c[0] + c[1] x + ... A long polynomial runs as two chains, which halves its latency.
template <KernelScalar T, std::size_t N>
inline Pack<T> polynomial(Pack<T> x, const std::array<T, N>& c) {
  if constexpr (N <= 8) {
    return horner(x, c);
  } else {
    const Pack<T> square = x * x;
    return mul_add(horner<1, 2>(square, c), x, horner<0, 2>(square, c));
  }
}

/// exp(x) = power (1 + r ratio) for x <= 0, minus infinity included: x = n ln 2 + r, and power is
/// 2^n, or exactly 0 a little below the least normal number.
template <KernelScalar T>
struct ExpParts {
  Pack<T> power;
  Pack<T> r;
  Pack<T> ratio;

  explicit ExpParts(Pack<T> x) {
    using P = Pack<T>;
    // At the clamp, n = -bias: a zero exponent field, which reads as 0.
    x = at_least(x, P(-exponent_bias<T> * std::numbers::ln2_v<T>));
    const P shift(integer_shift<T> + exponent_bias<T>);
    const P shifted = mul_add(x, P(std::numbers::log2e_v<T>), shift);
    const P n = shifted - shift;
    if constexpr (fuses && std::same_as<T, float>) {
      // Float happens to hold ln 2 within 2e-9, and the product is not rounded.
      r = mul_add(n, P(-std::numbers::ln2_v<T>), x);
    } else {
      r = mul_add(n, P(-Format<T>::ln2_low), mul_add(n, P(-Format<T>::ln2_high), x));
    }
    power = from_bits<T>(to_bits(shifted) << mantissa_bits<T>);
    ratio = polynomial(r, Format<T>::expm1_ratio);
  }
};

/// exp(x) for x <= 0.
template <KernelScalar T>
inline Pack<T> exp_nonpositive(Pack<T> x) {
  ExpParts<T> parts(x);
  return mul_add(parts.ratio, parts.r * parts.power, parts.power);
}

/// exp(x) - 1 for x <= 0, to full relative accuracy.
template <KernelScalar T>
inline Pack<T> expm1_nonpositive(Pack<T> x) {
  ExpParts<T> parts(x);
  return mul_add(parts.ratio, parts.r * parts.power, parts.power - T(1));
}

/// x = 2^exponent mantissa, with the mantissa from sqrt(1/2) to sqrt(2).
template <KernelScalar T>
struct Binade {
  Pack<T> exponent;
  Pack<T> mantissa;

  /// For a normal x > 0.
  explicit Binade(Pack<T> x) {
    using Bits = typename Format<T>::Bits;
    constexpr auto one = std::bit_cast<Bits>(T(1));
    constexpr auto root_half = std::bit_cast<Bits>(std::numbers::sqrt2_v<T> / 2);
    const BitPack<T> biased = (to_bits(x) + BitPack<T>(one - root_half)) >> mantissa_bits<T>;
    exponent = from_bits<T>(biased | to_bits(Pack<T>(integer_shift<T>))) -
               Pack<T>(integer_shift<T> + exponent_bias<T>);
    mantissa = from_bits<T>(to_bits(x) + BitPack<T>(one) - (biased << mantissa_bits<T>));
    // The bits of a NaN or an infinity would pass for a large number.
    exponent = mul_add(x, Pack<T>(T(0)), exponent);
  }
};

/// log(1 + f) = 2 s + tail, with s = f / (2 + f), for 1 + f from sqrt(1/2) to sqrt(2).
template <KernelScalar T>
struct AtanhSeries {
  Pack<T> s;
  Pack<T> tail;

  explicit AtanhSeries(Pack<T> f) : s(f / (f + T(2))) {
    const Pack<T> square = s * s;
    tail = s * square * polynomial(square, Format<T>::atanh_tail);
  }

  /// log(2^exponent (1 + f)).
  [[nodiscard]] Pack<T> log(Pack<T> exponent) const {
    return mul_add(exponent, Pack<T>(std::numbers::ln2_v<T>), mul_add(s, Pack<T>(T(2)), tail));
  }
};

/// log(x) for a normal x > 0. NaN at infinity.
template <KernelScalar T>
inline Pack<T> log_positive(Pack<T> x) {
  Binade<T> split(x);
  return AtanhSeries<T>(split.mantissa - T(1)).log(split.exponent);
}

/// log(1 + x) to full relative accuracy, for x > -1. The caller supplies `sum` = 1 + x, a normal
/// number, because near x = -1 it usually has a better way to that than adding.
template <KernelScalar T>
POSSIBILITY_ALWAYS_INLINE inline Pack<T> log_near_one(Pack<T> x, Pack<T> sum) {
  Binade<T> split(sum);
  const Mask<T> near = split.exponent == Pack<T>(T(0));
  AtanhSeries<T> series(select(near, x, split.mantissa - T(1)));
  return series.log(split.exponent);
}

/// log(1 + x) for a finite x > -1.
template <KernelScalar T>
inline Pack<T> log_one_plus(Pack<T> x) {
  return log_near_one(x, x + T(1));
}

template <KernelScalar T>
struct Softplus {
  Pack<T> value;  ///< log(1 + exp(z))
  Pack<T> slope;  ///< its derivative, the sigmoid 1 / (1 + exp(-z))
};

/// exp(-|z|), the first half of `softplus`. Two short loops keep the processor busier than one
/// long one, so a kernel may run the halves apart.
template <KernelScalar T>
inline Pack<T> decay(Pack<T> z) {
  return exp_nonpositive(z | Pack<T>(T(-0.0)));
}

/// With t = decay(z).
template <KernelScalar T>
inline Softplus<T> softplus(Pack<T> z, Pack<T> t) {
  using P = Pack<T>;
  return {mul_add(t, polynomial(t, Format<T>::log1p_ratio), at_least(z, P(T(0)))),
          select(z < P(T(0)), t, P(T(1))) / (t + T(1))};
}

/// Both from one exponential and one division, for any z. They underflow to 0 with exp(z).
template <KernelScalar T>
inline Softplus<T> softplus(Pack<T> z) {
  return softplus(z, decay(z));
}

/// 1 / (1 + exp(-z)).
template <KernelScalar T>
inline Pack<T> sigmoid(Pack<T> z) {
  return softplus(z).slope;
}

/// The standard normal distribution function. In double, xsimd's erfc loses its last two digits, so
/// each lane takes the C library's.
template <KernelScalar T>
inline Pack<T> normal_cdf(Pack<T> x) {
  constexpr T saturated = 40;  // From here the result is exactly 0 or 1.
  const Pack<T> t = at_most(at_least(x, Pack<T>(-saturated)), Pack<T>(saturated)) *
                    (-std::numbers::sqrt2_v<T> / 2);
  if constexpr (std::same_as<T, float>) {
    return xsimd::erfc(t) * T(0.5);
  } else {
    std::array<T, lanes<T>> values;
    store(values.data(), t);
    for (T& value : values) value = std::erfc(value) / 2;
    return load(values.data());
  }
}

}  // namespace possibility::simd
