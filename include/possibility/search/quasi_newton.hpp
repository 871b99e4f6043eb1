#pragma once

// BFGS on a box, with the inverse curvature kept as the peak's frame. Differences are taken along
// the frame's columns, so they are as accurate in a narrow valley as on a round hill. The line
// search is inexact and never insists on a small slope, which lets BFGS follow a kinked ridge.

#include <possibility/search/frame.hpp>

namespace possibility::detail {

/// The slopes along the last `count` columns of the frame.
template <std::floating_point T>
Vector<T> slopes_at(Evaluator<T>& f, const Peak<T>& peak, Index count) {
  const auto columns = peak.frame.rightCols(count);
  if (f.objective().gradient && count > 0) {
    const Vector<T> gradient = f.objective().gradient(peak.x);
    if (gradient.allFinite()) return columns.transpose().lazyProduct(gradient);
  }
  // This step changes a quadratic by a thousand roundings, and seldom straddles a kink.
  const T usual = 32 * std::sqrt(f.noise(peak));
  Vector<T> slopes(count), direction;
  for (Index j = 0; j < count; ++j) {
    direction = columns.col(j);
    const T step = std::max(usual, 64 * least_step(peak.x, direction));
    T rise = 0, run = 0;
    for (const T side : {step, -step}) {
      const auto x = (peak.x + side * direction).array();
      if (!(x >= f.reach().lower.array() && x <= f.reach().upper.array()).all()) continue;
      const T change = f.at(x.matrix()).value - peak.value;
      if (!std::isfinite(change)) continue;
      rise += side > 0 ? change : -change;
      run += step;
    }
    slopes[j] = run > 0 ? rise / run : 0;
  }
  return slopes;
}

template <std::floating_point T>
struct LineStep {
  Peak<T> point;
  T length = 0;  ///< in units of the direction; 0 if nothing was gained
};

/// A step along `direction`, bent by the box, whose gain is neither a negligible share nor nearly
/// all of what the `slope` promises: Goldstein's conditions.
template <std::floating_point T>
LineStep<T> line_search(Evaluator<T>& f, const Peak<T>& from, const Vector<T>& direction, T slope) {
  constexpr T least_share = T(0.05), most_share = T(0.9);
  constexpr int most_halvings = 12;
  LineStep<T> best{{from.x, from.value}};
  T too_long = f.inf, t = 1;
  for (int halvings = 0; halvings < most_halvings && !f.finished(best.point);) {
    Peak<T> trial = f.at(from.x + t * direction);
    const T share = (trial.value - from.value) / (t * slope);
    const bool bent = trial.x != from.x + t * direction;
    if (trial.value > best.point.value && (bent || share >= least_share)) {
      best = {std::move(trial), t};
      if (!bent && share <= most_share) break;
    } else if (bent && best.length > 0) {
      break;
    } else {
      too_long = t;
    }
    if (too_long == f.inf) {
      t *= 4;
    } else if (best.length > 0) {
      t = (best.length + too_long) / 2;
      ++halvings;
    } else {
      t *= std::clamp(1 / (2 * (1 - share)), T(0.1), T(0.5));  // the top of the parabola
      if (!(t * slope > f.noise(from))) break;
    }
  }
  return best;
}

/// Climbs on the face of the box that the point is on, or reaches, until no step gains. Gives false
/// if it breaks off first, since it is only creeping.
template <std::floating_point T>
bool quasi_newton(Evaluator<T>& f, Peak<T>& peak) {
  Index free = f.size() - align_with_face(f, peak);
  Vector<T> slopes = slopes_at(f, peak, free);
  const Index most_steps = 100 * (f.size() + 2);
  for (Index steps = 0, idle = 0; idle < 2 && free > 0 && !f.finished(peak); ++steps) {
    if (steps == most_steps) return false;
    const T promise = slopes.squaredNorm(), noise = f.noise(peak);
    const Vector<T> direction = peak.frame.rightCols(free).lazyProduct(slopes);
    if (!(promise < f.inf && direction.allFinite())) break;
    if (promise <= noise) {
      // The values can no longer judge a step, but an exact gradient still improves the point.
      const Peak<T> last = f.at(peak.x + direction);
      const bool local = (direction.array().abs() <= (1 + peak.x.array().abs()) / 1024).all();
      if (local && last.value >= peak.value - (f.objective().gradient ? noise : 0)) {
        peak.x = last.x;
        peak.value = last.value;
      }
      break;
    }
    const LineStep<T> step = line_search(f, peak, direction, promise);
    if (step.length == 0) break;
    idle = step.point.value > peak.value + noise ? 0 : idle + 1;
    keep_higher(peak, step.point);
    if (f.finished(peak)) break;

    Index held = 0;
    for (Index k = 0; k < f.size(); ++k) held += f.on_bound(peak.x, k) ? 1 : 0;
    if (held != f.size() - free) {
      free = f.size() - align_with_face(f, peak);
      slopes = slopes_at(f, peak, free);
      continue;
    }
    // In the frame the old inverse curvature is I, and the new one is M M^T with M = I + s w^T.
    const Vector<T> s = step.length * slopes, next = slopes_at(f, peak, free), y = slopes - next;
    slopes = next;
    if (const T curvature = s.dot(y); curvature > 0) {
      const Vector<T> w = s / (std::sqrt(curvature) * s.stableNorm()) - y / curvature;
      if (!w.allFinite()) break;
      peak.frame.rightCols(free) += (step.length * direction).eval().lazyProduct(w.transpose());
      slopes += w * s.dot(next);
    }
  }
  return true;
}

}  // namespace possibility::detail
