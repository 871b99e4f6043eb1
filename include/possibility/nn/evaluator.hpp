#pragma once

#include <possibility/nn/graph.hpp>

#include <optional>

namespace possibility::nn::layers {

/// What the passes of one batch run with; `Pass` describes the fields.
template <class T>
struct Batch {
  const T* input;
  Index rows;
  const T* parameters;
  const T* statistics;
  std::uint64_t version;
  bool training = false;
  T* new_statistics = nullptr;
  T* gradient = nullptr;
  std::optional<std::uint64_t> seed{};  ///< given when dropout is active
};

/// Runs a graph forwards and backwards, and owns the buffers for that.
template <KernelScalar T>
class Evaluator {
 public:
  explicit Evaluator(std::shared_ptr<const Graph<T>> graph)
      : graph_(std::move(graph)), memory_(graph_->nodes.size()), reached_(graph_->nodes.size()) {}

  [[nodiscard]] Shape output() const { return graph_->nodes.back().output; }

  /// How many rows to predict at a time: few enough for a layer's output to stay in cache, and
  /// enough to be worth a pass over the weights.
  [[nodiscard]] Index best_rows() const {
    Index widest = 1;
    for (const Node<T>& node : graph_->nodes) widest = std::max(widest, node.output.size());
    return widest > 4096 ? 64 : 256;
  }

  /// The outputs, valid until the next call.
  const T* forward(const Batch<T>& batch) {
    const simd::FlushSubnormals flush;
    threads_ = simd::available_threads();
    scratch_.resize(std::max<std::size_t>(scratch_.size(), threads_));
    for (Index n = 0; n < std::ssize(memory_); ++n) {
      const Node<T>& node = graph_->nodes[n];
      T* output = memory_[n].output.reserve(size(batch, n));
      if (node.layer) {
        node.layer->forward(pass(batch, n), values(batch, node.input), output);
      } else {
        add(values(batch, node.input), values(batch, node.addend), node.rectify, output,
            size(batch, n));
      }
    }
    return memory_.back().output.data();
  }

  /// What a node gave in the last forward pass; -1 is the input.
  [[nodiscard]] Eigen::Map<const RowMatrix<T>> output_of(Index node, const T* input,
                                                         Index rows) const {
    return {node < 0 ? input : memory_[node].output.data(), rows, graph_->shape(node).size()};
  }

  [[nodiscard]] const Graph<T>& graph() const { return *graph_; }

  /// Where the caller writes the loss's gradient in the outputs, before `backward`.
  T* output_gradient(Index rows) { return memory_.back().gradient.reserve(rows * output().size()); }

  void backward(const Batch<T>& batch) {
    const simd::FlushSubnormals flush;
    std::fill(reached_.begin(), reached_.end(), false);
    for (Index n = std::ssize(memory_) - 1; n >= 0; --n) {
      const Node<T>& node = graph_->nodes[n];
      if (!node.learns) continue;
      T* gradient = memory_[n].gradient.data();
      if (node.rectify) drop_where_zero(memory_[n].output.data(), gradient, size(batch, n));
      if (!node.layer) {
        send(batch, gradient, node.input);
        send(batch, gradient, node.addend);
      } else if (!graph_->learns(node.input)) {
        node.layer->backward(pass(batch, n), values(batch, node.input), gradient, nullptr);
      } else {
        // A node with two consumers gets the second gradient by way of a spare buffer.
        const bool second = reached_[node.input];
        T* target =
            (second ? spare_ : memory_[node.input].gradient).reserve(size(batch, node.input));
        node.layer->backward(pass(batch, n), values(batch, node.input), gradient, target);
        if (second) send(batch, target, node.input);
        reached_[node.input] = true;
      }
    }
  }

 private:
  using P = simd::Pack<T>;

  [[nodiscard]] Index size(const Batch<T>& batch, Index node) const {
    return batch.rows * graph_->shape(node).size();
  }

  const T* values(const Batch<T>& batch, Index node) {
    return node == Node<T>::none ? nullptr : node < 0 ? batch.input : memory_[node].output.data();
  }

  Pass<T> pass(const Batch<T>& batch, Index node) {
    return {batch.rows,
            threads_,
            batch.training,
            batch.seed.has_value(),
            derive_seed(batch.seed.value_or(0), node),
            batch.version,
            batch.parameters,
            batch.statistics,
            batch.new_statistics,
            batch.gradient,
            memory_[node],
            scratch_.data()};
  }

  /// a + b, where b may be null.
  void add(const T* a, const T* b, bool rectify, T* out, Index size) const {
    simd::for_each_pack<T>(size, threads_, [=](Index i, Index left) {
      const P x = simd::load(a + i, left);
      simd::store(out + i, rectified(b != nullptr ? x + simd::load(b + i, left) : x, rectify),
                  left);
    });
  }

  void drop_where_zero(const T* output, T* gradient, Index size) const {
    simd::for_each_pack<T>(size, threads_, [=](Index i, Index left) {
      const P zero(T(0));
      simd::store(
          gradient + i,
          simd::select(simd::load(output + i, left) > zero, simd::load(gradient + i, left), zero),
          left);
    });
  }

  void send(const Batch<T>& batch, const T* gradient, Index node) {
    if (!graph_->learns(node)) return;
    T* target = memory_[node].gradient.reserve(size(batch, node));
    add(gradient, reached_[node] ? target : nullptr, false, target, size(batch, node));
    reached_[node] = true;
  }

  std::shared_ptr<const Graph<T>> graph_;
  std::vector<Memory<T>> memory_;
  std::vector<bool> reached_;  ///< whether a node has had a gradient in this backward pass
  std::vector<Buffer<T>> scratch_;
  Buffer<T> spare_;
  Index threads_ = 1;
};

}  // namespace possibility::nn::layers
