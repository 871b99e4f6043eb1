#pragma once

// The expected interval of f: the ends of its cut, averaged over the level. It is the range of the
// means of all the probability distributions under which no event is more probable than possible.
// Needs Boost.Math (possibility::special).

#include <possibility/known_hills.hpp>
#include <possibility/piecewise_linear.hpp>

namespace possibility {
namespace detail {

/// Adaptive Simpson's rule on a panel, given the integrand at its ends and middle. Unlike Gauss's
/// rules it reads the ends, so it cannot step over a jump. Each piece may err by `tolerance`.
template <Real T>
T integrate_panel(FunctionRef<T(const T&)> integrand, const T& from, const T& to,
                  const std::array<T, 3>& values, const T& tolerance) {
  const auto& [first, middle, last] = values;
  const T width = to - from, centre = from + width / T(2);
  const T left = integrand(from + width / T(4)), right = integrand(to - width / T(4));
  const T coarse = width / T(6) * (first + T(4) * middle + last);
  const T fine = width / T(12) * (first + T(4) * (left + right) + T(2) * middle + last);
  if (!(abs_of<T>(fine - coarse) > tolerance) || width <= T(8) * epsilon<T>() * to) {
    return fine + (fine - coarse) / T(15);
  }
  return integrate_panel<T>(integrand, from, centre, {first, left, middle}, tolerance) +
         integrate_panel<T>(integrand, centre, to, {middle, right, last}, tolerance);
}

/// The integral over levels t from 0 to 1 of `upper_end(t)`, which never rises with t.
template <Real T>
T mean_upper_end(FunctionRef<T(const T&)> upper_end) {
  const T core = upper_end(T(1));
  if (!is_finite(core)) return core;
  // With t = exp(-u^2), the integrand is smooth at a rounded peak, and falls fast in the tail.
  const auto weighted_reach = [&](const T& depth) -> T {
    const T level = exp_of<T>(-depth);
    return level * (upper_end(level) - core);
  };
  const auto integrand = [&](const T& u) -> T { return T(2) * u * weighted_reach(u * u); };

  // Beyond the last depth the reach is taken to grow as a power of 1 / t, as it did up to there.
  const T depth = std::min<T>(T(512), T(-0.75) * log_of<T>((std::numeric_limits<T>::min)()));
  const T deepest = weighted_reach(depth);
  T sum(0);
  if (deepest > T(0)) {
    const T decay = log_quotient(weighted_reach(depth / T(2)), deepest) / (depth / T(2));
    if (!(decay > sqrt_of(epsilon<T>()))) return infinity<T>();
    sum = deepest / decay;
  }

  constexpr int panels = 32;
  const T step = sqrt_of(depth) / T(2 * panels);
  std::array<T, 2 * panels + 1> values;
  for (int k = 0; k <= 2 * panels; ++k) values[k] = integrand(step * T(k));
  const T scale = *std::max_element(values.begin(), values.end());
  const T tolerance =
      std::max<T>(T(1e-11), T(8) * epsilon<T>()) * scale + epsilon<T>() * abs_of(core);
  for (int k = 0; k < 2 * panels; k += 2) {
    sum += integrate_panel<T>(integrand, step * T(k), step * T(k + 2),
                              {values[k], values[k + 1], values[k + 2]}, tolerance);
  }
  return core + sum;
}

/// The same for the end of a piecewise-linear function that its knots meet first.
template <class Iterator>
auto mean_first_end(Iterator knot, Iterator end) {
  using T = decltype(knot->x);
  T level = knot->degree, sum = level > T(0) ? T(level * knot->x) : T(0);
  for (Iterator next = knot + 1; next != end; knot = next++) {
    if (next->degree <= level) continue;
    // The end crosses this segment as the level rises from the highest so far to the next knot's.
    const T rise = next->degree - level, share = rise / (next->degree - knot->degree);
    sum += rise * (next->x - share * (next->x - knot->x) / T(2));
    level = next->degree;
  }
  return sum;
}

}  // namespace detail

/// By quadrature, to about nine digits of the function's width. An end is infinite if its tail
/// falls no faster than 1 / |x|.
template <ScalarFunction F, class T = typename F::Scalar>
Interval<T> expected_interval(const F& function) {
  const auto f = detail::with_known_hills("expected_interval", function);
  return {
      T(0) - detail::mean_upper_end<T>([&](const T& level) -> T { return -cut(f, level).lower; }),
      detail::mean_upper_end<T>([&](const T& level) -> T { return cut(f, level).upper; })};
}

/// Exact.
template <Real T>
Interval<T> expected_interval(const PiecewiseLinear<T>& f) {
  return {detail::mean_first_end(f.knots().begin(), f.knots().end()),
          detail::mean_first_end(f.knots().rbegin(), f.knots().rend())};
}

}  // namespace possibility
