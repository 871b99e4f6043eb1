#pragma once

// A possibility function as a list of points: to keep, to save or to plot. Needs Boost.Math.

#include <possibility/known_hills.hpp>
#include <possibility/piecewise_linear.hpp>

namespace possibility {
namespace detail {

/// Collects the ends of cuts, at levels close enough for straight lines to join them.
template <Real T>
class CutTracer {
 public:
  using Cut = std::vector<Interval<T>>;

  CutTracer(FunctionRef<Cut(const T&)> cut, const T& tolerance)
      : cut_(cut), tolerance_(tolerance) {}

  std::vector<Knot<T>> trace(const Interval<T>& domain) {
    // What lies below the tolerance counts as 0, but a support keeps its finite ends.
    Level floor{T(0), cut_(tolerance_)};
    if (is_finite(domain.lower)) floor.cut.front().lower = domain.lower;
    if (is_finite(domain.upper)) floor.cut.back().upper = domain.upper;
    const Level top{T(1), cut_(T(1))};
    record(floor);
    refine(floor, top);
    record(top);
    return ordered_knots();
  }

 private:
  struct Level {
    T degree;
    Cut cut;
  };

  struct End {
    Knot<T> knot;
    bool is_upper;
  };

  /// Levels are at most this far apart, lest a curve that crosses its chord pass for straight.
  static constexpr double widest_step = 1.0 / 8;

  void record(const Level& level) {
    for (const Interval<T>& piece : level.cut) {
      ends_.push_back({{piece.lower, level.degree}, false});
      ends_.push_back({{piece.upper, level.degree}, true});
    }
  }

  /// Records the levels that are needed strictly between two.
  void refine(const Level& low, const Level& high) {
    const T step = high.degree - low.degree, degree = low.degree + step / T(2);
    if (step <= T(2) * tolerance_) return;
    const Level middle{degree, cut_(degree)};
    record(middle);
    if (step <= T(widest_step) && bend(low.cut, middle.cut, high.cut) * step <= tolerance_) return;
    refine(low, middle);
    refine(middle, high);
  }

  /// How far the middle cut is from halfway between the others, as a share of the way.
  static T bend(const Cut& low, const Cut& middle, const Cut& high) {
    if (low.size() != middle.size() || high.size() != middle.size()) return T(1);
    T worst(0);
    for (std::size_t k = 0; k < middle.size(); ++k) {
      for (const auto end : {&Interval<T>::lower, &Interval<T>::upper}) {
        if (low[k].*end == high[k].*end) continue;
        const T way = high[k].*end - low[k].*end;
        if (!is_finite(way)) return T(1);
        worst = std::max(worst, abs_of<T>((middle[k].*end - low[k].*end) / way - T(0.5)));
      }
    }
    return worst;
  }

  std::vector<Knot<T>> ordered_knots() {
    // At one x, the function climbs its lower ends and then descends its upper ends.
    std::sort(ends_.begin(), ends_.end(), [](const End& a, const End& b) {
      if (a.knot.x != b.knot.x) return a.knot.x < b.knot.x;
      if (a.is_upper != b.is_upper) return b.is_upper;
      return a.is_upper ? a.knot.degree > b.knot.degree : a.knot.degree < b.knot.degree;
    });
    std::vector<Knot<T>> knots;
    for (const End& end : ends_) {
      if (is_finite(end.knot.x)) append(knots, end.knot);
    }
    // A cut that reaches infinity makes a level tail.
    T left(0), right(0);
    for (const End& end : ends_) {
      T& tail = end.knot.x < T(0) ? left : right;
      if (!is_finite(end.knot.x)) tail = std::max(tail, end.knot.degree);
    }
    const Interval<T> finite =
        knots.empty() ? Interval<T>{T(0), T(0)} : Interval<T>{knots.front().x, knots.back().x};
    if (left > T(0)) knots.insert(knots.begin(), {{-infinity<T>(), left}, {finite.lower, left}});
    if (right > T(0)) knots.insert(knots.end(), {{finite.upper, right}, {infinity<T>(), right}});
    return knots;
  }

  /// A vertical edge needs only its two ends.
  static void append(std::vector<Knot<T>>& knots, const Knot<T>& next) {
    if (knots.size() >= 2) {
      const Knot<T>&before = knots[knots.size() - 2], &last = knots.back();
      if (before.x == next.x && spanning(before.degree, next.degree).contains(last.degree)) {
        knots.pop_back();
      }
    }
    if (knots.empty() || knots.back().x != next.x || knots.back().degree != next.degree) {
      knots.push_back(next);
    }
  }

  FunctionRef<Cut(const T&)> cut_;
  T tolerance_;
  std::vector<End> ends_;
};

}  // namespace detail

/// The function that joins the ends of f's cuts, at levels chosen to keep its degrees within about
/// `tolerance` of f's. So an unbounded tail ends where it falls below the tolerance.
template <ScalarFunction F, class T = typename F::Scalar>
PiecewiseLinear<T> to_piecewise_linear(const F& f,
                                       const std::type_identity_t<T>& tolerance = T(1e-4)) {
  detail::check_between<T>("to_piecewise_linear", "tolerance", tolerance,
                           T(64) * detail::epsilon<T>(), T(0.25));
  const auto hills = detail::with_known_hills("to_piecewise_linear", f);
  const auto cut_at = [&](const T& level) { return IntervalUnion<T>(cut(hills, level)).pieces(); };
  // A step of the function is placed to within twice the tracer's tolerance.
  return PiecewiseLinear<T>(detail::CutTracer<T>(cut_at, tolerance / T(2)).trace(f.domain()));
}

/// Rows of x and f(x), for a plot. They are dense where f bends, and show its narrow peaks and
/// vertical edges. A level tail is drawn for a tenth of the plot's width.
template <ScalarFunction F, class T = typename F::Scalar>
Matrix<T, Eigen::Dynamic, 2> tabulate(const F& f) {
  constexpr double finer_than_a_pixel = 1e-3;
  const auto [x, degrees] = to_piecewise_linear(f, T(finer_than_a_pixel)).parameters();
  Matrix<T, Eigen::Dynamic, 2> table(x.size(), 2);
  table << x, degrees;
  const Index last = x.size() - 1;
  const bool open_left = !detail::is_finite(x[0]), open_right = !detail::is_finite(x[last]);
  const T left = x[open_left ? 1 : 0], right = x[open_right ? last - 1 : last];
  const T margin = right > left ? T((right - left) / T(10)) : std::max(detail::abs_of(left), T(1));
  if (open_left) table(0, 0) = left - margin;
  if (open_right) table(last, 0) = right + margin;
  return table;
}

namespace detail {

template <Real T>
Vector<T> evenly_spaced(const Interval<T>& range, Index count) {
  range.check("tabulate");
  check_finite<T>("tabulate", "the width of the range", range.upper - range.lower);
  check_at_least("tabulate", "count", count, 2);
  return Vector<T>::NullaryExpr(count, [&](Index k) {
    const T offset = (range.upper - range.lower) * from_count<T>(k) / from_count<T>(count - 1);
    return k == count - 1 ? range.upper : range.clamp(range.lower + offset);
  });
}

}  // namespace detail

/// Rows of x and f(x), at `count` evenly spaced points of a range.
template <ScalarFunction F, class T = typename F::Scalar>
Matrix<T, Eigen::Dynamic, 2> tabulate(const F& f, const Interval<std::type_identity_t<T>>& range,
                                      Index count) {
  const Vector<T> x = detail::evenly_spaced(range, count);
  Matrix<T, Eigen::Dynamic, 2> table(count, 2);
  for (Index k = 0; k < count; ++k)
    table.row(k) << x[k], detail::exp_of(detail::log_anywhere(f, x[k]));
  return table;
}

/// Rows of x, y and f(x, y), on a grid of `count` by `count` points in which y changes fastest.
template <PossibilityFunction F, class T, int Size>
Matrix<T, Eigen::Dynamic, 3> tabulate(const F& f, const Box<T, Size>& range, Index count) {
  detail::check_size("tabulate", "the box", range.size(), 2);
  detail::check_size("tabulate", "the function's point", f.mode().size(), 2);
  const Vector<T> x = detail::evenly_spaced(range.side(0), count),
                  y = detail::evenly_spaced(range.side(1), count);
  Matrix<T, Eigen::Dynamic, 3> table(count * count, 3);
  typename F::Point point = f.mode();
  for (Index k = 0; k < table.rows(); ++k) {
    point << x[k / count], y[k % count];
    table.row(k) << point[0], point[1], detail::exp_of(detail::log_anywhere(f, point));
  }
  return table;
}

}  // namespace possibility
