#pragma once

// A condition on the points over which a supremum is enclosed, and what it says about one box.

#include <possibility/search/interval_extension.hpp>

#include <optional>

namespace possibility::detail {

/// That `map` has a value in `target` or, if `negated`, that it has none there.
template <class T, int Size>
struct Constraint {
  IntervalExtension<T, Size> map;
  Interval<T> target;
  bool negated = false;

  [[nodiscard]] bool holds_throughout(const IntervalNumber<T>& y) const {
    return negated ? is_outside(y) : is_inside(y);
  }
  [[nodiscard]] bool fails_throughout(const IntervalNumber<T>& y) const {
    return negated ? is_inside(y) : is_outside(y);
  }

 private:
  [[nodiscard]] bool is_inside(const IntervalNumber<T>& y) const {
    return y.defined && y.lower >= target.lower && y.upper <= target.upper;
  }
  [[nodiscard]] bool is_outside(const IntervalNumber<T>& y) const {
    return !(y.upper >= target.lower && y.lower <= target.upper);
  }
};

/// A constraint whose boundary may pass through a box.
template <class T, int Size>
class ActiveConstraint {
 public:
  using Number = IntervalNumber<T>;
  using Sides = IntervalVector<T, Size>;

  /// `slopes` are the map's over the box, and `at_centre` is its value at the box's centre.
  ActiveConstraint(const Constraint<T, Size>& constraint, ValueAndGradient<Number, Size> slopes,
                   const Number& at_centre)
      : constraint_(&constraint), slopes_(std::move(slopes)), at_centre_(at_centre) {
    const Interval<T>& target = constraint.target;
    if (slopes_.value.lower < target.lower) (constraint.negated ? ceiling_ : floor_) = target.lower;
    if (slopes_.value.upper > target.upper) (constraint.negated ? floor_ : ceiling_) = target.upper;
  }

  [[nodiscard]] const Constraint<T, Size>& constraint() const { return *constraint_; }
  [[nodiscard]] const Sides& gradient() const { return slopes_.gradient; }
  [[nodiscard]] bool holds_at_centre() const { return constraint_->holds_throughout(at_centre_); }

  /// Whether a point that meets it still does after moving along coordinate k, up (1) or down (-1).
  [[nodiscard]] bool allows(Index k, int direction) const {
    const Number slope = direction > 0 ? gradient()[k] : -gradient()[k];
    return slopes_.value.defined && (!floor_ || slope.lower >= 0) &&
           (!ceiling_ || slope.upper <= 0);
  }

  /// Adds to a function's `value` at the centre, and to its `slopes`, a multiple of the distance
  /// past the boundary that is never negative where the constraint holds. The sum bounds the
  /// function there, and with Lagrange's multiplier it is level along the boundary's normal. We
  /// take the multiplier that is best for the linearised problem: one that levels a coordinate.
  void relax(Number& value, Sides& slopes, const Sides& box) const {
    if (constraint_->negated && floor_ && ceiling_) return;
    T best = 0, least = linearised_bound(0, 0, slopes, box);
    for (Index k = 0; k < box.size(); ++k) {
      const T multiplier = -middle(slopes[k]) / middle(gradient()[k]);
      const std::optional<T>& edge = multiplier > 0 ? floor_ : ceiling_;
      if (!is_finite(multiplier) || !edge) continue;
      const T bound = linearised_bound(multiplier, *edge, slopes, box);
      if (bound < least) {
        least = bound;
        best = multiplier;
      }
    }
    if (best == 0) return;
    value += best * (at_centre_ - (best > 0 ? *floor_ : *ceiling_));
    for (Index k = 0; k < box.size(); ++k) slopes[k] += best * gradient()[k];
  }

  /// A segment of the box that is proved to hold a point which just meets the constraint, by one
  /// step of interval Newton from the centre. Even an equation can be met in this way.
  [[nodiscard]] std::optional<Sides> crossing(const Sides& box, Sides centre) const {
    Index steepest = 0;
    T reach = 0;
    for (Index k = 0; k < box.size(); ++k) {
      const Number slope = abs(gradient()[k]);  // Finite slopes prove that the map is continuous.
      const T change = slope.lower * (box[k].upper - box[k].lower);
      if (is_finite(slope.upper) && change > reach) {
        reach = change;
        steepest = k;
      }
    }
    if (reach == 0 || !at_centre_.defined || !(floor_ || ceiling_)) return {};
    const T y = middle(at_centre_);
    const bool to_floor = floor_ && (!ceiling_ || abs_of(y - *floor_) <= abs_of(y - *ceiling_));
    T aim = to_floor ? *floor_ : *ceiling_;
    if (constraint_->negated) aim = to_floor ? -predecessor(-aim) : predecessor(aim);
    Number& side = centre[steepest];
    side += (aim - at_centre_) / gradient()[steepest];
    const bool is_within = side.lower >= box[steepest].lower && side.upper <= box[steepest].upper;
    if (!is_within || !is_finite(side.upper - side.lower)) return {};
    return centre;
  }

 private:
  static T middle(const Number& x) { return x.lower / 2 + x.upper / 2; }

  /// What `relax` would give with this multiplier, less a constant, if the slopes were points.
  [[nodiscard]] T linearised_bound(T multiplier, T edge, const Sides& slopes,
                                   const Sides& box) const {
    T bound = multiplier * (middle(at_centre_) - edge);
    for (Index k = 0; k < box.size(); ++k) {
      bound += abs_of(middle(slopes[k]) + multiplier * middle(gradient()[k])) *
               (box[k].upper - box[k].lower) / 2;
    }
    return bound;
  }

  const Constraint<T, Size>* constraint_;
  ValueAndGradient<Number, Size> slopes_;
  Number at_centre_;
  /// The edges of the target that matter in this box: the map must be above the one, and below the
  /// other. If the constraint is negated, either will do.
  std::optional<T> floor_, ceiling_;
};

}  // namespace possibility::detail
