#pragma once

// Searches work on boxes of dynamic size. A chart lays such a box of coordinates over a domain.

#include <possibility/search/objective.hpp>

namespace possibility::detail {

/// `linear` says that the coordinates are the point's own, so that derivatives carry over.
template <class Domain>
struct Chart;

template <Real T>
struct Chart<Interval<T>> {
  static constexpr bool linear = true;
  static T point(const Vector<T>& u) { return u[0]; }
  static Vector<T> coordinates(const T& x) { return Vector<T>::Constant(1, x); }
  static Box<T> box(const Interval<T>& x) { return {coordinates(x.lower), coordinates(x.upper)}; }
};

template <Real T, int Size>
struct Chart<Box<T, Size>> {
  static constexpr bool linear = true;
  using Point = Vector<T, Size>;
  static std::conditional_t<Size == Eigen::Dynamic, const Point&, Point> point(const Vector<T>& u) {
    if constexpr (Size == Eigen::Dynamic) {
      return u;
    } else {
      return Point::NullaryExpr([&](Index k) { return u[k]; });
    }
  }
  static Vector<T> coordinates(const Point& x) {
    // Entry by entry: GCC takes Eigen's packet copy from a short fixed vector for an overrun.
    return Vector<T>::NullaryExpr(x.size(), [&](Index k) { return x[k]; });
  }
  static Box<T> box(const Box<T, Size>& x) { return {coordinates(x.lower), coordinates(x.upper)}; }
};

/// Stick-breaking: coordinate k is class k's share of what the earlier classes left.
template <Real T, int Size>
struct Chart<Simplex<T, Size>> {
  static constexpr bool linear = false;

  static Vector<T, Size> point(const Vector<T>& u) {
    Vector<T, Size> p = Vector<T, Size>::Zero(u.size() + 1);
    T left(1);
    for (Index k = 0; k < u.size(); ++k) {
      p[k] = left * u[k];
      left *= T(1) - u[k];
    }
    p[u.size()] = left;
    return p;
  }

  static Vector<T> coordinates(const Vector<T, Size>& p) {
    Vector<T> u(p.size() - 1);
    T left = p[u.size()];
    for (Index k = u.size() - 1; k >= 0; --k) {
      left += p[k];
      u[k] = left > T(0) ? T(p[k] / left) : T(0.5);
    }
    return u;
  }

  static Box<T> box(const Simplex<T, Size>& simplex) {
    return {Vector<T>::Zero(simplex.classes - 1), Vector<T>::Ones(simplex.classes - 1)};
  }
};

/// The callable that `function` points to, in the chart's coordinates, with its members
/// `gradient(x)` and `hessian(x)` if it has them. The result keeps a copy of the pointer.
template <class Domain, class Pointer, class T = typename Domain::Scalar>
Objective<T> objective_on(const Pointer& function) {
  using Point = typename Domain::Point;
  using C = Chart<Domain>;
  Objective<T> result{[function](const Vector<T>& u) -> T { return (*function)(C::point(u)); }};
  if constexpr (C::linear && requires(const Point& x) { function->gradient(x); }) {
    result.gradient = [function](const Vector<T>& u) {
      const auto gradient = function->gradient(C::point(u));
      if constexpr (!Real<Point>) check_size("gradient", "its value", gradient.size(), u.size());
      return C::coordinates(gradient);
    };
    if constexpr (!Real<Point> && requires(const Point& x) { function->hessian(x); }) {
      result.hessian = [function](const Vector<T>& u) {
        Matrix<T> hessian = function->hessian(C::point(u));
        check_shape("hessian", "its value", hessian, u.size(), u.size());
        return hessian;
      };
    }
  }
  return result;
}

/// The user's starting points, checked, in the chart's coordinates.
template <class Domain, class T = typename Domain::Scalar>
std::vector<Peak<T>> starts_on(const char* where, const Domain& domain,
                               const std::vector<typename Domain::Point>& starts) {
  std::vector<Peak<T>> result;
  for (const auto& start : starts) {
    if constexpr (!Real<typename Domain::Point>) {
      check_size(where, "a start", start.size(), domain.centre().size());
    }
    if (has_nan(start)) bad_value(where, "a start has a NaN; expected numbers");
    result.push_back({Chart<Domain>::coordinates(start)});
  }
  return result;
}

}  // namespace possibility::detail
