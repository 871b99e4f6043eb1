#pragma once

#include <possibility/gamma.hpp>

namespace possibility {

/// The image of `Gamma(shape, scale)` under x -> 1 / x, on [0, infinity]:
///
///     f(x) = (scale / (shape x))^shape exp(shape - scale / x),
///
/// which is the inverse gamma density of shape - 1 divided by its maximum.
/// Invariant: both are finite and >= 0, and scale > 0 if shape > 0.
template <Real T>
class InverseGamma {
 public:
  using Scalar = T;
  using Point = T;
  static constexpr const char* family_name = "InverseGamma";
  static constexpr std::array parameter_names{"shape", "scale"};

  InverseGamma(const T& shape, const T& scale) : shape_(shape), scale_(scale) {
    detail::check_gamma("InverseGamma", "shape", shape, "scale", scale);
  }

  static InverseGamma ignorance() { return {T(0), T(0)}; }

  [[nodiscard]] const T& shape() const { return shape_; }
  [[nodiscard]] const T& scale() const { return scale_; }
  [[nodiscard]] auto parameters() const { return std::tuple(shape_, scale_); }
  [[nodiscard]] bool is_ignorant() const { return scale_ == T(0); }
  static bool is_unimodal() { return true; }
  static Interval<T> domain() { return {.lower = T(0)}; }
  /// scale / shape, which is infinite if only the shape is 0; 1 under ignorance.
  [[nodiscard]] T mode() const { return is_ignorant() ? T(1) : T(scale_ / shape_); }
  /// The possibility function of 1 / x.
  [[nodiscard]] Gamma<T> reciprocal() const { return {shape_, scale_}; }

  [[nodiscard]] T operator()(const T& x) const { return detail::exp_of(log(x)); }

  [[nodiscard]] T log(const T& x) const {
    detail::check_point("InverseGamma", "x", x, domain());
    if (is_ignorant()) return T(0);
    return detail::log_gamma_kernel<T>(shape_, scale_ / detail::abs_of(x), excess(x));
  }

  [[nodiscard]] T log_gradient(const T& x) const {
    detail::check_positive("InverseGamma", "x", x);
    return excess(x) / x;
  }

  /// In the shape and the scale; one-sided, and possibly infinite, where either is 0.
  [[nodiscard]] Vector<T, 2> log_parameter_gradient(const T& x) const {
    detail::check_positive("InverseGamma", "x", x);
    return {detail::log_gamma_kernel_slope<T>(shape_, scale_ / x, excess(x)),
            is_ignorant() ? T(T(-1) / x) : T(-excess(x) / scale_)};
  }

  [[nodiscard]] InverseGamma power(const T& weight) const {
    return {shape_ * weight, scale_ * weight};
  }

  [[nodiscard]] Normalised<InverseGamma> times(const InverseGamma& g) const {
    const auto [product, log_normaliser] = reciprocal().times(g.reciprocal());
    return {{product.shape(), product.rate()}, log_normaliser};
  }

  /// The divergence does not change under a bijection.
  [[nodiscard]] Supremum<T, T> max_log_ratio(const InverseGamma& g) const {
    Supremum<T, T> result = reciprocal().max_log_ratio(g.reciprocal());
    if (result.maximiser) result.maximiser = T(T(1) / *result.maximiser);
    return result;
  }

 private:
  /// scale / x - shape
  [[nodiscard]] T excess(const T& x) const {
    const T shortfall = detail::product_minus(shape_, x, scale_);
    return detail::is_finite(shortfall) ? T(-shortfall / x) : T(scale_ / x - shape_);
  }

  T shape_;
  T scale_;
};

}  // namespace possibility
