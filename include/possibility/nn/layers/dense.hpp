#pragma once

#include <possibility/nn/layers/affine.hpp>
#include <possibility/nn/layers/relu.hpp>
#include <possibility/simd/product.hpp>

namespace possibility::nn {
namespace layers {

/// y = x W + b, with W stored inputs x outputs.
template <KernelScalar T>
class DenseKernel final : public Operation<T> {
 public:
  using In = typename Operation<T>::In;
  using Out = typename Operation<T>::Out;

  DenseKernel(Index inputs, Index outputs, Offsets offsets, bool rectify)
      : inputs_(inputs), outputs_(outputs), offsets_(offsets), rectify_(rectify) {}

  void forward(const Pass<T>& pass, const In& x, Out& y) const override {
    simd::product<T>(x, weights(pass.parameters), y,
                     {.bias = offsets_.bias_in(pass.parameters), .rectify = rectify_},
                     pass.threads);
  }

  void backward(const Pass<T>& pass, const In& x, const In& dy, Out& dx) const override {
    if (pass.learns) {
      bias_gradient(pass, offsets_, dy.data(), pass.rows, outputs_);
      simd::product<T>(x.transpose(), dy, weights(pass.gradient), {}, pass.threads);
    }
    if (dx.rows() > 0)
      simd::product<T>(dy, weights(pass.parameters).transposed(), dx, {}, pass.threads);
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

}  // namespace layers

struct Dense {
  static constexpr std::string_view kind = "dense";
  Index outputs = 0;
  WeightOptions options{};

  static Role role() { return Role::fully_connected; }

  void fields(Fields& fields) {
    fields("outputs", outputs);
    fields("bias", options.bias);
  }

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    const Shape in = builder.input();
    const layers::Offsets offsets =
        layers::place_affine(builder, options, {outputs, in.size()}, in, 1);
    const bool rectify = Relu::absorb(builder);
    builder.add(layers::DenseKernel<T>(in.size(), outputs, offsets, rectify), outputs, rectify);
  }
};

/// Takes an input of any shape.
inline LayerSpec dense(Index outputs, WeightOptions options = {}) {
  return LayerSpec::standard(Dense{outputs, options});
}

}  // namespace possibility::nn
