#pragma once

// A training run between two epochs, as one safetensors file. docs/files.md has the layout.

#include <possibility/io/weights.hpp>
#include <possibility/nn/trainer.hpp>

namespace possibility::io {

/// Everything about a run that the trainer knows and that decides its result.
template <KernelScalar T>
nlohmann::json run_settings(const nn::Trainer<T>& trainer, const std::string& context) {
  const nn::TrainOptions& o = trainer.options();
  const auto describe = [](const auto& self, const nn::Layers& layers) -> nlohmann::json {
    auto list = nlohmann::json::array();
    for (const nn::LayerSpec& l : layers) {
      list.push_back({l.kind, l.outputs, l.window, l.options.stride, l.options.padding,
                      l.options.bias, l.rate, self(self, l.body), self(self, l.shortcut)});
    }
    return list;
  };
  const auto numbers = [](const auto& rule) -> nlohmann::json {
    if constexpr (requires { rule.momentum; }) {
      return {rule.learning_rate, rule.weight_decay, rule.momentum, rule.nesterov};
    } else {
      return {rule.learning_rate, rule.weight_decay, rule.beta1, rule.beta2, rule.epsilon};
    }
  };
  const nn::Shape input = trainer.network().input();
  return {{"context", nlohmann::json::parse(nlohmann::json(context).dump(
                          -1, ' ', false, nlohmann::json::error_handler_t::replace))},
          {"precision", 8 * sizeof(T)},
          {"input", {input.height, input.width, input.channels}},
          {"layers", describe(describe, trainer.network().layers())},
          {"epochs", o.epochs},
          {"batch_size", o.batch_size},
          {"optimiser", {o.optimiser.index(), std::visit(numbers, o.optimiser)}},
          {"schedule", o.decay_epochs > 0 ? nlohmann::json{o.schedule, o.decay_epochs}
                                          : nlohmann::json(o.schedule)},
          {"clip_norm", o.clip_norm},
          {"patience", o.patience},
          {"augmentation",
           {o.augmentation.flip, o.augmentation.crop_padding, o.augmentation.rotation_degrees}},
          {"seed", o.seed}};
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
  file.metadata["possibility.training"] = nlohmann::json{
      {"settings", run_settings(trainer, context)},
      {"steps", state.optimiser.steps},
      {"epochs_done", state.history.size()},
      {"best_epoch", state.best_epoch}}.dump();
  file.seal();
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
  if (file.is_sealed()) file.check_seal();
  if (!file.metadata().contains("possibility.training"))
    throw FileError(path, "it holds weights alone; expected a checkpoint");
  nn::TrainState<T> state;
  Index epochs = 0;
  try {
    const nlohmann::json saved = file.parse_json(file.metadata().at("possibility.training"), 256);
    const nlohmann::json wanted = run_settings(trainer, context);
    for (const auto& [name, value] : wanted.items()) {
      if (saved.at("settings").at(name) == value) continue;
      throw FileError(path, "it was made with ", name, " = ", saved["settings"][name],
                      ", and this run has ", value);
    }
    const auto count = [&](const char* name) {
      return saved.at(name).template get_ref<const std::uint64_t&>();
    };
    state.optimiser.steps = static_cast<Index>(count("steps"));
    epochs = static_cast<Index>(count("epochs_done"));
    state.best_epoch = epochs > 0 ? static_cast<Index>(count("best_epoch")) : -1;
  } catch (const nlohmann::json::exception& cause) {
    throw FileError(path, "its training state is damaged: ", cause.what());
  }
  const std::vector<double> history = file.read<double>(training_prefix + "history", {epochs, 2});
  for (Index i = 0; i < epochs; ++i) state.history.push_back({history[2 * i], history[2 * i + 1]});
  if (state.optimiser.steps < 0 ||
      (epochs > 0 && (state.best_epoch < 0 || state.best_epoch >= epochs))) {
    throw FileError(path, "its training state is damaged: a count is out of range");
  }
  if (epochs > 0) state.best = read_tensors(file, training_prefix + "best.", network);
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
