#pragma once

// The derivatives that take more than a formula. For a number each is the usual derivative. For an
// interval it holds the slope of every chord, also across a kink, and is unbounded across a jump.

#include <possibility/detail/scalar.hpp>

#include <array>
#include <utility>

namespace possibility::detail {

/// With these in scope, an unqualified call finds the function of any number type.
namespace standard_functions {
using std::abs, std::acos, std::asin, std::atan, std::atan2, std::cbrt, std::ceil, std::cos,
    std::cosh, std::erf, std::erfc, std::exp, std::expm1, std::floor, std::hypot, std::lgamma,
    std::log, std::log10, std::log1p, std::log2, std::pow, std::round, std::sin, std::sinh,
    std::sqrt, std::tan, std::tanh;
}  // namespace standard_functions

/// An `IntervalNumber`.
template <class T>
concept HasEnds = requires(const T& x) {
  T(x.lower, x.upper);
};

/// `inner` times `outer`. What does not vary stays so, even where the outer slope is infinite.
template <class T>
T chain_rule(const T& inner, const T& outer) {
  if constexpr (HasEnds<T>) {
    return inner * (outer.is_empty() ? T::everything() : outer);
  } else {
    return inner == T(0) ? T(0) : T(inner * outer);
  }
}

template <class T>
T abs_slope(const T& x) {
  if constexpr (HasEnds<T>) {
    return x.lower >= 0 ? T(1) : x.upper <= 0 ? T(-1) : T(-1, 1);
  } else {
    return x > T(0) ? T(1) : x < T(0) ? T(-1) : T(0);
  }
}

/// Of `floor`, `ceil` or `round`, given its value.
template <class T>
T staircase_slope([[maybe_unused]] const T& steps) {
  if constexpr (HasEnds<T>) {
    if (steps.lower != steps.upper) return T(0, T::everything().upper);
  }
  return T(0);
}

/// Of base^exponent in the base.
template <class T>
T power_slope(const T& base, const T& exponent) {
  using std::pow;
  return chain_rule(exponent, T(pow(base, T(exponent - T(1)))));
}

/// Of a `length` in one of its components.
template <class T>
T hypot_slope(const T& component, const T& length) {
  if constexpr (HasEnds<T>) {
    return length.lower > 0 ? intersection(component / length, T(-1, 1))
                            : abs_slope(component) * T(0, 1);
  } else {
    return length > T(0) ? T(component / length) : T(0);
  }
}

/// In y and in x. The angle jumps across the negative x axis, and at the origin.
template <class T>
std::pair<T, T> atan2_slopes(const T& y, const T& x) {
  using std::hypot;
  if constexpr (HasEnds<T>) {
    if (x.lower <= 0 && y.contains(0)) return {T::everything(), T::everything()};
  }
  const T length = hypot(x, y);
  return {hypot_slope(x, length) / length, -hypot_slope(y, length) / length};
}

template <class T>
T erf_slope(const T& x) {
  using std::acos, std::exp, std::sqrt;
  return T(2) / sqrt(acos(T(-1))) * exp(-(x * x));
}

/// The digamma function, by psi(x) = psi(x + 1) - 1 / x and Stirling's series, whose error is less
/// than the first term left out: 3e-18.
template <class T>
T lgamma_slope(const T& x) {
  using std::acos, std::log, std::pow, std::tan;
  if constexpr (HasEnds<T>) {
    if (!(x.lower > 0)) return T::everything();
  } else if (x < T(0)) {
    const T pi = acos(T(-1));
    return lgamma_slope<T>(T(1) - x) - pi / tan(pi * x);
  }
  constexpr int shift = 12;
  // The Bernoulli numbers B_2k over 2 k, from k = 7 down to 1.
  constexpr std::array<std::pair<int, int>, 7> coefficients{
      {{1, 12}, {-691, 32760}, {1, 132}, {-1, 240}, {1, 252}, {-1, 120}, {1, 12}}};
  const T y = x + T(shift), inverse_square = T(1) / (y * y);
  T series(0);
  if constexpr (HasEnds<T>) series = T(-0.5, 0) * inverse_square;  // B_16 / 16 is -0.44.
  for (const auto& [numerator, denominator] : coefficients) {
    series = (series + T(numerator) / T(denominator)) * inverse_square;
  }
  T result = log(y) - T(0.5) / y - series;
  for (int k = shift - 1; k >= 0; --k) result -= T(1) / (x + T(k));
  return result;
}

}  // namespace possibility::detail
