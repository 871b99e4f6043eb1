#pragma once

#include <possibility/nn/builder.hpp>

namespace possibility::nn {
namespace layers {

template <KernelScalar T>
class EmbeddingKernel final : public Operation<T> {
 public:
  using In = typename Operation<T>::In;
  using Out = typename Operation<T>::Out;

  EmbeddingKernel(std::string where, const TensorInfo& table)
      : where_(std::move(where)),
        offset_(table.offset),
        count_(table.shape[0]),
        width_(table.shape[1]) {}

  void forward(const Pass<T>& pass, const In& x, Out& y) const override {
    for (Index i = 0; i < x.size(); ++i) {
      const T index = x.data()[i];
      if (!(index >= 0 && index < static_cast<T>(count_) && index == std::floor(index))) {
        detail::bad_value(where_.c_str(), "input ", i % x.cols(), " is ", index,
                          "; expected a whole number from 0 to ", count_ - 1);
      }
      std::copy_n(pass.parameters + start_of(index), width_, y.data() + i * width_);
    }
  }

  /// The output is a step function of the input, so the input's gradient is 0.
  void backward(const Pass<T>& pass, const In& x, const In& dy, Out& dx) const override {
    std::fill_n(dx.data(), dx.size(), T(0));
    if (!pass.learns) return;
    std::fill_n(pass.gradient + offset_, count_ * width_, T(0));
    for (Index i = 0; i < x.size(); ++i) {
      T* sum = pass.gradient + start_of(x.data()[i]);
      std::transform(sum, sum + width_, dy.data() + i * width_, sum, std::plus<>());
    }
  }

 private:
  [[nodiscard]] Index start_of(T index) const {
    return offset_ + static_cast<Index>(index) * width_;
  }

  std::string where_;
  Index offset_;
  Index count_;
  Index width_;
};

}  // namespace layers

struct Embedding {
  static constexpr std::string_view kind = "embedding";
  Index count = 0;
  Index width = 0;

  static Role role() { return Role::transformation; }

  void fields(Fields& fields) {
    fields("count", count);
    fields("width", width);
  }

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    if (count > Index{1} << 24)
      detail::bad_shape(builder.where(), "the count is ", count,
                        "; expected at most 2^24, which float can count to");
    const TensorInfo table = builder.parameter("weight", {count, width}, {.normal_deviation = 1});
    builder.add(layers::EmbeddingKernel<T>(builder.where(), table), builder.input().size() * width);
  }
};

/// Replaces each input, a whole number below `count`, by `width` learned numbers. The output is
/// flat, as from PyTorch's `Embedding` and then `Flatten`.
inline LayerSpec embedding(Index count, Index width) {
  return LayerSpec::standard(Embedding{count, width});
}

}  // namespace possibility::nn
