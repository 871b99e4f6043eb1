#pragma once

// Splits a function of one variable at its valleys, into hills that each rise and then fall.

#include <possibility/search/chart.hpp>
#include <possibility/search/multistart.hpp>

namespace possibility::detail {

template <std::floating_point T>
struct Hill {
  Interval<T> span;
  Peak<T> peak;
};

/// The lowest point of `objective` near `start`, within `span`.
template <std::floating_point T>
Peak<T> find_valley(const Objective<T>& objective, const Interval<T>& span, T start,
                    const SearchOptions& options) {
  using Line = Chart<Interval<T>>;
  const Objective<T> depth{[&](const Vector<T>& x) {
    const T value = objective.value(x);
    return std::isnan(value) ? infinity<T>() : -value;
  }};
  Evaluator<T> f(depth, Line::box(span), options);
  Peak<T> valley = climb<T>(f, {Line::coordinates(start)});
  valley.value = -valley.value;
  return valley;
}

/// The peaks that the starts lead to, and points between and around them, from left to right.
template <std::floating_point T>
std::vector<Peak<T>> scan(Evaluator<T>& f, const std::vector<Peak<T>>& starts,
                          const Exploration<T>& exploration) {
  std::vector<Peak<T>> points;
  points.reserve(starts.size());
  for (const Peak<T>& start : starts) points.push_back(climb(f, start));
  sort_by_value(points);
  if (points.front().status == SearchStatus::unbounded) return {points.front()};
  std::vector<Peak<T>> others = sample(f, points.front(), f.inside(starts.front().x), exploration);
  for (const Peak<T>& point : points) others.push_back(f.at((point.x + points.front().x) / 2));
  for (const Peak<T>& start : starts) others.push_back(f.at(start.x));
  points.insert(points.end(), others.begin(), others.end());
  std::stable_sort(points.begin(), points.end(),
                   [](const Peak<T>& a, const Peak<T>& b) { return a.x[0] < b.x[0]; });
  const auto same = [](const Peak<T>& a, const Peak<T>& b) { return a.x[0] == b.x[0]; };
  points.erase(std::unique(points.begin(), points.end(), same), points.end());
  return points;
}

/// The hills that a scan shows, from left to right. Their spans fill the box.
template <std::floating_point T>
std::vector<Hill<T>> find_hills(Evaluator<T>& f, const std::vector<Peak<T>>& starts,
                                const Exploration<T>& exploration = {}) {
  const std::vector<Peak<T>> points = scan(f, starts, exploration);
  const Interval<T> whole = f.box().side(0);
  const auto around = [&](std::size_t i) {
    return Interval<T>{i > 0 ? points[i - 1].x[0] : whole.lower,
                       i + 1 < points.size() ? points[i + 1].x[0] : whole.upper};
  };
  const auto summit = [&](std::size_t i) {
    if (points[i].frame.size() > 0) return points[i];
    f.set_box(Chart<Interval<T>>::box(around(i)));
    Peak<T> peak = climb(f, points[i]);
    f.set_box(Chart<Interval<T>>::box(whole));
    return peak;
  };
  // A ripple so far down that its possibility underflows is part of the nearest hill's tail.
  T negligible = -f.inf;
  for (const Peak<T>& point : points) negligible = std::max(negligible, point.value);
  negligible += std::log((std::numeric_limits<T>::min)());

  std::vector<Hill<T>> hills;
  T left = whole.lower;
  std::size_t top = 0, bottom = 0;  // The valley follows the top, once the function has fallen.
  for (std::size_t i = 1; i < points.size(); ++i) {
    const T value = points[i].value;
    const bool fell = points[top].value > negligible &&
                      points[bottom].value < points[top].value - f.visible(points[top]);
    if (fell && value > negligible && value > points[bottom].value + f.visible(points[i])) {
      const T right =
          find_valley(f.objective(), around(bottom), points[bottom].x[0], f.options()).x[0];
      hills.push_back({{left, right}, summit(top)});
      left = right;
      top = bottom = i;
    } else if (value > points[top].value) {
      top = bottom = i;
    } else if (value < points[bottom].value) {
      bottom = i;
    }
  }
  hills.push_back({{left, whole.upper}, summit(top)});
  for (Hill<T>& hill : hills) {
    if (f.exhausted()) hill.peak.status = SearchStatus::out_of_budget;
    if (hill.peak.value == f.inf) hill.peak.status = SearchStatus::unbounded;
  }
  return hills;
}

}  // namespace possibility::detail
