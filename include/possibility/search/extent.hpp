#pragma once

// How far a map reaches over the points where an objective is above a level: the end of a cut of
// the map's image. Needs Boost.Math (possibility::special).

#include <possibility/detail/function_ref.hpp>
#include <possibility/search/multistart.hpp>

#include <boost/math/tools/toms748_solve.hpp>

namespace possibility::detail {

/// The highest peak, for a result that carries no status. If it is unbounded its value is infinite.
template <std::floating_point T>
Peak<T> highest_peak(const char* where, Evaluator<T>& f, const std::vector<Peak<T>>& starts,
                     const Exploration<T>& exploration = {}) {
  Peak<T> peak = find_peaks(f, starts, exploration).front();
  if (peak.status == SearchStatus::unbounded) {
    peak.value = f.inf;
  } else {
    check_budget(where, f);
  }
  return peak;
}

/// A level below a peak. Its margin, sqrt(depth) - sqrt(fall), is linear in the distance from a
/// quadratic peak, so that interpolation finds the crossing in a few steps.
template <std::floating_point T>
class Level {
 public:
  Level(T top, T level)
      : top_(top),
        noise_(8 * epsilon<T>() * (1 + std::abs(top))),
        root_depth_(std::sqrt(std::max(top - level, noise_))) {}

  [[nodiscard]] T root_depth() const { return root_depth_; }

  /// At least 0 exactly when `value` is in the cut.
  [[nodiscard]] T margin(T value) const {
    const T lowest = -root_depth_ / std::sqrt(epsilon<T>());
    return std::isnan(value)
               ? lowest
               : std::max(lowest, root_depth_ - std::sqrt(std::max(top_ - value, T(0))));
  }

  /// Where `value_at` crosses the level, between 0, which is in the cut, and 1, which is not. It is
  /// the last share found inside, unless one meets the level to within the rounding of the values.
  [[nodiscard]] T crossing(FunctionRef<T(T)> value_at, T inner, T outer) const {
    const T enough = root_depth_ * root_depth_ > 1024 * noise_ ? noise_ / root_depth_ : -1;
    const auto side = [&](T value) {
      const T excess = margin(value);
      if (std::abs(excess) <= enough) return T(0);
      return excess == 0 ? (std::numeric_limits<T>::min)() : excess;
    };
    const auto close = [](T a, T b) {
      return b - a <= 16 * epsilon<T>() * b + epsilon<T>() * epsilon<T>();
    };
    std::uintmax_t trials = 4 * std::numeric_limits<T>::digits;
    return boost::math::tools::toms748_solve([&](T share) { return side(value_at(share)); }, T(0),
                                             T(1), side(inner), side(outer), close, trials)
        .first;
  }

 private:
  T top_;
  T noise_;
  T root_depth_;
};

/// The supremum of `map` over the points of `box` where `objective` is at least `level`. A trial
/// point outside that set is drawn back towards the `peak`, whose frame must be `widths_along` one.
template <std::floating_point T>
T greatest_in_cut(const Objective<T>& objective, const Box<T>& box, const Peak<T>& peak, T level,
                  FunctionRef<T(const Vector<T>&)> map, SearchOptions options) {
  const Level<T> edge(peak.value, level);
  const auto in_cut = [&](const Vector<T>& x) -> Vector<T> {
    const T value = objective.value(x);
    if (edge.margin(value) >= 0) return x;
    const auto on_the_way = [&](T share) -> Vector<T> { return peak.x + share * (x - peak.x); };
    const auto value_at = [&](T share) { return objective.value(on_the_way(share)); };
    return on_the_way(edge.crossing(value_at, peak.value, value));
  };
  Objective<T> drawn_back{[&](const Vector<T>& x) { return map(in_cut(x)); }};

  // For a normal function and a linear map, the answer lies along the map's slope in the frame.
  const auto map_near = [&](const Vector<T>& step) {
    return map((peak.x + step).cwiseMax(box.lower).cwiseMin(box.upper));
  };
  const T radius = std::numbers::sqrt2_v<T> * edge.root_depth(), centre = map(peak.x);
  Vector<T> slopes(box.size());
  T spread = 0;
  for (Index j = 0; j < box.size(); ++j) {
    const Vector<T> step = peak.frame.col(j) / 16;
    const T ahead = 16 * (map_near(step) - centre), behind = 16 * (map_near(-step) - centre);
    slopes[j] = std::isfinite(ahead - behind) ? (ahead - behind) / 2 : 0;
    if (std::isfinite(ahead - behind))
      spread = std::max({spread, std::abs(ahead), std::abs(behind)});
  }
  Peak<T> start{peak.x};
  if (const T steepness = slopes.stableNorm(); steepness > 0) {
    start.x += peak.frame.lazyProduct(slopes) * (T(1.25) * radius / steepness);
    start.frame = peak.frame * std::sqrt(radius / steepness);
  }
  // The rounding of a large objective blurs the edge of its cut.
  drawn_back.scale = spread * (1 + std::abs(peak.value) / 64);
  options.samples = (options.samples + 3) / 4;  // Each takes a root.
  Evaluator<T> f(drawn_back, box, options);
  constexpr Index most_to_conjugate = 12;  // Each value takes a root, and conjugating takes n^2.
  const Vector<T> widths = peak.frame.rowwise().norm() * radius;
  const Survey extent = box.size() > most_to_conjugate ? Survey::lengths : Survey::conjugate;
  const Exploration<T> exploration{.widths = widths, .extent = extent};
  Peak<T> best = highest_peak<T>("cut", f, {start}, exploration);
  // From outside the cut, a climb sees only its edge, and not that the map may rise inwards.
  if (std::isfinite(best.value)) {
    const Peak<T> within = f.at(peak.x + T(0.999) * (in_cut(best.x) - peak.x));
    if (within.value > best.value + f.tolerance(best))
      best = highest_peak<T>("cut", f, {within}, exploration);
  }
  // Where a width is below the rounding of the point, only that rounding can have ended the cut.
  const T horizon = 1 / (1024 * epsilon<T>());
  const bool endless = best.value - centre > spread * std::sqrt(horizon) &&
                       ((in_cut(best.x) - peak.x).array().abs() > horizon * widths.array()).any();
  return endless ? f.inf : std::max(centre, best.value);
}

}  // namespace possibility::detail
