#pragma once

#include <possibility/nn/layers/layer.hpp>
#include <possibility/simd/product.hpp>

namespace possibility::nn::layers {

/// y = x W + b, with W stored inputs x outputs.
template <KernelScalar T>
class Dense final : public Layer<T> {
 public:
  Dense(Index inputs, Index outputs, Offsets offsets, bool rectify)
      : inputs_(inputs), outputs_(outputs), offsets_(offsets), rectify_(rectify) {}

  void forward(const Pass<T>& pass, const T* input, T* output) const override {
    simd::product<T>({input, pass.rows, inputs_, inputs_}, weights(pass.parameters),
                     {output, pass.rows, outputs_, outputs_},
                     {.bias = offsets_.bias_in(pass.parameters), .rectify = rectify_},
                     pass.threads);
  }

  void backward(const Pass<T>& pass, const T* input, const T* gradient,
                T* input_gradient) const override {
    const MatrixView<const T> x(input, pass.rows, inputs_, inputs_),
        dy(gradient, pass.rows, outputs_, outputs_);
    bias_gradient(pass, offsets_, gradient, pass.rows, outputs_);
    simd::product<T>(x.transposed(), dy, weights(pass.gradient), {}, pass.threads);
    if (input_gradient == nullptr) return;
    simd::product<T>(dy, weights(pass.parameters).transposed(),
                     {input_gradient, pass.rows, inputs_, inputs_}, {}, pass.threads);
  }

 private:
  template <class U>
  MatrixView<U> weights(U* all) const {
    return {all + offsets_.weight, inputs_, outputs_, outputs_};
  }

  Index inputs_;
  Index outputs_;
  Offsets offsets_;
  bool rectify_;
};

}  // namespace possibility::nn::layers
