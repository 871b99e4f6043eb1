#pragma once

// The profile of an objective in one coordinate: its supremum over the others. The best point is
// followed from the peak, each climb starting where the last ones point, so that a curved ridge is
// not lost and a climb takes a few steps. Needs Boost.Math (possibility::special).

#include <possibility/search/extent.hpp>

#include <optional>

namespace possibility::detail {

template <std::floating_point T>
class Ridge {
 public:
  /// Borrows the objective. The peak has a frame.
  Ridge(const Objective<T>& objective, const Box<T>& box, const Peak<T>& peak, Index coordinate,
        const SearchOptions& options)
      : f_(objective, box, with_fewer_samples(options)), box_(box), peak_(peak), k_(coordinate) {
    // Under a normal function, the other coordinates follow this one along a column of B B^T.
    const Vector<T> column = peak.frame.lazyProduct(peak.frame.row(k_).transpose());
    heading_ = column[k_] > 0 && column.allFinite() ? Vector<T>(column / column[k_])
                                                    : Vector<T>::Unit(box.size(), k_);
    width_ = width_along(heading_);
  }

  /// The profile at y.
  T value(T y) {
    const T whole = y - peak_.x[k_];
    if (whole == 0) return peak_.value;
    Peak<T> here = peak_;
    for (T distance = stride * width_; distance < std::abs(whole) && here.value > -f_.inf;) {
      here = follow(here, peak_.x[k_] + std::copysign(distance, whole));
      // Where the possibility has underflowed, the strides may grow.
      distance *=
          std::exp(here.value - peak_.value) > 0 ? stride : std::max(stride, distance / width_);
    }
    return explored(follow(here, y)).value;
  }

  /// The end of the cut at `level`, upwards for a `sign` of 1 and downwards for -1. Empty if the
  /// profile drops to minus infinity before it crosses the level, since climbs cannot tell where.
  std::optional<T> end(T level, T sign) {
    const Level<T> edge(peak_.value, level);
    const T origin = peak_.x[k_], bound = (sign > 0 ? box_.upper : box_.lower)[k_];
    Peak<T> inner = peak_;
    T distance = overshoot * std::numbers::sqrt2_v<T> * edge.root_depth() * width_;
    while (inner.x[k_] != bound) {
      distance = std::max(distance, 4 * resolution(origin));
      if (distance > f_.far) return bound;
      // A bound is approached in stages, as the function is often 0 on it.
      T y = origin + sign * distance;
      if (sign * (y - bound) >= 0) {
        y = bound - (bound - inner.x[k_]) / 16;
        if (std::abs(y - bound) <= epsilon<T>() * std::abs(origin - bound) || y == inner.x[k_])
          y = bound;
      }
      Peak<T> outer = follow(inner, y);
      if (outer.value == -f_.inf) return std::nullopt;
      if (edge.margin(outer.value) < 0) {
        // Climbs from afar can fail, so the crossing is confirmed from its near side.
        const T crossed = cross(edge, inner, outer);
        outer =
            explored(inner.value <= level + f_.visible(peak_) ? inner : follow(inner, outer.x[k_]));
        if (outer.value <= level + f_.visible(peak_)) return crossed;
      } else if (has_levelled_off(inner, outer)) {
        return bound;
      }
      inner = std::move(outer);
      const T reached = edge.root_depth() - edge.margin(inner.value);
      distance = std::abs(inner.x[k_] - origin) *
                 std::clamp(overshoot * edge.root_depth() / reached, T(1.25), stride);
    }
    return bound;
  }

 private:
  static constexpr T stride = 4;
  static constexpr T overshoot = T(1.05);  ///< aims past the level, so that the step brackets it

  /// Each value of the profile looks for other ridges, and there are many values to a cut.
  static SearchOptions with_fewer_samples(SearchOptions options) {
    options.samples = (options.samples + 7) / 8;
    return options;
  }

  /// How far coordinate k goes along `direction` before the value has fallen by about 1/2.
  T width_along(const Vector<T>& direction) {
    f_.set_box(box_);
    const T usual = f_.usual_length(peak_.x, k_), guess = peak_.frame.row(k_).stableNorm();
    const T length = guess > 0 && guess < usual ? guess : usual;
    return std::min(widths_along<T>(f_, peak_, direction * length)(k_, 0),
                    box_.upper[k_] - box_.lower[k_]);
  }

  /// Whether the profile, far out, has stopped falling by more than the rounding of its point
  /// shows.
  bool has_levelled_off(const Peak<T>& inner, const Peak<T>& outer) {
    constexpr T far_out = 256;
    if (std::abs(outer.x[k_] - peak_.x[k_]) < far_out * (width_ + std::abs(peak_.x[k_])))
      return false;
    const T across = width_along(Vector<T>::Unit(box_.size(), k_));
    return inner.value - outer.value <=
           16 * (f_.tolerance(peak_) + resolution(outer.x[k_]) / across);
  }

  void fix_coordinate(T y) {
    Box<T> slice = box_;
    slice.lower[k_] = slice.upper[k_] = y;
    f_.set_box(slice);
  }

  /// The best point with coordinate y, by a climb from the ridge's point `from`.
  Peak<T> follow(const Peak<T>& from, T y) {
    fix_coordinate(y);
    Peak<T> found = f_.at(from.x + heading_ * (y - from.x[k_]));
    if (!(found.value > from.value - 1)) keep_higher(found, f_.at(from.x));
    found.frame = from.frame;
    // On a smooth objective BFGS seldom stops short, and `explored` would catch it.
    if (!f_.objective().hessian || f_.finished(found) || !quasi_newton(f_, found)) {
      found = climb(f_, found, Survey::lengths);
    }
    if (found.value == -f_.inf) found = explored(found);
    check_budget("marginal", f_);
    // Over a short step, the errors of the two climbs would swamp the direction.
    if (found.value > -f_.inf && std::abs(y - from.x[k_]) > width_ / 16) {
      heading_ = (found.x - from.x) / (y - from.x[k_]);
    }
    return found;
  }

  /// The best point in the slice of a point of the ridge. The frame that was handed along the ridge
  /// may have collapsed on the way, so this search starts without it.
  Peak<T> explored(const Peak<T>& point) {
    fix_coordinate(point.x[k_]);
    Peak<T> found = find_peaks<T>(f_, {{point.x}}).front();
    check_budget("marginal", f_);
    return found;
  }

  /// Where the profile meets the level. The two points close in on that from its two sides.
  T cross(const Level<T>& edge, Peak<T>& inner, Peak<T>& outer) {
    const T start = inner.x[k_], length = outer.x[k_] - start;
    const auto value_at = [&](T share) {
      const T y = start + share * length;
      const bool nearer_inside = std::abs(y - inner.x[k_]) <= std::abs(y - outer.x[k_]);
      const bool trusted = edge.margin(outer.value) > -edge.root_depth();
      Peak<T> found = follow(nearer_inside || !trusted ? inner : outer, y);
      return ((edge.margin(found.value) >= 0 ? inner : outer) = std::move(found)).value;
    };
    return start + edge.crossing(value_at, inner.value, outer.value) * length;
  }

  Evaluator<T> f_;
  Box<T> box_;
  Peak<T> peak_;
  Index k_;
  Vector<T> heading_;  ///< how the best point moves with coordinate k
  T width_;
};

}  // namespace possibility::detail
