#pragma once

#include <possibility/nn/convolution/lowering.hpp>
#include <possibility/nn/convolution/windows.hpp>
#include <possibility/simd/product.hpp>

namespace possibility::nn::layers {

/// The forward pass of a convolution of few input channels that a 2 x 2 max-pool follows. With so
/// little to multiply, writing patches and unpooled outputs would cost as much as the products, so
/// it reads the image in place and pools in registers.
template <KernelScalar T>
class PooledStem {
 public:
  explicit PooledStem(const Geometry& g)
      : g_(g),
        padded_(g.input.height + 2 * g.padding, g.input.width + 2 * g.padding, g.input.channels) {}

  static bool suits(const Geometry& g, Fused fused) {
    return fused.pool == 2 && g.stride == 1 && g.input.channels <= 4;
  }

  void forward(const Pass<T>& pass, const T* weights, const T* input, const Pooled<T>& out) const {
    const Index depth = g_.kernel * g_.kernel * g_.input.channels, channels = g_.output.channels;
    const Index pitch = whole_packs<T>(channels), room = plane_room<T>(depth, pitch);
    const Index parts =
        std::min(pass.rows, simd::threads_for_stream(pass.rows * g_.output.size(), pass.threads));
    for (Index part = 0; part < parts; ++part) pass.scratch[part].reserve(room + padded_.size());
    simd::parallel_for(parts, parts, [&](Index part, int /*worker*/) {
      T* filters = pass.scratch[part].data();
      simd::copy_padded<T>({weights, depth, channels, channels}, filters, pitch);
      const simd::Range own = simd::share(pass.rows, part, parts);
      for (Index image = own.first; image < own.first + own.count; ++image) {
        forward_image(input + image * g_.input.size(), {filters, pitch, 0},
                      out.from(image * g_.output.size() / 4), filters + room);
      }
    });
  }

 private:
  using P = simd::Pack<T>;
  static constexpr Index w = simd::lanes<T>;

  struct Panel {
    const T* padded;
    Planes<const T> weights;
    Pooled<T> to;
    Index first;  ///< its first output channel
  };

  /// One image. Rows of `weights` are padded to whole packs.
  void forward_image(const T* image, Planes<const T> weights, const Pooled<T>& to,
                     T* scratch) const {
    const Index channels = g_.input.channels, row = g_.input.width * channels;
    std::fill_n(scratch, padded_.size(), T(0));
    for (Index y = 0; y < g_.input.height; ++y) {
      std::copy_n(image + y * row, row,
                  scratch + ((y + g_.padding) * padded_.width + g_.padding) * channels);
    }
    for (Index first = 0; first < g_.output.channels;
         first += simd::product_kernel::panel_width<T>) {
      panel({scratch, weights, to, first});
    }
  }

  template <std::size_t Width = simd::product_kernel::max_packs>
  void panel(const Panel& p) const {
    if constexpr (Width > 1) {
      if (g_.output.channels - p.first <= Index{Width - 1} * w) return panel<Width - 1>(p);
    }
    pool_windows<Width>(p);
  }

  template <std::size_t Width>
  [[gnu::flatten]] void pool_windows(const Panel p) const {
    const Geometry g = g_;
    const Index across = g.input.channels, down = padded_.width * across, span = g.kernel * across;
    const std::array<Index, 4> corners{0, across, down, down + across};
    for (Index y = 0, out = 0; y < g.output.height; y += 2) {
      for (Index x = 0; x < g.output.width; x += 2, out += g.output.channels) {
        simd::Packs<T, 4 * Width> sums;
        simd::unrolled<4 * Width>([&](auto n) { sums[n] = P(T(0)); });
        const T* weight = p.weights.data + p.first;
        const T* row = p.padded + y * down + x * across;
        for (Index left = g.kernel; left > 0; --left, row += down) {
          for (const T* pixel = row; pixel < row + span; ++pixel, weight += p.weights.pitch) {
            simd::unrolled<4>([&](auto i) {
              simd::unrolled<Width>([&](auto j) {
                sums[4 * j + i] = simd::mul_add(P(pixel[corners[i]]), simd::load(weight + j * w),
                                                sums[4 * j + i]);
              });
            });
          }
        }
        simd::unrolled<Width>([&](auto j) {
          WindowMaximum<T> maximum;
          simd::unrolled<4>([&](auto i) { maximum.add(sums[4 * j + i], P(T(i))); });
          const Index channel = p.first + Index{j} * w;
          maximum.write(p.to, out + channel, channel, g.output.channels - channel);
        });
      }
    }
  }

  Geometry g_;
  Shape padded_;
};

}  // namespace possibility::nn::layers
