#pragma once

// A network's description as JSON, so that a file can hold it beside the weights.

#include <possibility/io/weights.hpp>

#include <array>

namespace possibility::io {

inline constexpr Index max_stored_layers = 2000;
inline constexpr Index max_stored_extent = Index{1} << 24;
/// Of all the layers together, for one row.
inline constexpr Index max_stored_outputs = Index{1} << 26;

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

/// Stores a layer's options as the members of a JSON object.
class FieldWriter final : public nn::Fields {
 public:
  /// Throws for a layer that would not be read back as itself. How weights start is left out.
  static nlohmann::json list(const nn::Layers& layers) {
    auto items = nlohmann::json::array();
    for (const nn::LayerSpec& layer : layers) {
      FieldWriter writer;
      writer.put("kind", layer.kind());
      writer.put("name", layer.name);
      layer.write(writer);
      if (layer.name.empty()) writer.item_.erase("name");
      if (const auto kind = nn::find_layer_kind(layer.kind()); kind && kind->type != layer.type())
        detail::bad_value("save", "two types of layer have the kind ", layer.kind(),
                          "; expected a name for each");
      items.push_back(std::move(writer.item_));
    }
    return items;
  }

  void operator()(const char* key, bool& value) override { put(key, value); }
  void operator()(const char* key, Index& value) override { put(key, value); }
  void operator()(const char* key, double& value) override {
    detail::check_finite("save", key, value);
    put(key, value);
  }
  void operator()(const char* key, std::string& value) override { put(key, value); }
  void operator()(const char* key, nn::Layers& value) override { put(key, list(value)); }
  void limit(bool /*holds*/, const char* /*complaint*/) override {}

 private:
  void put(const char* key, nlohmann::json value) {
    if (!item_.emplace(key, std::move(value)).second)
      detail::bad_value("save", "a layer has the field ", key,
                        " twice; expected keys other than kind and name, each once");
  }

  nlohmann::json item_ = nlohmann::json::object();
};

/// Reads what `FieldWriter` wrote. A kind that is unknown throws `std::domain_error`.
class FieldReader final : public nn::Fields {
 public:
  /// The limits are for a description from which a network will be built.
  explicit FieldReader(bool limited) : limited_(limited) {}

  nn::Layers list(const nlohmann::json& items) {
    constexpr std::size_t longest_name = 256;
    nn::Layers layers;
    for (const nlohmann::json& item : items.get_ref<const nlohmann::json::array_t&>()) {
      if (++count_ > max_stored_layers && limited_)
        detail::bad_value("the network", "it passes the limit of ", max_stored_layers, " layers");
      const std::optional<nn::LayerKind> kind =
          nn::find_layer_kind(item.at("kind").get<std::string>());
      if (!kind) {
        detail::bad_value(
            "the network", "the layer ", item.at("kind"),
            " is unknown; expected one of the library's, or a call of nn::register_layer first");
      }
      const nlohmann::json* outer = std::exchange(item_, &item);
      layers.push_back(kind->read(*this));
      (*this)("name", layers.back().name);
      limit(layers.back().name.size() <= longest_name, "a name passes the limit of 256 bytes");
      item_ = outer;
    }
    return layers;
  }

  void operator()(const char* key, bool& value) override { value = item_->value(key, value); }
  void operator()(const char* key, Index& value) override {
    if (item_->contains(key)) value = stored_count(item_->at(key), -max_stored_extent);
  }
  void operator()(const char* key, double& value) override { value = item_->value(key, value); }
  void operator()(const char* key, std::string& value) override {
    value = item_->value(key, value);
  }
  void operator()(const char* key, nn::Layers& value) override {
    if (item_->contains(key)) value = list(item_->at(key));
  }
  void limit(bool holds, const char* complaint) override {
    if (limited_ && !holds) detail::bad_value("the network", complaint);
  }

 private:
  bool limited_;
  const nlohmann::json* item_ = nullptr;
  Index count_ = 0;  ///< of the layers read so far, nested ones included
};

/// For model files and checkpoints alike.
template <KernelScalar T>
nlohmann::json architecture_of(const nn::Network<T>& network) {
  const nn::Shape in = network.input();
  return {{"input", {in.height, in.width, in.channels}},
          {"layers", FieldWriter::list(network.layers())}};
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
    Index outputs = 0;
    const nn::Layers specs = FieldReader(true).list(json.at("layers"));
    const auto graph = nn::layers::make_graph<float>(shape, specs);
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
  for (const nn::TensorInfo& tensor : stored.tensors) file.require(tensor.name, tensor.shape);
  nn::Network<float> network(stored.input, stored.layers);
  network.set_weights(read_tensors(file, "", network));
  return network;
}

}  // namespace possibility::io
