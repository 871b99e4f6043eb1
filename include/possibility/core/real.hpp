#pragma once

#include <concepts>

namespace possibility {

/// A real number type: float, double, long double, a multiprecision or an autodiff scalar. It
/// also needs `std::numeric_limits`, and `exp`, `log`, `sqrt` and `abs` in its own namespace.
template <class T>
concept Real = !std::integral<T> && std::constructible_from<T, double> && requires(T a, T b) {
  T(a + b);
  T(a - b);
  T(a * b);
  T(a / b);
  static_cast<bool>(a < b);
};

}  // namespace possibility
