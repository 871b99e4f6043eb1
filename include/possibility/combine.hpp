#pragma once

// Tempering, and the three ways to combine two sources. Where the normaliser of a product or a
// minimum has no closed form, numerical.hpp searches for it.

#include <possibility/custom.hpp>
#include <possibility/finite.hpp>

namespace possibility {

/// f^weight, for a weight >= 0. Below 1 it discounts the evidence, and 0 gives total ignorance
/// on f's domain. The result stays in f's family if it can, and is otherwise a `Custom`.
template <PossibilityFunction F>
auto temper(const F& f, const typename F::Scalar& weight) {
  detail::check_nonnegative("temper", "weight", weight);
  if constexpr (ClosedPower<F>) {
    return f.power(weight);
  } else {
    return Custom<detail::DomainOf<F>>(f).power(weight);
  }
}

/// f g / Z: both sources are right, and independent. Z, from 0 to 1, is how well they agree.
/// Throws `std::domain_error` if it is 0.
template <class G, ClosedProduct<G> F>
Normalised<F> product(const F& f, const G& g) {
  return f.times(g);
}

/// min(f, g) / Z: both sources are right, and may have shared their evidence. Throws as `product`.
template <Real T, int Size, int OtherSize>
Normalised<Finite<T, Size>> minimum(const Finite<T, Size>& f, const Finite<T, OtherSize>& g) {
  return Finite<T, Size>::from_logs(f.logs().cwiseMin(f.matched("minimum", g)), "minimum");
}

/// max(f, g): at least one source is right. It needs no normaliser.
template <Real T, int Size, int OtherSize>
Finite<T, Size> maximum(const Finite<T, Size>& f, const Finite<T, OtherSize>& g) {
  return Finite<T, Size>::from_logs(f.logs().cwiseMax(f.matched("maximum", g))).function;
}

/// The result remembers its terms, so that later operations act on each and lose no peak.
template <detail::Continuous F, detail::ContinuousPair<F> G, detail::ContinuousPair<F>... Others>
Custom<detail::DomainOf<F>> maximum(const F& f, const G& g, const Others&... others) {
  auto terms = detail::terms_of(f);
  for (const auto& more : {detail::terms_of(g), detail::terms_of(others)...}) {
    terms.insert(terms.end(), more.begin(), more.end());
  }
  return Custom<detail::DomainOf<F>>(std::move(terms));
}

template <class F, class... Others>
auto product(const F& /*f*/, const Others&... /*others*/) {
  return detail::explain_missing_operation<F>();
}

template <class F, class... Others>
auto minimum(const F& /*f*/, const Others&... /*others*/) {
  return detail::explain_missing_operation<F>();
}

}  // namespace possibility
