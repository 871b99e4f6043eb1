#pragma once

// Arithmetic on unimodal functions of one variable, cut by cut. This is the change of variable for
// the joint function min(f(x), g(y)), which assumes nothing about how x and y are related; so the
// widths of a sum add, where for independent normals the variances would. Needs Boost.Math.

#include <possibility/cut.hpp>

namespace possibility {

/// A unimodal function that is given by its cuts. Its value at a point takes one root.
template <Real T>
class NestedCuts {
 public:
  using Scalar = T;
  using Point = T;

  /// `log_cut` takes the log of a level, from minus infinity to 0. Lower levels give wider cuts.
  explicit NestedCuts(std::function<Interval<T>(const T&)> log_cut)
      : log_cut_(std::move(log_cut)),
        core_(log_cut_(T(0))),
        domain_(log_cut_(-detail::infinity<T>())) {
    core_.check("NestedCuts");
    domain_.check("NestedCuts");
  }

  [[nodiscard]] const Interval<T>& domain() const { return domain_; }
  [[nodiscard]] T mode() const { return core_.centre(); }
  static bool is_unimodal() { return true; }
  [[nodiscard]] Interval<T> log_cut(const T& log_level) const { return log_cut_(log_level); }

  [[nodiscard]] T operator()(const T& x) const { return detail::exp_of(log(x)); }

  [[nodiscard]] T log(const T& x) const {
    detail::check_point("NestedCuts", "x", x);
    if (core_.contains(x)) return T(0);
    if (!(x > domain_.lower && x < domain_.upper)) return -detail::infinity<T>();
    const auto shortfall = [&](const T& log_level) -> T {
      const Interval<T> cut = log_cut_(log_level);
      return x < core_.lower ? T(cut.lower - x) : T(x - cut.upper);
    };
    return detail::last_inside<T>(shortfall, T(0), -detail::infinity<T>());
  }

 private:
  std::function<Interval<T>(const T&)> log_cut_;
  Interval<T> core_;
  Interval<T> domain_;
};

namespace detail {

template <ScalarFunction F, ScalarFunction G, class Operation, class T = typename F::Scalar>
NestedCuts<T> cut_by_cut(const char* where, const F& f, const G& g, Operation operation) {
  check_unimodal(where, f);
  check_unimodal(where, g);
  return NestedCuts<T>([f, g, operation](const T& log_level) -> Interval<T> {
    return operation(log_cut(f, log_level), log_cut(g, log_level));
  });
}

template <Real T>
Interval<T> interval_product(const Interval<T>& x, const Interval<T>& y) {
  // An infinite end is a limit, so 0 times it is 0.
  const auto times = [](const T& a, const T& b) {
    return a == T(0) || b == T(0) ? T(0) : T(a * b);
  };
  return joined(Join::hull, spanning(times(x.lower, y.lower), times(x.lower, y.upper)),
                spanning(times(x.upper, y.lower), times(x.upper, y.upper)));
}

}  // namespace detail

template <ScalarFunction F, ScalarFunction G, class T = typename F::Scalar>
NestedCuts<T> add(const F& f, const G& g) {
  return detail::cut_by_cut("add", f, g, [](const Interval<T>& x, const Interval<T>& y) {
    return Interval<T>{x.lower + y.lower, x.upper + y.upper};
  });
}

template <ScalarFunction F, ScalarFunction G, class T = typename F::Scalar>
NestedCuts<T> subtract(const F& f, const G& g) {
  return detail::cut_by_cut("subtract", f, g, [](const Interval<T>& x, const Interval<T>& y) {
    return Interval<T>{x.lower - y.upper, x.upper - y.lower};
  });
}

template <ScalarFunction F, ScalarFunction G, class T = typename F::Scalar>
NestedCuts<T> multiply(const F& f, const G& g) {
  return detail::cut_by_cut("multiply", f, g, detail::interval_product<T>);
}

/// The divisor keeps to one side of 0, or the quotient would not be unimodal.
template <ScalarFunction F, ScalarFunction G, class T = typename F::Scalar>
NestedCuts<T> divide(const F& f, const G& g) {
  const Interval<T> domain = g.domain();
  const bool positive = domain.upper > T(0), negative = domain.lower < T(0);
  if (positive == negative) {
    detail::bad_value("divide", "the divisor is from ", domain.lower, " to ", domain.upper,
                      "; expected it on one side of 0");
  }
  const T sign(positive ? 1.0 : -1.0);
  return detail::cut_by_cut("divide", f, g, [sign](const Interval<T>& x, const Interval<T>& y) {
    return detail::interval_product<T>(
        x, {sign / detail::abs_of(y.upper), sign / detail::abs_of(y.lower)});
  });
}

}  // namespace possibility
