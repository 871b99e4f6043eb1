#pragma once

#include <possibility/nn/graph.hpp>
#include <possibility/nn/random.hpp>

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
  T* gradient = nullptr;                ///< given if a backward pass may follow
  std::optional<std::uint64_t> seed{};  ///< given when dropout is active
};

/// Runs a graph forwards and backwards, and owns the buffers for that.
template <KernelScalar T>
class Evaluator {
 public:
  using In = typename Operation<T>::In;
  using Out = typename Operation<T>::Out;

  /// `frozen` marks the tensors that training must not change. The backward pass goes only as far
  /// as the first of the others, unless it is to reach the input.
  explicit Evaluator(std::shared_ptr<const Graph<T>> graph, const std::vector<bool>& frozen = {},
                     bool reaches_input = false)
      : graph_(std::move(graph)) {
    input_.wants_gradient = reaches_input;
    for (const Node<T>& node : graph_->nodes) {
      State state = state_for(node, frozen);
      state.wants_gradient =
          state.learns || wants_gradient(node.input) || wants_gradient(node.addend);
      if (node.operation && state.tracks)
        least_rows_ = std::max(least_rows_, node.operation->least_rows());
      nodes_.push_back(std::move(state));
    }
    for (const Parametrisation<T>& step : graph_->parametrisations) {
      State& state = parametrisations_.emplace_back(state_for(step, frozen));
      state.learns |= frozen.empty() || !frozen[step.weight];
    }
  }

  [[nodiscard]] const Graph<T>& graph() const { return *graph_; }
  /// In a batch, for training.
  [[nodiscard]] Index least_rows() const { return least_rows_; }
  [[nodiscard]] Index last_node() const { return std::ssize(nodes_) - 1; }
  [[nodiscard]] Shape output() const { return graph_->nodes.back().output; }

  /// How many rows to predict at a time: few enough for a layer's output to stay in cache, and
  /// enough to be worth a pass over the weights. Large images take fewer, to bound the memory.
  [[nodiscard]] Index best_rows() const {
    constexpr Index wide_layer = 4096, most_numbers = Index{1} << 27;
    Index widest = 1, total = 0;
    for (const Node<T>& node : graph_->nodes) {
      widest = std::max(widest, node.output.size());
      total += node.output.size();
    }
    return std::clamp<Index>(most_numbers / total, 1, widest > wide_layer ? 64 : 256);
  }

  /// The outputs, valid until the next call.
  In forward(const Batch<T>& batch) {
    const simd::FlushSubnormals flush;
    threads_ = simd::available_threads();
    scratch_.resize(std::max<std::size_t>(scratch_.size(), threads_));
    batch_ = batch;
    derive_weights();
    input_.has_gradient = false;
    for (Index n = 0; n <= last_node(); ++n) {
      const Node<T>& node = graph_->nodes[n];
      State& state = nodes_[n];
      state.has_gradient = false;
      Out output = matrix(state.memory.output, n);
      if (node.operation) {
        node.operation->forward(pass(state, n, parameters_), output_of(node.input), output);
      } else {
        add(output_of(node.input).data(),
            node.addend == no_node ? nullptr : output_of(node.addend).data(), node.rectified,
            output.data(), output.size());
      }
    }
    return output_of(last_node());
  }

  /// What a node gave in the last forward pass.
  [[nodiscard]] In output_of(Index node) const {
    return {node == network_input ? batch_.input : nodes_[node].memory.output.data(), batch_.rows,
            graph_->shape(node).size()};
  }

  /// The loss's gradient in a node's output. Before `backward` it starts at 0 for the caller to add
  /// to, and afterwards that in the network's input is complete.
  Out gradient_of(Index node) {
    Out gradient = matrix(state_of(node).memory.gradient, node);
    if (!std::exchange(state_of(node).has_gradient, true)) gradient.setZero();
    return gradient;
  }

  void backward() {
    const simd::FlushSubnormals flush;
    for (Index n = last_node(); n >= 0; --n) {
      if (nodes_[n].wants_gradient) backward_through(n);
    }
    for (std::size_t p = 0; p < parametrisations_.size(); ++p) {
      if (!parametrisations_[p].learns) continue;
      const Parametrisation<T>& step = graph_->parametrisations[p];
      const TensorInfo& tensor = graph_->tensors[step.weight];
      Out gradient = tensor.matrix_in(batch_.gradient);
      T* in_weight = spare_.reserve(gradient.size());
      std::copy_n(gradient.data(), gradient.size(), in_weight);
      step.operation->backward(pass(parametrisations_[p], last_node() + 1 + p, batch_.parameters),
                               tensor.matrix_in(batch_.parameters),
                               {in_weight, gradient.rows(), gradient.cols()}, gradient);
    }
  }

 private:
  using P = simd::Pack<T>;

  struct State {
    Memory<T> memory{};
    bool learns = false;          ///< it has a parameter that is not frozen
    bool tracks = true;           ///< it has no statistic that is frozen
    bool wants_gradient = false;  ///< it learns, or something before it wants one
    bool has_gradient = false;    ///< in this batch, so that a further one must be added
  };

  [[nodiscard]] State state_for(const Step<T>& step, const std::vector<bool>& frozen) const {
    State state;
    for (const std::size_t k : step.tensors) {
      const bool moves = frozen.empty() || !frozen[k];
      if (graph_->tensors[k].statistic) {
        state.tracks &= moves;
      } else {
        state.learns |= moves;
      }
    }
    return state;
  }

  State& state_of(Index node) { return node == network_input ? input_ : nodes_[node]; }
  bool wants_gradient(Index node) { return node != no_node && state_of(node).wants_gradient; }

  Out matrix(Buffer<T>& buffer, Index node) const {
    const Index cols = graph_->shape(node).size();
    return {buffer.reserve(batch_.rows * cols), batch_.rows, cols};
  }

  Pass<T> pass(State& state, std::uint64_t index, const T* parameters) {
    return {.rows = batch_.rows,
            .threads = threads_,
            .training = batch_.training && state.tracks,
            .drops = batch_.seed.has_value(),
            .differentiates = batch_.gradient != nullptr,
            .learns = state.learns,
            .seed = derive_seed(batch_.seed.value_or(0), index),
            .version = batch_.version,
            .parameters = parameters,
            .statistics = batch_.statistics,
            .new_statistics = batch_.new_statistics,
            .gradient = batch_.gradient,
            .memory = state.memory,
            .scratch = scratch_.data()};
  }

  /// Where a weight is a function of a parameter, the layers see a copy of the parameters with that
  /// weight in its place. Prediction keeps the copy until the parameters change.
  void derive_weights() {
    parameters_ = batch_.parameters;
    if (parametrisations_.empty()) return;
    T* derived = derived_.reserve(graph_->parameter_room);
    parameters_ = derived;
    if (batch_.gradient == nullptr && derived_version_ == batch_.version) return;
    std::copy_n(batch_.parameters, graph_->parameter_room, derived);
    for (std::size_t p = 0; p < parametrisations_.size(); ++p) {
      const Parametrisation<T>& step = graph_->parametrisations[p];
      const TensorInfo& tensor = graph_->tensors[step.weight];
      Out weight = tensor.matrix_in(derived);
      step.operation->forward(pass(parametrisations_[p], last_node() + 1 + p, batch_.parameters),
                              tensor.matrix_in(batch_.parameters), weight);
    }
    derived_version_ = batch_.version;
  }

  void backward_through(Index n) {
    const Node<T>& node = graph_->nodes[n];
    Out own = gradient_of(n);
    if (node.rectified) drop_where_zero(output_of(n).data(), own.data(), own.size());
    if (!node.operation) {
      send(own.data(), node.input);
      send(own.data(), node.addend);
      return;
    }
    // An input that has a gradient already gets this one by way of a spare buffer.
    State& before = state_of(node.input);
    Out target = before.wants_gradient
                     ? matrix(before.has_gradient ? spare_ : before.memory.gradient, node.input)
                     : Out(nullptr, 0, 0);
    node.operation->backward(pass(nodes_[n], n, parameters_), output_of(node.input),
                             {own.data(), own.rows(), own.cols()}, target);
    if (before.has_gradient) send(target.data(), node.input);
    before.has_gradient |= before.wants_gradient;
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

  /// Adds to the gradient in a node's output, if that is wanted.
  void send(const T* gradient, Index node) {
    if (!wants_gradient(node)) return;
    State& state = state_of(node);
    Out target = matrix(state.memory.gradient, node);
    add(gradient, std::exchange(state.has_gradient, true) ? target.data() : nullptr, false,
        target.data(), target.size());
  }

  std::shared_ptr<const Graph<T>> graph_;
  State input_;
  std::vector<State> nodes_;
  std::vector<State> parametrisations_;
  Batch<T> batch_{};
  const T* parameters_ = nullptr;  ///< as the layers see them
  Buffer<T> derived_;
  std::uint64_t derived_version_ = 0;
  std::vector<Buffer<T>> scratch_;
  Buffer<T> spare_;
  Index threads_ = 1;
  Index least_rows_ = 1;
};

}  // namespace possibility::nn::layers
