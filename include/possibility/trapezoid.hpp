#pragma once

#include <possibility/print.hpp>

namespace possibility {

/// 1 on its core [b, c], 0 outside its support [a, d], and linear in between. A vertical edge
/// belongs to the core.
/// Invariant: a <= b <= c <= d, all finite except that a = b = -infinity or c = d = infinity
/// leaves that side open.
template <Real T>
class Trapezoid {
 public:
  using Scalar = T;
  using Point = T;
  static constexpr const char* family_name = "Trapezoid";
  static constexpr std::array parameter_names{"a", "b", "c", "d"};

  Trapezoid(const T& a, const T& b, const T& c, const T& d) : support_{a, d}, core_{b, c} {
    const T far = detail::infinity<T>();
    const bool left = detail::is_finite<T>(b - a) || b == -far;
    const bool right = detail::is_finite<T>(d - c) || c == far;
    if (!(a <= b && b <= c && c <= d && left && right)) {
      detail::bad_value("Trapezoid", "the corners are ", a, ", ", b, ", ", c, ", ", d,
                        "; expected them in order, and finite unless a whole side is open");
    }
  }

  static Trapezoid triangle(const T& a, const T& peak, const T& d) { return {a, peak, peak, d}; }
  static Trapezoid interval(const T& lower, const T& upper) { return {lower, lower, upper, upper}; }
  static Trapezoid ignorance() { return interval(-detail::infinity<T>(), detail::infinity<T>()); }

  [[nodiscard]] const Interval<T>& core() const { return core_; }
  /// The support.
  [[nodiscard]] const Interval<T>& domain() const { return support_; }
  [[nodiscard]] auto parameters() const {
    return std::tuple(support_.lower, core_.lower, core_.upper, support_.upper);
  }
  [[nodiscard]] bool is_ignorant() const {
    return !detail::is_finite(core_.lower) && !detail::is_finite(core_.upper);
  }
  static bool is_unimodal() { return true; }
  [[nodiscard]] T mode() const { return core_.centre(); }

  [[nodiscard]] T operator()(const T& x) const {
    if (core_.contains(x)) return T(1);
    if (x <= support_.lower || x >= support_.upper) return T(0);
    detail::check_finite("Trapezoid", "x", x);
    if (x < core_.lower) return (x - support_.lower) / (core_.lower - support_.lower);
    return (support_.upper - x) / (support_.upper - core_.upper);
  }

  [[nodiscard]] T log(const T& x) const { return detail::log_of((*this)(x)); }

  /// Where log f >= `log_level`, which is finite and at most 0.
  [[nodiscard]] Interval<T> log_cut(const T& log_level) const {
    const T level = detail::exp_of(log_level);
    const auto edge = [&level](const T& foot, const T& top) {
      return foot == top || level == T(1) ? top : T(foot + level * (top - foot));
    };
    return {edge(support_.lower, core_.lower), edge(support_.upper, core_.upper)};
  }

  /// Finite when g's support holds f's. Between corners f / g is monotone, so one is a maximiser.
  [[nodiscard]] Supremum<T, T> max_log_ratio(const Trapezoid& g) const {
    if (support_.lower < g.support_.lower || support_.upper > g.support_.upper) return {};
    Supremum<T, T> best{T(0), mode()};
    for (const T& x : {core_.lower, core_.upper, g.core_.lower, g.core_.upper}) {
      const T here = (*this)(x), there = g(x);
      if (here <= there) continue;
      if (there == T(0)) return {};
      const T value = detail::log_quotient(here, there);
      if (value > best.value) best = {value, x};
    }
    return best;
  }

 private:
  Interval<T> support_;
  Interval<T> core_;
};

}  // namespace possibility
