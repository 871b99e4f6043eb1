#pragma once

// Pooling over windows that do not overlap, for the pooling layers and for a convolution that
// absorbs one.

#include <possibility/nn/operation.hpp>

namespace possibility::nn::layers {

/// Windows that tile an image from its top left corner.
struct Windows {
  Shape input;
  Index height;
  Index width;

  [[nodiscard]] Shape output() const {
    return {input.height / height, input.width / width, input.channels};
  }

  /// Calls `body(in, out, channel, left)` for each pack of an output image: `out` is its index
  /// there, and `in` that of its window's first pixel in the input.
  template <KernelScalar T, class Body>
  [[gnu::flatten]] void for_each_pack(const Body body) const {
    const Shape out = output();
    const Index channels = input.channels, across = width * channels,
                down = height * input.width * channels;
    for (Index y = 0, index = 0; y < out.height; ++y) {
      for (Index x = 0; x < out.width; ++x, index += channels) {
        for (Index c = 0; c < channels; c += simd::lanes<T>)
          body(y * down + x * across + c, index + c, c, channels - c);
      }
    }
  }

  /// Calls `visit(offset, place)` for each pixel of a window; `place` counts them from 0.
  template <KernelScalar T, class Visit>
  void for_each_pixel(const Visit& visit) const {
    const Index pitch = input.width * input.channels;
    if (height == 2 && width == 2) {  // Nearly always, and twice as fast with no loops.
      simd::unrolled<4>([&](auto n) {
        visit(Index{n / 2} * pitch + Index{n % 2} * input.channels, simd::Pack<T>(T(n)));
      });
      return;
    }
    simd::Pack<T> place(T(0));
    for (Index y = 0; y < height; ++y) {
      for (Index x = 0; x < width; ++x, place += T(1)) visit(y * pitch + x * input.channels, place);
    }
  }

  /// Zeroes an input image if the windows will not cover it.
  template <KernelScalar T>
  void clear_leftovers(T* image) const {
    if (input.height % height != 0 || input.width % width != 0)
      std::fill_n(image, input.size(), T(0));
  }
};

/// Where one image's window maxima go: `bias`, if given, is added, and they are rectified if asked.
template <class T>
struct Pooled {
  const T* bias;
  bool rectify;
  T* output;
  T* winners;  ///< if given, receives the place of each window's first maximum

  [[nodiscard]] Pooled from(Index start) const {
    return {bias, rectify, output + start, winners ? winners + start : nullptr};
  }
};

template <KernelScalar T>
class WindowMaximum {
 public:
  void add(simd::Pack<T> x, simd::Pack<T> place) {
    winner_ = simd::select(x > best_, place, winner_);
    best_ = simd::at_least(x, best_);
  }

  void write(const Pooled<T>& to, Index index, Index channel, Index left) const {
    const simd::Pack<T> shifted =
        to.bias != nullptr ? best_ + simd::load(to.bias + channel, left) : best_;
    simd::store(to.output + index, rectified(shifted, to.rectify), left);
    if (to.winners != nullptr) simd::store(to.winners + index, winner_, left);
  }

 private:
  simd::Pack<T> best_ = simd::Pack<T>(-std::numeric_limits<T>::infinity());
  simd::Pack<T> winner_ = simd::Pack<T>(T(0));
};

template <KernelScalar T>
void max_pool(const Windows windows, const T* input, const Pooled<T> to) {
  windows.for_each_pack<T>([=](Index in, Index out, Index channel, Index left) {
    WindowMaximum<T> maximum;
    windows.for_each_pixel<T>([&](Index offset, simd::Pack<T> place) {
      maximum.add(simd::load(input + in + offset, left), place);
    });
    maximum.write(to, out, channel, left);
  });
}

template <KernelScalar T>
void max_pool_adjoint(const Windows windows, const T* gradient, const T* winners,
                      T* input_gradient) {
  using P = simd::Pack<T>;
  windows.clear_leftovers(input_gradient);
  windows.for_each_pack<T>([=](Index in, Index out, Index /*channel*/, Index left) {
    const P slope = simd::load(gradient + out, left), winner = simd::load(winners + out, left);
    windows.for_each_pixel<T>([&](Index offset, P place) {
      simd::store(input_gradient + in + offset, simd::select(winner == place, slope, P(T(0))),
                  left);
    });
  });
}

}  // namespace possibility::nn::layers
