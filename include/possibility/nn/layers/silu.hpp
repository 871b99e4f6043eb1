#pragma once

#include <possibility/nn/layers/activation.hpp>

namespace possibility::nn {

/// x sigmoid(x).
struct Silu {
  static constexpr std::string_view kind = "silu";
  static Role role() { return Role::activation; }

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    add_activation(builder, *this);
  }

  template <KernelScalar T>
  [[nodiscard]] simd::Pack<T> value(simd::Pack<T> x) const {
    return x * simd::sigmoid(x);
  }

  template <KernelScalar T>
  [[nodiscard]] simd::Pack<T> slope(simd::Pack<T> x) const {
    const simd::Pack<T> s = simd::sigmoid(x);
    return s + x * s * (T(1) - s);
  }
};

inline LayerSpec silu() { return LayerSpec::standard(Silu{}); }

}  // namespace possibility::nn
