#pragma once

// The algebra that the conjugate families share.
//
// Within such a family f g = Z h, and the log of Z, their agreement, is log f + log g at the mode
// of h: two terms of one sign. If f / g is bounded, it is a multiple of some member q, and
// Dmax(f || g) = -log Z(g, q). So one formula, in which nothing cancels, serves the product,
// Bayes' normaliser and the divergence.

#include <possibility/concepts.hpp>

namespace possibility::detail {

/// (a b - c d) / total for a, c <= total. The products keep their rounding errors (Kahan), so
/// equal products give exactly 0.
template <Real T>
T cross_difference(const T& a, const T& b, const T& c, const T& d, const T& total) {
  if constexpr (std::floating_point<T>) {
    const T rounded = c * d;
    const T difference = std::fma(a, b, -rounded) - std::fma(c, d, -rounded);
    if (std::isnormal(rounded) && std::isfinite(difference)) return difference / total;
    return a / total * b - c / total * d;
  } else {
    return (a * b - c * d) / total;
  }
}

/// The agreement of two gamma possibility functions, of shapes a1, a2 and rates b1, b2.
template <Real T>
T gamma_agreement(const T& a1, const T& b1, const T& a2, const T& b2) {
  const T shape = a1 + a2, rate = b1 + b2;
  if (rate == T(0)) return T(0);
  const T excess = cross_difference(b1, a2, b2, a1, rate);
  return log_gamma_kernel<T>(a1, shape * (b1 / rate), excess) +
         log_gamma_kernel<T>(a2, shape * (b2 / rate), -excess);
}

/// Whether x^shape exp(-rate x) is bounded for x > 0.
template <Real T>
bool is_bounded_gamma(const T& shape, const T& rate) {
  return shape == T(0) ? rate >= T(0) : shape > T(0) && rate > T(0);
}

template <Real T>
void check_gamma(const char* where, const char* shape_name, const T& shape, const char* rate_name,
                 const T& rate) {
  check_nonnegative(where, shape_name, shape);
  check_nonnegative(where, rate_name, rate);
  if (!is_bounded_gamma(shape, rate)) {
    bad_value(where, rate_name, " is 0 and ", shape_name, " is ", shape, "; expected ", rate_name,
              " > 0, or the function is unbounded");
  }
}

/// weight (x - centre)^2 / 2, which is 0 for a weight of 0 even at infinity.
template <Real T>
T half_square(const T& weight, const T& x, const T& centre) {
  const T offset = x - centre;
  return weight == T(0) ? T(0) : T(weight * offset * offset / T(2));
}

template <Real T>
void check_point(const char* where, const char* name, const T& x, const Interval<T>& domain = {}) {
  check_between(where, name, x, domain.lower, domain.upper);
}

}  // namespace possibility::detail
