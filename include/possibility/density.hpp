#pragma once

// The most specific possibility function that bounds a continuous distribution.

#include <possibility/detail/function_ref.hpp>
#include <possibility/piecewise_linear.hpp>

#include <map>

namespace possibility {

template <Real T>
struct DensityOptions {
  /// Points in or near peaks that are narrow for their distance from 0 and from the domain's ends.
  std::vector<T> landmarks{};
  /// Whether the density integrates to 1. If so we check that, which shows that no peak was missed.
  bool normalised = true;
  T tolerance = std::max(T(1e-5), T(256) * detail::epsilon<T>());  ///< on the degrees, roughly
};

namespace detail {

/// A polyline, whose knots' degrees may be any heights >= 0.
template <class T>
using Polyline = std::vector<Knot<T>>;

template <class T>
T area_under(const Knot<T>& a, const Knot<T>& b) {
  return std::abs(b.x - a.x) * (a.degree / 2 + b.degree / 2);
}

template <class T>
T area_under(const Polyline<T>& line) {
  T sum = 0;
  for (std::size_t k = 1; k < line.size(); ++k) sum += area_under(line[k - 1], line[k]);
  return sum;
}

/// Appends the knots after `a` up to `b`, halving until `is_straight(a, middle, b)`.
template <class T, class Height, class IsStraight>
void append_refined(Polyline<T>& line, const Knot<T>& a, const Knot<T>& b, const Height& height,
                    const IsStraight& is_straight) {
  constexpr std::size_t most_knots = std::size_t{1} << 22;
  if (line.size() > most_knots) {
    bad_value("density_to_possibility", "the density needs over ", most_knots,
              " knots; expected a smoother one, or a wider tolerance");
  }
  const T x = a.x / 2 + b.x / 2;
  if (a.x < x && x < b.x) {
    const Knot<T> middle{x, height(x)};
    if (is_finite(middle.degree) && !is_straight(a, middle, b)) {
      append_refined(line, a, middle, height, is_straight);
      return append_refined(line, middle, b, height, is_straight);
    }
  }
  line.push_back(b);
}

/// The density inside the domain, at every scale of distance from each anchor and about each peak.
template <class T>
Polyline<T> survey_density(FunctionRef<T(T)> density, const Interval<T>& domain,
                           std::vector<T> anchors) {
  constexpr int octaves = std::min(std::numeric_limits<T>::max_exponent / 2, 256),
                steps_per_octave = 8;
  std::map<T, T> heights;
  const auto visit = [&](T x) {
    if (!(domain.lower < x && x < domain.upper) || heights.contains(x)) return;
    if (const T height = density(x); is_finite(height)) heights.emplace(x, height);
  };
  anchors.insert(anchors.end(), {domain.lower, domain.upper, T(0)});
  for (const T anchor : anchors) {
    if (!is_finite(anchor)) continue;
    visit(anchor);
    for (int step = -octaves * steps_per_octave; step <= octaves * steps_per_octave; ++step) {
      const T distance = std::exp2(static_cast<T>(step) / steps_per_octave);
      visit(anchor - distance);
      visit(anchor + distance);
    }
  }
  // A point that towers over a neighbour may be on the flank of a peak that is far higher still.
  for (auto here = heights.begin(); here != heights.end();) {
    const auto before = here == heights.begin() ? here : std::prev(here);
    const auto after = std::next(here) == heights.end() ? here : std::next(here);
    const auto [low, high] = std::minmax(before->second, after->second);
    const std::size_t known = heights.size();
    if (here->second >= high && here->second > 2 * low) {
      visit(before->first / 2 + here->first / 2);
      visit(here->first / 2 + after->first / 2);
    }
    here = heights.size() > known ? before : std::next(here);
  }
  Polyline<T> line;
  for (const auto& [x, height] : heights) line.push_back({x, height});
  return line;
}

/// The area under those parts of a polyline that are no higher than a given height.
template <class T>
class AreaBelow {
 public:
  explicit AreaBelow(const Polyline<T>& line) {
    for (auto first = line.begin(), last = first; first + 1 != line.end(); first = last) {
      const auto rises = [](const Knot<T>& a, const Knot<T>& b) { return a.degree < b.degree; };
      const auto falls = [](const Knot<T>& a, const Knot<T>& b) { return a.degree > b.degree; };
      last = std::max(std::is_sorted_until(first, line.end(), rises),
                      std::is_sorted_until(first, line.end(), falls)) -
             1;
      Slope slope{{first, last + 1}, {0}};
      if (falls(*first, *last)) std::reverse(slope.knots.begin(), slope.knots.end());
      for (std::size_t k = 1; k < slope.knots.size(); ++k) {
        slope.areas.push_back(slope.areas.back() + area_under(slope.knots[k - 1], slope.knots[k]));
      }
      slopes_.push_back(std::move(slope));
    }
  }

  T operator()(T height) const {
    T sum = 0;
    for (const auto& [knots, areas] : slopes_) {
      const auto above = std::partition_point(
          knots.begin(), knots.end(), [&](const Knot<T>& knot) { return knot.degree <= height; });
      if (above == knots.begin()) continue;
      const Knot<T>& below = *(above - 1);
      T area = areas[static_cast<std::size_t>(above - knots.begin() - 1)];
      if (above != knots.end()) {
        const T share = (height - below.degree) / (above->degree - below.degree);
        area += share * area_under(below, {above->x, height});
      }
      sum += area;
    }
    return sum;
  }

 private:
  /// A monotone stretch, from its low end, with the area up to each knot.
  struct Slope {
    Polyline<T> knots;
    std::vector<T> areas;
  };
  std::vector<Slope> slopes_;
};

/// A polyline so near the density that the probability below any height is right to `tolerance`.
template <class T>
Polyline<T> trace_density(FunctionRef<T(T)> density, const Polyline<T>& survey, T tolerance) {
  constexpr int errors_that_add_up = 32;
  const T allowance = tolerance / errors_that_add_up * area_under(survey);
  // A chord that misses by a share of its rise misplaces that share of its area.
  const auto is_straight = [&](const Knot<T>& a, const Knot<T>& middle, const Knot<T>& b) {
    const auto [low, high] = std::minmax({a.degree, middle.degree, b.degree});
    const T miss = std::abs(middle.degree - (a.degree / 2 + b.degree / 2));
    return miss <= 4 * epsilon<T>() * high || miss / (high - low) * high * (b.x - a.x) <= allowance;
  };
  Polyline<T> line{survey.front()};
  for (std::size_t k = 1; k < survey.size(); ++k) {
    append_refined(line, survey[k - 1], survey[k], density, is_straight);
  }
  return line;
}

/// Drops the knots inside level stretches.
template <class T>
Polyline<T> without_idle_knots(const Polyline<T>& line) {
  Polyline<T> kept;
  for (std::size_t k = 0; k < line.size(); ++k) {
    const bool is_idle = k > 0 && k + 1 < line.size() && line[k - 1].degree == line[k].degree &&
                         line[k + 1].degree == line[k].degree;
    if (!is_idle) kept.push_back(line[k]);
  }
  return kept;
}

}  // namespace detail

/// f(x) = P{p(X) <= p(x)}, for X of density p. The cut at t is the smallest set of probability
/// 1 - t, so no event is more probable than it is possible, and no narrower f in the order of p has
/// that property. The density may be skewed, and have several peaks, jumps and poles.
///
/// It is read inside the domain only. A pole itself is passed over, and NaN counts as 0, since many
/// formulas give it far out in their tails.
template <class Density, std::floating_point T = double>
PiecewiseLinear<T> density_to_possibility(
    const Density& density, const Interval<T>& domain = {},
    const DensityOptions<std::type_identity_t<T>>& options = {}) {
  constexpr const char* where = "density_to_possibility";
  domain.check(where);
  detail::check_between<T>(where, "tolerance", options.tolerance, 64 * detail::epsilon<T>(), 0.25);
  const auto height = [&](T x) -> T {
    const T p = static_cast<T>(density(x));
    if (p < 0) detail::bad_value(where, "the density is ", p, " at ", x, "; expected at least 0");
    return std::isnan(p) ? 0 : p;
  };
  const auto survey = detail::survey_density<T>(height, domain, options.landmarks);
  detail::check_positive(where, "the integral that was found", detail::area_under(survey));
  const auto line =
      detail::without_idle_knots(detail::trace_density<T>(height, survey, options.tolerance));

  const detail::AreaBelow<T> area_below(line);
  const T total = area_below(detail::infinity<T>());
  constexpr int tolerances_in_the_integral = 10;
  if (options.normalised &&
      !(std::abs(total - 1) <= tolerances_in_the_integral * options.tolerance)) {
    detail::bad_value(
        where, "the integral that was found is ", total,
        "; expected 1, or else landmarks in the density's peaks, or normalised = false");
  }

  detail::Polyline<T> knots{{line[0].x, area_below(line[0].degree) / total}};
  for (std::size_t k = 1; k < line.size(); ++k) {
    const Knot<T>&a = line[k - 1], &b = line[k];
    const auto degree = [&](T x) {
      return area_below(std::lerp(a.degree, b.degree, (x - a.x) / (b.x - a.x))) / total;
    };
    const auto is_straight = [&](const Knot<T>& left, const Knot<T>& middle, const Knot<T>& right) {
      return std::abs(middle.degree - (left.degree + right.degree) / 2) <= options.tolerance / 2;
    };
    detail::append_refined(knots, Knot<T>(knots.back()), {b.x, degree(b.x)}, degree, is_straight);
  }
  if (std::isfinite(domain.lower)) knots.front().x = domain.lower;
  if (std::isfinite(domain.upper)) knots.back().x = domain.upper;
  return PiecewiseLinear<T>(detail::without_idle_knots(knots));
}

}  // namespace possibility
