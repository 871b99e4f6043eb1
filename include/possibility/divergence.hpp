#pragma once

// The maxitive pseudo-divergence (Ni et al., Eq. 4) and the order that it measures, in closed form
// within a family. Between families, numerical.hpp gives the same functions by a search.

#include <possibility/concepts.hpp>

namespace possibility {

/// Dmax(f || g): the supremum of log(f / g) over the points where f > 0. It is at least 0, is 0
/// exactly when f <= g everywhere, and may be infinite.
template <class G, ClosedDivergence<G> F>
typename F::Scalar max_divergence(const F& f, const G& g) {
  return f.max_log_ratio(g).value;
}

/// Where log(f / g) attains Dmax(f || g) or, on the edge of the domain or at infinity, approaches
/// it. Empty if the divergence is infinite.
template <class G, ClosedDivergence<G> F>
std::optional<typename F::Point> divergence_maximiser(const F& f, const G& g) {
  return f.max_log_ratio(g).maximiser;
}

/// Whether f <= g exp(tolerance) everywhere: f is at least as informative as g. The default
/// forgives one rounding, so that f precedes `temper(f, 0.3)`, whose parameters are rounded.
template <class G, ClosedDivergence<G> F>
bool precedes(const F& f, const G& g,
              const typename F::Scalar& tolerance = detail::epsilon<typename F::Scalar>()) {
  detail::check_nonnegative("precedes", "tolerance", tolerance);
  return max_divergence(f, g) <= tolerance;
}

template <class F, class... Others>
auto max_divergence(const F& /*f*/, const Others&... /*others*/) {
  return detail::explain_missing_operation<F>();
}

}  // namespace possibility
