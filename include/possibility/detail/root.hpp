#pragma once

#include <possibility/detail/function_ref.hpp>
#include <possibility/detail/scalar.hpp>

#include <boost/math/tools/toms748_solve.hpp>

#include <algorithm>
#include <cstdint>

namespace possibility::detail {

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

  const auto close = [&](const T& a, const T& b) {
    return b - a <= T(2) * epsilon<T>() * std::min(abs_of(a), abs_of(b)) + least;
  };
  std::uintmax_t iterations = 100000;  // Each few halve the bracket at worst.
  const auto bracket = boost::math::tools::toms748_solve(
      signed_margin, std::min(inside, outside), std::max(inside, outside), close, iterations);
  return inside < outside ? bracket.first : bracket.second;
}

}  // namespace possibility::detail
