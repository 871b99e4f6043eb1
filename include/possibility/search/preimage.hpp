#pragma once

// The supremum of a function over the points that a map sends into a target. Each trial point is
// first moved into that set, so the search has no constraint, and every value that it reports is
// taken inside the set.

#include <possibility/search/multistart.hpp>

#include <optional>

namespace possibility::detail {

template <std::floating_point T>
using VectorMap = std::function<Vector<T>(const Vector<T>&)>;

/// Moves a point of a box until its image is in another box, by Newton's least steps.
template <std::floating_point T>
class Projection {
 public:
  /// Steps are measured in `widths`, and each output in how far it moves over them from `centre`.
  /// The map is borrowed.
  Projection(const VectorMap<T>& map, Box<T> box, const Vector<T>& centre, Vector<T> widths)
      : map_(map), box_(std::move(box)), widths_(std::move(widths)) {
    const Vector<T> image = map_(centre);
    units_ = Vector<T>::Zero(image.size());
    // The steps lean off the axes, along all of which a map such as x y can be constant.
    for (Index k = 0; k < 2 * widths_.size(); ++k) {
      Vector<T> step = widths_ / 3;
      step[k / 2] = widths_[k / 2];
      const Vector<T> change =
          (map_(inside(centre + (k % 2 == 0 ? 1 : -1) * step)) - image).cwiseAbs();
      units_ = (change.array() < infinity<T>()).select(units_.cwiseMax(change), units_);
    }
    units_ = (units_.array() > 0).select(units_, T(1));
  }

  /// By how much output k may miss a target at y, since the map itself is rounded.
  [[nodiscard]] T tolerance(Index k, T y) const {
    return std::pow(epsilon<T>(), T(0.75)) * units_[k] + 4 * epsilon<T>() * std::abs(y);
  }

  /// Empty if Newton's method does not reach the target from x.
  [[nodiscard]] std::optional<Vector<T>> operator()(Vector<T> x, const Box<T>& target) const {
    constexpr int most_steps = 100, most_slow_steps = 4, most_shortenings = 16;
    Vector<T> y = map_(x);
    if (!y.allFinite()) return std::nullopt;
    T miss = residual(y, target).norm();
    Matrix<T> slopes;
    bool fresh = true;  // The Jacobian is kept for as long as its steps gain a digit.
    for (int steps = 0, slow = 0;
         miss > epsilon<T>() && steps < most_steps && slow < most_slow_steps; ++steps) {
      if (fresh) slopes = jacobian(x);
      Vector<T> step = newton_step(slopes, x, y, target);
      const T before = miss;
      for (int i = 0; i < (fresh ? most_shortenings : 1) && miss == before; ++i, step /= 4) {
        Vector<T> next = inside(x + step);
        if (next == x || !next.allFinite()) break;
        Vector<T> image = map_(next);
        if (const T distance = residual(image, target).norm(); distance < miss) {
          x = std::move(next);
          y = std::move(image);
          miss = distance;
        }
      }
      if (miss == before && (fresh || is_near(y, target))) break;
      if (fresh && miss > T(0.9) * before) ++slow;
      fresh = miss > before / 10;
    }
    return is_near(y, target) ? std::optional(std::move(x)) : std::nullopt;
  }

 private:
  [[nodiscard]] Vector<T> inside(const Vector<T>& x) const {
    return x.cwiseMax(box_.lower).cwiseMin(box_.upper);
  }

  [[nodiscard]] Vector<T> residual(const Vector<T>& y, const Box<T>& target) const {
    return (y.cwiseMax(target.lower).cwiseMin(target.upper) - y).cwiseQuotient(units_);
  }

  [[nodiscard]] bool is_near(const Vector<T>& y, const Box<T>& target) const {
    for (Index k = 0; k < y.size(); ++k) {
      if (!(std::abs(target.side(k).clamp(y[k]) - y[k]) <= tolerance(k, y[k]))) return false;
    }
    return true;
  }

  /// In the units of the outputs and the widths of the inputs.
  [[nodiscard]] Matrix<T> jacobian(Vector<T> x) const {
    Matrix<T> slopes = Matrix<T>::Zero(units_.size(), x.size());
    for (Index k = 0; k < x.size(); ++k) {
      const T here = x[k], step = std::cbrt(epsilon<T>()) * widths_[k] + 1024 * resolution(here);
      const T ahead = x[k] = box_.side(k).clamp(here + step);
      Vector<T> rise = map_(x);
      const T behind = x[k] = box_.side(k).clamp(here - step);
      rise -= map_(x);
      x[k] = here;
      if (ahead > behind && rise.allFinite()) {
        slopes.col(k) = rise.cwiseQuotient(units_) * (widths_[k] / (ahead - behind));
      }
    }
    return slopes;
  }

  /// Outputs that are well inside the target are free, and inputs stay on bounds that they press
  /// on.
  [[nodiscard]] Vector<T> newton_step(Matrix<T> slopes, const Vector<T>& x, const Vector<T>& y,
                                      const Box<T>& target) const {
    for (Index k = 0; k < y.size(); ++k) {
      const T depth = std::min(y[k] - target.lower[k], target.upper[k] - y[k]);
      if (depth > tolerance(k, y[k])) slopes.row(k).setZero();
    }
    while (true) {
      Matrix<T> gram = slopes.lazyProduct(slopes.transpose());
      for (Index k = 0; k < y.size(); ++k) {
        gram(k, k) = gram(k, k) > 0 ? gram(k, k) * (1 + 1024 * epsilon<T>()) : 1;
      }
      const Vector<T> weights = Eigen::LLT<Eigen::Ref<Matrix<T>>>(gram).solve(residual(y, target));
      Vector<T> step = slopes.transpose().lazyProduct(weights).cwiseProduct(widths_);
      bool pressing = false;
      for (Index k = 0; k < x.size(); ++k) {
        if (!(step[k] > 0 && x[k] == box_.upper[k]) && !(step[k] < 0 && x[k] == box_.lower[k]))
          continue;
        slopes.col(k).setZero();
        pressing = true;
      }
      if (!pressing) return step;
    }
  }

  const VectorMap<T>& map_;
  Box<T> box_;
  Vector<T> widths_;
  Vector<T> units_;
};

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
  const Projection<T> project(map, free.reach(), top.x, widths);
  Box<T> aim = target;
  for (Index k = 0; k < aim.size() && faces == Faces::excluded; ++k) {
    if (is_finite(aim.lower[k])) aim.lower[k] += project.tolerance(k, aim.lower[k]);
    if (is_finite(aim.upper[k])) aim.upper[k] -= project.tolerance(k, aim.upper[k]);
  }
  const auto entered = [&](const Vector<T>& x) {
    return is_inside(x) ? x : project(x, aim).value_or(x);
  };
  std::vector<Peak<T>> starts;
  starts.reserve(peaks.size());
  for (const Peak<T>& peak : peaks) starts.push_back({entered(free.inside(peak.x))});
  // With one output the best point is on the face that is nearest to the peak, and with several it
  // often is. Aiming at those faces from both sides keeps the function smooth there.
  Box<T> nearest_faces = aim;
  const Vector<T> at_peak = map(top.x);
  for (Index k = 0; k < aim.size(); ++k) {
    const T face = aim.side(k).clamp(at_peak[k]);
    if (face != at_peak[k] && is_finite(face))
      nearest_faces.lower[k] = nearest_faces.upper[k] = face;
  }

  Peak<T> best{top.x, -infinity<T>()};
  const auto value_at = [&](const Vector<T>& x) {
    const Peak<T> point = free.at(x);
    keep_higher(best, point);
    return point.value;
  };
  const auto value_moved_to = [&](const Box<T>& goal, const Vector<T>& x) {
    const std::optional<Vector<T>> moved = project(x, goal);
    if (!moved || (faces == Faces::excluded && !is_inside(*moved))) return -infinity<T>();
    // A pull towards the set leaves its supremum alone, and gives it a single maximiser.
    const T distance =
        (widths.array() > 0).select((*moved - x).cwiseQuotient(widths), T(0)).squaredNorm();
    return value_at(*moved) - distance / 2;
  };
  const bool one_goal = aim.size() == 1 || aim.lower == aim.upper;
  const Objective<T> projected{[&](const Vector<T>& x) {
    const T on_faces = value_moved_to(nearest_faces, x);
    if (aim.lower == aim.upper && on_faces > -infinity<T>()) return on_faces;
    if (is_inside(x)) return std::max(on_faces, value_at(x));
    return one_goal ? on_faces : std::max(on_faces, value_moved_to(aim, x));
  }};
  Evaluator<T> f(projected, box, options);
  const Peak<T> found = find_peaks<T>(f, starts, {.widths = widths, .improve = entered}).front();
  return {best.value, best.x, found.status, f.evaluations()};
}

}  // namespace possibility::detail
