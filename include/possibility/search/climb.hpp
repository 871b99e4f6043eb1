#pragma once

// The way up one hill, and the evidence that its top has been reached. BFGS does the climbing.
// Where it stops, the curvature is measured afresh. On a smooth top, Newton's step must then gain
// nothing. At a kink or a cliff, where slopes prove nothing, a direct search that starts wide must
// arrive at the same value.

#include <possibility/search/direct_search.hpp>
#include <possibility/search/quasi_newton.hpp>

namespace possibility::detail {

/// Says whether a direct search confirms the peak, and moves the peak if that finds a higher one.
template <std::floating_point T>
bool confirm_directly(Evaluator<T>& f, Peak<T>& peak) {
  const Vector<T> widths = widths_at(f, peak);
  Matrix<T> axes = Matrix<T>::Zero(f.size(), (widths.array() > 0).count());
  for (Index k = 0, j = 0; k < f.size(); ++k) {
    if (widths[k] > 0) axes(k, j++) = widths[k];
  }
  if (axes.cols() < 2) {
    if (axes.cols() == 1) golden_section<T>(f, peak, axes.col(0));
    return true;
  }
  constexpr T agreement = 64;  // Both values are short of the top by a few tolerances.
  // A run that ends lower has strayed to another hill or stopped early, so the next one starts
  // closer, with more draws.
  for (const Index boost : {2, 4, 8}) {
    const Peak<T> found = Evolution<T>(f, peak.x, axes, boost).run();
    keep_higher(peak, found);
    // On a peak that is only a few numbers wide, the draws cannot tell those numbers apart.
    for (Index i = 0; i < 2 * f.size() && !f.finished(peak); ++i) {
      Vector<T> x = peak.x;
      x[i / 2] = std::nextafter(x[i / 2], i % 2 == 0 ? f.inf : -f.inf);
      keep_higher(peak, f.at(x));
    }
    if (f.finished(peak) || found.value >= peak.value - agreement * f.tolerance(peak)) return true;
    axes /= 16;
  }
  return false;
}

/// Beside a pole, each factor of 32 in distance loses about as much as the last. Beside a smooth
/// peak or a kink it loses far more, and beyond a jump nothing. Infinity is a place like any other.
template <std::floating_point T>
bool is_pole(Evaluator<T>& f, Peak<T> peak, Index k) {
  const bool escaped =
      std::abs(peak.x[k]) > f.far / 2 && !std::isfinite(f.box().upper[k] - f.box().lower[k]);
  if (escaped) peak.x[k] = std::copysign(f.far, peak.x[k]);  // Only the way back is then open.
  const auto least_fall = [&](T step) {
    T least = f.inf;
    for (const T move : {step, -step}) {
      if (peak.x[k] == (move > 0 ? f.reach().upper[k] : f.reach().lower[k])) continue;
      least =
          std::min(least, peak.value - f.at(peak.x + move * Vector<T>::Unit(f.size(), k)).value);
    }
    return least;
  };
  const T size = std::abs(peak.x[k]);
  const T unit = size < 1 / f.far / f.far ? std::max(size, resolution(T(0))) : resolution(size);
  const T first = least_fall(escaped ? size - size / 32 : 32 * unit);
  if (!(first > f.scale(peak) / 100)) return false;
  const T second = least_fall(escaped ? size - size / 1024 : 1024 * unit);
  return second - first > f.scale(peak) / 100 && second < 4 * first;
}

template <std::floating_point T>
SearchStatus judge(Evaluator<T>& f, const Peak<T>& peak, bool confirmed) {
  if (peak.value == -f.inf) {
    return f.exhausted() ? SearchStatus::out_of_budget : SearchStatus::nothing_found;
  }
  if (peak.value == f.inf) return SearchStatus::unbounded;
  if (f.exhausted()) return SearchStatus::out_of_budget;
  for (Index k = 0; k < f.size(); ++k) {
    // A function with a Hessian has no pole at a finite point.
    const bool suspect = !f.is_fixed(k) && (!f.objective().hessian || f.on_bound(peak.x, k) ||
                                            std::abs(peak.x[k]) > f.far / 2);
    if (suspect && is_pole(f, peak, k)) return SearchStatus::unbounded;
  }
  return confirmed ? SearchStatus::converged : SearchStatus::stalled;
}

/// BFGS from a frame that owes nothing to earlier steps.
template <std::floating_point T>
bool climb_from_axes(Evaluator<T>& f, Peak<T>& peak) {
  peak.frame = usual_axes(f, peak.x);
  if (!f.finished(peak)) survey(f, peak, Survey::first);
  return f.finished(peak) || quasi_newton(f, peak);
}

/// The top of the hill that `start` is on. A start that has a frame saves measuring one.
template <std::floating_point T>
Peak<T> climb(Evaluator<T>& f, const Peak<T>& start, Survey extent = Survey::conjugate) {
  Peak<T> peak = f.at(start.x);
  peak.frame = start.frame;
  bool settled =
      peak.frame.size() == 0 ? climb_from_axes(f, peak) : f.finished(peak) || quasi_newton(f, peak);
  bool confirmed = false;
  while (!f.finished(peak)) {
    const T before = peak.value;
    const auto has_gained = [&](const Peak<T>& now) {
      return now.value > before + f.tolerance(peak);
    };
    if (!peak.frame.allFinite()) peak.frame = usual_axes(f, peak.x);
    const Shape shape = survey(f, peak, extent);
    confirmed = shape != Shape::rough && settled;
    if (!confirmed && !f.finished(peak)) confirmed = confirm_directly(f, peak);
    settled = f.finished(peak) || quasi_newton(f, peak);
    if (f.finished(peak) || has_gained(peak)) continue;
    if (shape != Shape::smooth) break;
    // Columns that have grown along flat directions may no longer span the others.
    Peak<T> again{peak.x, peak.value};
    settled = climb_from_axes(f, again);
    if (!has_gained(again)) break;
    peak = std::move(again);
  }
  peak.status = judge(f, peak, confirmed);
  return peak;
}

}  // namespace possibility::detail
