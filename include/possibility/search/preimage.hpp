#pragma once

// The supremum of a function over the points that a map sends into a target. Each trial point is
// first moved into that set, so the search has no constraint, and every value that it reports is
// taken inside the set.

#include <possibility/search/multistart.hpp>
#include <possibility/search/projection.hpp>

namespace possibility::detail {

/// Whether a target has its faces. An open one must be entered, where a closed one is touched.
enum class Faces { included, excluded };

/// The supremum of `objective` on `box` where `map` is in `target`. `peaks` are the objective's.
template <std::floating_point T>
Estimate<T, Vector<T>> search_preimage(const Objective<T>& objective, const Box<T>& box,
                                       const std::vector<Peak<T>>& peaks, const VectorMap<T>& map,
                                       const Box<T>& target, Faces faces,
                                       const SearchOptions& options) {
  const auto is_inside = [&](const Vector<T>& x) {
    const Vector<T> y = map(x);
    check_size("the map", "its value", y.size(), target.size());
    if (faces == Faces::included) return target.contains(y);
    // An infinite value is beyond every finite face.
    return ((y.array() > target.lower.array() || y.array() == -infinity<T>()) &&
            (y.array() < target.upper.array() || y.array() == infinity<T>()))
               .all() &&
           target.contains(y);
  };
  Evaluator<T> free(objective, box, options);
  const Peak<T> top = free.at(peaks.front().x);
  if (is_inside(top.x)) return {top.value, top.x, SearchStatus::converged, 1};

  const Vector<T> widths = widths_at(free, top);
  const Projection<T> project(map, free.reach(), widths);
  Box<T> aim = target;
  if (faces == Faces::excluded) {
    const Vector<T> margins = project.margins(project(top.x, target).value_or(top.x));
    if (margins.allFinite()) aim = {target.lower + margins, target.upper - margins};
  }
  // With one output, the best point is on the face that is nearest to the peak. Aiming at that from
  // both sides keeps the function smooth there.
  if (aim.size() == 1) {
    const T face = aim.side(0).clamp(map(top.x)[0]);
    if (is_finite(face)) aim.lower[0] = aim.upper[0] = face;
  }
  const auto entered = [&](const Vector<T>& x) {
    return is_inside(x) ? x : project(x, aim).value_or(x);
  };
  std::vector<Peak<T>> starts;
  starts.reserve(peaks.size());
  for (const Peak<T>& peak : peaks) starts.push_back({entered(free.inside(peak.x))});

  Peak<T> best{top.x, -infinity<T>()};
  const auto value_at = [&](const Vector<T>& x) {
    const Peak<T> point = free.at(x);
    keep_higher(best, point);
    return point.value;
  };
  const Objective<T> projected{[&](const Vector<T>& x) {
    const T here = is_inside(x) ? value_at(x) : -infinity<T>();
    const std::optional<Vector<T>> moved = project(x, aim);
    if (!moved || (*moved == x && here > -infinity<T>())) return here;
    if (faces == Faces::excluded && !is_inside(*moved)) return here;
    // A pull towards the set leaves its supremum alone, and gives it a single maximiser.
    const T distance =
        (widths.array() > 0).select((*moved - x).cwiseQuotient(widths), T(0)).squaredNorm();
    return std::max(here, value_at(*moved) - distance / 2);
  }};
  Evaluator<T> f(projected, box, options);
  Peak<T> found = find_peaks<T>(f, starts, {.widths = widths, .improve = entered}).front();
  // A peak that is outside the set, and so below its own projection, is the projection's doing.
  while (found.status == SearchStatus::converged && best.value > found.value + f.tolerance(found)) {
    found = climb<T>(f, {best.x});
  }
  return {best.value, best.x, found.status, f.evaluations()};
}

}  // namespace possibility::detail
