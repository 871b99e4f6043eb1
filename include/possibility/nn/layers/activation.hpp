#pragma once

// What the activations that act on each number alone have in common.

#include <possibility/nn/builder.hpp>
#include <possibility/simd/math.hpp>

namespace possibility::nn {
namespace layers {

/// Applies a function to each number. `Function` has `value(x)` and its derivative `slope(x)`, of
/// packs.
template <KernelScalar T, class Function>
class ActivationKernel final : public Operation<T> {
 public:
  using In = typename Operation<T>::In;
  using Out = typename Operation<T>::Out;

  explicit ActivationKernel(Function function) : function_(function) {}

  void forward(const Pass<T>& pass, const In& input, Out& output) const override {
    const T* x = input.data();
    T* y = output.data();
    simd::for_each_pack<T>(input.size(), pass.threads, [=, f = function_](Index i, Index left) {
      simd::store(y + i, f.value(simd::load(x + i, left)), left);
    });
  }

  void backward(const Pass<T>& pass, const In& input, const In& gradient,
                Out& input_gradient) const override {
    const T *x = input.data(), *dy = gradient.data();
    T* dx = input_gradient.data();
    simd::for_each_pack<T>(
        input_gradient.size(), pass.threads, [=, f = function_](Index i, Index left) {
          simd::store(dx + i, simd::load(dy + i, left) * f.slope(simd::load(x + i, left)), left);
        });
  }

 private:
  Function function_;
};

}  // namespace layers

/// The `build` of a layer that is such a function.
template <KernelScalar T, class Function>
void add_activation(Builder<T>& builder, const Function& function) {
  builder.add(layers::ActivationKernel<T, Function>(function), builder.input());
}

}  // namespace possibility::nn
