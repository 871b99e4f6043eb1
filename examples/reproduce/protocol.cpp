#include "protocol.hpp"

namespace experiments {

Recipe Protocol::recipe(const Method& method, Index epochs) const {
  const double rate = learning_rates.contains(method.name) ? learning_rates.at(method.name) : 5e-4;
  const bool decays = method.name == "r-edl" && !augmentation.any();
  return {method.inference == Method::Inference::dropout ? with_dropout() : layers,
          {.epochs = epochs,
           .batch_size = 64,
           .optimiser = nn::Adam{.learning_rate = rate},
           .decay_epochs = decays ? 15 : 0,
           .augmentation = augmentation},
          ps::LambdaSchedule::constant(lambda),
          fisher_weight,
          held_out};
}

Recipe Protocol::fast_recipe(nn::Layers network, std::optional<Index> epochs) const {
  for (nn::LayerSpec& layer : network) {
    const auto* conv = layer.as<nn::Conv>();
    if (conv == nullptr) continue;
    nn::WeightOptions options = conv->options;
    options.initialisation = nn::Initialisation::he;
    layer = nn::conv(conv->channels, conv->kernel, options).named(layer.name);
  }
  return {.layers = network,
          .training = {.epochs = epochs.value_or(augmentation.any() ? 30 : 10),
                       .optimiser = nn::AdamW{.learning_rate = 2e-3, .weight_decay = 0.05},
                       .schedule = nn::Schedule::one_cycle,
                       .augmentation = augmentation},
          .lambda = ps::LambdaSchedule::constant(lambda),
          .held_out = 0.05,
          .keeps_last = true};
}

nn::Layers Protocol::with_dropout() const {
  nn::Layers changed;
  for (const nn::LayerSpec& layer : layers) {
    if (layer.as<nn::Dropout>() != nullptr) return layers;
    if (layer.role() == nn::Role::fully_connected) changed.push_back(nn::dropout(0.5));
    changed.push_back(layer);
  }
  return changed;
}

const std::map<std::string, Protocol>& protocols() {
  const auto grey = [](const std::string& folder,
                       const std::pair<std::string, std::string>& other) {
    return Protocol{.folder = folder,
                    .unknown = {{"kmnist", "kmnist"}, other},
                    .layers = nn::convnet(10),
                    .held_out = 0.2,
                    .lambda = 1e-5,
                    .fisher_weight = 0.005,
                    .augmentation = {},
                    .learning_rates = {{"edl", 1e-3}, {"i-edl", 1e-3}, {"r-edl", 1e-3}},
                    .quick_samples = 400'000};
  };
  const auto colour = [](const std::string& folder, const std::string& other,
                         const nn::Layers& layers, double lambda, Index quick) {
    return Protocol{.folder = folder,
                    .unknown = {{other, other}},
                    .layers = layers,
                    .held_out = 0.05,
                    .lambda = lambda,
                    .fisher_weight = 0.05,
                    .augmentation = {.flip = true, .crop_padding = 4, .rotation_degrees = 15},
                    .learning_rates = {{"edl", 1e-4}, {"r-edl", 1e-4}},
                    .quick_samples = quick};
  };
  static const std::map<std::string, Protocol> all{
      {"mnist", grey("mnist", {"fashion", "fashion-mnist"})},
      {"fashion", grey("fashion-mnist", {"mnist", "mnist"})},
      {"cifar10", colour("cifar10", "cifar100", nn::vgg16(10), 2e-3, 18'000)},
      {"cifar100", colour("cifar100", "cifar10", nn::resnet18(100), 5e-3, 9'000)}};
  return all;
}

Recipe Protocol::fast_convnet_recipe(std::optional<Index> epochs) const {
  return fast_recipe(nn::convnet(layers.back().as<nn::Dense>()->outputs), epochs);
}

Recipe demo_recipe(Index classes, Index epochs) {
  return {nn::convnet(classes, 32),
          {.epochs = epochs,
           .optimiser = nn::AdamW{.learning_rate = 2e-3},
           .schedule = nn::Schedule::one_cycle},
          ps::LambdaSchedule::warm_up(2e-3, static_cast<double>(epochs) / 2)};
}

}  // namespace experiments
