#pragma once

#include <possibility/nn/builder.hpp>
#include <possibility/nn/convolution/windows.hpp>

namespace possibility::nn {

struct PoolOptions {
  Index stride = 0;   ///< 0 is the window's own size, so that windows do not overlap
  Index padding = 0;  ///< on every side, at most half of the window
};

namespace layers {

/// Calls `body` with where each image starts in the input and in the output.
template <KernelScalar T, class Body>
void for_each_image(const Pass<T>& pass, Shape input, Shape output, const Body& body) {
  const Index in = input.size(), out = output.size();
  simd::parallel_for(pass.rows, simd::threads_for_stream(pass.rows * in, pass.threads),
                     [&](Index image, int /*worker*/) { body(image * in, image * out); });
}

/// An image with a pixel for each place of a window, and the input's channels.
inline Shape sliding_shape(const char* where, Shape in, Index window, Index stride, Index padding) {
  detail::check_at_least(where, "the stride", stride, 1);
  detail::check_at_least(where, "the padding", padding, 0);
  if (window < 1 || window > std::min(in.height, in.width) + 2 * padding) {
    detail::bad_shape(where, "the window is ", window, "; expected one that fits the input, ",
                      in.text());
  }
  const auto places = [&](Index size) { return (size + 2 * padding - window) / stride + 1; };
  return {places(in.height), places(in.width), in.channels};
}

/// Max or average pooling, where the windows tile the image.
template <KernelScalar T>
class TiledPoolKernel final : public Operation<T> {
 public:
  using In = typename Operation<T>::In;
  using Out = typename Operation<T>::Out;

  TiledPoolKernel(Windows windows, bool average) : windows_(windows), average_(average) {}

  void forward(const Pass<T>& pass, const In& x, Out& y) const override {
    const T* input = x.data();
    T* output = y.data();
    T* winners = pass.differentiates && !average_
                     ? pass.memory.saved.reserve(pass.rows * windows_.output().size())
                     : nullptr;
    for_each_image(pass, windows_.input, windows_.output(), [&](Index from, Index to) {
      if (!average_) {
        return max_pool<T>(windows_, input + from,
                           Pooled<T>{nullptr, false, output, winners}.from(to));
      }
      windows_.for_each_pack<T>([&](Index in, Index out, Index /*channel*/, Index left) {
        P sum(T(0));
        windows_.for_each_pixel<T>([&](Index offset, P /*place*/) {
          sum += simd::load(input + from + in + offset, left);
        });
        simd::store(output + to + out, sum * share(), left);
      });
    });
  }

  void backward(const Pass<T>& pass, const In& /*x*/, const In& dy, Out& dx) const override {
    const T* gradient = dy.data();
    T* input_gradient = dx.data();
    if (input_gradient == nullptr) return;
    for_each_image(pass, windows_.input, windows_.output(), [&](Index from, Index to) {
      T* image = input_gradient + from;
      if (!average_)
        return max_pool_adjoint(windows_, gradient + to, pass.memory.saved.data() + to, image);
      windows_.clear_leftovers(image);
      windows_.for_each_pack<T>([&](Index in, Index out, Index /*channel*/, Index left) {
        const P slope = simd::load(gradient + to + out, left) * share();
        windows_.for_each_pixel<T>(
            [&](Index offset, P /*place*/) { simd::store(image + in + offset, slope, left); });
      });
    });
  }

 private:
  using P = simd::Pack<T>;

  [[nodiscard]] T share() const { return 1 / static_cast<T>(windows_.height * windows_.width); }

  Windows windows_;
  bool average_;
};

/// The same where windows overlap, leave gaps or reach into padding. As in PyTorch, padding never
/// wins a maximum, and counts as 0 in an average.
template <KernelScalar T>
class SlidingPoolKernel final : public Operation<T> {
 public:
  using In = typename Operation<T>::In;
  using Out = typename Operation<T>::Out;

  SlidingPoolKernel(Shape input, Shape output, Index window, PoolOptions options, bool average)
      : input_(input), output_(output), window_(window), options_(options), average_(average) {}

  void forward(const Pass<T>& pass, const In& x, Out& y) const override {
    T* winners = pass.differentiates && !average_ ? pass.memory.saved.reserve(y.size()) : nullptr;
    for_each_window(pass, [&](Index out, Index left, const auto& for_each_pixel) {
      if (average_) {
        P sum(T(0));
        for_each_pixel([&](Index in, P /*place*/) { sum += simd::load(x.data() + in, left); });
        return simd::store(y.data() + out, sum * share(), left);
      }
      WindowMaximum<T> maximum;
      for_each_pixel(
          [&](Index in, P place) { maximum.add(simd::load(x.data() + in, left), place); });
      maximum.write({nullptr, false, y.data(), winners}, out, 0, left);
    });
  }

  void backward(const Pass<T>& pass, const In& /*x*/, const In& dy, Out& dx) const override {
    if (dx.rows() == 0) return;
    dx.setZero();
    for_each_window(pass, [&](Index out, Index left, const auto& for_each_pixel) {
      const P slope = simd::load(dy.data() + out, left);
      const P winner = average_ ? slope : simd::load(pass.memory.saved.data() + out, left);
      for_each_pixel([&](Index in, P place) {
        const P own = average_ ? slope * share() : simd::select(winner == place, slope, P(T(0)));
        simd::store(dx.data() + in, simd::load(dx.data() + in, left) + own, left);
      });
    });
  }

 private:
  using P = simd::Pack<T>;

  [[nodiscard]] T share() const { return 1 / static_cast<T>(window_ * window_); }

  /// The part of a window's side that lies inside the image.
  [[nodiscard]] simd::Range inside(Index place, Index size) const {
    const Index start = place * options_.stride - options_.padding,
                first = std::max<Index>(start, 0);
    return {first, std::min(start + window_, size) - first};
  }

  /// Calls `body(out, left, for_each_pixel)` for each pack of the output. The last of these takes
  /// `visit(in, place)`, which gets each pixel's index in the input and its number in the window.
  template <class Body>
  void for_each_window(const Pass<T>& pass, const Body& body) const {
    const Index channels = input_.channels;
    for_each_image(
        pass, input_, output_, [&](Index from, Index to) __attribute__((flatten)) {
          for (Index pixel = 0; pixel < output_.pixels(); ++pixel) {
            const simd::Range rows = inside(pixel / output_.width, input_.height),
                              cols = inside(pixel % output_.width, input_.width);
            for (Index c = 0; c < channels; c += simd::lanes<T>) {
              body(to + pixel * channels + c, channels - c, [&](const auto& visit) {
                P place(T(0));
                for (Index y = rows.first; y < rows.first + rows.count; ++y) {
                  for (Index x = cols.first; x < cols.first + cols.count; ++x, place += T(1))
                    visit(from + (y * input_.width + x) * channels + c, place);
                }
              });
            }
          }
        });
  }

  Shape input_;
  Shape output_;
  Index window_;
  PoolOptions options_;
  bool average_;
};

}  // namespace layers

template <bool Average>
struct Pool {
  static constexpr std::string_view kind = Average ? "average_pool" : "max_pool";
  Index window = 0;
  PoolOptions options{};

  void fields(Fields& fields) {
    fields("window", window);
    fields("stride", options.stride);
    fields("padding", options.padding);
  }

  /// Whether its windows meet edge to edge.
  [[nodiscard]] bool tiles() const {
    return options.padding == 0 && (options.stride == 0 || options.stride == window);
  }

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    const Shape in = builder.input();
    if (Average && window == 0 && tiles())
      return builder.add(layers::TiledPoolKernel<T>({in, in.height, in.width}, true), in.channels);
    const Index stride = options.stride == 0 ? std::max<Index>(window, 1) : options.stride;
    const Shape out = layers::sliding_shape(builder.where(), in, window, stride, options.padding);
    if (2 * options.padding > window) {
      detail::bad_shape(builder.where(), "the padding is ", options.padding,
                        "; expected at most half of the window");
    }
    if (tiles()) return builder.add(layers::TiledPoolKernel<T>({in, window, window}, Average), out);
    builder.add(layers::SlidingPoolKernel<T>(in, out, window, {stride, options.padding}, Average),
                out);
  }
};

using MaxPool = Pool<false>;
using AveragePool = Pool<true>;

/// Rows and columns that fill no window are dropped.
inline LayerSpec max_pool(Index window, PoolOptions options = {}) {
  return LayerSpec::standard(MaxPool{window, options});
}

/// Likewise; a window of 0 is the whole image.
inline LayerSpec average_pool(Index window = 0, PoolOptions options = {}) {
  return LayerSpec::standard(AveragePool{window, options});
}

}  // namespace possibility::nn
