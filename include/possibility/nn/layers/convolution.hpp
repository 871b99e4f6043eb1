#pragma once

#include <possibility/nn/layers/stem.hpp>
#include <possibility/nn/layers/winograd.hpp>
#include <possibility/simd/product.hpp>

#include <memory>

namespace possibility::nn::layers {

/// The algorithm with the least estimated work for one image.
template <KernelScalar T>
std::unique_ptr<const Lowering<T>> choose_lowering(const Geometry& g) {
  const auto packs = [](Index count) { return simd::divide_up(count, simd::lanes<T>); };
  const auto cost = [&](const Lowering<T>& lowering) {
    const auto [points, tiles, depth] = lowering.size();
    // In multiply-adds of packs. Transforms cost about 12 an entry; filters are shared by a batch.
    const Index moves = points == 1 ? 3 * g.kernel * packs(g.kernel * g.input.channels)
                                    : 12 * points * (packs(depth) + packs(g.output.channels));
    return 4 * tiles * (points * depth * packs(g.output.channels) + moves) +
           points * depth * packs(g.output.channels);
  };
  std::unique_ptr<const Lowering<T>> best = std::make_unique<Patches<T>>(g);
  const auto consider = [&](auto other) {
    if (g.stride == 1 && cost(*other) < cost(*best)) best = std::move(other);
  };
  if (g.kernel == 3) consider(std::make_unique<Winograd<T, 2, 3>>(g));
  if (g.kernel == 3) consider(std::make_unique<Winograd<T, 4, 3>>(g));
  if (g.kernel == 5) consider(std::make_unique<Winograd<T, 4, 5>>(g));
  return best;
}

/// A convolution with its bias, and the ReLU and max-pooling that follow it. It works through a
/// batch a few images at a time, so that what lies between its stages stays in cache.
template <KernelScalar T>
class Convolution final : public Layer<T> {
 public:
  Convolution(const Geometry& geometry, Offsets offsets, Fused fused)
      : g_(geometry),
        offsets_(offsets),
        fused_(fused),
        windows_{geometry.output, fused.pool, fused.pool},
        lowering_(choose_lowering<T>(geometry)),
        transforms_(dynamic_cast<const TransformLowering<T>*>(lowering_.get())),
        size_(lowering_->size()) {}

  void forward(const Pass<T>& pass, const T* input, T* output) const override {
    T* winners = pass.training && fused_.pool > 1
                     ? pass.memory.saved.reserve(pass.rows * windows_.output().size())
                     : nullptr;
    const Pooled<T> all{offsets_.bias_in(pass.parameters), fused_.rectify, output, winners};
    if (PooledStem<T>::suits(g_, fused_)) return forward_stem(pass, input, all);
    const Schedule plan = schedule(pass);
    const Index pooled = windows_.output().size(), channels = g_.output.channels;
    T* scratch =
        pass.scratch.reserve(plan.streams * plan.room + (pass.training ? filter_room() : 0));
    const Planes<const T> filters = forward_filters(pass, scratch + plan.streams * plan.room);

    for_each_chunk(pass, plan, scratch, [&](const Chunk& chunk) {
      // Without transforms or pooling, the product is the output.
      const bool direct = transforms_ == nullptr && fused_.pool == 1;
      const Planes<T> products =
          direct ? Planes<T>{output + chunk.first * pooled, channels, 0} : chunk.products;
      lower(chunk, input);
      for_each_point(chunk, [&](Index point, Index threads) {
        simd::product<T>(chunk.lowered.matrix(point, chunk.tiles, size_.depth),
                         filters.matrix(point, size_.depth, channels),
                         products.matrix(point, chunk.tiles, channels),
                         {.bias = direct ? all.bias : nullptr, .rectify = direct && fused_.rectify},
                         threads);
      });
      if (direct) return;
      for_each_image(chunk, [&](Index image, Index row, T* spare) {
        T* out = output + image * pooled;
        T* raw = transforms_ == nullptr ? products.at(0, row) : fused_.pool > 1 ? spare : out;
        if (transforms_ != nullptr) transforms_->raise(products.from_row(row), raw);
        if (raw == out && all.bias == nullptr && !fused_.rectify) return;
        max_pool(windows_, raw, all.from(image * pooled));
      });
    });
  }

  void backward(const Pass<T>& pass, const T* input, const T* gradient,
                T* input_gradient) const override {
    const Schedule plan = schedule(pass);
    const Index pooled = windows_.output().size(), channels = g_.output.channels;
    bias_gradient(pass, offsets_, gradient, pass.rows * windows_.output().pixels(), channels);
    T* scratch =
        pass.scratch.reserve(plan.streams * (plan.room + filter_room()) + transposed_room());
    T* sums = scratch + plan.streams * plan.room;
    const Planes<const T> transposed =
        input_gradient ? transposed_filters(pass, sums + plan.streams * filter_room())
                       : Planes<T>{};

    for_each_chunk(pass, plan, scratch, [&](const Chunk& chunk) {
      const bool direct = transforms_ == nullptr && fused_.pool == 1;
      const Planes<const T> slopes =
          direct ? Planes<const T>{gradient + chunk.first * pooled, channels, 0} : chunk.products;
      lower(chunk, input);
      if (!direct) {
        for_each_image(chunk, [&](Index image, Index row, T* spare) {
          const T* raw = gradient + image * pooled;
          if (fused_.pool > 1) {
            T* spread = transforms_ == nullptr ? chunk.products.at(0, row) : spare;
            max_pool_adjoint(windows_, raw, pass.memory.saved.data() + image * pooled, spread);
            raw = spread;
          }
          if (transforms_ != nullptr) transforms_->raise_adjoint(raw, chunk.products.from_row(row));
        });
      }
      const Planes<T> sum = filter_planes(sums + chunk.stream * filter_room());
      for_each_point(chunk, [&](Index point, Index threads) {
        const MatrixView<T> lowered = chunk.lowered.matrix(point, chunk.tiles, size_.depth);
        const MatrixView<const T> slope = slopes.matrix(point, chunk.tiles, channels);
        simd::product<T>(lowered.transposed(), slope, sum.matrix(point, size_.depth, channels),
                         {.accumulate = !chunk.opens_stream}, threads);
        if (input_gradient == nullptr) return;
        simd::product<T>(slope, transposed.matrix(point, channels, size_.depth), lowered, {},
                         threads);
      });
      if (input_gradient == nullptr) return;
      for_each_image(chunk, [&](Index image, Index row, T* /*spare*/) {
        lowering_->lower_adjoint(chunk.lowered.from_row(row),
                                 input_gradient + image * g_.input.size());
      });
    });
    write_weight_gradient(pass, sums, plan.streams);
  }

 private:
  /// Either each thread runs a stream of small chunks by itself, or, where the filters are too
  /// large to be read again for every few images, one stream's threads share each stage.
  struct Schedule {
    Index streams;
    Index threads;  ///< of each stream
    Index images;   ///< in a chunk, at most
    Index room;     ///< the scratch of a stream
  };

  struct Chunk {
    Index stream;
    bool opens_stream;
    Index threads;
    Index first;
    Index images;
    Index tiles;
    Planes<T> lowered;
    Planes<T> products;
    T* spare;  ///< one unpooled output image for each thread
  };

  static constexpr Index line = simd::cache_line / sizeof(T);
  static Index whole_packs(Index count) { return simd::round_up(count, simd::lanes<T>); }
  /// An odd number of cache lines, so that planes do not compete for the same cache sets.
  static Index plane_room(Index rows, Index pitch) {
    return (simd::divide_up(rows * pitch, line) | 1) * line;
  }

  [[nodiscard]] Index depth_pitch() const { return whole_packs(size_.depth); }
  [[nodiscard]] Index channel_pitch() const {
    return transforms_ ? whole_packs(g_.output.channels) : g_.output.channels;
  }
  [[nodiscard]] Index spare_room() const {
    return transforms_ && fused_.pool > 1 ? plane_room(1, g_.output.size()) : 0;
  }
  [[nodiscard]] Index filter_room() const {
    return size_.points * plane_room(size_.depth, channel_pitch());
  }
  [[nodiscard]] Planes<T> filter_planes(T* data) const {
    return {data, channel_pitch(), plane_room(size_.depth, channel_pitch())};
  }
  [[nodiscard]] Index transposed_plane() const {
    return plane_room(g_.output.channels, depth_pitch());
  }
  [[nodiscard]] Index transposed_room() const {
    return (size_.points + (transforms_ ? g_.kernel * g_.kernel : 0)) * transposed_plane();
  }

  [[nodiscard]] Schedule schedule(const Pass<T>& pass) const {
    constexpr Index cached = 512 * 1024 / sizeof(T), small_filters = 3 * 1024 * 1024 / sizeof(T);
    const Index per_image = size_.points * size_.tiles * (depth_pitch() + channel_pitch());
    const Index threads = std::clamp<Index>(pass.rows * per_image / 65536, 1, pass.threads);
    const Index streams = filter_room() <= small_filters && pass.rows >= threads ? threads : 1;
    // Enough tiles for each pass over the filters to be worth its traffic.
    const Index wanted_tiles = filter_room() <= small_filters ? 48 : 256;
    const Index most = std::max(cached / per_image, simd::divide_up(wanted_tiles, size_.tiles));
    const Index own = simd::divide_up(pass.rows, streams), images = std::min(own, most),
                rows = images * size_.tiles;
    return {streams, threads / streams, images,
            size_.points * (plane_room(rows, depth_pitch()) + plane_room(rows, channel_pitch())) +
                threads / streams * spare_room()};
  }

  void forward_stem(const Pass<T>& pass, const T* input, const Pooled<T>& all) const {
    const PooledStem<T> stem(g_);
    const Index depth = g_.kernel * g_.kernel * g_.input.channels,
                pitch = whole_packs(g_.output.channels);
    const Index room = plane_room(1, stem.room()),
                threads = simd::threads_for_stream(pass.rows * g_.output.size(), pass.threads);
    T* filters = pass.scratch.reserve(plane_room(depth, pitch) + threads * room);
    simd::copy_padded(weights(pass.parameters).matrix(0, depth, g_.output.channels), filters,
                      pitch);
    simd::parallel_for(pass.rows, threads, [&](Index image, int worker) {
      stem.forward(input + image * g_.input.size(), {filters, pitch, 0},
                   all.from(image * windows_.output().size()),
                   filters + plane_room(depth, pitch) + worker * room);
    });
  }

  void for_each_chunk(const Pass<T>& pass, const Schedule& plan, T* scratch,
                      detail::FunctionRef<void(const Chunk&)> work) const {
    simd::parallel_for(plan.streams, plan.streams, [&](Index stream, int /*worker*/) {
      const Index rows = plan.images * size_.tiles;
      const Planes<T> lowered{scratch + stream * plan.room, depth_pitch(),
                              plane_room(rows, depth_pitch())};
      const Planes<T> products{lowered.at(size_.points, 0), channel_pitch(),
                               plane_room(rows, channel_pitch())};
      const simd::Range own = simd::share(pass.rows, stream, plan.streams);
      const Index chunks = simd::divide_up(own.count, plan.images);
      for (Index i = 0; i < chunks; ++i) {
        const simd::Range part = simd::share(own.count, i, chunks);
        work({stream, i == 0, plan.threads, own.first + part.first, part.count,
              part.count * size_.tiles, lowered, products, products.at(size_.points, 0)});
      }
    });
  }

  /// Calls `work(image, row, spare)`; `row` is the image's first in the chunk's planes.
  template <class Work>
  void for_each_image(const Chunk& chunk, const Work& work) const {
    simd::parallel_for(chunk.images, chunk.threads, [&](Index i, int worker) {
      work(chunk.first + i, i * size_.tiles, chunk.spare + worker * spare_room());
    });
  }

  /// Calls `work(point, threads)`; a lone point gets the threads to itself.
  template <class Work>
  void for_each_point(const Chunk& chunk, const Work& work) const {
    simd::parallel_for(size_.points, chunk.threads, [&](Index point, int /*worker*/) {
      work(point, size_.points == 1 ? chunk.threads : 1);
    });
  }

  void lower(const Chunk& chunk, const T* input) const {
    for_each_image(chunk, [&](Index image, Index row, T* /*spare*/) {
      lowering_->lower(input + image * g_.input.size(), chunk.lowered.from_row(row));
    });
  }

  /// The weights, as a plane for each tap if they are to be transformed and as one matrix if not.
  template <class U>
  [[nodiscard]] Planes<U> weights(U* all) const {
    return {all + offsets_.weight, g_.output.channels, g_.input.channels * g_.output.channels};
  }

  [[nodiscard]] Index filter_threads(const Pass<T>& pass) const {
    return simd::threads_for_stream(filter_room(), pass.threads);
  }

  void transform_filters(const Pass<T>& pass, Planes<const T> taps, Planes<T> out, Index rows,
                         Index cols) const {
    simd::parallel_for(rows, filter_threads(pass), [&](Index row, int /*worker*/) {
      transforms_->filters(taps.from_row(row), out.from_row(row), cols);
    });
  }

  /// Training transforms the weights into `scratch` at every step; prediction keeps them.
  Planes<const T> forward_filters(const Pass<T>& pass, T* scratch) const {
    if (transforms_ == nullptr) return weights(pass.parameters);
    const Planes<T> filters =
        filter_planes(pass.training ? scratch : pass.memory.prepared.reserve(filter_room()));
    if (pass.training ||
        std::exchange(pass.memory.prepared_version, pass.version) != pass.version) {
      transform_filters(pass, weights(pass.parameters), filters, size_.depth, g_.output.channels);
    }
    return filters;
  }

  Planes<T> transposed_filters(const Pass<T>& pass, T* scratch) const {
    const Index channels = g_.output.channels;
    const Planes<T> filters{scratch, depth_pitch(), transposed_plane()};
    const Planes<T> taps{transforms_ ? filters.at(size_.points, 0) : scratch, depth_pitch(),
                         transposed_plane()};
    const Index parts = filter_threads(pass);
    simd::parallel_for(parts, parts, [&](Index part, int /*worker*/) {
      const simd::Range own = simd::share(channels, part, parts, simd::lanes<T>);
      for (Index tap = 0; tap < (transforms_ ? g_.kernel * g_.kernel : 1); ++tap) {
        const auto plane = weights(pass.parameters).matrix(tap, size_.depth, channels).transposed();
        simd::copy_padded(plane.middle_rows(own.first, own.count), taps.at(tap, own.first),
                          taps.pitch);
      }
    });
    if (transforms_ != nullptr) transform_filters(pass, taps, filters, channels, size_.depth);
    return filters;
  }

  /// Adds up the streams' sums and takes them back to the weights.
  void write_weight_gradient(const Pass<T>& pass, T* sums, Index streams) const {
    const Index channels = g_.output.channels, room = filter_room();
    const Planes<T> total = filter_planes(sums), out = weights(pass.gradient);
    simd::parallel_for(size_.depth, filter_threads(pass), [&](Index row, int /*worker*/) {
      for (Index stream = 1; stream < streams; ++stream) {
        for (Index point = 0; point < size_.points; ++point) {
          T* sum = total.at(point, row);
          for (Index c = 0; c < channels; c += simd::lanes<T>) {
            const Index left = channels - c;
            simd::store(sum + c,
                        simd::load(sum + c, left) + simd::load(sum + stream * room + c, left),
                        left);
          }
        }
      }
      if (transforms_ != nullptr)
        return transforms_->filters_adjoint(total.from_row(row), out.from_row(row), channels);
      std::copy_n(total.at(0, row), channels, out.at(0, row));
    });
  }

  Geometry g_;
  Offsets offsets_;
  Fused fused_;
  Windows windows_;
  std::unique_ptr<const Lowering<T>> lowering_;
  const TransformLowering<T>* transforms_;  ///< the same, or null if it has one point
  LoweredSize size_;
};

}  // namespace possibility::nn::layers
