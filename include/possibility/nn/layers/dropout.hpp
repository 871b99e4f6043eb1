#pragma once

#include <possibility/nn/layers/layer.hpp>
#include <possibility/nn/random.hpp>

namespace possibility::nn::layers {

template <KernelScalar T>
class Dropout final : public Layer<T> {
 public:
  Dropout(Index size, double rate) : size_(size), rate_(rate) {}

  void forward(const Pass<T>& pass, const T* input, T* output) const override {
    const Index size = pass.rows * size_;
    if (!pass.drops) {
      std::copy_n(input, size, output);
      return;
    }
    T* factors = pass.memory.saved.reserve(size);
    const auto threshold = static_cast<std::uint64_t>(rate_ * 0x1p64);
    const std::array<T, 2> choices{0, static_cast<T>(1 / (1 - rate_))};
    for (Index i = 0; i < size; ++i) factors[i] = choices[derive_seed(pass.seed, i) >= threshold];
    scale(pass, input, output);
  }

  void backward(const Pass<T>& pass, const T* /*input*/, const T* gradient,
                T* input_gradient) const override {
    if (input_gradient != nullptr) scale(pass, gradient, input_gradient);
  }

 private:
  void scale(const Pass<T>& pass, const T* from, T* to) const {
    const T* factors = pass.memory.saved.data();
    simd::for_each_pack<T>(pass.rows * size_, pass.threads, [=](Index i, Index left) {
      simd::store(to + i, simd::load(from + i, left) * simd::load(factors + i, left), left);
    });
  }

  Index size_;
  double rate_;
};

}  // namespace possibility::nn::layers
