#pragma once

#include <possibility/conjugate.hpp>
#include <possibility/print.hpp>

namespace possibility {

/// The gamma possibility function on [0, infinity], with shape a and rate b:
///
///     f(x) = (b x / a)^a exp(a - b x),
///
/// which is the gamma density of shape a + 1 divided by its maximum.
/// Invariant: both are finite and >= 0, and b > 0 if a > 0. Total ignorance is a = b = 0.
template <Real T>
class Gamma {
 public:
  using Scalar = T;
  using Point = T;
  static constexpr const char* family_name = "Gamma";
  static constexpr std::array parameter_names{"shape", "rate"};

  Gamma(const T& shape, const T& rate) : shape_(shape), rate_(rate) {
    detail::check_gamma("Gamma", "shape", shape, "rate", rate);
  }

  static Gamma ignorance() { return {T(0), T(0)}; }

  [[nodiscard]] const T& shape() const { return shape_; }
  [[nodiscard]] const T& rate() const { return rate_; }
  [[nodiscard]] auto parameters() const { return std::tuple(shape_, rate_); }
  [[nodiscard]] bool is_ignorant() const { return rate_ == T(0); }
  static bool is_unimodal() { return true; }
  static Interval<T> domain() { return {.lower = T(0)}; }
  /// shape / rate; 1 under ignorance.
  [[nodiscard]] T mode() const { return is_ignorant() ? T(1) : T(shape_ / rate_); }

  [[nodiscard]] T operator()(const T& x) const { return detail::exp_of(log(x)); }

  [[nodiscard]] T log(const T& x) const {
    detail::check_point("Gamma", "x", x, domain());
    if (is_ignorant()) return T(0);
    return detail::log_gamma_kernel<T>(shape_, rate_ * x, excess(x));
  }

  [[nodiscard]] T log_gradient(const T& x) const {
    detail::check_nonnegative("Gamma", "x", x);
    return shape_ == T(0) ? T(-rate_) : T(-excess(x) / x);
  }

  /// In the shape and the rate; one-sided, and possibly infinite, where either is 0.
  [[nodiscard]] Vector<T, 2> log_parameter_gradient(const T& x) const {
    detail::check_nonnegative("Gamma", "x", x);
    return {detail::log_gamma_kernel_slope<T>(shape_, rate_ * x, excess(x)),
            is_ignorant() ? T(-x) : T(-excess(x) / rate_)};
  }

  [[nodiscard]] Gamma power(const T& weight) const { return {shape_ * weight, rate_ * weight}; }

  [[nodiscard]] Normalised<Gamma> times(const Gamma& g) const {
    return {{shape_ + g.shape_, rate_ + g.rate_},
            detail::gamma_agreement<T>({shape_, rate_}, {g.shape_, g.rate_})};
  }

  /// Finite when the differences of the shapes and of the rates are again a gamma's.
  [[nodiscard]] Supremum<T, T> max_log_ratio(const Gamma& g) const {
    const T shape = shape_ - g.shape_, rate = rate_ - g.rate_;
    if (!detail::is_bounded_gamma(shape, rate)) return {};
    return {detail::gamma_divergence<T>({shape_, rate_}, {g.shape_, g.rate_}, {shape, rate}),
            Gamma(shape, rate).mode()};
  }

 private:
  [[nodiscard]] T excess(const T& x) const { return detail::product_minus(rate_, x, shape_); }

  T shape_;
  T rate_;
};

}  // namespace possibility
