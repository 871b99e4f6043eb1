#pragma once

// A convolution algorithm, as the linear maps that turn it into matrix products. For each of its
// points p,
//
//     lower(image)[p]  x  filters(weights)[p]  =  M[p],     output = raise(M)
//      tiles x depth        depth x channels     tiles x channels
//
// The backward pass is the adjoints of the same three maps, in reverse.

#include <possibility/nn/operation.hpp>

namespace possibility::nn::layers {

/// Weights are stored kernel x kernel x input channels x output channels. The output may be
/// smaller than the input allows, when pooling would drop the rest.
struct Geometry {
  Shape input;
  Shape output;
  Index kernel;
  Index stride;
  Index padding;
};

/// The layers after a convolution whose work it does on its way.
struct Fused {
  bool rectify = false;
  Index pool = 1;  ///< the window of a max-pool
};

/// One matrix for each point, with rows `pitch` apart.
template <class T>
struct Planes {
  T* data;
  Index pitch;
  Index plane_stride;

  operator Planes<const T>() const { return {data, pitch, plane_stride}; }
  [[nodiscard]] T* at(Index point, Index row) const {
    return data + point * plane_stride + row * pitch;
  }
  [[nodiscard]] Planes from_row(Index row) const { return {at(0, row), pitch, plane_stride}; }
  [[nodiscard]] MatrixView<T> matrix(Index point, Index rows, Index cols) const {
    return {at(point, 0), rows, cols, pitch};
  }
};

template <class T>
Index whole_packs(Index count) {
  return simd::round_up(count, simd::lanes<T>);
}

/// An odd number of cache lines, so that planes do not compete for the same cache sets.
template <class T>
Index plane_room(Index rows, Index pitch) {
  constexpr Index line = simd::cache_line / sizeof(T);
  return (simd::divide_up(rows * pitch, line) | 1) * line;
}

struct LoweredSize {
  Index points;
  Index tiles;  ///< of one image
  Index depth;
};

template <KernelScalar T>
class TransformLowering;

template <KernelScalar T>
class Lowering {
 public:
  virtual ~Lowering() = default;

  [[nodiscard]] virtual LoweredSize size() const = 0;
  /// Itself, or null if it has one point.
  [[nodiscard]] virtual const TransformLowering<T>* transforms() const { return nullptr; }
  /// Rows of `lowered` have room for whole packs.
  virtual void lower(const T* image, Planes<T> lowered) const = 0;
  virtual void lower_adjoint(Planes<const T> lowered, T* image) const = 0;
};

/// A lowering of several points. With one point, the other two maps are the identity.
template <KernelScalar T>
class TransformLowering : public Lowering<T> {
 public:
  [[nodiscard]] const TransformLowering* transforms() const final { return this; }
  virtual void raise(Planes<const T> products, T* image) const = 0;
  virtual void raise_adjoint(const T* image, Planes<T> products) const = 0;
  /// Both act on `cols` entries of one row; `taps` has a plane for each place in the kernel.
  virtual void filters(Planes<const T> taps, Planes<T> transformed, Index cols) const = 0;
  virtual void filters_adjoint(Planes<const T> transformed, Planes<T> taps, Index cols) const = 0;
};

/// im2col: a tile is an output pixel, and its row the patch of the input under the kernel.
template <KernelScalar T>
class Patches final : public Lowering<T> {
 public:
  explicit Patches(const Geometry& geometry) : g_(geometry) {}

  [[nodiscard]] LoweredSize size() const override {
    return {1, g_.output.pixels(), g_.kernel * g_.kernel * g_.input.channels};
  }

  void lower(const T* image, Planes<T> lowered) const override {
    for_each_run(
        lowered, [](T* patch, Index depth) { std::fill_n(patch, depth, T(0)); },
        [=](Index pixel, T* patch, Index left) {
          simd::store(patch, simd::load(image + pixel, left), left);
        });
  }

  void lower_adjoint(Planes<const T> lowered, T* image) const override {
    std::fill_n(image, g_.input.size(), T(0));
    for_each_run(
        lowered, [](const T* /*patch*/, Index /*depth*/) {},
        [=](Index pixel, const T* patch, Index left) {
          simd::store(image + pixel, simd::load(image + pixel, left) + simd::load(patch, left),
                      left);
        });
  }

 private:
  /// Calls `clipped` for each patch that reaches into the padding, and then `move` for each pack
  /// that lies in the image. A row of the kernel is contiguous both there and in the patch.
  template <class U, class Clipped, class Move>
  [[gnu::flatten]] void for_each_run(Planes<U> lowered, const Clipped clipped,
                                     const Move move) const {
    const Geometry g = g_;
    const Index channels = g.input.channels, span = g.kernel * channels,
                pitch = g.input.width * channels;
    U* patch = lowered.data;
    for (Index y = 0; y < g.output.height; ++y) {
      const Index top = y * g.stride - g.padding;
      const Index first_row = std::max<Index>(0, -top),
                  end_row = std::min(g.kernel, g.input.height - top);
      for (Index x = 0; x < g.output.width; ++x, patch += lowered.pitch) {
        const Index edge = (x * g.stride - g.padding) * channels;
        const Index first = std::max<Index>(0, -edge), end = std::min(span, pitch - edge);
        if (end_row - first_row < g.kernel || end - first < span) clipped(patch, g.kernel * span);
        for (Index i = first; i < end; i += simd::lanes<T>) {
          for (Index row = first_row; row < end_row; ++row) {
            move((top + row) * pitch + edge + i, patch + row * span + i, end - i);
          }
        }
      }
    }
  }

  Geometry g_;
};

}  // namespace possibility::nn::layers
