#pragma once

// Bounds from below on the exact result of an operation. A bound from above is minus the bound from
// below on the negated result.
//
// Each computes the rounded result, finds the sign of its error exactly, and steps to the number
// below only if it was rounded up. So exact results stay exact, the rounding mode does not matter,
// and there is no a * b + c for a compiler to fuse.

#include <possibility/detail/scalar.hpp>

#include <bit>
#include <cstdint>

namespace possibility {

enum class Rounding {
  outward,  ///< an interval holds every exact result; for float, double and long double
  nearest   ///< its ends are computed as ordinary numbers are; for any `Real` type
};

namespace detail {

/// How far the C library's functions may be from the exact value, in epsilons of that value.
inline constexpr int libm_allowance = 16;

/// The next number below x, which is neither NaN nor minus infinity.
template <std::floating_point T>
T predecessor(T x) {
  if constexpr (std::same_as<T, long double>) {
    return std::nextafter(x, -infinity<T>());
  } else {
    using Bits = std::conditional_t<std::same_as<T, float>, std::int32_t, std::int64_t>;
    if (x == 0) return -std::numeric_limits<T>::denorm_min();
    return std::bit_cast<T>(static_cast<Bits>(std::bit_cast<Bits>(x) + (x > 0 ? -1 : 1)));
  }
}

template <class T, Rounding Mode>
struct Below {
  static T sum(const T& a, const T& b) {
    T s = a + b;
    // One of the two differences is exact (Dekker), and neither errs to the wrong side.
    if constexpr (outward) {
      if (s - a > b || s - b > a) return predecessor(s);
    }
    return s;
  }

  /// An infinite end is a limit, so 0 times it is 0.
  static T product(const T& a, const T& b) {
    if (a == T(0) || b == T(0)) return T(0);
    T p = a * b;
    if constexpr (outward) {
      if (is_tiny(p)) return below_tiny(p, (a > 0) == (b > 0));
      if (std::fma(a, b, -p) < 0) return predecessor(p);
    }
    return p;
  }

  /// For b >= 0, where 0 is a limit from above.
  static T quotient(const T& a, const T& b) {
    if (a == T(0)) return T(0);
    T q = a / abs_of(b);
    if constexpr (outward) {
      if (is_finite(q) && (is_tiny(q) || is_tiny(a))) return below_tiny(q, a > 0);
      if (std::fma(q, b, -a) > 0) return predecessor(q);
    }
    return q;
  }

  /// `sign` sqrt(x), for x >= 0.
  static T root(const T& x, int sign) {
    T r = T(sign) * sqrt_of(x);
    if constexpr (outward) {
      if (x > 0 && (is_tiny(x) || T(sign) * std::fma(r, r, -x) > 0)) return predecessor(r);
    }
    return r;
  }

  /// The value for which the C library gave `y`. An infinite y may have overflowed.
  static T library_value(const T& y) {
    if constexpr (outward) {
      using Limits = std::numeric_limits<T>;
      const T finite = y < (Limits::max)() ? y : (Limits::max)();
      return sum(finite, -(libm_allowance * Limits::epsilon() * abs_of(finite) + (Limits::min)()));
    } else {
      return y;
    }
  }

  /// `sign` x, for a T or a built-in number. A large integer is taken to have been rounded.
  template <class U>
  static T conversion(const U& x, int sign) {
    T y = T(sign) * static_cast<T>(x);
    if constexpr (outward && std::numeric_limits<U>::digits > std::numeric_limits<T>::digits) {
      if constexpr (std::integral<U>) {
        if (abs_of(y) * epsilon<T>() >= 2) return predecessor(y);
      } else {
        if (y > sign * x) return predecessor(y);
      }
    }
    return y;
  }

 private:
  static constexpr bool outward = Mode == Rounding::outward;

  /// So small that a rounding error may underflow, and lose its sign.
  static bool is_tiny(const T& x) {
    return abs_of(x) < 4 * (std::numeric_limits<T>::min)() / epsilon<T>();
  }

  static T below_tiny(const T& x, bool is_positive) {
    return is_positive && x == 0 ? T(0) : predecessor(x);
  }
};

}  // namespace detail
}  // namespace possibility
