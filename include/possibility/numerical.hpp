#pragma once

// The operations by search, for arguments that have no closed form. They are spelled as the exact
// ones are, and return an `Estimate` or carry one, so the two are never mistaken for each other.
// Giving `SearchOptions` makes an operation search even where a closed form exists.
// Needs Boost.Math (possibility::special).

#include <possibility/combine.hpp>
#include <possibility/divergence.hpp>
#include <possibility/search.hpp>

namespace possibility {

/// A function divided by the greatest value that a search found.
template <class Domain>
struct Searched {
  Custom<Domain> function;
  detail::EstimateOn<Domain> log_normaliser;
};

namespace detail {

template <class F>
using EstimateOf = Estimate<typename F::Scalar, typename F::Point>;

template <class Domain>
Searched<Domain> normalise(const char* where, const Domain& domain,
                           const typename Custom<Domain>::LogFunction& log_function,
                           const std::vector<typename Domain::Point>& starts, Modality modality,
                           const SearchOptions& options) {
  using T = typename Domain::Scalar;
  const auto peak = supremum(domain, log_function, starts, options);
  if (peak.status == SearchStatus::unbounded) unbounded_likelihood(where);
  if (peak.status == SearchStatus::nothing_found) total_conflict(where);
  const auto normalised = [log_function, top = peak.lower_bound](const typename Domain::Point& x) {
    const T value = log_function(x) - top;
    return std::isnan(value) ? -infinity<T>() : value;
  };
  return {{domain, normalised, peak.point, modality}, peak};
}

/// Where both may be positive. Throws if that is nowhere.
template <class F, class G>
DomainOf<F> common_domain(const char* where, const F& f, const G& g) {
  auto domain = joined(Join::intersection, f.domain(), g.domain());
  const auto box = chart_of(domain).box;
  if ((box.lower.array() > box.upper.array()).any()) total_conflict(where);
  return domain;
}

}  // namespace detail

/// The possibility function that is proportional to exp(`log_function`) on `domain`. Throws
/// `std::domain_error` if that is unbounded, or 0 at every point tried.
template <class Domain>
Searched<Domain> normalise(const Domain& domain,
                           const typename Custom<Domain>::LogFunction& log_function,
                           Modality modality = Modality::any, const SearchOptions& options = {}) {
  return detail::normalise("normalise", domain, log_function, {}, modality, options);
}

/// Bayes' rule (Eq. 2) for any `loss(point)`, such as a negative log-likelihood. The result keeps
/// copies of both. Throws `std::domain_error` for total conflict and an unbounded likelihood.
template <detail::Continuous F, std::invocable<typename F::Point> Loss>
Searched<detail::DomainOf<F>> update(const F& prior, const Loss& loss,
                                     Modality modality = Modality::any,
                                     const SearchOptions& options = {}) {
  const auto numerator = [prior, loss](const typename F::Point& x) {
    return prior.log(x) - loss(x);
  };
  return detail::normalise("update", prior.domain(), numerator, {prior.mode()}, modality, options);
}

template <class G, detail::ContinuousPair<G> F>
Searched<detail::DomainOf<F>> product(const F& f, const G& g, const SearchOptions& options) {
  const auto both = [f, g](const typename F::Point& x) { return f.log(x) + g.log(x); };
  return detail::normalise("product", detail::common_domain("product", f, g), both,
                           {f.mode(), g.mode()}, Modality::any, options);
}

template <class G, detail::ContinuousPair<G> F>
auto product(const F& f, const G& g) requires(!ClosedProduct<F, G>) {
  return product(f, g, SearchOptions{});
}

/// The minimum of two unimodal functions is unimodal, and so has cuts.
template <class G, detail::ContinuousPair<G> F>
Searched<detail::DomainOf<F>> minimum(const F& f, const G& g, const SearchOptions& options = {}) {
  using T = typename F::Scalar;
  using Point = typename F::Point;
  const auto domain = detail::common_domain("minimum", f, g);
  const auto lower = [f, g](const Point& x) { return std::min<T>(f.log(x), g.log(x)); };
  std::vector<Point> starts{f.mode(), g.mode()};
  Index evaluations = 0;
  if constexpr (!ScalarFunction<F>) {
    // The peak is usually on the crease where f = g, which line searches cannot follow.
    const auto height = [&](const Point& x) { return (f.log(x) + g.log(x)) / 2; };
    const auto gap = [&](const Point& x) {
      return Vector<T>::Constant(1, f.log(x) - g.log(x)).eval();
    };
    const auto top = supremum(domain, height, starts, options);
    const Box<T> zero{Vector<T>::Zero(1), Vector<T>::Zero(1)};
    const auto crease = detail::supremum_where(domain, height, gap, zero, top.point, options);
    evaluations = top.evaluations + crease.evaluations;
    Point best = crease.point;
    for (const Point& mode : starts) {
      if (domain.contains(mode) && lower(mode) > lower(best)) best = mode;
    }
    starts = {best};
  }
  const Modality modality = detail::is_unimodal(f) ? detail::modality_of(g) : Modality::any;
  auto result = detail::normalise("minimum", domain, lower, starts, modality, options);
  result.log_normaliser.evaluations += evaluations;
  return result;
}

/// A lower bound on Dmax(f || g), and the point that gives it. An infinite divergence shows as
/// `SearchStatus::unbounded`.
template <class G, detail::ContinuousPair<G> F>
detail::EstimateOf<F> max_divergence(const F& f, const G& g, const SearchOptions& options) {
  using T = typename F::Scalar;
  const auto log_ratio = [&](const typename F::Point& x) -> T {
    const T here = f.log(x), there = detail::log_anywhere(g, x);
    // Far out both are huge, and their rounding errors must not pass for a difference.
    return here * (1 + 8 * detail::epsilon<T>()) - there;
  };
  return supremum(f.domain(), log_ratio, {f.mode()}, options);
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

template <class G, detail::ContinuousPair<G> F>
OrderEstimate<F> precedes(const F& f, const G& g,
                          const SearchOptions& options = {}) requires(!ClosedDivergence<F, G>) {
  const auto divergence = max_divergence(f, g, options);
  return {divergence.lower_bound > 8 * detail::epsilon<typename F::Scalar>(), divergence};
}

/// The event that `map(x)` is in `target`: an `Interval` for a map to numbers, a `Box` for one to
/// vectors. A search takes a point to be in it if its image misses by under sqrt(epsilon) times
/// the distance that the image moves over the width of the function.
template <class Map, class Target>
struct Preimage {
  Map map;
  Target target;
};

template <class Map, class Target>
Preimage(Map, Target) -> Preimage<Map, Target>;

namespace detail {

/// The supremum of f where `map` is in `target`, a box in the coordinates of `chart`.
template <class F, class Map, class Chart, class T = typename F::Scalar>
EstimateOf<F> possibility_where(const F& f, const Map& map, const Chart& chart,
                                const Box<T>& target, const SearchOptions& options) {
  using Point = typename F::Point;
  auto found = supremum_where(
      f.domain(), [&](const Point& x) -> T { return f.log(x); },
      [&](const Point& x) { return chart.coordinates(map(x)); }, target, f.mode(), options);
  found.lower_bound = std::exp(found.lower_bound);
  return found;
}

}  // namespace detail

/// A lower bound on the possibility of the event: 0, with `nothing_found`, if it seems empty.
template <detail::Continuous F, class Map, class Target>
detail::EstimateOf<F> possibility_of(const F& f, const Preimage<Map, Target>& event,
                                     const SearchOptions& options = {}) {
  event.target.check("possibility_of");
  const auto chart = detail::chart_of(event.target);
  return detail::possibility_where(f, event.map, chart, chart.box, options);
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
  using T = typename F::Scalar;
  event.target.check("necessity_of");
  const auto chart = detail::chart_of(event.target);
  const auto escapes = [&](const typename F::Point& x, Index k, bool above) {
    const T y = chart.coordinates(event.map(x))[k];
    return above ? y - chart.box.upper[k] : chart.box.lower[k] - y;
  };
  detail::EstimateOf<F> best{0, f.mode(), SearchStatus::nothing_found, 0};
  Index evaluations = 0;
  bool out_of_budget = false;
  // The complement is the open half-space beyond each face. Its closure stands in for it, unless
  // the map only touches the face and never passes it.
  for (Index face = 0; face < 2 * chart.box.size(); ++face) {
    const Index k = face / 2;
    const bool above = face % 2 == 1;
    const T edge = (above ? chart.box.upper : chart.box.lower)[k];
    if (!std::isfinite(edge)) continue;
    auto beyond = Box<T>::everywhere(chart.box.size());
    (above ? beyond.lower : beyond.upper)[k] = edge;
    const auto found = detail::possibility_where(f, event.map, chart, beyond, options);
    const auto passage = supremum(
        f.domain(), [&](const auto& x) { return escapes(x, k, above); }, {found.point}, options);
    evaluations += found.evaluations + passage.evaluations;
    out_of_budget = out_of_budget || found.status == SearchStatus::out_of_budget;
    if (passage.lower_bound > 0 && found.lower_bound > best.lower_bound) best = found;
  }
  best.evaluations = evaluations;
  if (out_of_budget) best.status = SearchStatus::out_of_budget;
  return {1 - best.lower_bound, best};
}

/// The image of f under any map to numbers or vectors (Eq. 3). Each value takes a search.
template <class F, class Map>
class SearchedImage {
 public:
  using Scalar = typename F::Scalar;
  using Value = std::invoke_result_t<const Map&, const typename F::Point&>;

  SearchedImage(F f, Map map, const SearchOptions& options)
      : f_(std::move(f)), map_(std::move(map)), options_(options) {}

  [[nodiscard]] Value mode() const { return map_(f_.mode()); }

  /// A lower bound on the value at y, with the best point of its pre-image: 0, with
  /// `nothing_found`, if that seems empty.
  [[nodiscard]] detail::EstimateOf<F> operator()(const Value& y) const {
    if constexpr (Real<Value>) {
      return possibility_of(f_, Preimage{std::cref(map_), Interval<Scalar>{y, y}}, options_);
    } else {
      return possibility_of(f_, Preimage{std::cref(map_), Box<Scalar>{y, y}}, options_);
    }
  }

 private:
  F f_;
  Map map_;
  SearchOptions options_;
};

namespace detail {

/// A plain callable, as opposed to one of the maps in transform.hpp.
template <class Map, class F>
concept GeneralMap = std::invocable<const Map&, const typename F::Point&> && !requires {
  &Map::inverse;
};

}  // namespace detail

template <detail::Continuous F, detail::GeneralMap<F> Map>
SearchedImage<F, std::decay_t<Map>> image(const F& f, const Map& map,
                                          const SearchOptions& options = {}) {
  return {f, map, options};
}

}  // namespace possibility
