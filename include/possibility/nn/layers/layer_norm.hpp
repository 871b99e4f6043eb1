#pragma once

#include <possibility/nn/layers/affine.hpp>

namespace possibility::nn {
namespace layers {

/// y = weight u + bias, with u = (x - mean) / sqrt(variance + epsilon) over each run of `size`
/// numbers.
template <KernelScalar T>
class LayerNormKernel final : public Operation<T> {
 public:
  using In = typename Operation<T>::In;
  using Out = typename Operation<T>::Out;

  LayerNormKernel(Index size, Offsets offsets) : size_(size), offsets_(offsets) {}

  /// Saves every u, and after them each run's 1 / sqrt(variance + epsilon).
  void forward(const Pass<T>& pass, const In& x, Out& y) const override {
    T* units = pass.memory.saved.reserve(x.size() + x.size() / size_);
    const T *weight = pass.parameters + offsets_.weight, *bias = pass.parameters + offsets_.bias;
    for_each_run(pass, x.size(), [&](Index first) {
      const T* in = x.data() + first;
      const T mean = mean_of([&](Index k, Index left) { return simd::load(in + k, left); });
      const auto centred = [&](Index k, Index left) {
        return simd::load(in + k, left, 1, mean) - mean;
      };
      const T variance =
          mean_of([&](Index k, Index left) { return centred(k, left) * centred(k, left); });
      const T gain = units[x.size() + first / size_] = 1 / std::sqrt(variance + epsilon);
      for (Index k = 0, left = size_; k < size_; k += simd::lanes<T>, left = size_ - k) {
        const P u = centred(k, left) * gain;
        simd::store(units + first + k, u, left);
        simd::store(y.data() + first + k,
                    simd::mul_add(u, simd::load(weight + k, left), simd::load(bias + k, left)),
                    left);
      }
    });
  }

  /// With g = weight dy, dx = (g - mean(g) - u mean(g u)) / sqrt(variance + epsilon).
  void backward(const Pass<T>& pass, const In& x, const In& dy, Out& dx) const override {
    const T *units = pass.memory.saved.data(), *gradient = dy.data(),
            *weight = pass.parameters + offsets_.weight;
    T* sums = pass.scratch->reserve(2 * size_ * pass.threads);
    simd::sum_columns<T, 2>(x.size() / size_, size_, pass.threads, sums,
                            [=](Index i, Index /*k*/, Index left) {
                              const P slope = simd::load(gradient + i, left);
                              return simd::Packs<T, 2>{slope, slope * simd::load(units + i, left)};
                            });
    std::copy_n(sums, size_, pass.gradient + offsets_.bias);
    std::copy_n(sums + size_, size_, pass.gradient + offsets_.weight);
    for_each_run(pass, dx.size(), [&](Index first) {
      const auto u = [&](Index k, Index left) { return simd::load(units + first + k, left); };
      const auto g = [&](Index k, Index left) {
        return simd::load(gradient + first + k, left) * simd::load(weight + k, left);
      };
      const T mean = mean_of(g), gain = units[x.size() + first / size_];
      const T covariance = mean_of([&](Index k, Index left) { return g(k, left) * u(k, left); });
      for (Index k = 0, left = size_; k < size_; k += simd::lanes<T>, left = size_ - k)
        simd::store(dx.data() + first + k, (g(k, left) - mean - u(k, left) * covariance) * gain,
                    left);
    });
  }

 private:
  using P = simd::Pack<T>;
  static constexpr T epsilon = T(1e-5);

  /// Calls `body` with where each run starts.
  template <class Body>
  void for_each_run(const Pass<T>& pass, Index total, const Body& body) const {
    simd::parallel_for(
        total / size_, simd::threads_for_stream(total, pass.threads),
        [&](Index run, int /*worker*/) __attribute__((flatten)) { body(run * size_); });
  }

  /// `terms(k, left)` is 0 in the lanes beyond the run.
  template <class Terms>
  [[nodiscard]] T mean_of(const Terms& terms) const {
    P sum(T(0));
    for (Index k = 0; k < size_; k += simd::lanes<T>) sum += terms(k, size_ - k);
    return simd::sum_lanes(sum) / static_cast<T>(size_);
  }

  Index size_;
  Offsets offsets_;
};

}  // namespace layers

struct LayerNorm {
  static constexpr std::string_view kind = "layer_norm";
  Index size = 0;

  void fields(Fields& fields) { fields("size", size); }

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    const Shape in = builder.input();
    if (builder.is_flattened()) {
      detail::bad_shape(
          builder.where(),
          "layer norm follows flatten; expected it before, where it acts on channels");
    }
    const Index run = size == 0 ? in.channels : size;
    if (run < 2 || in.channels % run != 0) {
      detail::bad_shape(builder.where(), "the size is ", run,
                        "; expected at least 2, and a divisor of the ", in.channels, " channels");
    }
    const layers::Offsets offsets{builder.parameter("weight", {run}, {1}).offset,
                                  builder.parameter("bias", {run}).offset};
    builder.add(layers::LayerNormKernel<T>(run, offsets), in);
  }
};

/// Normalises each run of `size` numbers, by default a flat input or each pixel's channels, with
/// PyTorch's epsilon of 1e-5.
inline LayerSpec layer_norm(Index size = 0) { return LayerSpec::standard(LayerNorm{size}); }

}  // namespace possibility::nn
