#pragma once

// A network as it runs: its operations in order, and where its tensors lie. `Builder` makes one.

#include <possibility/nn/operation.hpp>

#include <memory>

namespace possibility::nn {

/// Which numbers an operation reads: an earlier node's index, or one of these.
inline constexpr Index network_input = -1, no_node = -2;

namespace layers {

/// An operation, and the indices of the tensors that it owns.
template <KernelScalar T>
struct Step {
  std::unique_ptr<const Operation<T>> operation;
  std::vector<std::size_t> tensors{};
};

/// Its output is its operation of its input or, with no operation, its input plus any `addend`.
template <KernelScalar T>
struct Node : Step<T> {
  Shape output;
  Index input;
  Index addend = no_node;
  bool rectified = false;  ///< its output has been through a ReLU
};

/// The layers see one tensor as an operation's output, whose input is the stored parameter.
template <KernelScalar T>
struct Parametrisation : Step<T> {
  std::size_t weight;
};

template <KernelScalar T>
struct Graph {
  Shape input;
  std::vector<Node<T>> nodes{};
  std::vector<Parametrisation<T>> parametrisations{};
  /// Which node holds each top-level layer's output; `no_node` if it absorbed the next layer.
  std::vector<Index> node_of_layer{};
  std::vector<TensorInfo> tensors{};
  Index parameter_room = 0;
  Index statistic_room = 0;

  [[nodiscard]] Shape shape(Index node) const { return node < 0 ? input : nodes[node].output; }

  /// The node that holds the outputs of a top-level layer, where -1 is the input.
  [[nodiscard]] Index node_of(Index layer) const {
    if (layer < -1 || layer >= std::ssize(node_of_layer)) {
      detail::bad_shape("features", "the layer is ", layer, "; expected -1 to ",
                        std::ssize(node_of_layer) - 1);
    }
    const Index node = layer < 0 ? network_input : node_of_layer[layer];
    if (node == no_node) {
      detail::bad_shape("features", "layer ", layer,
                        " is computed along with the next; expected the last layer of such a run");
    }
    return node;
  }

  [[nodiscard]] const TensorInfo& tensor(std::string_view name) const {
    for (const TensorInfo& info : tensors) {
      if (info.name == name) return info;
    }
    detail::bad_value("Network", "there is no tensor ", name, "; expected one of tensors()");
  }
};

}  // namespace layers
}  // namespace possibility::nn
