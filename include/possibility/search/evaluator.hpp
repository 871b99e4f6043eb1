#pragma once

#include <possibility/search/objective.hpp>

#include <algorithm>
#include <random>

namespace possibility::detail {

/// An objective on a box, as the optimisers see it: it keeps points inside the box, counts them
/// against the budget, and says which differences of value mean something. It borrows the
/// objective.
template <std::floating_point T>
class Evaluator {
 public:
  static constexpr T inf = std::numeric_limits<T>::infinity();
  /// Stands for infinity, with room to be squared.
  static constexpr T far = std::same_as<T, float> ? T(1e15) : T(1e100);

  Evaluator(const Objective<T>& objective, const Box<T>& box, const SearchOptions& options)
      : objective_(objective), options_(options), random_(options.seed), scale_(objective.scale) {
    check_at_least("SearchOptions", "samples", options.samples, 0);
    check_at_least("SearchOptions", "restarts", options.restarts, 0);
    check_at_least("SearchOptions", "max_evaluations", options.max_evaluations, 1);
    set_box(box);
  }

  void set_box(const Box<T>& box) {
    box_ = box;
    reach_ = {box.lower.cwiseMax(-far).cwiseMin(box.upper),
              box.upper.cwiseMin(far).cwiseMax(box.lower)};
  }

  [[nodiscard]] const Objective<T>& objective() const { return objective_; }
  [[nodiscard]] const SearchOptions& options() const { return options_; }
  [[nodiscard]] const Box<T>& box() const { return box_; }
  /// The box, with `far` for infinity.
  [[nodiscard]] const Box<T>& reach() const { return reach_; }
  [[nodiscard]] Index size() const { return box_.size(); }
  [[nodiscard]] Index evaluations() const { return evaluations_; }
  [[nodiscard]] bool exhausted() const { return evaluations_ >= options_.max_evaluations; }
  [[nodiscard]] bool finished(const Peak<T>& peak) const {
    return !std::isfinite(peak.value) || exhausted();
  }

  [[nodiscard]] bool is_fixed(Index k) const { return box_.lower[k] == box_.upper[k]; }
  [[nodiscard]] bool on_bound(const Vector<T>& x, Index k) const {
    return x[k] == reach_.lower[k] || x[k] == reach_.upper[k];
  }

  /// The nearest point in the box.
  template <class Derived>
  [[nodiscard]] Vector<T> inside(const Eigen::MatrixBase<Derived>& x) const {
    return x.cwiseMax(reach_.lower).cwiseMin(reach_.upper);
  }

  /// That point, and its value.
  template <class Derived>
  Peak<T> at(const Eigen::MatrixBase<Derived>& x) {
    Peak<T> point{inside(x), -inf};
    ++evaluations_;
    if (point.x.hasNaN()) return point;
    if (const T value = objective_.value(point.x); !std::isnan(value)) point.value = value;
    return point;
  }

  /// A length for coordinate k when nothing else is known.
  [[nodiscard]] T usual_length(const Vector<T>& x, Index k) const {
    return std::min(1 + std::abs(x[k]), box_.upper[k] - box_.lower[k]);
  }

  /// A change in the value that counts as large. Unless the objective states it, it is the largest
  /// change over a short step from the first point that asks, and at most 1.
  T scale(const Peak<T>& from) {
    if (scale_ > 0) return scale_;
    for (Index i = 0; i < 2 * size(); ++i) {
      const T step = usual_length(from.x, i / 2) / (i % 2 == 0 ? 8 : -8);
      const T change =
          std::abs(at(from.x + step * Vector<T>::Unit(size(), i / 2)).value - from.value);
      if (change < inf) scale_ = std::max(scale_, change);
    }
    return scale_ = scale_ > 0 ? std::min(scale_, T(1)) : T(1);
  }

  /// The rounding error of values near this point's.
  T noise(const Peak<T>& peak) { return 4 * epsilon<T>() * magnitude(peak); }
  /// A gain that is too small to search for: epsilon to the power 3/4.
  T tolerance(const Peak<T>& peak) { return visible(peak) * std::sqrt(std::sqrt(epsilon<T>())); }
  /// A change that keeps half of its digits, and is still local.
  T visible(const Peak<T>& peak) { return std::sqrt(epsilon<T>()) * magnitude(peak); }

  /// From [0, 1).
  T uniform() { return static_cast<T>(std::ldexp(static_cast<double>(random_() >> 40), -24)); }
  Vector<T> normal(Index size) {
    return Vector<T>::NullaryExpr(size, [this] { return static_cast<T>(normal_(random_)); });
  }

 private:
  T magnitude(const Peak<T>& peak) { return scale(peak) + std::abs(peak.value); }

  const Objective<T>& objective_;
  SearchOptions options_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  T scale_;
  Box<T> box_;
  Box<T> reach_;
  Index evaluations_ = 0;
};

/// The distance from x to the next number, roughly.
template <std::floating_point T>
T resolution(T x) {
  return std::max(epsilon<T>() * std::abs(x), std::numeric_limits<T>::denorm_min());
}

/// The least t for which x + t direction is not x, roughly.
template <std::floating_point T>
T least_step(const Vector<T>& x, const Vector<T>& direction) {
  T least = Evaluator<T>::inf;
  for (Index k = 0; k < x.size(); ++k) {
    const T unit = std::max(resolution(x[k]), (std::numeric_limits<T>::min)());
    if (direction[k] != 0) least = std::min(least, unit / std::abs(direction[k]));
  }
  return least;
}

/// Moves `peak` to `point` if that is higher, and keeps its frame.
template <std::floating_point T>
void keep_higher(Peak<T>& peak, const Peak<T>& point) {
  if (point.value <= peak.value) return;
  peak.x = point.x;
  peak.value = point.value;
}

}  // namespace possibility::detail
