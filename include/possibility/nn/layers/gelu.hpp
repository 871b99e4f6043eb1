#pragma once

#include <possibility/nn/layers/activation.hpp>

namespace possibility::nn {

/// x Phi(x), with the normal distribution function itself and not its tanh approximation.
struct Gelu {
  static constexpr std::string_view kind = "gelu";
  static Role role() { return Role::activation; }

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    add_activation(builder, *this);
  }

  template <KernelScalar T>
  [[nodiscard]] simd::Pack<T> value(simd::Pack<T> x) const {
    return x * simd::normal_cdf(x);
  }

  template <KernelScalar T>
  [[nodiscard]] simd::Pack<T> slope(simd::Pack<T> x) const {
    constexpr T peak_density = std::numbers::inv_sqrtpi_v<T> / std::numbers::sqrt2_v<T>;
    return simd::normal_cdf(x) + x * simd::exp_nonpositive(x * x * T(-0.5)) * peak_density;
  }
};

inline LayerSpec gelu() { return LayerSpec::standard(Gelu{}); }

}  // namespace possibility::nn
