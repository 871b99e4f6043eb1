#pragma once

#include <possibility/nn/builder.hpp>
#include <possibility/simd/product.hpp>

namespace possibility::nn {
namespace layers {

/// W = R / s, where s = v' R u estimates the largest singular value of the parameter R, which is
/// inputs x outputs. Each training step refines the singular vectors by one power iteration.
template <KernelScalar T>
class SpectralNormKernel final : public Operation<T> {
 public:
  using In = typename Operation<T>::In;
  using Out = typename Operation<T>::Out;

  SpectralNormKernel(const TensorInfo& weight, Index u, Index v)
      : raw_(weight.offset),
        inputs_(weight.inputs.size()),
        outputs_(weight.outputs),
        u_(u),
        v_(v) {}

  void initialise(Weights<T>& weights) const override {
    constexpr int iterations = 15;  // As many as PyTorch starts with.
    for (int i = 0; i < iterations; ++i)
      iterate(weights.parameters.data() + raw_, weights.statistics.data());
  }

  /// Saves 1 / s and 1 / (|u| |v|). Averaging the weights can leave u and v a little short.
  void forward(const Pass<T>& pass, const In& raw, Out& weight) const override {
    if (pass.training) iterate(raw.data(), pass.new_statistics);
    const T *u = pass.statistics + u_, *v = pass.statistics + v_;
    T* saved = pass.memory.saved.reserve(2);
    T product = 0;
    for (Index i = 0; i < inputs_; ++i)
      product += v[i] * dot(raw.data() + i * outputs_, u, outputs_);
    saved[1] = 1 / std::max(std::sqrt(dot(u, u, outputs_) * dot(v, v, inputs_)), tiny);
    saved[0] = 1 / std::max(product * saved[1], tiny);
    weight = raw * saved[0];
  }

  /// dR = (dW - <dW, W> v u') / s.
  void backward(const Pass<T>& pass, const In& raw, const In& gradient,
                Out& raw_gradient) const override {
    const T *u = pass.statistics + u_, *v = pass.statistics + v_, *saved = pass.memory.saved.data();
    const T along = dot(gradient.data(), raw.data(), raw.size()) * saved[0] * saved[1];
    for (Index i = 0; i < inputs_; ++i)
      raw_gradient.row(i) = (gradient.row(i) - along * v[i] * Row::Map(u, outputs_)) * saved[0];
  }

 private:
  using Row = Eigen::RowVectorX<T>;
  static constexpr T tiny = T(1e-12);  ///< so that a weight of zeros stays zeros

  static T dot(const T* a, const T* b, Index size) {
    return Row::Map(a, size).dot(Row::Map(b, size));
  }

  /// A vector of zeros could never leave them, so it becomes a constant one.
  static void normalise(T* values, Index size) {
    const T length = std::sqrt(dot(values, values, size));
    for (Index i = 0; i < size; ++i)
      values[i] = length > tiny ? values[i] / length : 1 / std::sqrt(static_cast<T>(size));
  }

  void iterate(const T* raw, T* statistics) const {
    T *u = statistics + u_, *v = statistics + v_;
    simd::product<T>({v, 1, inputs_, inputs_}, {raw, inputs_, outputs_, outputs_},
                     {u, 1, outputs_, outputs_});
    normalise(u, outputs_);
    for (Index i = 0; i < inputs_; ++i) v[i] = dot(raw + i * outputs_, u, outputs_);
    normalise(v, inputs_);
  }

  Index raw_;
  Index inputs_;
  Index outputs_;
  Index u_;
  Index v_;
};

}  // namespace layers

struct SpectralNorm {
  static constexpr std::string_view kind = "spectral_norm";
  Layers inner{};  ///< just one

  [[nodiscard]] Role role() const { return inner.empty() ? Role::other : inner.front().role(); }
  void fields(Fields& fields) { fields("inner", inner); }

  /// The tensors have the names of `torch.nn.utils.parametrizations.spectral_norm`.
  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    detail::check_size(builder.where(), "the list of inner layers", std::ssize(inner), 1);
    builder.build(inner.front());
    const TensorInfo weight = builder.placed("weight");
    if (!weight.transposed)
      detail::bad_shape(builder.where(), "spectral norm is of ", inner.front().kind(),
                        "; expected a dense layer or a convolution");
    const std::string part = "parametrizations.weight.";
    const Start random{.normal_deviation = 1};
    const Index u = builder.statistic(part + "0._u", {weight.outputs}, random).offset;
    const Index v = builder
                        .tensor({builder.name() + '.' + part + "0._v",
                                 {weight.inputs.size()},
                                 weight.inputs,
                                 1,
                                 random,
                                 true,
                                 true})
                        .offset;
    builder.parametrise(weight, part + "original", layers::SpectralNormKernel<T>(weight, u, v));
  }
};

/// A dense layer or a convolution whose weight is divided by its largest singular value.
inline LayerSpec spectral_norm(const LayerSpec& layer) {
  return LayerSpec::standard(SpectralNorm{{layer.named("")}}).named(layer.name);
}

}  // namespace possibility::nn
