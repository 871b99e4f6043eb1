#pragma once

#include <possibility/detail/function_ref.hpp>
#include <possibility/detail/scalar.hpp>

#include <boost/math/tools/toms748_solve.hpp>

#include <algorithm>
#include <cstdint>
#include <tuple>

namespace possibility::detail {

/// A point with about half of the representable numbers between a and b on each side of it.
template <Real T>
T halfway(const T& a, const T& b) {
  if (std::min(a, b) < T(0) && std::max(a, b) > T(0)) return T(0);
  const T nearer = std::max(std::min(abs_of(a), abs_of(b)), (std::numeric_limits<T>::min)());
  const T farther = std::max(abs_of(a), abs_of(b));
  if (farther < T(4) * nearer) return a + (b - a) / T(2);
  const T geometric = sqrt_of(nearer) * sqrt_of(farther);
  return a + b < T(0) ? T(-geometric) : geometric;
}

/// The last point, going from a finite `start` to `end`, at which `margin` is at least 0. The
/// margin never rises on the way, and may be infinite, as may `end`. Gives `start` if it fails
/// already there.
template <Real T>
T last_inside(FunctionRef<T(const T&)> margin, const T& start, const T& end) {
  const T least = (std::numeric_limits<T>::min)(), most = T(1) / epsilon<T>();
  // Interpolation needs finite values, and an exact 0 must not stop the search on a plateau.
  const auto signed_margin = [&](const T& x) -> T {
    const T value = margin(x);
    return value >= T(0) ? std::clamp<T>(value, least, most) : std::max(value, T(-most));
  };
  if (margin(start) < T(0)) return start;
  if (is_finite(end) && margin(end) >= T(0)) return end;

  // Stride towards the end geometrically, whether it is infinite or hundreds of decades near.
  T inside = start, outside = end;
  T stride = is_finite(end) ? T(start - end) : std::max(abs_of(start), T(1));
  if (end == -infinity<T>()) stride = -stride;
  for (;; inside = outside) {
    stride = is_finite(end) ? T(stride / T(16)) : T(stride * T(16));
    outside = is_finite(end) ? T(end + stride) : T(start + stride);
    if (!(abs_of(outside) < T(1) / least)) return end;
    if (margin(outside) < T(0)) break;
  }

  const auto close = [least](const T& a, const T& b) {
    return abs_of<T>(b - a) <= T(8) * epsilon<T>() * std::min(abs_of(a), abs_of(b)) + least;
  };
  // TOMS 748 is quick on a smooth margin. It keeps each trial two roundings from both ends, so it
  // cannot close the bracket, and it crawls at a jump or towards 0. Halving finishes its work.
  std::uintmax_t trials = 30;
  const auto [lower, upper] = boost::math::tools::toms748_solve(
      signed_margin, std::min(inside, outside), std::max(inside, outside), close, trials);
  std::tie(inside, outside) = inside < outside ? std::pair(lower, upper) : std::pair(upper, lower);
  while (abs_of<T>(outside - inside) > least) {
    const T middle = halfway(inside, outside);
    if (middle == inside || middle == outside) break;
    (margin(middle) >= T(0) ? inside : outside) = middle;
  }
  return inside;
}

}  // namespace possibility::detail
