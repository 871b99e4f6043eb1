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

  [[nodiscard]] bool contains(const Point& p) const {
    detail::check_size("Simplex", "the point", p.size(), classes);
    return p.minCoeff() >= T(0) &&
           detail::abs_of<T>(p.sum() - T(1)) <= T(detail::simplex_tolerance);
  }

  void check(const char* where) const {
    detail::check_at_least(where, "the number of classes", classes, 1);
  }
};

/// The outcomes 0, 1, ..., count - 1.
struct Outcomes {
  using Point = Index;
  Index count;

  [[nodiscard]] bool contains(Index outcome) const { return outcome >= 0 && outcome < count; }
};

}  // namespace possibility
