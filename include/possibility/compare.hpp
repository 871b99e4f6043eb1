#pragma once

// Which of two unknown numbers is the larger. Their joint function is min(f(x), g(y)), as in
// arithmetic, so only the ends of their cuts matter. Needs Boost.Math (possibility::special).

#include <possibility/known_hills.hpp>

namespace possibility {
namespace detail {

/// The highest level at which the cut of f reaches that of g or, if `strictly`, passes its start.
template <ScalarFunction F, ScalarFunction G, class T = typename F::Scalar>
T level_of_reach(const char* where, const F& first, const G& second, bool strictly) {
  const auto f = with_known_hills(where, first);
  const auto g = with_known_hills(where, second);
  const auto shortfall = [&](const T& level) -> T {
    const T reach = cut(f, level).upper, start = cut(g, level).lower;
    if (reach == start) return strictly ? T(0) : T(-(std::numeric_limits<T>::min)());
    return start - reach;
  };
  // Where the supports only touch, rounding would close the gap at a level of about epsilon.
  const T reach = f.domain().upper, start = g.domain().lower;
  if (reach < start || (reach == start && strictly)) return T(0);
  if (reach == start) return exp_of(std::min<T>(f.log(reach), g.log(start)));
  const T lowest = (std::numeric_limits<T>::min)() / epsilon<T>();
  const T level = last_inside<T>(shortfall, T(1), lowest);
  return level > lowest ? level : T(0);
}

}  // namespace detail

/// The possibility that X >= Y, where f describes X and g describes Y.
template <ScalarFunction F, ScalarFunction G, class T = typename F::Scalar>
T possibility_at_least(const F& f, const G& g) {
  return detail::level_of_reach("possibility_at_least", f, g, false);
}

/// The necessity that X >= Y: 1 less the possibility that Y > X.
template <ScalarFunction F, ScalarFunction G, class T = typename F::Scalar>
T necessity_at_least(const F& f, const G& g) {
  return T(1) - detail::level_of_reach("necessity_at_least", g, f, true);
}

}  // namespace possibility
