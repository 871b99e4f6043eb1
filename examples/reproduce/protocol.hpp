#pragma once

// The DAPPr paper's settings for each data set. Its authors published no code for these, so what
// the paper leaves open follows the baselines' papers.

#include "classification.hpp"

namespace experiments {

struct Protocol {
  std::string folder;
  /// The OOD sets: each one's name in results, and its folder.
  std::vector<std::pair<std::string, std::string>> unknown;
  nn::Layers layers;
  double held_out;
  double lambda;
  double fisher_weight;
  nn::Augmentation augmentation;
  std::map<std::string, double> learning_rates;  ///< of the methods that do not use 5e-4
  Index quick_samples;                           ///< what two cores train on in under a minute

  [[nodiscard]] Recipe recipe(const Method& method, Index epochs) const;

  /// Our own, which needs far fewer epochs. It was chosen on MNIST's training images.
  [[nodiscard]] Recipe fast_recipe(nn::Layers network, std::optional<Index> epochs) const;

  /// The same with the paper's ConvNet, whatever the set's own network is.
  [[nodiscard]] Recipe fast_convnet_recipe(std::optional<Index> epochs) const;

 private:
  /// A rate of 0.5 before each dense layer, unless the network has dropout of its own.
  [[nodiscard]] nn::Layers with_dropout() const;
};

const std::map<std::string, Protocol>& protocols();

/// A narrow ConvNet, with a schedule that suits a few epochs.
Recipe demo_recipe(Index classes, Index epochs);

}  // namespace experiments
