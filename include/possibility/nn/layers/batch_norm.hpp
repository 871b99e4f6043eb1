#pragma once

#include <possibility/nn/layers/affine.hpp>
#include <possibility/nn/layers/relu.hpp>

namespace possibility::nn {
namespace layers {

/// y = weight (x - mean) / sqrt(variance + epsilon) + bias for each channel. Training uses the
/// batch's mean and variance and tracks them; prediction uses the tracked ones.
template <KernelScalar T>
class BatchNormKernel final : public Operation<T> {
 public:
  using In = typename Operation<T>::In;
  using Out = typename Operation<T>::Out;

  /// `tracked` says where the running mean (its weight) and variance (its bias) start among the
  /// statistics.
  BatchNormKernel(Shape shape, Offsets offsets, Offsets tracked, bool rectify)
      : pixels_(shape.pixels()),
        channels_(shape.channels),
        offsets_(offsets),
        tracked_(tracked),
        rectify_(rectify) {}

  /// A lone value is its own mean, and would normalise to 0 whatever it is.
  [[nodiscard]] Index least_rows() const override { return pixels_ == 1 ? 2 : 1; }

  void forward(const Pass<T>& pass, const In& x, Out& y) const override {
    const T* input = x.data();
    T* output = y.data();
    T* mean = pass.memory.saved.reserve(3 * channels_);
    T* variance = mean + channels_;
    T* gain = variance + channels_;
    if (pass.training) {
      measure(pass, input, mean, variance);
    } else {
      std::copy_n(pass.statistics + tracked_.weight, channels_, mean);
      std::copy_n(pass.statistics + tracked_.bias, channels_, variance);
    }
    for (Index c = 0; c < channels_; ++c)
      gain[c] = pass.parameters[offsets_.weight + c] / std::sqrt(variance[c] + epsilon);
    const T* bias = pass.parameters + offsets_.bias;
    simd::for_each_row_pack<T>(pass.rows * pixels_, channels_, pass.threads,
                               [=, rectify = rectify_](Index i, Index c, Index left) {
                                 const P centred =
                                     simd::load(input + i, left) - simd::load(mean + c, left);
                                 const P out = simd::mul_add(centred, simd::load(gain + c, left),
                                                             simd::load(bias + c, left));
                                 simd::store(output + i, rectified(out, rectify), left);
                               });
  }

  /// dx = gain (dy - mean(dy) - (x - mean) mean(dy (x - mean)) / (variance + epsilon)). Tracked
  /// statistics do not depend on x, so with those dx = gain dy.
  void backward(const Pass<T>& pass, const In& x, const In& dy, Out& dx) const override {
    const T *input = x.data(), *gradient = dy.data();
    T* input_gradient = dx.data();
    const Index count = pass.rows * pixels_;
    const T* mean = pass.memory.saved.data();
    const T* variance = mean + channels_;
    const T* gain = variance + channels_;
    T* mean_slope = pass.scratch->reserve(2 * channels_ * pass.threads);
    T* covariance = mean_slope + channels_;
    simd::sum_columns<T, 2>(
        count, channels_, pass.threads, mean_slope, [=](Index i, Index c, Index left) {
          const P slope = simd::load(gradient + i, left);
          return simd::Packs<T, 2>{
              slope, slope * (simd::load(input + i, left) - simd::load(mean + c, left))};
        });
    for (Index c = 0; c < channels_; ++c) {
      pass.gradient[offsets_.bias + c] = mean_slope[c];
      pass.gradient[offsets_.weight + c] = covariance[c] / std::sqrt(variance[c] + epsilon);
      mean_slope[c] = pass.training ? mean_slope[c] / static_cast<T>(count) : 0;
      covariance[c] =
          pass.training ? covariance[c] / (static_cast<T>(count) * (variance[c] + epsilon)) : 0;
    }
    if (input_gradient == nullptr) return;
    simd::for_each_row_pack<T>(count, channels_, pass.threads, [=](Index i, Index c, Index left) {
      const P centred = simd::load(input + i, left) - simd::load(mean + c, left);
      const P fitted = simd::mul_add(centred, simd::load(covariance + c, left),
                                     simd::load(mean_slope + c, left));
      simd::store(input_gradient + i,
                  (simd::load(gradient + i, left) - fitted) * simd::load(gain + c, left), left);
    });
  }

 private:
  using P = simd::Pack<T>;
  static constexpr T epsilon = T(1e-5);
  static constexpr T momentum = T(0.1);

  void measure(const Pass<T>& pass, const T* input, T* mean, T* variance) const {
    const Index count = pass.rows * pixels_;
    constexpr Index most_probes = 13;
    // One pass suffices about a point near the mean: the mean of a few rows spread over the batch.
    const Index probes = std::min<Index>(count, most_probes);
    std::fill_n(mean, channels_, T(0));
    for (Index probe = 0; probe < probes; ++probe) {
      const T* row = input + probe * count / probes * channels_;
      for (Index c = 0; c < channels_; ++c) mean[c] += row[c] / static_cast<T>(probes);
    }
    T* sums = pass.scratch->reserve(2 * channels_ * pass.threads);
    simd::sum_columns<T, 2>(
        count, channels_, pass.threads, sums, [=](Index i, Index c, Index left) {
          const P shifted = simd::load(input + i, left) - simd::load(mean + c, left);
          return simd::Packs<T, 2>{shifted, shifted * shifted};
        });
    const auto n = static_cast<T>(count);
    for (Index c = 0; c < channels_; ++c) {
      const T offset = sums[c] / n;
      mean[c] += offset;
      variance[c] = std::max(sums[channels_ + c] / n - offset * offset, T(0));
      if (!std::isfinite(variance[c])) continue;  // An overflow must not outlast its step.
      T& running_mean = pass.new_statistics[tracked_.weight + c];
      T& running_variance = pass.new_statistics[tracked_.bias + c];
      running_mean += momentum * (mean[c] - running_mean);
      running_variance += momentum * (variance[c] * n / (n - 1) - running_variance);
    }
  }

  Index pixels_;
  Index channels_;
  Offsets offsets_;
  Offsets tracked_;
  bool rectify_;
};

}  // namespace layers

struct BatchNorm {
  static constexpr std::string_view kind = "batch_norm";

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    if (builder.is_flattened()) {
      detail::bad_shape(
          builder.where(),
          "batch norm follows flatten; expected it before, where it acts on channels");
    }
    const Shape in = builder.input();
    const layers::Offsets learned{builder.parameter("weight", {in.channels}, {1}).offset,
                                  builder.parameter("bias", {in.channels}).offset};
    const layers::Offsets tracked{builder.statistic("running_mean", {in.channels}).offset,
                                  builder.statistic("running_var", {in.channels}, {1}).offset};
    const bool rectify = Relu::absorb(builder);
    builder.add(layers::BatchNormKernel<T>(in, learned, tracked, rectify), in, rectify);
  }
};

/// For each channel, with PyTorch's constants: epsilon 1e-5, momentum 0.1.
inline LayerSpec batch_norm() { return LayerSpec::standard(BatchNorm{}); }

}  // namespace possibility::nn
