#pragma once

// A network's weights as safetensors, with the names and layouts of PyTorch's `state_dict`.

#include <possibility/io/safetensors.hpp>
#include <possibility/nn/network.hpp>

#include <set>

namespace possibility::io {

/// The version of the tensors' names and layouts, in every file that holds weights.
inline constexpr int format_version = 1;

/// Calls `visit(ours, theirs)` with each entry's index among our weights and in PyTorch's tensor.
/// PyTorch orders outputs, channels, pixels; we order pixels, channels, outputs.
template <class Visit>
void for_each_entry(const nn::TensorInfo& tensor, const Visit& visit) {
  const Index pixels = tensor.inputs.pixels(), channels = tensor.inputs.channels;
  for (Index pixel = 0, ours = tensor.offset; pixel < pixels; ++pixel) {
    for (Index channel = 0; channel < channels; ++channel) {
      for (Index out = 0; out < tensor.outputs; ++out)
        visit(ours++, (out * channels + channel) * pixels + pixel);
    }
  }
}

/// Adds each tensor under `prefix` and its name. An empty half of `weights` is left out.
template <KernelScalar T>
void add_tensors(SafetensorsWriter& file, const std::string& prefix, const nn::Network<T>& network,
                 const nn::Weights<T>& weights) {
  if (!weights.all_finite())
    detail::bad_value("save",
                      "a weight is not finite; expected a network that can be loaded again");
  file.metadata["format"] = "pt";
  file.metadata["possibility.version"] = std::to_string(format_version);
  for (const nn::TensorInfo& tensor : network.tensors()) {
    const Vector<T>& all = weights.holding(tensor);
    if (all.size() == 0) continue;
    std::vector<T> values(tensor.size());
    for_each_entry(tensor, [&](Index ours, Index theirs) { values[theirs] = all[ours]; });
    file.add(prefix + tensor.name, tensor.shape, values);
  }
}

/// Reads what `add_tensors` wrote.
template <KernelScalar T>
nn::Weights<T> read_tensors(SafetensorsReader& file, const std::string& prefix,
                            const nn::Network<T>& network, bool with_statistics = true) {
  const auto version = file.metadata().find("possibility.version");
  if (version != file.metadata().end() && version->second != std::to_string(format_version)) {
    throw FileError(file.path(), "its format version is ", version->second,
                    "; this release reads up to ", format_version);
  }
  nn::Weights<T> weights{
      Vector<T>::Zero(network.weights().parameters.size()),
      Vector<T>::Zero(with_statistics ? network.weights().statistics.size() : 0)};
  for (const nn::TensorInfo& tensor : network.tensors()) {
    Vector<T>& all = weights.holding(tensor);
    if (all.size() == 0) continue;
    const std::vector<T> values = file.read<T>(prefix + tensor.name, tensor.shape);
    if (!simd::all_finite(values.data(), tensor.size()))
      throw FileError(file.path(), prefix, tensor.name, " holds a value that is not finite");
    for_each_entry(tensor, [&](Index ours, Index theirs) { all[ours] = values[theirs]; });
  }
  return weights;
}

/// Replaces the file whole, or leaves it as it was.
template <KernelScalar T>
void save_weights(const std::filesystem::path& path, const nn::Network<T>& network) {
  SafetensorsWriter file;
  add_tensors(file, "", network, network.weights());
  file.add_checksum();
  file.save(path);
}

/// The prefix of a checkpoint's tensors other than the weights.
inline const std::string training_prefix = "possibility.training.";

/// Loads weights that we or PyTorch saved, or those of a checkpoint or model. Throws `FileError`,
/// with the network unchanged, if a tensor is missing, left over, of another shape or not finite,
/// or if the file has a checksum and fails it.
template <KernelScalar T>
void load_weights(const std::filesystem::path& path, nn::Network<T>& network) {
  SafetensorsReader file(path);
  const nn::Weights<T> weights = read_tensors(file, "", network);
  if (file.has_checksum()) file.verify_checksum();
  std::set<std::string> known;
  for (const nn::TensorInfo& tensor : network.tensors()) known.insert(tensor.name);
  for (const auto& [name, entry] : file.entries()) {
    if (known.contains(name) || name.ends_with(".num_batches_tracked") ||
        name.starts_with("possibility."))
      continue;
    throw FileError(path, "the network has no place for its tensor ", name);
  }
  network.set_weights(weights);
}

}  // namespace possibility::io
