#pragma once

#include <possibility/nn/layers/activation.hpp>

namespace possibility::nn {

/// With t = exp(-2 |x|), |tanh x| = (1 - t) / (1 + t), and its derivative is 4 t / (1 + t)^2.
struct Tanh {
  static constexpr std::string_view kind = "tanh";
  static Role role() { return Role::activation; }

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    add_activation(builder, *this);
  }

  template <KernelScalar T>
  [[nodiscard]] simd::Pack<T> value(simd::Pack<T> x) const {
    const simd::Pack<T> t_less_one = simd::expm1_nonpositive(simd::abs(x) * T(-2));
    return simd::abs(t_less_one / (t_less_one + T(2))) | (x & simd::Pack<T>(T(-0.0)));
  }

  template <KernelScalar T>
  [[nodiscard]] simd::Pack<T> slope(simd::Pack<T> x) const {
    const simd::Pack<T> t = simd::exp_nonpositive(simd::abs(x) * T(-2));
    return t * T(4) / ((t + T(1)) * (t + T(1)));
  }
};

inline LayerSpec tanh() { return LayerSpec::standard(Tanh{}); }

}  // namespace possibility::nn
