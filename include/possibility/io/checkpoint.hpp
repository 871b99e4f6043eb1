#pragma once

// A training run between two epochs, as one safetensors file. docs/files.md has the layout.

#include <possibility/io/architecture.hpp>
#include <possibility/nn/trainer.hpp>

namespace possibility::io {

/// The version of the training state that `save_checkpoint` writes.
inline constexpr int checkpoint_version = 2;

/// Version 1 kept each layer as a list of all the options that any layer had, and no name.
/// `current` are this run's layers, whose names are taken, since the tensors' names have matched
/// already.
inline nlohmann::json layers_of_version_1(const nlohmann::json& stored,
                                          const nlohmann::json& current) {
  constexpr std::array kinds{"dense",   "conv",       "relu",    "max_pool", "average_pool",
                             "dropout", "batch_norm", "flatten", "residual"};
  auto layers = nlohmann::json::array();
  for (const nlohmann::json& old : stored) {
    const nlohmann::json now =
        layers.size() < current.size() ? current[layers.size()] : nlohmann::json::object();
    const auto nested = [&](std::size_t place, const char* key) {
      return layers_of_version_1(old.at(place), now.value(key, nlohmann::json::array()));
    };
    nlohmann::json layer{{"kind", kinds.at(old.at(0))}, {"name", now.value("name", "")},
                         {"outputs", old.at(1)},        {"window", old.at(2)},
                         {"bias", old.at(5)},           {"rate", old.at(6)},
                         {"body", nested(7, "body")},   {"shortcut", nested(8, "shortcut")}};
    if (layer["kind"] == "conv") layer.update({{"stride", old.at(3)}, {"padding", old.at(4)}});
    layers.push_back(layer);
  }
  return layers;
}

/// The one step from the training state of any earlier version to today's.
inline void upgrade_training_state(nlohmann::json& saved, const nlohmann::json& current_layers) {
  nlohmann::json& settings = saved.at("settings");
  if (!saved.contains("version")) {
    settings["layers"] = layers_of_version_1(settings.at("layers"), current_layers);
    settings["tensors"] = nlohmann::json::object();
    settings["averaging"] = nullptr;
    saved["averaged_steps"] = 0U;
  }
  // Read and written again, the layers gain the default of any option that they have gained since.
  settings["layers"] = FieldWriter::list(FieldReader(false).list(settings.at("layers")));
}

/// Everything about a run that the trainer knows and that decides its result.
template <KernelScalar T>
nlohmann::json run_settings(const nn::Trainer<T>& trainer, const std::string& context) {
  const nn::TrainOptions& o = trainer.options();
  const auto numbers = [](const auto& rule) -> nlohmann::json {
    if constexpr (requires { rule.momentum; }) {
      return {rule.learning_rate, rule.weight_decay, rule.momentum, rule.nesterov};
    } else {
      return {rule.learning_rate, rule.weight_decay, rule.beta1, rule.beta2, rule.epsilon};
    }
  };
  auto tensors = nlohmann::json::object();
  for (const auto& [name, own] : trainer.tensor_options()) {
    if (own.frozen) tensors[name]["frozen"] = true;
    if (own.learning_rate) tensors[name]["learning_rate"] = *own.learning_rate;
    if (own.weight_decay) tensors[name]["weight_decay"] = *own.weight_decay;
  }
  const nlohmann::json network = architecture_of(trainer.network());
  return {{"context", nlohmann::json::parse(nlohmann::json(context).dump(
                          -1, ' ', false, nlohmann::json::error_handler_t::replace))},
          {"precision", 8 * sizeof(T)},
          {"input", network["input"]},
          {"layers", network["layers"]},
          {"epochs", o.epochs},
          {"batch_size", o.batch_size},
          {"optimiser", {o.optimiser.index(), std::visit(numbers, o.optimiser)}},
          {"schedule", o.decay_epochs > 0 ? nlohmann::json{o.schedule, o.decay_epochs}
                                          : nlohmann::json(o.schedule)},
          {"clip_norm", o.clip_norm},
          {"patience", o.patience},
          {"augmentation",
           {o.augmentation.flip, o.augmentation.crop_padding, o.augmentation.rotation_degrees}},
          {"seed", o.seed},
          {"tensors", tensors},
          {"averaging",
           o.averaging ? nlohmann::json{o.averaging->from, o.averaging->decay, o.averaging->windows}
                       : nlohmann::json()}};
}

/// Call it from `Callbacks::on_epoch`. `context` names what the trainer cannot see, such as the
/// data and the loss. The file is replaced whole, or left as it was.
template <KernelScalar T>
void save_checkpoint(const std::filesystem::path& path, const nn::Trainer<T>& trainer,
                     const std::string& context = "") {
  const nn::Network<T>& network = trainer.network();
  const nn::TrainState<T>& state = trainer.state();
  SafetensorsWriter file;
  std::vector<double> history;
  for (const nn::EpochRecord& epoch : state.history)
    history.insert(history.end(), {epoch.loss, epoch.validation});
  file.add(training_prefix + "history", {std::ssize(state.history), 2}, history);
  add_tensors(file, "", network, network.weights());
  add_tensors(file, training_prefix + "best.", network, state.best);
  add_tensors(file, training_prefix + "first.", network, {state.optimiser.first, {}});
  add_tensors(file, training_prefix + "second.", network, {state.optimiser.second, {}});
  add_tensors(file, training_prefix + "average.", network, state.average.mean);
  file.metadata["possibility.training"] = nlohmann::json{
      {"version", checkpoint_version},
      {"averaged_steps", state.average.count},
      {"settings", run_settings(trainer, context)},
      {"steps", state.optimiser.steps},
      {"epochs_done", state.history.size()},
      {"best_epoch", state.best_epoch}}.dump();
  file.add_checksum();
  file.save(path);
}

/// Afterwards `fit` continues to the same bits, given the same data, build and number of threads.
/// Throws `FileError`, with nothing changed, for a damaged file or one made with other settings.
template <KernelScalar T>
void load_checkpoint(const std::filesystem::path& path, nn::Trainer<T>& trainer,
                     const std::string& context = "") {
  SafetensorsReader file(path);
  const nn::Network<T>& network = trainer.network();
  const nn::Weights<T> weights = read_tensors(file, "", network);
  if (file.has_checksum()) file.verify_checksum();
  if (!file.metadata().contains("possibility.training"))
    throw FileError(path, "it holds weights alone; expected a checkpoint");
  nn::TrainState<T> state;
  Index epochs = 0;
  try {
    nlohmann::json saved = file.parse_json(file.metadata().at("possibility.training"), 256);
    const nlohmann::json wanted = run_settings(trainer, context);
    if (saved.value("version", 1) > checkpoint_version) {
      throw FileError(path, "its checkpoint version is ", saved["version"],
                      "; this release reads up to ", checkpoint_version);
    }
    upgrade_training_state(saved, wanted["layers"]);
    for (const auto& [name, value] : wanted.items()) {
      if (saved.at("settings").at(name) == value) continue;
      throw FileError(path, "it was made with ", name, " = ", saved["settings"][name],
                      ", and this run has ", value);
    }
    const auto count = [&](const char* name) {
      return saved.at(name).template get_ref<const std::uint64_t&>();
    };
    state.optimiser.steps = static_cast<Index>(count("steps"));
    state.average.count = static_cast<Index>(count("averaged_steps"));
    epochs = static_cast<Index>(count("epochs_done"));
    state.best_epoch = epochs > 0 ? static_cast<Index>(count("best_epoch")) : -1;
  } catch (const nlohmann::json::exception& cause) {
    throw FileError(path, "its training state is damaged: ", cause.what());
  } catch (const std::logic_error& cause) {
    throw FileError(path, "its layers cannot be read: ", cause.what());
  }
  const std::vector<double> history = file.read<double>(training_prefix + "history", {epochs, 2});
  for (Index i = 0; i < epochs; ++i) state.history.push_back({history[2 * i], history[2 * i + 1]});
  if (state.optimiser.steps < 0 || state.average.count < 0 ||
      (epochs > 0 && (state.best_epoch < 0 || state.best_epoch >= epochs))) {
    throw FileError(path, "its training state is damaged: a count is out of range");
  }
  if (epochs > 0) state.best = read_tensors(file, training_prefix + "best.", network);
  const std::string average = training_prefix + "average.";
  const auto averaged = file.entries().lower_bound(average);
  if (state.average.count > 0 ||
      (averaged != file.entries().end() && averaged->first.starts_with(average)))
    state.average.mean = read_tensors(file, average, network);
  const auto moment = [&](const char* name) {
    return read_tensors(file, training_prefix + name, network, false).parameters;
  };
  if (state.optimiser.steps > 0) {
    state.optimiser.first = moment("first.");
    if (!std::holds_alternative<nn::Sgd>(trainer.options().optimiser))
      state.optimiser.second = moment("second.");
  }
  trainer.restore(weights, std::move(state));
}

}  // namespace possibility::io
