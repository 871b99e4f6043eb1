#pragma once

#include <possibility/nn/layers/activation.hpp>

namespace possibility::nn {

/// x where it is positive, and `negative_slope` x elsewhere.
struct LeakyRelu {
  static constexpr std::string_view kind = "leaky_relu";
  double negative_slope = 0.01;

  void fields(Fields& fields) { fields("negative_slope", negative_slope); }
  static Role role() { return Role::activation; }

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    detail::check_finite(builder.where(), "negative_slope", negative_slope);
    add_activation(builder, *this);
  }

  template <KernelScalar T>
  [[nodiscard]] simd::Pack<T> value(simd::Pack<T> x) const {
    return x * slope(x);
  }

  template <KernelScalar T>
  [[nodiscard]] simd::Pack<T> slope(simd::Pack<T> x) const {
    using P = simd::Pack<T>;
    return simd::select(x > P(T(0)), P(T(1)), P(static_cast<T>(negative_slope)));
  }
};

inline LayerSpec leaky_relu(double negative_slope = LeakyRelu{}.negative_slope) {
  return LayerSpec::standard(LeakyRelu{negative_slope});
}

}  // namespace possibility::nn
