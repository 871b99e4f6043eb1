#pragma once

// Wilks' theorem ties the level of a cut to a confidence. It is a short cut for large samples: the
// functions in contour/ keep their confidence at any size. Needs Boost.Math (possibility::special).

#include <possibility/detail/check.hpp>

#include <boost/math/special_functions/gamma.hpp>

namespace possibility {
namespace detail {

/// Boost would otherwise compute a double in long double.
using OwnPrecision = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

template <Real T>
T half_dimension(const char* where, const char* name, const T& value, Index dimension) {
  check_unit_interval(where, name, value);
  check_at_least(where, "the dimension", dimension, 1);
  return from_count<T>(dimension) / T(2);
}

}  // namespace detail

/// exp(-chi^2(dimension, confidence) / 2): the cut of a relative likelihood at this level covers
/// the truth with that confidence, as the sample grows. It is 0.1465 for 95% in one dimension. A
/// marginal has one dimension, and a Dirichlet of K classes has K - 1. Small samples fall short:
/// for a normal mean from three values of unknown variance, 95% is really 85%.
template <Real T>
T level_for_confidence(const T& confidence, Index dimension = 1) {
  const T shape =
      detail::half_dimension("level_for_confidence", "confidence", confidence, dimension);
  if (confidence == T(1)) return T(0);
  return detail::exp_of<T>(-boost::math::gamma_p_inv(shape, confidence, detail::OwnPrecision{}));
}

/// Its inverse.
template <Real T>
T confidence_of_level(const T& level, Index dimension = 1) {
  const T shape = detail::half_dimension("confidence_of_level", "level", level, dimension);
  if (level == T(0)) return T(1);
  return boost::math::gamma_p(shape, T(T(0) - detail::log_of(level)), detail::OwnPrecision{});
}

}  // namespace possibility
