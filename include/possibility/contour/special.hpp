#pragma once

// The logs of the regularised incomplete gamma and beta functions. Where these would underflow, an
// upper bound takes over: the first term of the series, with Stirling's formula for its constant,
// times the geometric series that dominates the rest. So a contour keeps its slope far from the
// data.

#include <possibility/confidence.hpp>

#include <boost/math/special_functions/beta.hpp>

#include <algorithm>
#include <numbers>

namespace possibility::detail {

/// log(exp(a) + exp(b)), for the probabilities of two disjoint events: never above 0.
inline double log_probability_sum(double a, double b) {
  const auto [least, most] = std::minmax(a, b);
  return is_finite(least) ? std::min(0.0, most + std::log1p(std::exp(least - most))) : most;
}

/// The log of `probability()`, or `log_bound` if that is near underflow. The two meet in order.
template <class Probability>
double log_unless_tiny(double log_bound, const Probability& probability) {
  constexpr double log_tiny = -680;
  return log_bound < log_tiny ? log_bound : std::max(log_tiny, std::log(probability()));
}

/// P(X >= x) if `side` is 1 and P(X <= x) if it is -1, for X gamma of shape a > 0 and rate 1.
/// Boost's series take sqrt(a) terms, and give up near a = 1e11. So a large shape takes the first
/// two terms of Temme's uniform expansion, whose error is of order a^(-3/2).
inline double gamma_tail(double a, double x, double side) {
  constexpr double large_shape = 1e7;
  if (a < large_shape) {
    return side > 0 ? boost::math::gamma_q(a, x, OwnPrecision{})
                    : boost::math::gamma_p(a, x, OwnPrecision{});
  }
  const double depth = -log_gamma_kernel(a, x, x - a);
  const double root = std::copysign(std::sqrt(depth), x - a), eta = root * std::sqrt(2 / a);
  const double skew = -1.0 / 3 + eta * (1.0 / 12 - eta * 2 / 135);
  return std::erfc(side * root) / 2 +
         side * skew * std::exp(-depth) / std::sqrt(2 * std::numbers::pi * a);
}

/// Its log.
inline double log_gamma_tail(double a, double x, double side) {
  double bound = 0;
  if (side * (x - a) > 0) {
    const double series = side > 0 ? a / (x - std::max(a - 1, 0.0)) : (a + 1) / (a + 1 - x);
    bound =
        log_gamma_kernel(a, x, x - a) - std::log(2 * std::numbers::pi * a) / 2 + std::log(series);
  }
  return log_unless_tiny(bound, [=] { return gamma_tail(a, x, side); });
}

inline double log_gamma_below(double a, double x) { return log_gamma_tail(a, x, -1); }
inline double log_gamma_above(double a, double x) { return log_gamma_tail(a, x, 1); }

/// log P(X <= x), for X beta of shapes a, b > 0. It takes log(x / (1 - x)), which keeps the digits
/// of both x and 1 - x.
inline double log_beta_below(double a, double b, double log_odds) {
  const double x = 1 / (1 + std::exp(-log_odds)), y = 1 / (1 + std::exp(log_odds));
  const double total = a + b, excess = x * b - y * a;
  double bound = 0;
  if (excess < 0) {
    bound = log_gamma_kernel(a, total * x, excess) + log_gamma_kernel(b, total * y, -excess) -
            std::log(2 * std::numbers::pi * a * total / b) / 2 -
            std::log(std::min(y, (1 - excess) / (a + 1)));
  }
  return log_unless_tiny(bound, [=] {
    return x < y ? boost::math::ibeta(a, b, x, OwnPrecision{})
                 : boost::math::ibetac(b, a, y, OwnPrecision{});
  });
}

}  // namespace possibility::detail
