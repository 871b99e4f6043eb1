#pragma once

// Guaranteed bounds on an event's possibility, a divergence and the ends of a cut. Each takes a
// `LogFormula`, a built-in family, or a `Maximum` of one. Each rests on several suprema, and
// the budget of boxes applies to every one of them.

#include <possibility/log_formula.hpp>
#include <possibility/search/branch_and_bound.hpp>

namespace possibility {

/// Bounds on the two ends of a cut. If the cut has gaps, these are the ends of its hull.
template <Real T, class Point>
struct CutEnclosure {
  Enclosure<T, Point> lower_end;
  Enclosure<T, Point> upper_end;

  /// Holds the whole cut.
  [[nodiscard]] Interval<T> outer() const { return {lower_end.lower, upper_end.upper}; }
  [[nodiscard]] bool converged() const { return lower_end.converged() && upper_end.converged(); }
};

namespace detail {

template <class F>
concept IsLogFormula = requires(const F& f) {
  requires std::same_as<F, LogFormula<decltype(f.domain), decltype(f.log)>>;
};

template <class F>
auto domain_of_formula(const F& f) {
  if constexpr (IsLogFormula<F>) {
    return f.domain;
  } else {
    return f.domain();
  }
}

/// A borrowed formula, with bounds on its supremum, and the searches over its domain.
template <class F>
class Enclosed {
 public:
  using T = typename F::Scalar;
  using Point = typename F::Point;
  using Domain = decltype(domain_of_formula(std::declval<F>()));
  using Number = IntervalNumber<T>;
  using Result = Enclosure<T, Point>;

  Enclosed(const char* where, const F& f, const EnclosureOptions& options)
      : where_(where), f_(f), options_(options), domain_(domain_of_formula(f)) {
    options.check(where);
    if constexpr (IsLogFormula<F>) {
      normalise();
    } else {
      starts_ = {f.mode()};
    }
  }

  /// log f at a point of the domain, in any number type.
  template <class X>
  auto operator()(const X& x) const {
    static_assert(
        requires { formula_at(f_, x); },
        "an enclosure needs a formula: give it LogFormula{domain, generic_callable}");
    return formula_at(f_, x) - log_normaliser_;
  }

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] Index boxes() const { return boxes_; }

  /// Bounds on `report` of the supremum of `objective`, where `report` rises.
  template <class Report>
  [[nodiscard]] Result supremum(const Domain& within, const ExtensionOn<Domain>& objective,
                                std::span<const ConstraintOn<Domain>> constraints,
                                const EnclosureOptions& options, const Report& report) const {
    Result found = enclose_where(where_, within, objective, constraints, starts_, options.max_boxes,
                                 [&](T lower, T upper) {
                                   const Number y = report(Number(lower, upper));
                                   return options.accepts(y.lower, y.upper);
                                 });
    const Number y = report(Number(found.lower, found.upper));
    return {y.lower, y.upper, found.point, found.status, found.boxes + boxes_};
  }

  [[nodiscard]] Result possibility_where(std::span<const ConstraintOn<Domain>> constraints) const {
    return supremum(
        domain_, extension_on<Domain>(std::cref(*this)), constraints, options_,
        [](const Number& y) { return y.upper == -infinity<T>() ? Number(0) : exp(min(y, 0)); });
  }

  /// One for each coordinate of an `Interval`, a `Box`, or a map into one.
  template <class Event>
  [[nodiscard]] std::vector<ConstraintOn<Domain>> constraints_of(const Event& event) const {
    if constexpr (requires { event.map, event.target; }) {
      return constraints_of(std::cref(event.map), event.target);
    } else {
      return constraints_of([](const auto& x) { return x; }, event);
    }
  }

 private:
  /// The normaliser's error enters every answer, so it gets a small share of the tolerance.
  static constexpr double normaliser_share = 1.0 / 1024;
  /// No tolerance below this many epsilons of its value can be met.
  static constexpr int normaliser_rounding = 8 * libm_allowance;

  void normalise() {
    const double share =
        normaliser_share * std::max(options_.relative_tolerance, options_.absolute_tolerance);
    const double rounding = normaliser_rounding * static_cast<double>(epsilon<T>());
    const Result peak =
        supremum(domain_, extension_on<Domain>(std::cref(*this)), {},
                 {rounding, std::max(share, rounding), options_.max_boxes}, std::identity{});
    if (peak.upper == -infinity<T>() || peak.lower == infinity<T>()) {
      bad_value(where_, "the supremum of the formula is ", peak.lower, "; expected a finite value");
    }
    log_normaliser_ = {peak.lower, peak.upper};
    starts_ = {peak.point};
    boxes_ = peak.boxes;
  }

  template <class Map>
  std::vector<ConstraintOn<Domain>> constraints_of(const Map& map,
                                                   const Interval<T>& target) const {
    target.check(where_);
    return {{extension_on<Domain>(map), target}};
  }

  template <class Map, int Size>
  std::vector<ConstraintOn<Domain>> constraints_of(const Map& map,
                                                   const Box<T, Size>& target) const {
    target.check(where_);
    std::vector<ConstraintOn<Domain>> constraints;
    for (Index k = 0; k < target.size(); ++k) {
      const auto coordinate = [map, k, size = target.size()](const auto& x) {
        const auto y = map(x).eval();
        check_size("the map", "its value", y.size(), size);
        return y[k];
      };
      constraints.push_back({extension_on<Domain>(coordinate), target.side(k)});
    }
    return constraints;
  }

  const char* where_;
  const F& f_;
  EnclosureOptions options_;
  Domain domain_;
  Number log_normaliser_;
  std::vector<Point> starts_;
  Index boxes_ = 0;
};

/// Bounds on the greater of two quantities.
template <class T, class Point>
Enclosure<T, Point> enclose_higher(const Enclosure<T, Point>& a, Enclosure<T, Point> b,
                                   const EnclosureOptions& options) {
  if (a.lower >= b.lower) {
    b.lower = a.lower;
    b.point = a.point;
  }
  if (a.upper >= b.upper) {
    b.upper = a.upper;
    b.status = a.status;
  }
  if (options.accepts(b.lower, b.upper)) b.status = EnclosureStatus::converged;
  b.boxes += a.boxes;
  return b;
}

/// Bounds on `minuend` - x.
template <class T, class Point>
Enclosure<T, Point> subtracted_from(int minuend, const Enclosure<T, Point>& x) {
  const IntervalNumber<T> y = minuend - IntervalNumber<T>(x.lower, x.upper);
  return {y.lower + 0, y.upper + 0, x.point, x.status, x.boxes};  // Adding 0 turns -0 into 0.
}

}  // namespace detail

/// The event is an `Interval` or a `Box`, or a `Preimage` of one under a generic map.
template <class F, class Event = Interval<typename F::Scalar>>
auto enclose_possibility(const F& f, const Event& event, const EnclosureOptions& options = {}) {
  const detail::Enclosed<F> function("enclose_possibility", f, options);
  return function.possibility_where(function.constraints_of(event));
}

/// 1 less the possibility of the complement, to which the tolerance and the point belong. Where the
/// map has no value, the event fails.
template <class F, class Event = Interval<typename F::Scalar>>
auto enclose_necessity(const F& f, const Event& event, const EnclosureOptions& options = {}) {
  const detail::Enclosed<F> function("enclose_necessity", f, options);
  std::optional<typename detail::Enclosed<F>::Result> all;
  for (auto& constraint : function.constraints_of(event)) {
    constraint.negated = true;
    auto one = function.possibility_where({&constraint, 1});
    if (all) one.boxes -= function.boxes();
    all = all ? detail::enclose_higher(*all, one, options) : one;
  }
  return detail::subtracted_from(1, all.value());
}

/// The supremum of log(f / g) over the points of `within` where f > 0. It is a logarithm, so the
/// relative tolerance serves as an absolute one as well.
template <class F, class G, class Domain = typename detail::Enclosed<F>::Domain>
auto enclose_divergence(const F& f, const G& g, EnclosureOptions options, const Domain& within) {
  const detail::Enclosed<F> first("enclose_divergence", f, options);
  const detail::Enclosed<G> second("enclose_divergence", g, options);
  const auto dimension = [](const auto& domain) {
    return detail::Coordinates<std::remove_cvref_t<decltype(domain)>>::box(domain).size();
  };
  for (const Index size : {dimension(second.domain()), dimension(within)}) {
    detail::check_size("enclose_divergence", "a point", size, dimension(first.domain()));
  }
  const auto log_ratio = [&](const auto& x) {
    auto log_f = detail::only_within(first.domain(), x, first(x));
    const auto log_g = detail::or_impossible(detail::only_within(second.domain(), x, second(x)));
    // Where g is 0 the ratio is infinite, but only if f is proved not to be 0 as well.
    auto& range = detail::range_of(log_f);
    if (!detail::is_finite(range.lower) && !detail::is_finite(detail::range_of(log_g).upper)) {
      range.defined = false;
    }
    return log_f - log_g;
  };
  options.absolute_tolerance = std::max(options.absolute_tolerance, options.relative_tolerance);
  auto found =
      first.supremum(within, detail::extension_on<Domain>(log_ratio), {}, options, std::identity{});
  found.boxes += second.boxes();
  return found;
}

/// Dmax(f || g). Where f and g both fall to 0, as in their tails, the difference of two unbounded
/// logarithms may keep the upper bound infinite. The overload above can leave such parts out.
template <class F, class G>
auto enclose_divergence(const F& f, const G& g, const EnclosureOptions& options = {}) {
  return enclose_divergence(f, g, options, detail::domain_of_formula(f));
}

/// The least and the greatest value of `map` where f >= `level`: the cut of f's image. `map` is a
/// generic callable that has a value there, or the index of a coordinate.
template <class F, class Map, class T = typename F::Scalar>
requires(!std::same_as<Map, EnclosureOptions>) CutEnclosure<T, typename F::Point> enclose_cut(
    const F& f, const std::type_identity_t<T>& level, const Map& map,
    const EnclosureOptions& options = {}) {
  using Domain = typename detail::Enclosed<F>::Domain;
  detail::check_unit_interval("enclose_cut", "level", level);
  const detail::Enclosed<F> function("enclose_cut", f, options);
  const IntervalNumber<T> log_level = log(IntervalNumber<T>(level));
  const auto margin = [&](const auto& x) { return function(x) - log_level; };
  std::vector<detail::ConstraintOn<Domain>> in_cut;
  if (level > 0) in_cut.push_back({detail::extension_on<Domain>(margin), {.lower = 0}});
  const auto farthest = [&](int sign) {
    const auto objective = [&](const auto& x) {
      if constexpr (std::integral<Map>) {
        detail::check_index("enclose_cut", "the coordinate", map, x.size());
        return sign * x[map];
      } else {
        return sign * map(x);
      }
    };
    return function.supremum(function.domain(), detail::extension_on<Domain>(objective), in_cut,
                             options, std::identity{});
  };
  CutEnclosure<T, typename F::Point> cut{detail::subtracted_from(0, farthest(-1)), farthest(1)};
  if (cut.outer().lower > cut.outer().upper) return cut;  // It is empty.
  // The ends are in order, which bounds each from inside even if the cut is too thin to be hit.
  cut.lower_end.upper = std::min(cut.lower_end.upper, cut.upper_end.upper);
  cut.upper_end.lower = std::max(cut.upper_end.lower, cut.lower_end.lower);
  for (auto* end : {&cut.lower_end, &cut.upper_end}) {
    if (options.accepts(end->lower, end->upper)) end->status = EnclosureStatus::converged;
  }
  return cut;
}

/// Of a function of one variable.
template <class F>
auto enclose_cut(const F& f, const typename F::Scalar& level,
                 const EnclosureOptions& options = {}) {
  static_assert(Real<typename F::Point>, "give a coordinate or a map, as f takes a vector");
  return enclose_cut(f, level, std::identity{}, options);
}

}  // namespace possibility
