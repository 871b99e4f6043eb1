#pragma once

#include <possibility/conjugate.hpp>
#include <possibility/print.hpp>

namespace possibility {

/// The normal possibility function on the real line: f(x) = exp(-precision (x - mean)^2 / 2).
/// Invariant: both are finite and precision >= 0. A precision of 0 is total ignorance.
template <Real T>
class Normal {
 public:
  using Scalar = T;
  using Point = T;
  static constexpr const char* family_name = "Normal";
  static constexpr std::array parameter_names{"mean", "precision"};

  Normal(const T& mean, const T& precision) : mean_(mean), precision_(precision) {
    detail::check_finite("Normal", "mean", mean);
    detail::check_nonnegative("Normal", "precision", precision);
  }

  static Normal from_variance(const T& mean, const T& variance) {
    detail::check_positive("Normal", "variance", variance);
    return {mean, T(1) / variance};
  }

  static Normal ignorance() { return {T(0), T(0)}; }

  [[nodiscard]] const T& mean() const { return mean_; }
  [[nodiscard]] const T& precision() const { return precision_; }
  [[nodiscard]] T variance() const { return T(1) / precision_; }
  [[nodiscard]] auto parameters() const { return std::tuple(mean_, precision_); }
  [[nodiscard]] bool is_ignorant() const { return precision_ == T(0); }
  static bool is_unimodal() { return true; }
  static Interval<T> domain() { return {}; }
  [[nodiscard]] T mode() const { return mean_; }

  [[nodiscard]] T operator()(const T& x) const { return detail::exp_of(log(x)); }

  [[nodiscard]] T log(const T& x) const {
    detail::check_point("Normal", "x", x);
    return T(0) - detail::half_square(precision_, x, mean_);
  }

  [[nodiscard]] T log_gradient(const T& x) const { return -log_parameter_gradient(x)[0]; }

  /// In the mean and the precision.
  [[nodiscard]] Vector<T, 2> log_parameter_gradient(const T& x) const {
    detail::check_finite("Normal", "x", x);
    return {T(precision_ * (x - mean_)), T(-detail::half_square(T(1), x, mean_))};
  }

  /// Where log f >= `log_level`, which is finite and at most 0.
  [[nodiscard]] Interval<T> log_cut(const T& log_level) const {
    if (is_ignorant()) return {};
    const T radius = detail::sqrt_of<T>(T(-2) * log_level / precision_);
    return {mean_ - radius, mean_ + radius};
  }

  [[nodiscard]] Normal power(const T& weight) const { return {mean_, precision_ * weight}; }

  [[nodiscard]] Normalised<Normal> times(const Normal& g) const {
    // Stepping from the sharper mean keeps it exact when the other is ignorant.
    if (g.precision_ > precision_) return g.times(*this);
    if (is_ignorant()) return {*this, T(0)};
    const T precision = precision_ + g.precision_, share = g.precision_ / precision;
    return {{mean_ + share * (g.mean_ - mean_), precision},
            T(0) - detail::half_square<T>(precision_ * share, g.mean_, mean_)};
  }

  /// Finite when f is sharper than g, or equal to it.
  [[nodiscard]] Supremum<T, T> max_log_ratio(const Normal& g) const {
    const T rest = precision_ - g.precision_;
    if (rest == T(0) && (is_ignorant() || mean_ == g.mean_)) return {T(0), mean_};
    if (rest <= T(0)) return {};
    const T leverage = g.precision_ / rest;
    return {detail::half_square<T>(precision_ * leverage, mean_, g.mean_),
            T(mean_ + leverage * (mean_ - g.mean_))};
  }

 private:
  T mean_;
  T precision_;
};

}  // namespace possibility
