#pragma once

// The sets on which possibility functions live. Intervals and boxes are also events and cuts.

#include <possibility/detail/check.hpp>

namespace possibility {

/// The closed interval from `lower` to `upper`, either of which may be infinite.
template <Real T>
struct Interval {
  using Scalar = T;
  using Point = T;
  T lower = -detail::infinity<T>();
  T upper = detail::infinity<T>();

  [[nodiscard]] bool contains(const T& x) const { return x >= lower && x <= upper; }
  /// The nearest point of the interval.
  [[nodiscard]] T clamp(const T& x) const { return x < lower ? lower : x > upper ? upper : x; }
  /// The middle or, if the interval is unbounded, the point nearest to 0.
  [[nodiscard]] T centre() const {
    const T width = upper - lower;
    return detail::is_finite(width) ? T(lower + width / T(2)) : clamp(T(0));
  }

  void check(const char* where) const {
    if (!(lower <= upper)) {
      detail::bad_value(where, "the interval is from ", lower, " to ", upper,
                        "; expected lower <= upper");
    }
  }
};

template <Real T>
Interval(T, T) -> Interval<T>;

/// A product of closed intervals.
template <Real T, int Size = Eigen::Dynamic>
struct Box {
  using Scalar = T;
  using Point = Vector<T, Size>;
  Point lower;
  Point upper;

  static Box everywhere(Index size = Size) {
    const T far = detail::infinity<T>();
    return {Point::Constant(size, T(-far)), Point::Constant(size, far)};
  }

  [[nodiscard]] Index size() const { return lower.size(); }
  [[nodiscard]] Interval<T> side(Index k) const { return {lower[k], upper[k]}; }

  [[nodiscard]] Point centre() const {
    Point result = lower;
    for (Index k = 0; k < size(); ++k) result[k] = side(k).centre();
    return result;
  }

  [[nodiscard]] bool contains(const Point& x) const {
    detail::check_size("Box", "the point", x.size(), size());
    return (x.array() >= lower.array()).all() && (x.array() <= upper.array()).all();
  }

  void check(const char* where) const {
    detail::check_at_least(where, "the dimension", size(), 1);
    detail::check_size(where, "upper", upper.size(), size());
    for (Index k = 0; k < size(); ++k) side(k).check(where);
  }
};

template <Real T, int Size>
Box(Vector<T, Size>, Vector<T, Size>) -> Box<T, Size>;

/// The probability vectors over a number of classes.
template <Real T, int Size = Eigen::Dynamic>
struct Simplex {
  using Scalar = T;
  using Point = Vector<T, Size>;
  Index classes = Size;

  [[nodiscard]] Point centre() const {
    return Point::Constant(classes, T(1) / detail::from_count<T>(classes));
  }

  [[nodiscard]] bool contains(const Point& p) const {
    detail::check_size("Simplex", "the point", p.size(), classes);
    return p.minCoeff() >= T(0) && sums_to_one(p.sum());
  }

  void check(const char* where) const {
    detail::check_dimension<Size>(where, "the number of classes", classes);
  }

  template <class Derived>
  void check_point(const char* where, const Eigen::MatrixBase<Derived>& p) const {
    detail::check_size(where, "p", p.size(), classes);
    detail::check_each_nonnegative(where, "p", p);
    const T sum = p.sum();
    if (!sums_to_one(sum)) detail::bad_value(where, "p sums to ", sum, "; expected 1");
  }

 private:
  static bool sums_to_one(const T& sum) {
    return detail::abs_of<T>(sum - T(1)) <= T(detail::simplex_tolerance);
  }
};

/// The outcomes 0, 1, ..., count - 1.
struct Outcomes {
  using Point = Index;
  Index count;

  [[nodiscard]] bool contains(Index outcome) const { return outcome >= 0 && outcome < count; }
};

namespace detail {

/// The interval between two points in either order.
template <Real T>
Interval<T> spanning(const T& a, const T& b) {
  return a < b ? Interval<T>{a, b} : Interval<T>{b, a};
}

enum class Join { hull, intersection };

/// An intersection may come out empty, with lower > upper.
template <Real T>
Interval<T> joined(Join join, const Interval<T>& a, const Interval<T>& b) {
  const bool widen = join == Join::hull;
  return {(a.lower < b.lower) == widen ? a.lower : b.lower,
          (a.upper > b.upper) == widen ? a.upper : b.upper};
}

template <Real T, int Size>
Box<T, Size> joined(Join join, Box<T, Size> a, const Box<T, Size>& b) {
  check_size("Box", "the second function's point", b.size(), a.size());
  for (Index k = 0; k < a.size(); ++k) {
    const Interval<T> side = joined(join, a.side(k), b.side(k));
    a.lower[k] = side.lower;
    a.upper[k] = side.upper;
  }
  return a;
}

template <Real T, int Size>
Simplex<T, Size> joined(Join /*join*/, const Simplex<T, Size>& a, const Simplex<T, Size>& b) {
  check_size("Simplex", "the second function's point", b.classes, a.classes);
  return a;
}

}  // namespace detail
}  // namespace possibility
