#pragma once

// The functions of an `IntervalNumber`. Square roots and whole powers rest on arithmetic alone. The
// others take the C library's values at the ends, and widen them by `libm_allowance`.

#include <possibility/search/rounding.hpp>
#include <possibility/search/slopes.hpp>

#include <algorithm>

// The standard function of that name, or a number type's own, as a callable on T.
#define POSSIBILITY_LIFT(name)          \
  [](const auto&... arguments) -> T {   \
    using namespace standard_functions; \
    return name(arguments...);          \
  }

namespace possibility::detail {

/// A base class whose friends are the functions of `Number`, an interval of `T`.
template <class Number, class T, Rounding Mode>
class IntervalFunctions {
  friend Number abs(const Number& x) {
    if (x.lower >= T(0)) return x;
    if (x.upper > T(0)) return {T(0), std::max<T>(-x.lower, x.upper), x.defined};
    return -x;
  }
  friend Number fabs(const Number& x) { return abs(x); }

  /// Where one argument has no value, the result may be the other.
  friend Number max(const Number& a, const Number& b) {
    Number result(std::max(a.lower, b.lower), std::max(a.upper, b.upper), a.defined && b.defined);
    if (!a.defined) result = hull(result, b);
    return b.defined ? result : hull(result, a);
  }
  friend Number min(const Number& a, const Number& b) { return -max(-a, -b); }
  friend Number fmax(const Number& a, const Number& b) { return max(a, b); }
  friend Number fmin(const Number& a, const Number& b) { return min(a, b); }

  friend Number floor(const Number& x) { return at_ends(x, POSSIBILITY_LIFT(floor)); }
  friend Number ceil(const Number& x) { return at_ends(x, POSSIBILITY_LIFT(ceil)); }
  friend Number round(const Number& x) { return at_ends(x, POSSIBILITY_LIFT(round)); }

  friend Number sqrt(const Number& x) {
    const Number y = restricted(x, T(0), infinity<T>());
    return {Below<T, Mode>::root(y.lower, 1), -Below<T, Mode>::root(y.upper, -1), y.defined};
  }

  friend Number exp(const Number& x) { return at_least(0, rising(x, POSSIBILITY_LIFT(exp), 0, 1)); }
  friend Number expm1(const Number& x) { return at_least(-1, rising(x, POSSIBILITY_LIFT(expm1))); }
  friend Number log(const Number& x) { return logarithm(x, POSSIBILITY_LIFT(log), 0); }
  friend Number log2(const Number& x) { return logarithm(x, POSSIBILITY_LIFT(log2), 0); }
  friend Number log10(const Number& x) { return logarithm(x, POSSIBILITY_LIFT(log10), 0); }
  friend Number log1p(const Number& x) { return logarithm(x, POSSIBILITY_LIFT(log1p), -1); }
  friend Number cbrt(const Number& x) { return rising(x, POSSIBILITY_LIFT(cbrt)); }
  friend Number sinh(const Number& x) { return rising(x, POSSIBILITY_LIFT(sinh)); }
  friend Number cosh(const Number& x) { return rising(abs(x), POSSIBILITY_LIFT(cosh), 0, 1); }
  friend Number tanh(const Number& x) { return within_one(rising(x, POSSIBILITY_LIFT(tanh))); }
  friend Number erf(const Number& x) { return within_one(rising(x, POSSIBILITY_LIFT(erf))); }
  friend Number erfc(const Number& x) {
    const auto mirrored = [](const T& y) { return POSSIBILITY_LIFT(erfc)(T(-y)); };
    return intersection(rising(-x, mirrored, 0, 1), Number(T(0), T(2)));
  }

  /// Convex for x > 0. An argument that reaches 0 gives everything.
  friend Number lgamma(const Number& x) {
    // The minimum is -0.12148629053584961 at 1.4616321449683623.
    const Number minimiser(T(1.461632), T(1.461633)), minimum(-0.12148629053585);
    if (x.lower <= T(0)) return unknown();
    const auto at = [](const T& y) {
      // Near its zeros at 1 and 2, the allowance is for an absolute error.
      return widened(POSSIBILITY_LIFT(lgamma)(y)) + (widened(T(1)) - Number(1));
    };
    const Number ends = hull(at(x.lower), at(x.upper));
    return {intersection(x, minimiser).is_empty() ? ends.lower : minimum.lower, ends.upper,
            x.defined};
  }

  friend Number sin(const Number& x) {
    const Number y = wave(x, POSSIBILITY_LIFT(sin), 0.5);
    return x.lower >= T(-1) && x.upper <= T(1) ? through(x, y, 0, 0) : y;
  }
  friend Number cos(const Number& x) {
    return x.lower == T(0) && x.upper == T(0) ? x + Number(1) : wave(x, POSSIBILITY_LIFT(cos), 0);
  }
  friend Number tan(const Number& x) {
    if (x.lower < x.upper && holds_integer(x / pi() - Number(0.5))) return unknown();
    const Number y = between_ends(x, POSSIBILITY_LIFT(tan));
    return x.lower >= T(-1) && x.upper <= T(1) ? through(x, y, 0, 0) : y;
  }
  friend Number asin(const Number& x) {
    return rising(restricted(x, T(-1), T(1)), POSSIBILITY_LIFT(asin));
  }
  friend Number acos(const Number& x) {
    const auto mirrored = [](const T& y) { return POSSIBILITY_LIFT(acos)(T(-y)); };
    return rising(restricted(-x, T(-1), T(1)), mirrored, -1, 0);
  }
  friend Number atan(const Number& x) { return rising(x, POSSIBILITY_LIFT(atan)); }

  /// From -pi to pi. On the negative x axis it is pi, whatever the sign of a zero.
  friend Number atan2(const Number& y, const Number& x) {
    if (x.lower <= T(0) && y.contains(T(0)) && (y.lower < T(0) || x.upper >= T(0))) {
      return {-pi().upper, pi().upper, x.defined && y.defined};
    }
    return between_corners(y, x, POSSIBILITY_LIFT(atan2));
  }

  friend Number hypot(const Number& a, const Number& b) {
    return at_least(0, between_corners(abs(a), abs(b), POSSIBILITY_LIFT(hypot)));
  }

  friend Number pow(const Number& base, const Number& exponent) {
    if (base.is_empty() || exponent.is_empty()) return Number::empty();
    const bool has_whole = holds_integer(exponent);
    if (has_whole && exponent.lower == exponent.upper && abs_of(exponent.lower) < T(0x1p30)) {
      const auto count = static_cast<int>(exponent.lower);
      const Number x(base.lower, base.upper, base.defined && exponent.defined);
      const Number y = whole_power(x, count < 0 ? -count : count);
      return count < 0 ? Number(1) / y : y;
    }
    if (has_whole && base.lower < T(0)) return unknown();
    Number x = restricted(base, T(0), infinity<T>());
    x.defined = x.defined && (x.lower > T(0) || exponent.lower > T(0));
    const Number y = at_least(0, between_corners(x, exponent, POSSIBILITY_LIFT(pow)));
    return exponent.lower >= T(0) ? through(x, y, 1, 1) : y;
  }

  static Number unknown() { return {-infinity<T>(), infinity<T>(), false}; }

  static Number widened(const T& y) {
    return {Below<T, Mode>::library_value(y), -Below<T, Mode>::library_value(-y)};
  }

  static Number pi() { return widened(POSSIBILITY_LIFT(acos)(T(-1))); }

  /// The part of x in a function's domain.
  static Number restricted(const Number& x, const T& least, const T& greatest) {
    return intersection(x, Number(least, greatest, x.lower >= least && x.upper <= greatest));
  }

  static Number at_least(int least, const Number& y) {
    return intersection(y, Number(T(least), infinity<T>()));
  }
  static Number within_one(const Number& y) { return intersection(y, Number(T(-1), T(1))); }

  static bool holds_integer(const Number& x) { return POSSIBILITY_LIFT(ceil)(x.lower) <= x.upper; }

  /// Of a rising function that is computed exactly.
  static Number at_ends(const Number& x, const auto& function) {
    return {function(x.lower), function(x.upper), x.defined};
  }

  /// Of a monotone function.
  static Number between_ends(const Number& x, const auto& function) {
    Number y = widened(function(x.lower));
    if (x.lower < x.upper) y = hull(y, widened(function(x.upper)));
    return {y.lower, y.upper, x.defined};
  }

  /// Of a function that is monotone in each argument while the other stands still.
  static Number between_corners(const Number& a, const Number& b, const auto& function) {
    const auto along = [&](const T& end) {
      const T first = end == T(0) ? T(0) : end;  // never -0
      return between_ends(b, [&](const T& second) { return function(first, second); });
    };
    if (a.is_empty()) return a;
    const Number y = a.lower < a.upper ? hull(along(a.lower), along(a.upper)) : along(a.lower);
    return {y.lower, y.upper, a.defined && y.defined};
  }

  /// Narrows y, a rising function of x that is exactly `y0` at `x0`. So log 1 is 0, with no error.
  static Number through(const Number& x, const Number& y, int x0, int y0) {
    return intersection(y, Number(x.lower >= T(x0) ? T(y0) : T(-infinity<T>()),
                                  x.upper <= T(x0) ? T(y0) : infinity<T>()));
  }

  static Number rising(const Number& x, const auto& function, int x0 = 0, int y0 = 0) {
    return through(x, between_ends(x, function), x0, y0);
  }

  /// Minus infinity at its `pole`, where it is not `defined`, and 0 at 1 more.
  static Number logarithm(const Number& x, const auto& function, int pole) {
    if (x.upper == T(pole)) return {-infinity<T>(), -infinity<T>(), false};
    const Number y = rising(restricted(x, T(pole), infinity<T>()), function, pole + 1, 0);
    return {y.lower, y.upper, y.defined && x.lower > T(pole)};
  }

  /// A sine wave with a crest at `phase` times pi.
  static Number wave(const Number& x, const auto& function, double phase) {
    if (x.is_empty()) return x;
    if (!is_finite<T>(x.upper - x.lower)) return {T(-1), T(1), x.defined};
    Number y = within_one(between_ends(x, function));
    if (x.lower == x.upper) return y;
    const Number turns = (x / pi() - Number(phase)) / Number(2);
    if (holds_integer(turns)) y.upper = T(1);
    if (holds_integer(turns - Number(0.5))) y.lower = T(-1);
    return y;
  }

  /// x^count for count >= 0, by repeated squaring.
  static Number whole_power(const Number& x, int count) {
    if (count % 2 == 1 && x.lower < T(0) && x.upper > T(0)) {
      return hull(whole_power({x.lower, T(0), x.defined}, count),
                  whole_power({T(0), x.upper}, count));
    }
    Number result(T(1), T(1), x.defined);
    for (Number square = x; count > 0; count /= 2) {
      if (count % 2 == 1) result *= square;
      if (count > 1) square = abs(square) * abs(square);
    }
    return result;
  }
};

}  // namespace possibility::detail

#undef POSSIBILITY_LIFT
