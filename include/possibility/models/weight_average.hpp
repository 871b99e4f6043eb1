#pragma once

// The candidates of a training run: the means of its weights over short stretches.

#include <possibility/nn/trainer.hpp>

namespace possibility::detail {

/// The mean of the parameters added since the last `take`. The weights of single steps are noisy,
/// and their mean predicts better than any of them. Batch norm's statistics are those first added.
class WeightAverage {
 public:
  void add(const nn::Weights<float>& weights) {
    if (++count_ == 1) {
      mean_ = weights;
    } else {
      mean_.parameters +=
          (weights.parameters - mean_.parameters) * (1 / static_cast<float>(count_));
    }
  }

  const nn::Weights<float>& take() {
    count_ = 0;
    return mean_;
  }

 private:
  nn::Weights<float> mean_;
  Index count_ = 0;
};

/// Enough to find where overfitting starts, and few enough that scoring them costs little.
inline constexpr Index averages_per_run = 100;

/// A callback for `Trainer::fit` that shows `consider` the network as it starts, and then with its
/// mean weights over each of about `averages_per_run` equal stretches of the run.
inline std::function<void(const nn::Progress&)> offer_averages(
    const nn::Network<float>& network, std::function<void(const nn::Network<float>&)> consider) {
  consider(network);
  return [&network, consider = std::move(consider), candidate = network,
          average = WeightAverage()](const nn::Progress& progress) mutable {
    average.add(network.weights());
    const Index stretch = simd::divide_up(progress.steps, averages_per_run);
    if ((progress.steps - progress.step) % stretch != 0) return;
    candidate.set_weights(average.take());
    consider(candidate);
  };
}

}  // namespace possibility::detail
