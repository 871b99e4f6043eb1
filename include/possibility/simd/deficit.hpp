#pragma once

#include <possibility/simd/math.hpp>

namespace possibility::simd {

/// a b - c, for c near a b, without rounding the product first.
template <KernelScalar T>
inline Pack<T> product_residual(Pack<T> a, Pack<T> b, Pack<T> c) {
#if defined(__FMA__) || defined(__AVX512F__)
  return mul_add(a, b, -c);
#else
  // Dekker's product: the halves of two mantissas multiply exactly.
  const BitPack<T> upper(~typename Format<T>::Bits{0} << (mantissa_bits<T> / 2 + 1));
  const Pack<T> a_high = from_bits<T>(to_bits(a) & upper), a_low = a - a_high;
  const Pack<T> b_high = from_bits<T>(to_bits(b) & upper), b_low = b - b_high;
  return ((a_high * b_high - c) + a_high * b_low + a_low * b_high) + a_low * b_low;
#endif
}

/// (m - a) - a log(m / a), which is never negative and is m for a = 0: minus the log of a gamma
/// possibility function. It does not cancel near m = a, and takes one division.
///
/// Subtracting their bits gives an e for which b = 2^e a is within a factor 1.5 of m. Then, with
/// d = m - b and s = d / (m + b), log(m / b) = 2 s + tail, and the whole is
///
///     d s + (b - a) (1 + 2 s) - a (tail + e log 2).
///
/// The two halves are separate so that a kernel can start one while it finishes another.
template <KernelScalar T>
class Deficit {
 public:
  using P = Pack<T>;
  /// It needs a >= 0, m at most `most`, and m at least `least` wherever a > 0.
  static constexpr T least = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();
  static constexpr T most = std::numeric_limits<T>::max() / 4;

  Deficit() = default;

  /// `m_error` is what rounding took from m.
  Deficit(P a, P m, P m_error) : a_(a) {
    using Bits = typename Format<T>::Bits;
    constexpr Bits one = Bits{1} << mantissa_bits<T>, sign = Bits{1} << (8 * sizeof(T) - 1);
    const BitPack<T> shift =
        (to_bits(m) - (to_bits(a) - BitPack<T>(one / 2))) & BitPack<T>(~(one - 1));
    const P b = from_bits<T>(to_bits(a) + shift), d = (m - b) + m_error;
    const BitPack<T> biased = (shift ^ BitPack<T>(sign)) >> mantissa_bits<T>;
    const P e = from_bits<T>(biased | to_bits(P(integer_shift<T>))) -
                P(integer_shift<T> + T(sign) / T(one));
    const P rise = b - a;
    s_ = d / ((m + std::numeric_limits<T>::min()) + b);
    slope_ = mul_add(rise, P(T(2)), d);
    base_ = mul_add(a * e, P(-std::numbers::ln2_v<T>), rise);
  }

  /// For m = rate x.
  static Deficit at(P shape, P rate, P x) {
    const P m = rate * x;
    return {shape, m, product_residual(rate, x, m)};
  }

  [[nodiscard]] P value() const {
    const P square = s_ * s_;
    return mul_add(mul_add(a_ * square, polynomial(square, minus_tail), slope_), s_, base_);
  }

 private:
  /// Taylor's series of -tail / s^3, as far as |s| <= 0.2 needs.
  static constexpr auto minus_tail = [] {
    std::array<T, std::same_as<T, float> ? 4 : 10> c{};
    for (std::size_t n = 0; n < c.size(); ++n) c[n] = T(-2) / static_cast<T>(2 * n + 3);
    return c;
  }();

  P a_;
  P s_;
  P slope_;
  P base_;
};

}  // namespace possibility::simd
