#pragma once

#include <possibility/nn/convolution/lowering.hpp>
#include <possibility/simd/transpose.hpp>

namespace possibility::nn::layers {

/// A convolution's weights in the forms that its products take, and the way back for their
/// gradient. Without transforms, the weights are already the one matrix that is needed.
template <KernelScalar T>
class Filters {
 public:
  Filters(const Geometry& g, const Lowering<T>& lowering)
      : transforms_(lowering.transforms()),
        points_(lowering.size().points),
        depth_(lowering.size().depth),
        channels_(g.output.channels),
        taps_(transforms_ ? g.kernel * g.kernel : 1) {}

  [[nodiscard]] Index weight_count() const { return taps_ * depth_ * channels_; }
  /// The row pitch of the filters, and of the products.
  [[nodiscard]] Index pitch() const { return transforms_ ? whole_packs<T>(channels_) : channels_; }
  [[nodiscard]] Index room() const { return points_ * plane_room<T>(depth_, pitch()); }
  [[nodiscard]] Index transposed_room() const {
    return (points_ + (transforms_ ? taps_ : 0)) * transposed_plane();
  }

  /// `room()` numbers from `data`, as depth x channels planes.
  template <class U>
  [[nodiscard]] Planes<U> planes(U* data) const {
    return {data, pitch(), plane_room<T>(depth_, pitch())};
  }

  /// Fills `out` if there are transforms, and returns the filters.
  Planes<const T> forward(const T* weights, T* out, Index threads) const {
    if (transforms_ == nullptr) return by_tap(weights);
    transform(by_tap(weights), planes(out), depth_, channels_, threads);
    return planes(out);
  }

  /// Fills `transposed_room()` numbers with channels x depth planes.
  Planes<const T> transposed(const T* weights, T* out, Index threads) const {
    const Planes<T> filters{out, whole_packs<T>(depth_), transposed_plane()};
    const Planes<T> taps{transforms_ ? filters.at(points_, 0) : out, filters.pitch,
                         filters.plane_stride};
    const Index parts = simd::threads_for_stream(room(), threads);
    simd::parallel_for(parts, parts, [&](Index part, int /*worker*/) {
      const simd::Range own = simd::share(channels_, part, parts, simd::lanes<T>);
      for (Index tap = 0; tap < taps_; ++tap) {
        const auto plane = by_tap(weights).matrix(tap, depth_, channels_).transposed();
        simd::copy_padded(plane.middle_rows(own.first, own.count), taps.at(tap, own.first),
                          taps.pitch);
      }
    });
    if (transforms_ != nullptr) transform(taps, filters, channels_, depth_, threads);
    return filters;
  }

  /// Takes the gradient in the filters back to the weights.
  void adjoint(const T* filter_gradient, T* weight_gradient, Index threads) const {
    if (transforms_ == nullptr) {
      std::copy_n(filter_gradient, weight_count(), weight_gradient);
      return;
    }
    simd::parallel_for(
        depth_, simd::threads_for_stream(room(), threads), [&](Index row, int /*worker*/) {
          transforms_->filters_adjoint(planes(filter_gradient).from_row(row),
                                       by_tap(weight_gradient).from_row(row), channels_);
        });
  }

 private:
  [[nodiscard]] Index transposed_plane() const {
    return plane_room<T>(channels_, whole_packs<T>(depth_));
  }

  template <class U>
  [[nodiscard]] Planes<U> by_tap(U* weights) const {
    return {weights, channels_, depth_ * channels_};
  }

  void transform(Planes<const T> taps, Planes<T> out, Index rows, Index cols, Index threads) const {
    simd::parallel_for(rows, simd::threads_for_stream(room(), threads),
                       [&](Index row, int /*worker*/) {
                         transforms_->filters(taps.from_row(row), out.from_row(row), cols);
                       });
  }

  const TransformLowering<T>* transforms_;
  Index points_;
  Index depth_;
  Index channels_;
  Index taps_;
};

}  // namespace possibility::nn::layers
