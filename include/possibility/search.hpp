#pragma once

// Numerical suprema over a domain, or over the part of it that a map sends into a target. A search
// only ever sees values that the function takes, so it bounds a supremum from below: it can miss a
// narrow or distant peak, whatever its status. Needs Boost.Math (possibility::special).

#include <possibility/climb.hpp>

namespace possibility {

/// The outcome of a search for a supremum.
template <Real T, class Point>
struct Estimate {
  T lower_bound;  ///< the value at `point`; the supremum is at least this
  Point point;
  SearchStatus status;
  Index evaluations;

  [[nodiscard]] bool converged() const { return status == SearchStatus::converged; }
};

namespace detail {

// A chart lays a box of coordinates over a domain.

template <Real T>
struct IntervalChart {
  Box<T> box;
  static T point(const Vector<T>& u) { return u[0]; }
  static Vector<T> coordinates(const T& x) { return Vector<T>::Constant(1, x); }
};

template <Real T, int Size>
struct BoxChart {
  Box<T> box;
  static Vector<T, Size> point(const Vector<T>& u) { return u; }
  static Vector<T> coordinates(const Vector<T, Size>& x) {
    // Entry by entry: GCC takes Eigen's packet copy from a short fixed vector for an overrun.
    return Vector<T>::NullaryExpr(x.size(), [&](Index k) { return x[k]; });
  }
};

/// Stick-breaking: coordinate k is class k's share of what the earlier classes left.
template <Real T, int Size>
struct SimplexChart {
  Box<T> box;

  static Vector<T, Size> point(const Vector<T>& u) {
    Vector<T, Size> p = Vector<T, Size>::Zero(u.size() + 1);
    T left = 1;
    for (Index k = 0; k < u.size(); ++k) {
      p[k] = left * u[k];
      left *= 1 - u[k];
    }
    p[u.size()] = left;
    return p;
  }

  static Vector<T> coordinates(const Vector<T, Size>& p) {
    Vector<T> u(p.size() - 1);
    T left = p[u.size()];
    for (Index k = u.size() - 1; k >= 0; --k) {
      left += p[k];
      u[k] = left > 0 ? p[k] / left : T(0.5);
    }
    return u;
  }
};

template <Real T>
IntervalChart<T> chart_of(const Interval<T>& x) {
  return {{IntervalChart<T>::coordinates(x.lower), IntervalChart<T>::coordinates(x.upper)}};
}

template <Real T, int Size>
BoxChart<T, Size> chart_of(const Box<T, Size>& box) {
  return {{BoxChart<T, Size>::coordinates(box.lower), BoxChart<T, Size>::coordinates(box.upper)}};
}

template <Real T, int Size>
SimplexChart<T, Size> chart_of(const Simplex<T, Size>& simplex) {
  return {{Vector<T>::Zero(simplex.classes - 1), Vector<T>::Ones(simplex.classes - 1)}};
}

template <class Domain>
using EstimateOn = Estimate<typename Domain::Scalar, typename Domain::Point>;

template <class Domain, class Result = typename Domain::Scalar>
using FunctionOn = FunctionRef<Result(const typename Domain::Point&)>;

/// The method of multipliers. The objective is at most 0, and `start` is its mode.
template <std::floating_point T>
Estimate<T, Vector<T>> search_preimage(FunctionRef<T(const Vector<T>&)> objective,
                                       FunctionRef<Vector<T>(const Vector<T>&)> map,
                                       const Box<T>& target, const Box<T>& box,
                                       const Vector<T>& start, SearchOptions options) {
  Climber<T> probe(objective, box, options);
  Peak<T> peak = probe.at(start);
  const Vector<T> widths = probe.widths(peak.x), centre = map(peak.x);
  check_size("the map", "its value", centre.size(), target.size());

  // Measure each output in how far it moves over the width of the function. The steps lean off
  // the axes, along all of which a map such as x y can be constant.
  Vector<T> unit = Vector<T>::Zero(target.size());
  for (Index k = 0; k < 2 * widths.size(); ++k) {
    Vector<T> step = widths / 3;
    step[k / 2] = widths[k / 2];
    const Vector<T> change =
        (map(probe.at(peak.x + (k % 2 == 0 ? step : -step)).x) - centre).cwiseAbs();
    unit = (change.array() < infinity<T>()).select(unit.cwiseMax(change), unit);
  }
  unit = (unit.array() > 0).select(unit, T(1));
  const auto beyond = [&](const Vector<T>& y) -> Vector<T> {
    return (y - y.cwiseMax(target.lower).cwiseMin(target.upper)).cwiseQuotient(unit);
  };

  T stiffness = 1, miss = infinity<T>(), last_miss = miss;
  Vector<T> shift = Vector<T>::Zero(target.size());  // The multipliers, in the map's units.
  const auto penalised = [&](const Vector<T>& x) {
    return objective(x) - stiffness / 2 * beyond(map(x) + shift).squaredNorm();
  };
  const T near_enough = std::sqrt(epsilon<T>());
  Index evaluations = probe.evaluations();
  const Index budget = options.max_evaluations, samples = options.samples;
  for (; stiffness < 1 / epsilon<T>() && miss > near_enough / 1024 && evaluations < budget;
       stiffness *= 10, ++options.seed) {
    options.max_evaluations = budget - evaluations;
    // Stiff valleys are slow to climb from afar, so look for other hills only early, or if stuck.
    options.samples = stiffness <= 100 || miss > last_miss / 4 ? samples : 0;
    last_miss = miss;
    Climber<T> climber(penalised, box, options);
    peak = climber.search({peak.x});
    evaluations += climber.evaluations();
    const Vector<T> y = map(peak.x), rounding = 4 * epsilon<T>() * y.cwiseAbs().cwiseQuotient(unit);
    if (!y.allFinite()) break;
    // Inside the target, a multiplier that still pushes shows that the point has further to go.
    const Vector<T> next = beyond(y + shift).cwiseProduct(unit);
    miss = ((next - shift).cwiseQuotient(unit).cwiseAbs() - rounding).maxCoeff();
    shift = next / 10;
  }
  const T value = miss <= near_enough ? objective(peak.x) : -infinity<T>();
  const SearchStatus status = evaluations >= budget    ? SearchStatus::out_of_budget
                              : value > -infinity<T>() ? SearchStatus::converged
                                                       : SearchStatus::nothing_found;
  return {value, peak.x, status, evaluations};
}

/// The same on a domain.
template <class Domain, class T = typename Domain::Scalar>
EstimateOn<Domain> supremum_where(const Domain& domain, FunctionOn<Domain> objective,
                                  FunctionOn<Domain, Vector<typename Domain::Scalar>> map,
                                  const Box<T>& target, const typename Domain::Point& mode,
                                  const SearchOptions& options) {
  const auto chart = chart_of(domain);
  const auto found =
      search_preimage<T>([&](const Vector<T>& u) { return objective(chart.point(u)); },
                         [&](const Vector<T>& u) { return map(chart.point(u)); }, target, chart.box,
                         chart.coordinates(mode), options);
  return {found.lower_bound, chart.point(found.point), found.status, found.evaluations};
}

}  // namespace detail

/// Searches for the supremum of `objective` over an `Interval`, `Box` or `Simplex`, first from
/// `starts` or, without any, from the domain's centre. NaN counts as minus infinity.
template <class Domain, std::floating_point T = typename Domain::Scalar>
detail::EstimateOn<Domain> supremum(const Domain& domain, detail::FunctionOn<Domain> objective,
                                    const std::vector<typename Domain::Point>& starts = {},
                                    const SearchOptions& options = {}) {
  domain.check("supremum");
  const auto chart = detail::chart_of(domain);
  std::vector<Vector<T>> coordinates;
  for (const auto& start : starts) {
    coordinates.push_back(chart.coordinates(start));
    detail::check_size("supremum", "a start", coordinates.back().size(), chart.box.size());
  }
  if (starts.empty()) coordinates.push_back(chart.coordinates(domain.centre()));
  const auto in_coordinates = [&](const Vector<T>& u) { return objective(chart.point(u)); };
  detail::Climber<T> climber(in_coordinates, chart.box, options);
  const detail::Peak<T> peak = climber.search(coordinates);
  const SearchStatus status = climber.judge(peak);
  return {peak.value, chart.point(peak.x), status, climber.evaluations()};
}

}  // namespace possibility
