#pragma once

// Events and divergences by search. Each is the greatest of its values on a function's terms.

#include <possibility/divergence.hpp>
#include <possibility/event.hpp>
#include <possibility/search/preimage.hpp>

namespace possibility {
namespace detail {

template <class F>
using EstimateOf = Estimate<typename F::Scalar, typename F::Point>;

template <class Domain>
using MapOn = std::function<Vector<typename Domain::Scalar>(const typename Domain::Point&)>;

/// A map to numbers or to vectors, as one to vectors of dynamic size. The result keeps a copy.
template <class Domain, class Map, class T = typename Domain::Scalar>
MapOn<Domain> to_vectors(const Map& map) {
  return [copy = shared<std::decay_t<Map>>(map)](const typename Domain::Point& x) -> Vector<T> {
    if constexpr (requires { (*copy)(x).eval(); }) {
      const auto y = (*copy)(x).eval();
      return Vector<T>::NullaryExpr(y.size(), [&](Index k) { return y[k]; });
    } else {
      return Vector<T>::Constant(1, static_cast<T>((*copy)(x)));
    }
  };
}

/// The log of the supremum of a source where `map` is in `target`.
template <class Domain, class T = typename Domain::Scalar>
EstimateOn<Domain> log_supremum_where(const Source<Domain>& source, const MapOn<Domain>& map,
                                      const Box<T>& target, Faces faces,
                                      const SearchOptions& options) {
  const VectorMap<T> composed = [&](const Vector<T>& u) { return map(source.point(u)); };
  const auto found =
      search_preimage(source.objective, source.box, source.peaks, composed, target, faces, options);
  return {std::min(found.lower_bound + source.offset, T(0)), source.point(found.point),
          found.status, found.evaluations};
}

/// The greatest of `search(source)` over the terms.
template <class Domain, class Search>
EstimateOn<Domain> over_terms(const Terms<Domain>& terms, const Search& search) {
  EstimateOn<Domain> best = search(source_of(terms.front()));
  for (std::size_t i = 1; i < terms.size(); ++i) best = higher(best, search(source_of(terms[i])));
  return best;
}

template <class Domain, class T = typename Domain::Scalar>
EstimateOn<Domain> possibility_where(const Terms<Domain>& terms, const MapOn<Domain>& map,
                                     const Box<T>& target, Faces faces,
                                     const SearchOptions& options) {
  EstimateOn<Domain> found = over_terms(terms, [&](const Source<Domain>& source) {
    return log_supremum_where(source, map, target, faces, options);
  });
  found.lower_bound = std::exp(found.lower_bound);
  return found;
}

/// The possibility that `map` is outside `target`: beyond one of its faces.
template <class Domain, class T = typename Domain::Scalar>
EstimateOn<Domain> possibility_outside(const Custom<Domain>& f, const MapOn<Domain>& map,
                                       const Box<T>& target, const SearchOptions& options) {
  check_size("the map", "its value", map(f.mode()).size(), target.size());
  EstimateOn<Domain> best{0, f.mode(), SearchStatus::nothing_found, 0};
  for (Index k = 0; k < target.size(); ++k) {
    const MapOn<Domain> output = [&](const typename Domain::Point& x) {
      return map(x).segment(k, 1).eval();
    };
    for (const Interval<T>& beyond :
         {Interval<T>{.upper = target.lower[k]}, Interval<T>{.lower = target.upper[k]}}) {
      if (beyond.lower == beyond.upper) continue;
      best = higher(best, possibility_where(f.terms(), output, Chart<Interval<T>>::box(beyond),
                                            Faces::excluded, options));
    }
  }
  return best;
}

/// log(f / g) at a point where log f is `here`, less all that rounding could account for: that of
/// the two logs, which are huge far out, and that of the point, which matters at the foot of a
/// slope.
template <class Domain, class T = typename Domain::Scalar>
T certain_log_ratio(T here, const Custom<Domain>& g, const typename Domain::Point& x) {
  constexpr T rounding = 8 * std::numeric_limits<T>::epsilon();
  T there = g.log(x);
  if constexpr (Real<typename Domain::Point>) {
    const T reach = is_finite(g.mode()) ? std::max(std::abs(x), std::abs(g.mode())) : std::abs(x);
    const T nearby = g.domain().clamp(x + std::copysign(rounding * reach, g.mode() - x));
    if (there < here && std::abs(nearby - x) <= 2 * rounding * reach)
      there = std::max(there, g.log(nearby));
  }
  return here * (1 + rounding) - there;
}

template <class Domain, class T = typename Domain::Scalar>
EstimateOn<Domain> max_log_ratio(const Terms<Domain>& f, const Custom<Domain>& g,
                                 const SearchOptions& options) {
  return over_terms(f, [&](const Source<Domain>& source) -> EstimateOn<Domain> {
    const auto log_f = [&](const Vector<T>& u) {
      return std::min(source.objective.value(u) + source.offset, T(0));
    };
    const Objective<T> log_ratio{[&](const Vector<T>& u) {
      const T here = log_f(u);
      return here > -infinity<T>() ? certain_log_ratio(here, g, source.point(u)) : here;
    }};
    std::vector<Peak<T>> starts;
    for (const Peak<T>& peak : source.peaks) starts.push_back({peak.x});
    Evaluator<T> evaluator(log_ratio, source.box, options);
    const Peak<T> peak = find_peaks<T>(evaluator, starts, {.widths = widths_of(source)}).front();
    // A ratio that rises until the allowance for rounding turns it down has no peak of its own.
    constexpr T substantial = T(0.05);
    const T allowance = log_f(peak.x) - g.log(source.point(peak.x)) - peak.value;
    const bool endless = peak.value > 1 && allowance > substantial;
    return {peak.value, source.point(peak.x), endless ? SearchStatus::unbounded : peak.status,
            evaluator.evaluations()};
  });
}

}  // namespace detail

/// A lower bound on the possibility of the event: 0, with `nothing_found`, if it seems empty.
template <detail::Continuous F, class Map, class Target>
detail::EstimateOf<F> possibility_of(const F& f, const Preimage<Map, Target>& event,
                                     const SearchOptions& options = {}) {
  event.target.check("possibility_of");
  return detail::possibility_where(
      detail::terms_of(f), detail::to_vectors<detail::DomainOf<F>>(event.map),
      detail::Chart<Target>::box(event.target), detail::Faces::included, options);
}

/// As the possibility of the complement is bounded below, a necessity is bounded above.
template <class F>
struct NecessityEstimate {
  typename F::Scalar upper_bound;
  detail::EstimateOf<F> complement;
};

template <detail::Continuous F, class Map, class Target>
NecessityEstimate<F> necessity_of(const F& f, const Preimage<Map, Target>& event,
                                  const SearchOptions& options = {}) {
  using Domain = detail::DomainOf<F>;
  event.target.check("necessity_of");
  const auto outside = detail::possibility_outside<Domain>(
      f, detail::to_vectors<Domain>(event.map), detail::Chart<Target>::box(event.target), options);
  return {1 - outside.lower_bound, outside};
}

/// That the point is in a box.
template <detail::Continuous F, Real T, int Size>
detail::EstimateOf<F> possibility_of(const F& f, const Box<T, Size>& event,
                                     const SearchOptions& options = {}) {
  return possibility_of(f, Preimage{std::identity{}, event}, options);
}

template <detail::Continuous F, Real T, int Size>
NecessityEstimate<F> necessity_of(const F& f, const Box<T, Size>& event,
                                  const SearchOptions& options = {}) {
  return necessity_of(f, Preimage{std::identity{}, event}, options);
}

/// A lower bound on Dmax(f || g), and the point that gives it. An infinite divergence shows as
/// `SearchStatus::unbounded`.
template <class G, detail::ContinuousPair<G> F>
detail::EstimateOf<F> max_divergence(const F& f, const G& g, const SearchOptions& options) {
  return detail::max_log_ratio<detail::DomainOf<F>>(detail::terms_of(f), g, options);
}

template <class G, detail::ContinuousPair<G> F>
auto max_divergence(const F& f, const G& g) requires(!ClosedDivergence<F, G>) {
  return max_divergence(f, g, SearchOptions{});
}

/// A search can refute f <= g, by a point where it fails, and can never prove it.
template <class F>
struct OrderEstimate {
  bool refuted;
  detail::EstimateOf<F> divergence;
};

/// Functions that were themselves searched for are right to about sqrt(epsilon), so a smaller
/// divergence refutes nothing.
template <class G, detail::ContinuousPair<G> F>
OrderEstimate<F> precedes(const F& f, const G& g,
                          const SearchOptions& options = {}) requires(!ClosedDivergence<F, G>) {
  const auto divergence = max_divergence(f, g, options);
  return {divergence.lower_bound > std::sqrt(detail::epsilon<typename F::Scalar>()), divergence};
}

}  // namespace possibility
