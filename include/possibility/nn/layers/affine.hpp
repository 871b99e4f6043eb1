#pragma once

// What dense and convolutional layers share: a weight, a bias, and how they start.

#include <possibility/nn/builder.hpp>

namespace possibility::nn {

enum class Initialisation {
  uniform,  ///< weights and biases uniform in +-1/sqrt(fan in), as PyTorch's layers start
  he,       ///< weights normal with variance 2/(fan out), biases 0
};

struct WeightOptions {
  Index stride = 1;   ///< of a convolution
  Index padding = 0;  ///< zeros on every side of a convolution's input
  bool bias = true;
  Initialisation initialisation = Initialisation::uniform;
};

namespace layers {

/// Where a layer's tensors start among the parameters.
struct Offsets {
  Index weight = 0;
  Index bias = -1;  ///< -1 without one

  template <class T>
  T* bias_in(T* parameters) const {
    return bias < 0 ? nullptr : parameters + bias;
  }
};

/// Places a weight of the given stored `shape`, whose outputs come first, and any bias. Each input
/// reaches `taps` times the number of outputs.
template <KernelScalar T>
Offsets place_affine(Builder<T>& builder, const WeightOptions& options,
                     const std::vector<Index>& shape, Shape inputs, Index taps) {
  const Index outputs = shape.front();
  detail::check_at_least(builder.where(), "the number of outputs", outputs, 1);
  const bool he = options.initialisation == Initialisation::he;
  const double fan_in = static_cast<double>(inputs.pixels()) * static_cast<double>(inputs.channels);
  const double fan_out = static_cast<double>(taps) * static_cast<double>(outputs);
  const double bound = he ? 0 : 1 / std::sqrt(fan_in), deviation = he ? std::sqrt(2 / fan_out) : 0;
  const Index weight =
      builder
          .tensor({builder.name() + ".weight", shape, inputs, outputs, {0, bound, deviation}, true})
          .offset;
  return {weight, options.bias ? builder.parameter("bias", {outputs}, {0, bound}).offset : -1};
}

/// The gradient in a bias: the column sums of the output's gradient.
template <KernelScalar T>
void bias_gradient(const Pass<T>& pass, Offsets offsets, const T* gradient, Index rows,
                   Index cols) {
  if (offsets.bias < 0) return;
  T* sums = pass.scratch->reserve(cols * pass.threads);
  simd::sum_columns<T, 1>(rows, cols, pass.threads, sums, [=](Index i, Index /*col*/, Index left) {
    return simd::Packs<T, 1>{simd::load(gradient + i, left)};
  });
  std::copy_n(sums, cols, pass.gradient + offsets.bias);
}

}  // namespace layers
}  // namespace possibility::nn
