#pragma once

// What a layer uses to add itself to a network: its input's shape, places for its tensors, and the
// operation that it runs.

#include <possibility/nn/graph.hpp>
#include <possibility/nn/layer.hpp>

#include <span>
#include <utility>

namespace possibility::nn {

template <class T>
class Builder {
 public:
  /// Builds a layer that does not carry its own way to, or returns false.
  using Fallback = bool (*)(const LayerSpec&, Builder&);

  static layers::Graph<T> graph_of(Shape input, std::span<const LayerSpec> specs,
                                   Fallback fallback) {
    Builder builder(input, fallback);
    builder.check_shape("the input", input);
    builder.graph_.node_of_layer.assign(specs.size(), no_node);
    builder.append(specs, "", true);
    if (builder.graph_.nodes.empty()) builder.add_sum(network_input, no_node);
    return std::move(builder.graph_);
  }

  [[nodiscard]] Shape input() const { return graph_.shape(last_); }
  /// The start of an error message that names the layer.
  [[nodiscard]] const char* where() const { return place_.where.c_str(); }
  /// The layer's name, after those of the layers that it is inside.
  [[nodiscard]] const std::string& name() const { return place_.name; }

  /// Places a parameter, which is called NAME.`part` and is stored row by row.
  TensorInfo parameter(const std::string& part, const std::vector<Index>& shape, Start start = {}) {
    return tensor({full_name(part), shape, 1, entries(shape), start});
  }

  /// Likewise, for numbers that the operation tracks itself.
  TensorInfo statistic(const std::string& part, const std::vector<Index>& shape, Start start = {}) {
    return tensor({full_name(part), shape, 1, entries(shape), start, false, true});
  }

  /// Places a tensor with any name and order. Each starts on a cache line.
  TensorInfo tensor(TensorInfo info) {
    entries({info.inputs.height, info.inputs.width, info.inputs.channels, info.outputs});
    check_distinct(info.name);
    Index& room = info.statistic ? graph_.statistic_room : graph_.parameter_room;
    info.offset =
        std::exchange(room, room + simd::round_up(info.size(), simd::cache_line / sizeof(T)));
    unclaimed_.push_back(graph_.tensors.size());
    return graph_.tensors.emplace_back(std::move(info));
  }

  /// Runs `operation` on the layer's input. It owns the tensors that were placed since the last
  /// one. If it is `rectified`, it has absorbed a ReLU, and gets a gradient that has passed back
  /// through it.
  template <std::derived_from<Operation<T>> Kernel>
  void add(Kernel operation, Shape output, bool rectified = false) {
    add_node({claim(std::move(operation)), output, last_, no_node, rectified});
  }

  // For a layer that does the next one's work on its way.

  /// The layer that follows, if it is an `L`.
  template <class L>
  [[nodiscard]] const L* next() const {
    return place_.index + 1 < place_.specs.size() ? place_.specs[place_.index + 1].template as<L>()
                                                  : nullptr;
  }
  void absorb_next() { ++place_.index; }

  // For a layer that is made of others.

  /// Runs `specs` on this layer's input, under names that start with `prefix`. Returns their
  /// result.
  Index branch(std::span<const LayerSpec> specs, const std::string& prefix) {
    const Place outer = place_;
    const Index input = last_;
    append(specs, prefix, false);
    place_ = outer;
    return std::exchange(last_, input);
  }

  /// The layer's output is the sum of two such results, or one and `no_node`, through any ReLU.
  void add_sum(Index first, Index second, bool rectified = false) {
    if (second != no_node && graph_.shape(first) != graph_.shape(second)) {
      detail::bad_shape(where(), "the body gives ", graph_.shape(first).text(),
                        " and the shortcut ", graph_.shape(second).text(),
                        "; expected the same shape");
    }
    add_node({{}, graph_.shape(first), first, second, rectified});
  }
  [[nodiscard]] Index input_node() const { return last_; }

  /// Builds `spec` in this layer's place, and under its name.
  void build(const LayerSpec& spec) {
    if (spec.build(*this) || fallback_(spec, *this)) return;
    detail::bad_shape(where(), "a layer of the kind ", spec.kind(), " cannot run in ",
                      sizeof(T) == sizeof(float) ? "float" : "double",
                      "; expected its build to take this scalar");
  }

  /// The tensor NAME.`part`, which this layer has placed.
  [[nodiscard]] TensorInfo placed(const std::string& part) const {
    return graph_.tensor(full_name(part));
  }

  /// Makes `weight` a function of a parameter, which is stored as NAME.`stored_part`. The operation
  /// takes the parameter as its input, and gives the weight, each as by `TensorInfo::matrix_in`.
  template <std::derived_from<Operation<T>> Kernel>
  void parametrise(const TensorInfo& weight, const std::string& stored_part, Kernel operation) {
    const auto index =
        static_cast<std::size_t>(&graph_.tensor(weight.name) - graph_.tensors.data());
    check_distinct(full_name(stored_part));
    graph_.tensors[index].name = full_name(stored_part);
    graph_.parametrisations.push_back({claim(std::move(operation)), index});
  }

  /// Whether the input is an image that `flatten` has passed, to which PyTorch gives no channels.
  [[nodiscard]] bool is_flattened() const { return place_.flattened && input().pixels() > 1; }
  void mark_flattened() { place_.flattened = true; }

 private:
  /// The layer that is being built, in its list.
  struct Place {
    std::span<const LayerSpec> specs{};
    std::size_t index = 0;
    std::string name{};
    std::string where = "Network";
    bool flattened = false;
  };

  Builder(Shape input, Fallback fallback) : graph_{input}, fallback_(fallback) {}

  void append(std::span<const LayerSpec> specs, const std::string& prefix, bool top_level) {
    for (place_ = {specs}; place_.index < specs.size(); ++place_.index) {
      const LayerSpec& spec = specs[place_.index];
      place_.name = prefix + (spec.name.empty() ? std::to_string(place_.index) : spec.name);
      place_.where = "Network: layer " + place_.name;
      build(spec);
      unclaimed_.clear();
      if (top_level) graph_.node_of_layer[place_.index] = last_;
    }
  }

  template <class Kernel>
  layers::Step<T> claim(Kernel operation) {
    return {std::make_unique<const Kernel>(std::move(operation)), std::exchange(unclaimed_, {})};
  }

  void add_node(layers::Node<T> node) {
    check_shape("its output", node.output);
    place_.flattened &= node.output.pixels() > 1;
    graph_.nodes.push_back(std::move(node));
    last_ = std::ssize(graph_.nodes) - 1;
  }

  [[nodiscard]] std::string full_name(const std::string& part) const { return name() + '.' + part; }

  void check_distinct(const std::string& tensor_name) const {
    for (const TensorInfo& other : graph_.tensors) {
      if (other.name != tensor_name) continue;
      detail::bad_value("Network", "two tensors are called ", tensor_name,
                        "; expected distinct layer names");
    }
  }

  void check_shape(const char* what, Shape shape) const {
    if (std::min({shape.height, shape.width, shape.channels}) < 1)
      detail::bad_shape(where(), what, " is ", shape.text(), "; expected sizes of at least 1");
    entries({shape.height, shape.width, shape.channels}, what);
  }

  /// The product of the extents, which is kept far from overflowing.
  Index entries(const std::vector<Index>& extents, const char* what = "a tensor") const {
    double count = 1;
    for (const Index extent : extents) {
      detail::check_at_least(where(), "an extent of a tensor", extent, 1);
      count *= static_cast<double>(extent);
    }
    if (count > 0x1p31)
      detail::bad_shape(where(), what, " has ", count, " numbers; expected at most 2^31");
    return static_cast<Index>(count);
  }

  layers::Graph<T> graph_;
  Fallback fallback_;
  Place place_;
  Index last_ = network_input;
  std::vector<std::size_t> unclaimed_;  ///< tensors that no operation owns yet
};

}  // namespace possibility::nn
