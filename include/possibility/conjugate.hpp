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

/// The exponents of x^shape exp(-rate x). A Dirichlet is a product of these over its classes, with
/// alpha_k as the shape and alpha_0 as the rate.
template <Real T>
struct GammaWeights {
  T shape;
  T rate;
};

/// The agreement of f and g. At the mode of their product, rate x - shape is `excess` for f, and
/// the opposite for g.
template <Real T>
T gamma_agreement(const GammaWeights<T>& f, const GammaWeights<T>& g, const T& excess) {
  const T shape = f.shape + g.shape, rate = f.rate + g.rate;
  return log_gamma_kernel<T>(f.shape, shape * (f.rate / rate), excess) +
         log_gamma_kernel<T>(g.shape, shape * (g.rate / rate), -excess);
}

template <Real T>
T gamma_agreement(const GammaWeights<T>& f, const GammaWeights<T>& g) {
  const T rate = f.rate + g.rate;
  if (rate == T(0)) return T(0);
  return gamma_agreement(f, g, cross_difference(f.rate, g.shape, g.rate, f.shape, rate));
}

/// Dmax(f || g), given their difference `rest`. Unless g is near f that has been rounded, so the
/// excess, which is sensitive to it, then comes from f itself.
template <Real T>
T gamma_divergence(const GammaWeights<T>& f, const GammaWeights<T>& g,
                   const GammaWeights<T>& rest) {
  if (f.rate == T(0)) return T(0);
  const GammaWeights<T>& exact = rest.rate < f.rate / T(4) ? rest : f;
  return T(0) - gamma_agreement(g, rest,
                                cross_difference(g.rate, exact.shape, exact.rate, g.shape, f.rate));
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
