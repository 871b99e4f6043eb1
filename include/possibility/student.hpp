#pragma once

#include <possibility/conjugate.hpp>
#include <possibility/print.hpp>

namespace possibility {

/// The Student possibility function on the real line:
///
///     f(x) = (1 + steepness (x - location)^2)^-exponent.
///
/// Invariant: all are finite, and the last two are >= 0. Either of those being 0 is ignorance.
template <Real T>
class Student {
 public:
  using Scalar = T;
  using Point = T;
  static constexpr const char* family_name = "Student";
  static constexpr std::array parameter_names{"location", "steepness", "exponent"};

  Student(const T& location, const T& steepness, const T& exponent)
      : location_(location), steepness_(steepness), exponent_(exponent) {
    detail::check_finite("Student", "location", location);
    detail::check_nonnegative("Student", "steepness", steepness);
    detail::check_nonnegative("Student", "exponent", exponent);
  }

  /// Student's t density divided by its maximum.
  static Student from_density(const T& location, const T& scale, const T& degrees_of_freedom) {
    detail::check_positive("Student", "scale", scale);
    detail::check_positive("Student", "degrees_of_freedom", degrees_of_freedom);
    return {location, T(1) / (degrees_of_freedom * scale * scale),
            (degrees_of_freedom + T(1)) / T(2)};
  }

  static Student ignorance() { return {T(0), T(0), T(0)}; }

  [[nodiscard]] const T& location() const { return location_; }
  [[nodiscard]] const T& steepness() const { return steepness_; }
  [[nodiscard]] const T& exponent() const { return exponent_; }
  [[nodiscard]] auto parameters() const { return std::tuple(location_, steepness_, exponent_); }
  [[nodiscard]] bool is_ignorant() const { return steepness_ == T(0) || exponent_ == T(0); }
  static bool is_unimodal() { return true; }
  static Interval<T> domain() { return {}; }
  [[nodiscard]] T mode() const { return location_; }

  [[nodiscard]] T operator()(const T& x) const { return detail::exp_of(log(x)); }

  [[nodiscard]] T log(const T& x) const {
    detail::check_point("Student", "x", x);
    return is_ignorant() ? T(0) : T(T(0) - exponent_ * log_base(x - location_));
  }

  [[nodiscard]] T log_gradient(const T& x) const { return -log_parameter_gradient(x)[0]; }

  /// In the location, the steepness and the exponent.
  [[nodiscard]] Vector<T, 3> log_parameter_gradient(const T& x) const {
    detail::check_finite("Student", "x", x);
    const T offset = x - location_;
    const T pull = exponent_ * (offset / (T(1) + steepness_ * offset * offset));
    return {T(T(2) * steepness_ * pull), T(-pull * offset), T(-log_base(offset))};
  }

  /// Where log f >= `log_level`, which is finite and at most 0.
  [[nodiscard]] Interval<T> log_cut(const T& log_level) const {
    if (is_ignorant()) return {};
    const T depth = -log_level / exponent_;
    const T radius = detail::exp_of<T>(depth / T(2)) *
                     detail::sqrt_of<T>(-detail::exp_minus_one<T>(-depth) / steepness_);
    return {location_ - radius, location_ + radius};
  }

  [[nodiscard]] Student power(const T& weight) const {
    return {location_, steepness_, exponent_ * weight};
  }

  /// Finite when f's tails fall at least as fast as g's.
  [[nodiscard]] Supremum<T, T> max_log_ratio(const Student& g) const {
    if (g.is_ignorant()) return {T(0), location_};
    if (is_ignorant() || exponent_ < g.exponent_) return {};
    const T distance = detail::abs_of<T>(location_ - g.location_);
    if (distance == T(0) && exponent_ == g.exponent_ && g.steepness_ > steepness_) {
      return {exponent_ * detail::log_quotient(g.steepness_, steepness_), detail::infinity<T>()};
    }
    // The maximiser is on the side of f's location that faces away from g's.
    const T offset = best_offset(g, distance);
    const T value = g.exponent_ * g.log_base(offset + distance) - exponent_ * log_base(offset);
    return {value > T(0) ? value : T(0),
            location_ < g.location_ ? T(location_ - offset) : T(location_ + offset)};
  }

 private:
  /// log(1 + steepness offset^2), even where the square overflows.
  [[nodiscard]] T log_base(const T& offset) const {
    const T square = steepness_ * offset * offset;
    if (detail::is_finite(square)) return detail::log_one_plus(square);
    return detail::log_of(steepness_) + T(2) * detail::log_of(detail::abs_of(offset));
  }

  /// In units of f's width, the slope of log(f / g) at an offset u has the sign of the cubic
  /// d + c u - b u^2 - a u^3, with a, b, d >= 0. That is concave for u >= 0, so Newton's steps
  /// fall monotonically to its last root from that of its quadratic part.
  [[nodiscard]] T best_offset(const Student& g, const T& distance) const {
    const T unit = T(1) / detail::sqrt_of(steepness_), gap = distance / unit;
    const T share = g.exponent_ / exponent_, a = (exponent_ - g.exponent_) / exponent_;
    const T b = gap * (T(2) - share), d = share * gap;
    const T c = share - steepness_ / g.steepness_ - gap * gap;
    if (gap == T(0)) return c > T(0) ? T(unit * detail::sqrt_of<T>(c / a)) : T(0);
    const T root = detail::sqrt_of<T>(c * c + T(4) * b * d);
    T u = c > T(0) ? T((c + root) / (T(2) * b)) : T(T(2) * d / (root - c));
    while (true) {
      const T next = (d + u * u * (b + T(2) * a * u)) / (u * (T(2) * b + T(3) * a * u) - c);
      if (!(next < u)) return unit * u;
      u = next;
    }
  }

  T location_;
  T steepness_;
  T exponent_;
};

}  // namespace possibility
