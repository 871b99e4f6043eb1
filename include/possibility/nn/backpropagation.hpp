#pragma once

// The gradient of a loss in a network's parameters, and in its input.

#include <possibility/nn/network.hpp>

#include <functional>

namespace possibility::nn {

/// All that a loss can see of one batch, and every place where it can put a gradient.
template <KernelScalar T>
class LossContext {
 public:
  using In = typename Operation<T>::In;
  using Out = typename Operation<T>::Out;

  const In outputs;
  Out gradient;     ///< in the outputs; it starts at 0
  Index epoch = 0;  ///< from 0, in `Trainer::fit`

  /// The outputs of `layers()[layer]`, as for `Predictor::activations`.
  [[nodiscard]] In features(Index layer) const {
    return evaluator_->output_of(evaluator_->graph().node_of(layer));
  }

  /// The loss adds its own gradient in them here, and that through the outputs joins it later.
  [[nodiscard]] Out feature_gradient(Index layer) const {
    return evaluator_->gradient_of(evaluator_->graph().node_of(layer));
  }

  /// Any of the network's parameters, such as that of `nn::parameter`, as by
  /// `TensorInfo::matrix_in`.
  [[nodiscard]] In parameter(std::string_view name) const {
    return find(name).matrix_in(parameters_);
  }

  /// Likewise, the loss adds its own gradient in it here.
  [[nodiscard]] Out parameter_gradient(std::string_view name) const {
    if (direct_->size() == 0) direct_->setZero(evaluator_->graph().parameter_room);
    return find(name).matrix_in(direct_->data());
  }

 private:
  template <KernelScalar>
  friend class Backpropagation;

  LossContext(layers::Evaluator<T>& evaluator, const T* parameters, Vector<T>& direct)
      : outputs(evaluator.output_of(evaluator.last_node())),
        gradient(evaluator.gradient_of(evaluator.last_node())),
        evaluator_(&evaluator),
        parameters_(parameters),
        direct_(&direct) {}

  [[nodiscard]] const TensorInfo& find(std::string_view name) const {
    const TensorInfo& tensor = evaluator_->graph().tensor(name);
    if (tensor.statistic) detail::bad_value("train", name, " is a statistic; expected a parameter");
    return tensor;
  }

  layers::Evaluator<T>* evaluator_;
  const T* parameters_;
  Vector<T>* direct_;
};

struct BackpropagationOptions {
  bool input_gradient = false;  ///< whether to go all the way back to the input
  /// Which tensors training leaves as they are. A frozen parameter gets the gradient 0, and a layer
  /// with a frozen statistic runs as it does in prediction.
  std::function<bool(const TensorInfo&)> frozen{};
};

/// Keeps its buffers between calls. The network must outlive it.
template <KernelScalar T>
class Backpropagation {
 public:
  /// In training mode: dropout is active, and batch norm's statistics move.
  explicit Backpropagation(Network<T>& network, const BackpropagationOptions& options = {})
      : Backpropagation(network, &network, options) {}

  /// In prediction mode, and for the gradient in the input alone, as for a saliency map or an
  /// adversarial example. The network does not change.
  static Backpropagation to_input(const Network<T>& network) {
    return {network, nullptr, {true, [](const TensorInfo& /*tensor*/) { return true; }}};
  }
  static Backpropagation to_input(const Network<T>&&) = delete;

  /// Runs `inputs` forwards, calls `loss(outputs, output_gradient)` or `loss(LossContext&)`, and
  /// takes that gradient back. Returns what `loss` does. `seed` decides dropout.
  template <class Loss>
  auto operator()(Eigen::Map<const RowMatrix<T>> inputs, Loss&& loss, std::uint64_t seed = 0) {
    LossContext<T> context = forward(inputs, seed);
    const auto result = [&] {
      if constexpr (std::invocable<Loss&, LossContext<T>&>) {
        return loss(context);
      } else {
        return loss(context.outputs, context.gradient);
      }
    }();
    backward();
    return result;
  }

  template <class Loss>
  auto operator()(const RowMatrix<T>& inputs, Loss&& loss, std::uint64_t seed = 0) {
    return (*this)({inputs.data(), inputs.rows(), inputs.cols()}, loss, seed);
  }

  /// Laid out like the parameters.
  [[nodiscard]] const Vector<T>& gradient() const { return gradient_; }

  /// A row for each of the last call's inputs.
  [[nodiscard]] Eigen::Map<const RowMatrix<T>> input_gradient() {
    if (!reaches_input_)
      throw std::logic_error(
          "Backpropagation: it stops short of the input; expected the option input_gradient");
    const auto gradient = evaluator_.gradient_of(network_input);
    return {gradient.data(), gradient.rows(), gradient.cols()};
  }

  /// The fewest rows that a batch may have.
  [[nodiscard]] Index least_rows() const {
    return trained_ != nullptr ? evaluator_.least_rows() : 1;
  }

 private:
  Backpropagation(const Network<T>& network, Network<T>* trained,
                  const BackpropagationOptions& options)
      : network_(&network),
        trained_(trained),
        whole_(network.graph_),
        frozen_(frozen_tensors(network, options)),
        evaluator_(whole_, frozen_, options.input_gradient),
        gradient_(Vector<T>::Zero(whole_->parameter_room)),
        reaches_input_(options.input_gradient) {}

  static std::vector<bool> frozen_tensors(const Network<T>& network,
                                          const BackpropagationOptions& options) {
    std::vector<bool> frozen;
    for (const TensorInfo& tensor : network.tensors())
      frozen.push_back(options.frozen && options.frozen(tensor));
    return frozen;
  }

  LossContext<T> forward(Eigen::Map<const RowMatrix<T>> inputs, std::uint64_t seed) {
    if (network_->graph_ != whole_)
      detail::bad_shape("train", "the network has been replaced; expected a new Trainer for it");
    const Index rows = inputs.rows();
    detail::check_at_least("train", "the number of rows", rows, 1);
    if (rows < least_rows()) {
      detail::bad_shape("train", "the batch has ", rows, rows == 1 ? " row" : " rows",
                        "; expected at least ", least_rows(),
                        ", since a layer such as batch norm compares the rows");
    }
    detail::check_shape("train", "inputs", inputs, rows, network_->input().size());
    layers::Batch<T> batch = network_->batch(inputs.data(), rows);
    batch.gradient = gradient_.data();
    if (trained_ != nullptr) {
      batch.training = true;
      batch.new_statistics = trained_->changing().statistics.data();
      batch.seed = seed;
    }
    evaluator_.forward(batch);
    if (direct_.size() > 0) {  // No layer overwrites the gradient of a loss's own parameter.
      std::fill_n(direct_.data(), direct_.size(), T(0));
      std::fill_n(gradient_.data(), gradient_.size(), T(0));
    }
    return {evaluator_, batch.parameters, direct_};
  }

  void backward() {
    evaluator_.backward();
    for (Index i = 0; i < direct_.size(); ++i) gradient_[i] += direct_[i];
    for (std::size_t k = 0; k < frozen_.size(); ++k) {
      const TensorInfo& tensor = whole_->tensors[k];
      if (frozen_[k] && !tensor.statistic)
        std::fill_n(&gradient_[tensor.offset], tensor.size(), T(0));
    }
  }

  const Network<T>* network_;
  Network<T>* trained_;  ///< the same, or null in prediction mode
  std::shared_ptr<const layers::Graph<T>> whole_;
  std::vector<bool> frozen_;
  layers::Evaluator<T> evaluator_;
  Vector<T> gradient_;
  Vector<T> direct_;  ///< what a loss adds to it; empty until one does
  bool reaches_input_;
};

}  // namespace possibility::nn
