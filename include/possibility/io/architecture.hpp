#pragma once

// A network's description as JSON, so that a file can hold it beside the weights.

#include <possibility/io/weights.hpp>

#include <array>

namespace possibility::io {

inline constexpr Index max_stored_layers = 2000;
inline constexpr Index max_stored_extent = Index{1} << 24;
/// Of all the layers together, for one row.
inline constexpr Index max_stored_outputs = Index{1} << 26;

/// In the order of `LayerSpec::Kind`.
inline constexpr std::array layer_names{"dense",      "conv",         "relu",
                                        "max_pool",   "average_pool", "dropout",
                                        "batch_norm", "flatten",      "residual"};

/// The place of a stored name in the list of an enumeration's names.
template <class Enum, std::size_t Count>
Enum named(const std::array<const char*, Count>& names, const nlohmann::json& name) {
  const auto found = std::find(names.begin(), names.end(), name.get<std::string>());
  if (found == names.end())
    detail::bad_value("a name", name, " is unknown; expected one of ", nlohmann::json(names));
  return static_cast<Enum>(found - names.begin());
}

inline Index stored_count(const nlohmann::json& number, Index least = 0) {
  if (!number.is_number_integer() || number.get<double>() < static_cast<double>(least) ||
      number.get<double>() > max_stored_extent)
    detail::bad_value("a size", number, " is not a whole number from ", least, " to ",
                      max_stored_extent);
  return number.get<Index>();
}

/// How the weights started is left out.
inline nlohmann::json layers_to_json(const nn::Layers& layers) {
  auto list = nlohmann::json::array();
  for (const nn::LayerSpec& layer : layers) {
    nlohmann::json item{{"kind", layer_names.at(static_cast<std::size_t>(layer.kind))}};
    if (layer.outputs != 0) item["outputs"] = layer.outputs;
    if (layer.window != 0) item["window"] = layer.window;
    if (layer.options.stride != 1) item["stride"] = layer.options.stride;
    if (layer.options.padding != 0) item["padding"] = layer.options.padding;
    if (!layer.options.bias) item["bias"] = false;
    if (layer.rate != 0) item["rate"] = layer.rate;
    if (!layer.body.empty()) item["body"] = layers_to_json(layer.body);
    if (!layer.shortcut.empty()) item["shortcut"] = layers_to_json(layer.shortcut);
    if (!layer.name.empty()) item["name"] = layer.name;
    list.push_back(item);
  }
  return list;
}

/// `count` keeps the number of layers read so far, nested ones included.
inline nn::Layers layers_from_json(const nlohmann::json& list, Index& count) {
  using Json = nlohmann::json;
  nn::Layers layers;
  for (const Json& item : list.get_ref<const Json::array_t&>()) {
    if (++count > max_stored_layers)
      detail::bad_value("the network", "it passes the limit of ", max_stored_layers, " layers");
    const auto size = [&](const char* key, Index usual) {
      return stored_count(item.value(key, Json(usual)));
    };
    const auto nested = [&](const char* key) {
      return item.contains(key) ? layers_from_json(item[key], count) : nn::Layers{};
    };
    const std::string name = item.value("name", "");
    if (name.size() > 256) detail::bad_value("the network", "a name passes the limit of 256 bytes");
    if (size("padding", 0) > size("window", 0))
      detail::bad_value("the network", "a padding is wider than its window");
    layers.push_back({named<nn::LayerSpec::Kind>(layer_names, item.at("kind")),
                      size("outputs", 0),
                      size("window", 0),
                      {size("stride", 1), size("padding", 0), item.value("bias", true)},
                      item.value("rate", 0.0),
                      nested("body"),
                      nested("shortcut"),
                      name});
  }
  return layers;
}

inline nlohmann::json architecture_of(const nn::Network<float>& network) {
  const nn::Shape in = network.input();
  return {{"input", {in.height, in.width, in.channels}},
          {"layers", layers_to_json(network.layers())}};
}

/// What `architecture_of` described.
struct Architecture {
  nn::Shape input;
  nn::Layers layers;
  std::vector<nn::TensorInfo> tensors;

  /// A description that is bad or past a limit throws `std::logic_error`, or JSON's errors.
  static Architecture from(const nlohmann::json& json) {
    const nlohmann::json& in = json.at("input");
    const nn::Shape shape(stored_count(in.at(0)), stored_count(in.at(1)), stored_count(in.at(2)));
    Index count = 0, outputs = 0;
    const nn::Layers specs = layers_from_json(json.at("layers"), count);
    const nn::layers::Graph<float> graph(shape, specs);
    for (const auto& node : graph.nodes) outputs += node.output.size();
    if (outputs > max_stored_outputs)
      detail::bad_value("the network", "its layers' outputs pass the limit of ", max_stored_outputs,
                        " numbers");
    return {shape, specs, graph.tensors};
  }
};

/// Builds it with the file's weights. Nothing is allocated for a tensor that the file does not
/// hold.
inline nn::Network<float> read_network(SafetensorsReader& file, const nlohmann::json& json) {
  const Architecture stored = Architecture::from(json);
  for (const nn::TensorInfo& tensor : stored.tensors)
    file.require(tensor.name, pytorch_shape(tensor));
  nn::Network<float> network(stored.input, stored.layers);
  network.set_weights(read_tensors(file, "", network));
  return network;
}

}  // namespace possibility::io
