#pragma once

// Turns a description into layers that run: works out shapes, places tensors, and folds each ReLU
// and max-pool into the layer before it where that layer can do it on the way.

#include <possibility/detail/check.hpp>
#include <possibility/nn/layers/batch_norm.hpp>
#include <possibility/nn/layers/convolution.hpp>
#include <possibility/nn/layers/dense.hpp>
#include <possibility/nn/layers/dropout.hpp>

#include <memory>
#include <span>

namespace possibility::nn {

/// A named run of a network's parameters or statistics, stored as height x width x input channels
/// x outputs. A dense layer's weight has its input's shape; a vector has the shape 1.
struct TensorInfo {
  enum class Role { dense_weight, conv_weight, bias, scale, running_mean, running_variance };

  std::string name;
  Role role;
  Index offset;
  Shape inputs;
  Index outputs;
  double uniform_bound = 0;     ///< starts uniform within this,
  double normal_deviation = 0;  ///< or normal with this; a scale or variance starts at 1

  [[nodiscard]] Index size() const { return inputs.size() * outputs; }
  [[nodiscard]] bool is_statistic() const { return role >= Role::running_mean; }
};

namespace layers {

/// Its output is `layer` of its input or, with no layer, its input plus its `addend`, if any.
/// Inputs are indices of earlier nodes; -1 is the network's input.
template <KernelScalar T>
struct Node {
  static constexpr Index none = -2;

  std::unique_ptr<const Layer<T>> layer;
  Shape output;
  Index input;
  Index addend = none;
  bool rectify = false;
  bool learns = false;  ///< whether it or anything before it has parameters
};

template <KernelScalar T>
class Graph {
 public:
  Graph(Shape input, std::span<const LayerSpec> specs)
      : node_of_layer(specs.size(), Node<T>::none), input_(input) {
    if (std::min({input.height, input.width, input.channels}) < 1) {
      detail::bad_shape("Network", "the input is ", text(input), "; expected sizes of at least 1");
    }
    check_numbers("Network", "the input", input, 1);
    append(specs, -1, "");
    if (nodes.empty()) nodes.push_back({nullptr, input, -1});
  }

  std::vector<Node<T>> nodes;
  /// Which node holds each top-level layer's output; `none` if the next layer is folded into it.
  std::vector<Index> node_of_layer;
  std::vector<TensorInfo> tensors;
  Index parameter_room = 0;
  Index statistic_room = 0;
  Index least_rows = 1;  ///< in a batch, for training

  [[nodiscard]] Shape shape(Index node) const { return node < 0 ? input_ : nodes[node].output; }
  [[nodiscard]] bool learns(Index node) const { return node >= 0 && nodes[node].learns; }

 private:
  using Kind = LayerSpec::Kind;
  using Role = TensorInfo::Role;

  static std::string text(Shape shape) {
    return detail::concatenate(shape.height, " x ", shape.width, " x ", shape.channels);
  }

  /// Returns the node that holds the result.
  Index append(std::span<const LayerSpec> specs, Index last, const std::string& prefix) {
    bool flattened = false;
    for (std::size_t i = 0; i < specs.size(); ++i) {
      const LayerSpec& spec = specs[i];
      flattened = spec.kind == Kind::flatten || (flattened && spec.kind != Kind::dense);
      if (spec.kind == Kind::flatten) {
        if (prefix.empty()) node_of_layer[i] = last;
        continue;
      }
      const std::string name = prefix + (spec.name.empty() ? std::to_string(i) : spec.name);
      const std::string where = "Network: layer " + name;
      if (flattened && spec.kind == Kind::batch_norm && shape(last).pixels() > 1) {
        detail::bad_shape(
            where.c_str(),
            "batch norm follows flatten; expected it before, where it acts on channels");
      }
      const auto next_is = [&](Kind kind) {
        return i + 1 < specs.size() && specs[i + 1].kind == kind;
      };
      const bool absorbs = spec.kind == Kind::dense || spec.kind == Kind::conv ||
                           spec.kind == Kind::batch_norm || spec.kind == Kind::residual;
      Fused fused{.rectify = spec.kind == Kind::relu};
      if (absorbs && next_is(Kind::relu)) {
        fused.rectify = true;
        ++i;
      }
      if (spec.kind == Kind::conv && next_is(Kind::max_pool)) {
        // A pool that does not fit stays a layer of its own, to be refused under its own name.
        const Shape full = convolved(spec, shape(last), where.c_str());
        const Index window = specs[i + 1].window;
        if (window >= 1 && window <= std::min(full.height, full.width))
          fused.pool = specs[++i].window;
      }
      const std::size_t tensors_before = tensors.size();
      Node<T> node = make(spec, last, fused, name, where.c_str());
      check_numbers(where.c_str(), "its output", node.output, 1);
      node.rectify = fused.rectify;
      if (node.layer) least_rows = std::max(least_rows, node.layer->least_rows());
      node.learns = tensors.size() > tensors_before || learns(last);
      nodes.push_back(std::move(node));
      last = std::ssize(nodes) - 1;
      if (prefix.empty()) node_of_layer[i] = last;
    }
    return last;
  }

  Node<T> make(const LayerSpec& spec, Index input, Fused fused, const std::string& name,
               const char* where) {
    const Shape in = shape(input);
    switch (spec.kind) {
      case Kind::dense: {
        const Offsets offsets = place_weights(spec, Role::dense_weight, in, 1, name, where);
        return {std::make_unique<Dense<T>>(in.size(), spec.outputs, offsets, fused.rectify),
                spec.outputs, input};
      }
      case Kind::conv: {
        const Shape full = convolved(spec, in, where), patch(spec.window, spec.window, in.channels);
        const Shape out(full.height / fused.pool, full.width / fused.pool, full.channels);
        const Geometry geometry{in,
                                {out.height * fused.pool, out.width * fused.pool, out.channels},
                                spec.window,
                                spec.options.stride,
                                spec.options.padding};
        const Offsets offsets =
            place_weights(spec, Role::conv_weight, patch, patch.pixels(), name, where);
        return {std::make_unique<Convolution<T>>(geometry, offsets, fused), out, input};
      }
      case Kind::max_pool:
      case Kind::average_pool: {
        const bool average = spec.kind == Kind::average_pool, whole = average && spec.window == 0;
        if (!whole) check_window(where, spec.window, in, 0);
        const Windows windows{in, whole ? in.height : spec.window, whole ? in.width : spec.window};
        return {std::make_unique<Pooling<T>>(windows, average), windows.output(), input};
      }
      case Kind::dropout:
        detail::check_below_one(where, "the rate", spec.rate);
        return {std::make_unique<Dropout<T>>(in.size(), spec.rate), in, input};
      case Kind::batch_norm: {
        const auto vector = [&](const char* part, Role role) {
          return place({name + part, role, 0, 1, in.channels});
        };
        const Offsets offsets{vector(".weight", Role::scale), vector(".bias", Role::bias)};
        const Offsets tracked{vector(".running_mean", Role::running_mean),
                              vector(".running_var", Role::running_variance)};
        return {std::make_unique<BatchNorm<T>>(in, offsets, tracked, fused.rectify), in, input};
      }
      case Kind::residual: {
        const Index body = append(spec.body, input, name + ".body.");
        const Index shortcut = append(spec.shortcut, input, name + ".shortcut.");
        if (shape(body) != shape(shortcut)) {
          detail::bad_shape(where, "the body gives ", text(shape(body)), " and the shortcut ",
                            text(shape(shortcut)), "; expected the same shape");
        }
        return {nullptr, shape(body), body, shortcut};
      }
      default:
        return {nullptr, in, input};
    }
  }

  /// Keeps every product of sizes far from overflowing.
  static void check_numbers(const char* where, const char* what, Shape shape, Index times) {
    double count = 1;
    for (const Index factor : {shape.height, shape.width, shape.channels, times})
      count *= static_cast<double>(factor);
    if (count > 0x1p31)
      detail::bad_shape(where, what, " has ", count, " numbers; expected at most 2^31");
  }

  static void check_window(const char* where, Index window, Shape in, Index padding) {
    if (window < 1 || window > std::min(in.height, in.width) + 2 * padding) {
      detail::bad_shape(where, "the window is ", window, "; expected one that fits the input, ",
                        text(in));
    }
  }

  static Shape convolved(const LayerSpec& spec, Shape in, const char* where) {
    const Index stride = spec.options.stride, padding = spec.options.padding;
    detail::check_at_least(where, "the stride", stride, 1);
    detail::check_at_least(where, "the padding", padding, 0);
    check_window(where, spec.window, in, padding);
    const auto extent = [&](Index size) { return (size + 2 * padding - spec.window) / stride + 1; };
    return {extent(in.height), extent(in.width), spec.outputs};
  }

  Offsets place_weights(const LayerSpec& spec, Role role, Shape inputs, Index taps,
                        const std::string& name, const char* where) {
    detail::check_at_least(where, "the number of outputs", spec.outputs, 1);
    check_numbers(where, "its weight", inputs, spec.outputs);
    const bool he = spec.options.initialisation == Initialisation::he;
    const double bound = he ? 0 : 1 / std::sqrt(static_cast<double>(inputs.size()));
    const double deviation = he ? std::sqrt(2 / static_cast<double>(taps * spec.outputs)) : 0;
    return {
        place({name + ".weight", role, 0, inputs, spec.outputs, bound, deviation}),
        spec.options.bias ? place({name + ".bias", Role::bias, 0, 1, spec.outputs, bound}) : -1};
  }

  /// Each tensor starts on a cache line.
  Index place(TensorInfo tensor) {
    for (const TensorInfo& other : tensors) {
      if (other.name == tensor.name) {
        detail::bad_value("Network", "two tensors are called ", tensor.name,
                          "; expected distinct layer names");
      }
    }
    Index& room = tensor.is_statistic() ? statistic_room : parameter_room;
    tensor.offset =
        std::exchange(room, room + simd::round_up(tensor.size(), simd::cache_line / sizeof(T)));
    return tensors.emplace_back(std::move(tensor)).offset;
  }

  Shape input_;
};

}  // namespace layers
}  // namespace possibility::nn
