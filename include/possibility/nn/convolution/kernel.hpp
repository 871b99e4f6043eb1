#pragma once

#include <possibility/nn/convolution/filters.hpp>
#include <possibility/nn/convolution/stem.hpp>
#include <possibility/nn/convolution/winograd.hpp>
#include <possibility/nn/layers/affine.hpp>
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
class ConvolutionKernel final : public Operation<T> {
 public:
  using In = typename Operation<T>::In;
  using Out = typename Operation<T>::Out;

  ConvolutionKernel(const Geometry& geometry, Offsets offsets, Fused fused)
      : g_(geometry),
        offsets_(offsets),
        fused_(fused),
        windows_{geometry.output, fused.pool, fused.pool},
        lowering_(choose_lowering<T>(geometry)),
        transforms_(lowering_->transforms()),
        size_(lowering_->size()),
        filters_(geometry, *lowering_),
        pooled_(windows_.output().size()),
        direct_(transforms_ == nullptr && fused.pool == 1) {}

  void forward(const Pass<T>& pass, const In& x, Out& y) const override {
    const T* input = x.data();
    T* output = y.data();
    T* winners = pass.differentiates && fused_.pool > 1
                     ? pass.memory.saved.reserve(pass.rows * pooled_)
                     : nullptr;
    const Pooled<T> out{offsets_.bias_in(pass.parameters), fused_.rectify, output, winners};
    const T* weights = pass.parameters + offsets_.weight;
    if (PooledStem<T>::suits(g_, fused_))
      return PooledStem<T>(g_).forward(pass, weights, input, out);

    // Training transforms the weights at every step; prediction keeps the result.
    const bool keeps = !pass.differentiates && transforms_ != nullptr;
    T* kept = keeps ? pass.memory.prepared.reserve(filters_.room()) : nullptr;
    if (keeps && std::exchange(pass.memory.prepared_version, pass.version) != pass.version) {
      filters_.forward(weights, kept, pass.threads);
    }
    for_each_stream(pass, keeps ? 0 : filters_.room(), [&](const Stream& stream, T* extra) {
      const Planes<const T> filters =
          keeps ? filters_.planes(kept) : filters_.forward(weights, extra, stream.filter_threads);
      for_each_chunk(stream, input,
                     [&](const Chunk& chunk) { forward_chunk(chunk, filters, out); });
    });
  }

  void backward(const Pass<T>& pass, const In& x, const In& dy, Out& dx) const override {
    const T *input = x.data(), *gradient = dy.data();
    T* input_gradient = dx.data();
    bias_gradient(pass, offsets_, gradient, pass.rows * windows_.output().pixels(),
                  g_.output.channels);
    // Each stream has its share of the weights' gradient, its sums, and the transposed filters.
    const Index count = filters_.weight_count(),
                share_room = schedule(pass).streams > 1 ? plane_room<T>(1, count) : 0;
    const Index room =
        share_room + filters_.room() + (input_gradient ? filters_.transposed_room() : 0);
    T* total = pass.gradient + offsets_.weight;
    const Index streams = for_each_stream(pass, room, [&](const Stream& stream, T* share) {
      T* sums = share + share_room;
      const Planes<const T> transposed =
          input_gradient ? filters_.transposed(pass.parameters + offsets_.weight,
                                               sums + filters_.room(), stream.filter_threads)
                         : Planes<T>{};
      for_each_chunk(stream, pass.learns ? input : nullptr, [&](const Chunk& chunk) {
        backward_chunk(chunk, spread(chunk, gradient, pass.memory.saved.data()),
                       filters_.planes(pass.learns ? sums : nullptr), transposed, input_gradient);
      });
      if (pass.learns)
        filters_.adjoint(sums, stream.rows.first == 0 ? total : share, stream.filter_threads);
    });
    for (Index stream = 1; pass.learns && stream < streams; ++stream) {
      const T* share = pass.scratch[stream].data();
      simd::for_each_pack<T>(count, pass.threads, [=](Index i, Index left) {
        simd::store(total + i, simd::load(total + i, left) + simd::load(share + i, left), left);
      });
    }
  }

 private:
  /// Either each thread runs a stream of small chunks by itself, sharing no memory that it writes;
  /// or, where the filters are too large to be read again for every few images, there is one
  /// stream, and the threads share each of its stages.
  struct Schedule {
    Index streams;
    Index threads;  ///< of each stream
    Index images;   ///< in a chunk, at most
  };

  struct Stream : Schedule {
    simd::Range rows;
    Index filter_threads;
    Planes<T> lowered;
    Planes<T> products;
    T* spare;  ///< one unpooled output image for each thread
  };

  struct Chunk : Stream {
    Index first;
    Index count;
    Index tiles;
  };

  [[nodiscard]] Index spare_room() const {
    return transforms_ && fused_.pool > 1 ? plane_room<T>(1, g_.output.size()) : 0;
  }

  [[nodiscard]] Schedule schedule(const Pass<T>& pass) const {
    constexpr Index cached = Index{512} * 1024 / sizeof(T), work_per_thread = 100'000;
    const bool small_filters = filters_.room() * sizeof(T) <= std::size_t{3} << 20;
    const Index per_image =
        size_.points * size_.tiles * (whole_packs<T>(size_.depth) + filters_.pitch());
    const Index threads =
        std::clamp<Index>(pass.rows * per_image / work_per_thread, 1, pass.threads);
    const Index streams = small_filters && pass.rows >= threads ? threads : 1;
    // Enough tiles for each pass over the filters to be worth its traffic.
    const Index most =
        std::max(cached / per_image, simd::divide_up(small_filters ? 48 : 256, size_.tiles));
    return {streams, threads / streams, std::min(simd::divide_up(pass.rows, streams), most)};
  }

  /// Calls `work(stream, extra)`, where the stream's scratch starts with `extra_room` numbers for
  /// the caller. Returns the number of streams.
  Index for_each_stream(const Pass<T>& pass, Index extra_room,
                        detail::FunctionRef<void(const Stream&, T*)> work) const {
    const Schedule plan = schedule(pass);
    const Index rows = plan.images * size_.tiles, depth = whole_packs<T>(size_.depth);
    const Index lowered_room = plane_room<T>(rows, depth),
                product_room = direct_ ? 0 : plane_room<T>(rows, filters_.pitch());
    for (Index i = 0; i < plan.streams; ++i) {
      pass.scratch[i].reserve(extra_room + size_.points * (lowered_room + product_room) +
                              plan.threads * spare_room());
    }
    simd::parallel_for(plan.streams, plan.streams, [&](Index i, int /*worker*/) {
      T* extra = pass.scratch[i].data();
      const Planes<T> lowered{extra + extra_room, depth, lowered_room};
      const Planes<T> products{lowered.at(size_.points, 0), filters_.pitch(), product_room};
      work({plan, simd::share(pass.rows, i, plan.streams), plan.streams == 1 ? pass.threads : 1,
            lowered, products, products.at(size_.points, 0)},
           extra);
    });
    return plan.streams;
  }

  /// Lowers each chunk's input, if that is given, and calls `work(chunk)`.
  void for_each_chunk(const Stream& stream, const T* input,
                      detail::FunctionRef<void(const Chunk&)> work) const {
    const Index chunks = simd::divide_up(stream.rows.count, stream.images);
    for (Index i = 0; i < chunks; ++i) {
      const simd::Range part = simd::share(stream.rows.count, i, chunks);
      const Chunk chunk{stream, stream.rows.first + part.first, part.count,
                        part.count * size_.tiles};
      if (input != nullptr) {
        for_each_image(chunk, [&](Index image, Index row, T* /*spare*/) {
          lowering_->lower(input + image * g_.input.size(), chunk.lowered.from_row(row));
        });
      }
      work(chunk);
    }
  }

  /// Calls `work(image, row, spare)`; `row` is the image's first in the chunk's planes.
  template <class Work>
  void for_each_image(const Chunk& chunk, const Work& work) const {
    simd::parallel_for(chunk.count, chunk.threads, [&](Index i, int worker) {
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

  void forward_chunk(const Chunk& chunk, Planes<const T> filters, const Pooled<T>& all) const {
    const Index channels = g_.output.channels;
    const Planes<T> products =
        direct_ ? Planes<T>{all.output + chunk.first * pooled_, channels, 0} : chunk.products;
    for_each_point(chunk, [&](Index point, Index threads) {
      simd::product<T>(chunk.lowered.matrix(point, chunk.tiles, size_.depth),
                       filters.matrix(point, size_.depth, channels),
                       products.matrix(point, chunk.tiles, channels),
                       {.bias = direct_ ? all.bias : nullptr, .rectify = direct_ && all.rectify},
                       threads);
    });
    if (direct_) return;
    for_each_image(chunk, [&](Index image, Index row, T* spare) {
      const Pooled<T> out = all.from(image * pooled_);
      T* raw = transforms_ == nullptr ? products.at(0, row) : fused_.pool > 1 ? spare : out.output;
      if (transforms_ != nullptr) transforms_->raise(products.from_row(row), raw);
      if (raw != out.output || out.bias != nullptr || out.rectify) max_pool(windows_, raw, out);
    });
  }

  /// The gradient in the chunk's products, from that in the layer's output.
  Planes<const T> spread(const Chunk& chunk, const T* gradient, const T* winners) const {
    if (direct_) return {gradient + chunk.first * pooled_, g_.output.channels, 0};
    for_each_image(chunk, [&](Index image, Index row, T* spare) {
      const T* raw = gradient + image * pooled_;
      if (fused_.pool > 1) {
        T* unpooled = transforms_ == nullptr ? chunk.products.at(0, row) : spare;
        max_pool_adjoint(windows_, raw, winners + image * pooled_, unpooled);
        raw = unpooled;
      }
      if (transforms_ != nullptr) transforms_->raise_adjoint(raw, chunk.products.from_row(row));
    });
    return chunk.products;
  }

  /// Adds to the filters' gradient in `sums`, and writes the input's, each if it is wanted.
  void backward_chunk(const Chunk& chunk, Planes<const T> slopes, Planes<T> sums,
                      Planes<const T> transposed, T* input_gradient) const {
    const Index channels = g_.output.channels;
    for_each_point(chunk, [&](Index point, Index threads) {
      const MatrixView<T> lowered = chunk.lowered.matrix(point, chunk.tiles, size_.depth);
      const MatrixView<const T> slope = slopes.matrix(point, chunk.tiles, channels);
      if (sums.data != nullptr) {
        simd::product<T>(lowered.transposed(), slope, sums.matrix(point, size_.depth, channels),
                         {.accumulate = chunk.first > chunk.rows.first}, threads);
      }
      if (input_gradient == nullptr) return;
      simd::product<T>(slope, transposed.matrix(point, channels, size_.depth), lowered, {},
                       threads);
    });
    if (input_gradient == nullptr) return;
    for_each_image(chunk, [&](Index image, Index row, T* /*spare*/) {
      lowering_->lower_adjoint(chunk.lowered.from_row(row),
                               input_gradient + image * g_.input.size());
    });
  }

  Geometry g_;
  Offsets offsets_;
  Fused fused_;
  Windows windows_;
  std::unique_ptr<const Lowering<T>> lowering_;
  const TransformLowering<T>* transforms_;
  LoweredSize size_;
  Filters<T> filters_;
  Index pooled_;  ///< the size of one output image
  bool direct_;   ///< whether the product is the output, with no transform or pooling after it
};

}  // namespace possibility::nn::layers
