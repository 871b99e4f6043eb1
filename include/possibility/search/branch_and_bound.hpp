#pragma once

// Guaranteed bounds on a supremum. Interval arithmetic bounds the objective from above on each box
// of a partition of the domain, and its value at a point bounds the supremum from below. The box
// with the highest bound is split until the two meet.

#include <possibility/detail/function_ref.hpp>
#include <possibility/search/bisection.hpp>
#include <possibility/search/constraint.hpp>
#include <possibility/search/enclosure.hpp>

#include <span>
#include <vector>

namespace possibility {
namespace detail {

template <std::floating_point T, int Size>
class BranchAndBound {
 public:
  using Point = Vector<T, Size>;

  /// Borrows the objective and the constraints.
  BranchAndBound(const IntervalExtension<T, Size>& objective,
                 std::span<const Constraint<T, Size>> constraints, const Box<T, Size>& domain,
                 Index max_boxes)
      : objective_(objective),
        constraints_(constraints),
        max_boxes_(max_boxes),
        best_(domain.centre()) {
    domain_.resize(domain.size());
    for (Index k = 0; k < domain.size(); ++k) domain_[k] = {domain.lower[k], domain.upper[k]};
  }

  /// Raises the lower bound to the objective's value at a point of the domain, if it is feasible.
  void try_point(const Point& x) { try_segment(x.template cast<Number>(), nullptr); }

  /// Splits boxes until `is_enough(lower, upper)`.
  Enclosure<T, Point> run(FunctionRef<bool(T, T)> is_enough) {
    examine({domain_, infinity<T>(), 0, domain_.size() - 1});
    const auto needs_work = [&](const Heap& heap) {
      return !heap.empty() && heap.front().bound > lower_ && !is_enough(lower_, heap.front().bound);
    };
    // A bound may stay infinite however far its box is split, so such boxes get half of the turns.
    for (bool odd = true; needs_work(bounded_) || needs_work(unbounded_); odd = !odd) {
      if (boxes_ + 2 > max_boxes_) break;
      split(!needs_work(bounded_) || (odd && needs_work(unbounded_)) ? unbounded_ : bounded_);
    }
    T upper = std::max(lower_, indivisible_);
    for (const Heap* heap : {&bounded_, &unbounded_}) {
      if (!heap->empty()) upper = std::max(upper, heap->front().bound);
    }
    const bool work_remains = needs_work(bounded_) || needs_work(unbounded_);
    const EnclosureStatus status = is_enough(lower_, upper) ? EnclosureStatus::converged
                                   : work_remains           ? EnclosureStatus::out_of_budget
                                                            : EnclosureStatus::out_of_precision;
    return {lower_, upper, best_, status, boxes_};
  }

 private:
  using Number = IntervalNumber<T>;
  using Sides = IntervalVector<T, Size>;
  using Active = ActiveConstraint<T, Size>;

  struct Cell {
    Sides box;
    T bound;  ///< on the objective at the box's feasible points
    Index depth;
    Index side;  ///< to be split

    /// Of equal bounds, the larger box has priority.
    bool operator<(const Cell& other) const {
      return bound < other.bound || (bound == other.bound && depth > other.depth);
    }
  };
  using Heap = std::vector<Cell>;

  void split(Heap& heap) {
    std::pop_heap(heap.begin(), heap.end());
    Cell left = std::move(heap.back());
    heap.pop_back();
    ++left.depth;
    Cell right = left;
    left.box[left.side].upper = right.box[left.side].lower = split_point(left.box[left.side]);
    boxes_reserved_ = 1;
    examine(std::move(left));
    boxes_reserved_ = 0;
    examine(std::move(right));
  }

  /// Bounds the objective on a cell, and keeps the cell if it may hold a better point.
  void examine(Cell cell) {
    while (true) {
      ++boxes_;
      const auto slopes = objective_.slopes(cell.box);
      if (!(slopes.value.upper > lower_) || !find_active_constraints(cell.box)) return;
      const bool shrank = collapse(cell.box, slopes.gradient);
      if (shrank && is_point(cell.box)) return settle_point(cell.box);
      if (shrank && boxes_ + boxes_reserved_ < max_boxes_) continue;
      // The constraints' centre may have left a box that shrank.
      if (!shrank) cell.bound = std::min(cell.bound, bound_from_centre(cell.box, slopes));
      cell.bound = std::min(cell.bound, slopes.value.upper);
      if (cell.bound > lower_) keep(std::move(cell), slopes);
      return;
    }
  }

  /// False if no point of the box is feasible.
  bool find_active_constraints(const Sides& box) {
    active_.clear();
    if (constraints_.empty()) return true;
    const Sides centre = centre_of(box);
    for (const auto& constraint : constraints_) {
      auto slopes = constraint.map.slopes(box);
      if (constraint.fails_throughout(slopes.value)) return false;
      if (constraint.holds_throughout(slopes.value)) continue;
      const Number at_centre = constraint.map.range(centre);
      slopes.value =
          intersection(slopes.value, mean_value_form(at_centre, slopes.gradient, box, centre));
      if (constraint.fails_throughout(slopes.value)) return false;
      if (!constraint.holds_throughout(slopes.value)) {
        active_.emplace_back(constraint, std::move(slopes), at_centre);
      }
    }
    return true;
  }

  /// Replaces each side by its end, if moving there neither lowers the objective nor breaks a
  /// constraint.
  bool collapse(Sides& box, const Sides& gradient) const {
    bool shrank = false;
    for (Index k = 0; k < box.size(); ++k) {
      if (box[k].lower == box[k].upper) continue;
      const auto is_allowed = [&](int direction) {
        return std::all_of(active_.begin(), active_.end(),
                           [&](const Active& active) { return active.allows(k, direction); });
      };
      const bool up = gradient[k].lower >= 0 && is_allowed(1);
      const bool down = gradient[k].upper <= 0 && is_allowed(-1);
      const T end = up && down ? ends_of(box[k]).centre() : up ? box[k].upper : box[k].lower;
      if (!(up || down) || !is_finite(end)) continue;
      box[k] = end;
      shrank = true;
    }
    return shrank;
  }

  /// Tries points near the centre, and bounds the objective by the mean-value form about it.
  T bound_from_centre(const Sides& box, const ValueAndGradient<Number, Size>& slopes) {
    Sides centre = centre_of(box), gradient = slopes.gradient;
    for (Index k = 0; active_.empty() && k < box.size(); ++k) {
      centre[k] = uphill_centre(box[k], gradient[k]);
    }
    Number value = objective_.range(centre);
    if (std::all_of(active_.begin(), active_.end(), std::mem_fn(&Active::holds_at_centre))) {
      improve(value, centre);
    }
    const T plain = mean_value_form(value, gradient, box, centre).upper;
    if (active_.empty()) return plain;
    for (const Active& active : active_) {
      if (const auto segment = active.crossing(box, centre)) {
        try_segment(*segment, &active.constraint());
      }
      active.relax(value, gradient, box);
    }
    return std::min(plain, mean_value_form(value, gradient, box, centre).upper);
  }

  void keep(Cell cell, const ValueAndGradient<Number, Size>& objective) {
    // The active constraints take turns to choose the side. The objective joins them only if part
    // of the box may be below the best point, as only then can it rule that part out.
    const std::size_t choosers = active_.size() + 1;
    const std::size_t in_turn =
        objective.value.lower <= lower_ || active_.empty() ? choosers : choosers - 1;
    const std::size_t first = static_cast<std::size_t>(cell.depth) % in_turn;
    for (std::size_t turn = 0; turn < choosers; ++turn) {
      const std::size_t chooser = (first + turn) % choosers;
      const Sides& slopes =
          chooser < active_.size() ? active_[chooser].gradient() : objective.gradient;
      if (const auto side = side_to_split(cell.box, slopes, cell.side)) {
        cell.side = *side;
        Heap& heap = is_finite(cell.bound) ? bounded_ : unbounded_;
        heap.push_back(std::move(cell));
        return std::push_heap(heap.begin(), heap.end());
      }
    }
    indivisible_ = std::max(indivisible_, cell.bound);
  }

  void settle_point(const Sides& point) {
    for (const Active& active : active_) {
      if (active.constraint().fails_throughout(active.constraint().map.range(point))) return;
    }
    indivisible_ = std::max(indivisible_, try_segment(point, nullptr).upper);
  }

  /// Some point of `segment` meets the constraint `met`, if there is one. Gives the objective
  /// there.
  Number try_segment(const Sides& segment, const Constraint<T, Size>* met) {
    const Number value = objective_.range(segment);
    const auto holds = [&](const Constraint<T, Size>& constraint) {
      return &constraint == met || constraint.holds_throughout(constraint.map.range(segment));
    };
    if (value.lower > lower_ && std::all_of(constraints_.begin(), constraints_.end(), holds)) {
      improve(value, segment);
    }
    return value;
  }

  void improve(const Number& value, const Sides& where) {
    if (!value.defined || value.lower <= lower_) return;
    lower_ = value.lower;
    for (Index k = 0; k < where.size(); ++k) best_[k] = ends_of(where[k]).centre();
  }

  static Sides centre_of(Sides box) {
    for (Number& side : box) side = ends_of(side).centre();
    return box;
  }

  static bool is_point(const Sides& box) {
    return std::all_of(box.begin(), box.end(), [](const Number& x) { return x.lower == x.upper; });
  }

  const IntervalExtension<T, Size>& objective_;
  std::span<const Constraint<T, Size>> constraints_;
  Sides domain_;
  Index max_boxes_;
  Index boxes_ = 0;
  Index boxes_reserved_ = 0;  ///< for the other half of the box that is being split
  T lower_ = -infinity<T>();
  Point best_;
  T indivisible_ = -infinity<T>();  ///< the highest bound on a box that cannot be split
  Heap bounded_, unbounded_;        ///< by whether their cells' bounds are finite
  std::vector<Active> active_;      ///< in the box that is being examined
};

template <class Domain>
using EnclosureOn = Enclosure<typename Domain::Scalar, typename Domain::Point>;

template <class Domain>
using ConstraintOn = Constraint<typename Domain::Scalar, Coordinates<Domain>::size>;

/// The supremum of `objective` over the points of `domain` that meet the `constraints`.
template <class Domain, class T = typename Domain::Scalar>
EnclosureOn<Domain> enclose_where(const char* where, const Domain& domain,
                                  const ExtensionOn<Domain>& objective,
                                  std::span<const ConstraintOn<Domain>> constraints,
                                  const std::vector<typename Domain::Point>& starts,
                                  Index max_boxes,
                                  std::type_identity_t<FunctionRef<bool(T, T)>> is_enough) {
  using C = Coordinates<Domain>;
  domain.check(where);
  const auto& box = C::box(domain);
  check_each_finite(where, "the domain's centre", box.centre());
  BranchAndBound<T, C::size> search(objective, constraints, box, max_boxes);
  for (const auto& start : starts) {
    if (domain.contains(start) && C::vector(start).allFinite()) {
      search.try_point(C::vector(start));
    }
  }
  const auto found = search.run(is_enough);
  return {found.lower, found.upper, C::point(found.point), found.status, found.boxes};
}

}  // namespace detail

/// Proves bounds on the supremum of `objective` over a `Simplex`, or an `Interval` or a `Box`,
/// which may be unbounded. The objective is generic: it takes a number, or an Eigen vector, of
/// types of our choosing, and calls functions unqualified, as in `using std::exp; exp(x)`. It may
/// branch.
///
/// The bounds are on its formula in exact arithmetic, over the points where that has a value. If
/// there are none, both are minus infinity. Good `starts` save work; those outside the domain are
/// passed over.
template <class Domain, class Objective>
detail::EnclosureOn<Domain> enclose_supremum(
    const Domain& domain, const Objective& objective, const EnclosureOptions& options = {},
    const std::vector<typename Domain::Point>& starts = {}) {
  using T = typename Domain::Scalar;
  options.check("enclose_supremum");
  return detail::enclose_where(
      "enclose_supremum", domain, detail::extension_on<Domain>(std::cref(objective)), {}, starts,
      options.max_boxes, [&](T lower, T upper) { return options.accepts(lower, upper); });
}

}  // namespace possibility
