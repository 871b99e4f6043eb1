#pragma once

#include <possibility/nn/builder.hpp>
#include <possibility/nn/random.hpp>

namespace possibility::nn {
namespace layers {

template <KernelScalar T>
class DropoutKernel final : public Operation<T> {
 public:
  using In = typename Operation<T>::In;
  using Out = typename Operation<T>::Out;

  explicit DropoutKernel(double rate) : rate_(rate) {}

  void forward(const Pass<T>& pass, const In& x, Out& y) const override {
    if (pass.drops) {
      const Index size = x.size();
      T* factors = pass.memory.saved.reserve(size);
      const auto threshold = static_cast<std::uint64_t>(rate_ * 0x1p64);
      const std::array<T, 2> choices{0, static_cast<T>(1 / (1 - rate_))};
      for (Index i = 0; i < size; ++i) factors[i] = choices[derive_seed(pass.seed, i) >= threshold];
    }
    scale(pass, x.data(), y.data(), y.size());
  }

  void backward(const Pass<T>& pass, const In& /*x*/, const In& dy, Out& dx) const override {
    scale(pass, dy.data(), dx.data(), dx.size());
  }

 private:
  static void scale(const Pass<T>& pass, const T* from, T* to, Index size) {
    if (!pass.drops) {
      std::copy_n(from, size, to);
      return;
    }
    const T* factors = pass.memory.saved.data();
    simd::for_each_pack<T>(size, pass.threads, [=](Index i, Index left) {
      simd::store(to + i, simd::load(from + i, left) * simd::load(factors + i, left), left);
    });
  }

  double rate_;
};

}  // namespace layers

struct Dropout {
  static constexpr std::string_view kind = "dropout";
  double rate = 0;

  void fields(Fields& fields) { fields("rate", rate); }

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    detail::check_below_one(builder.where(), "the rate", rate);
    builder.add(layers::DropoutKernel<T>(rate), builder.input());
  }
};

/// In training, zeroes each value with probability `rate` and scales the others up to match.
inline LayerSpec dropout(double rate) { return LayerSpec::standard(Dropout{rate}); }

}  // namespace possibility::nn
