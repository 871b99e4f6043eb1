#pragma once

#include <possibility/detail/overlap.hpp>
#include <possibility/nn/architecture.hpp>
#include <possibility/nn/evaluator.hpp>

#include <atomic>
#include <optional>

namespace possibility::nn {

template <KernelScalar T>
class Predictor;

/// A feed-forward network and its weights. It is a value: a copy has weights of its own. Its const
/// members may be called from several threads at once.
template <KernelScalar T = float>
class Network {
 public:
  /// Throws, naming the layer, if one does not fit its input.
  Network(Shape input, Layers layers, std::uint64_t seed = 0)
      : layers_(std::move(layers)),
        graph_(std::make_shared<const layers::Graph<T>>(layers::make_graph<T>(input, layers_))),
        weights_{Vector<T>::Zero(graph_->parameter_room), Vector<T>::Zero(graph_->statistic_room)} {
    Random random(seed);
    std::uniform_real_distribution<double> uniform(-1, 1);
    std::normal_distribution<double> normal;
    for (const TensorInfo& tensor : tensors()) {
      const Start& start = tensor.start;
      for (T& value : std::span(weights_.holding(tensor).data() + tensor.offset, tensor.size())) {
        const double spread = start.uniform_bound > 0      ? start.uniform_bound * uniform(random)
                              : start.normal_deviation > 0 ? start.normal_deviation * normal(random)
                                                           : 0;
        value = static_cast<T>(start.constant + spread);
      }
    }
    for (const layers::Node<T>& node : graph_->nodes) {
      if (node.operation) node.operation->initialise(weights_);
    }
    for (const auto& step : graph_->parametrisations) step.operation->initialise(weights_);
  }

  [[nodiscard]] Shape input() const { return graph_->input; }
  [[nodiscard]] Shape output() const { return graph_->nodes.back().output; }
  [[nodiscard]] const Layers& layers() const { return layers_; }
  [[nodiscard]] const std::vector<TensorInfo>& tensors() const { return graph_->tensors; }
  [[nodiscard]] const TensorInfo& tensor(std::string_view name) const {
    return graph_->tensor(name);
  }
  [[nodiscard]] const Weights<T>& weights() const { return weights_; }

  [[nodiscard]] Index parameter_count() const {
    Index count = 0;
    for (const TensorInfo& tensor : tensors()) count += tensor.is_statistic() ? 0 : tensor.size();
    return count;
  }

  void set_weights(const Weights<T>& weights) {
    detail::check_size("set_weights", "parameters", weights.parameters.size(),
                       graph_->parameter_room);
    detail::check_size("set_weights", "statistics", weights.statistics.size(),
                       graph_->statistic_room);
    changing() = weights;
  }

  /// The outputs for any Eigen matrix or expression with a sample in each row. A `Predictor` is
  /// faster for repeated small calls. Throws `std::domain_error` for an input that is not finite.
  template <class Derived>
  [[nodiscard]] RowMatrix<T> predict(const Eigen::DenseBase<Derived>& inputs) const {
    return features(inputs, std::ssize(layers_) - 1);
  }

  /// The outputs of `layers()[layer]`.
  template <class Derived>
  [[nodiscard]] RowMatrix<T> features(const Eigen::DenseBase<Derived>& inputs, Index layer) const {
    Predictor<T> predictor(*this, layer);
    RowMatrix<T> outputs(inputs.rows(), predictor.output().size());
    predictor(inputs, outputs);
    return outputs;
  }

 private:
  friend class Predictor<T>;
  template <KernelScalar>
  friend class Backpropagation;
  template <KernelScalar>
  friend class Trainer;

  static std::uint64_t new_version() {
    static std::atomic<std::uint64_t> last{0};
    return ++last;
  }

  Weights<T>& changing() {
    version_ = new_version();
    return weights_;
  }

  layers::Batch<T> batch(const T* input, Index rows) const {
    return {input, rows, weights_.parameters.data(), weights_.statistics.data(), version_};
  }

  Layers layers_;
  std::shared_ptr<const layers::Graph<T>> graph_;
  Weights<T> weights_;
  std::uint64_t version_ = new_version();
};

namespace layers {

/// Throws for an input that is not finite; row i of `inputs` is the caller's `row_of(i)`.
template <KernelScalar T, class RowOf>
void check_inputs(const char* where, const T* inputs, Index count, Index cols,
                  const RowOf& row_of) {
  if (simd::all_finite(inputs, count * cols)) return;
  const Index i =
      std::find_if(inputs, inputs + count * cols, [](T x) { return !std::isfinite(x); }) - inputs;
  detail::bad_value(where, "row ", row_of(i / cols), ": input ", i % cols, " is ", inputs[i],
                    "; expected a finite value");
}

/// Copies row `row_of(i)` of `inputs` to row i of `out`, for i below `count`, and checks it.
template <KernelScalar T, class Derived, class RowOf>
void gather_inputs(const char* where, const Eigen::DenseBase<Derived>& inputs, const RowOf& row_of,
                   Index count, T* out) {
  const Index cols = inputs.cols();
  for (Index i = 0; i < count; ++i) {
    Eigen::RowVectorX<T>::Map(out + i * cols, cols) =
        inputs.derived().row(row_of(i)).template cast<T>();
  }
  check_inputs(where, out, count, cols, row_of);
}

}  // namespace layers

/// Predicts with a network, or up to one of its layers, and keeps its buffers: after the first
/// call of a size it allocates nothing. Use one for each thread. The network must outlive it.
template <KernelScalar T>
class Predictor {
 public:
  explicit Predictor(const Network<T>& network, std::optional<Index> layer = {})
      : network_(&network), whole_(network.graph_), evaluator_(graph_to(network, layer)) {}
  explicit Predictor(const Network<T>&&, std::optional<Index> = {}) = delete;

  [[nodiscard]] Shape output() const { return evaluator_.output(); }

  /// With a seed, dropout stays active, as Monte Carlo dropout needs.
  template <class Derived>
  void operator()(const Eigen::DenseBase<Derived>& inputs, MatrixView<T> outputs,
                  std::optional<std::uint64_t> dropout_seed = {}) {
    detail::check_shape("predict", "outputs", outputs, inputs.rows(), output().size());
    if constexpr (detail::Exposes<const Derived, const T>) {
      const MatrixView<const T> given(inputs.derived());
      if (!detail::same_entries(given, outputs))
        detail::check_apart("predict", {{"outputs", outputs}}, {{"inputs", given}});
    }
    const auto copy = [&](Index first, const Eigen::Map<const RowMatrix<T>>& result) {
      for (Index i = 0; i < result.rows(); ++i) {
        for (Index k = 0; k < result.cols(); ++k) outputs(first + i, k) = result(i, k);
      }
    };
    for_each_slice(inputs, copy, dropout_seed);
  }

  /// Predicts a few rows at a time, and calls `visit(first row, their outputs)`.
  template <class Derived, class Visit>
  void for_each_slice(const Eigen::DenseBase<Derived>& inputs, const Visit& visit,
                      std::optional<std::uint64_t> dropout_seed = {}) {
    const Index slice = evaluator_.best_rows();
    if (network_->graph_ != whole_) {
      detail::bad_shape("predict",
                        "the network has been replaced; expected a new Predictor for it");
    }
    detail::check_shape("predict", "inputs", inputs, inputs.rows(), network_->input().size());
    for (Index first = 0; first < inputs.rows(); first += slice) {
      const Index rows = std::min(slice, inputs.rows() - first);
      T* batch = inputs_.reserve(rows * inputs.cols());
      layers::gather_inputs(
          "predict", inputs, [=](Index i) { return first + i; }, rows, batch);
      layers::Batch<T> pass = network_->batch(batch, rows);
      if (dropout_seed) pass.seed = derive_seed(*dropout_seed, first);
      visit(first, evaluator_.forward(pass));
    }
  }

  /// The outputs of `layers()[layer]` for the slice that is being visited; -1 is the input. They
  /// do not exist where the ReLU or max-pool that follows is computed along with the layer.
  [[nodiscard]] Eigen::Map<const RowMatrix<T>> activations(Index layer) const {
    return evaluator_.output_of(evaluator_.graph().node_of(layer));
  }

  /// The shape of each row of those.
  [[nodiscard]] Shape shape(Index layer) const {
    return evaluator_.graph().shape(evaluator_.graph().node_of(layer));
  }

 private:
  static std::shared_ptr<const layers::Graph<T>> graph_to(const Network<T>& network,
                                                          std::optional<Index> layer) {
    const Index count = std::ssize(network.layers());
    if (!layer || *layer == count - 1) return network.graph_;
    if (*layer < 0 || *layer >= count)
      detail::bad_shape("features", "the layer is ", *layer, "; expected 0 to ", count - 1);
    return std::make_shared<const layers::Graph<T>>(
        layers::make_graph<T>(network.input(), std::span(network.layers().data(), *layer + 1)));
  }

  const Network<T>* network_;
  std::shared_ptr<const layers::Graph<T>> whole_;
  layers::Evaluator<T> evaluator_;
  Buffer<T> inputs_;
};

}  // namespace possibility::nn
