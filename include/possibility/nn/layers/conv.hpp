#pragma once

#include <possibility/nn/convolution/kernel.hpp>
#include <possibility/nn/layers/pooling.hpp>
#include <possibility/nn/layers/relu.hpp>

namespace possibility::nn {

struct Conv {
  static constexpr std::string_view kind = "conv";
  Index channels = 0;
  Index kernel = 0;
  WeightOptions options{};

  static Role role() { return Role::transformation; }

  void fields(Fields& fields) {
    fields("outputs", channels);
    fields("window", kernel);
    fields("stride", options.stride);
    fields("padding", options.padding);
    fields("bias", options.bias);
    fields.limit(options.padding <= kernel, "a padding is wider than its window");
  }

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    const Shape in = builder.input(), patch(kernel, kernel, in.channels);
    const Shape full =
        layers::sliding_shape(builder.where(), in, kernel, options.stride, options.padding);
    const layers::Offsets offsets = layers::place_affine(
        builder, options, {channels, in.channels, kernel, kernel}, patch, patch.pixels());
    layers::Fused fused{.rectify = Relu::absorb(builder)};
    // A pool that does not fit stays a layer of its own, to be refused under its own name.
    const MaxPool* pool = builder.template next<MaxPool>();
    if (pool != nullptr && pool->tiles() && pool->window >= 1 &&
        pool->window <= std::min(full.height, full.width)) {
      fused.pool = pool->window;
      builder.absorb_next();
    }
    const Shape out(full.height / fused.pool, full.width / fused.pool, channels);
    const layers::Geometry geometry{in,
                                    {out.height * fused.pool, out.width * fused.pool, channels},
                                    kernel,
                                    options.stride,
                                    options.padding};
    builder.add(layers::ConvolutionKernel<T>(geometry, offsets, fused), out, fused.rectify);
  }
};

/// With a square kernel, and padding of zeros.
inline LayerSpec conv(Index channels, Index kernel, WeightOptions options = {}) {
  return LayerSpec::standard(Conv{channels, kernel, options});
}

}  // namespace possibility::nn
