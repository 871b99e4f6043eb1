#pragma once

// Choosing weights on held-out rows when there are only a few dozen of them.

#include <possibility/nn/network.hpp>

namespace possibility::detail {

/// The mean of the parameters added since the last `take`. The weights of single steps are noisy,
/// and their mean predicts better than any of them.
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

/// Judges a run's candidates in order, by their losses on the same rows. The lowest mean alone
/// would often be an early candidate's luck, so a later one is also accepted if it is within half
/// a standard error of that, and within 0.03: an overfitted one's losses scatter widely.
class LatestNearBest {
 public:
  bool accepts(const Eigen::ArrayXd& losses) {
    if (!losses.allFinite()) return false;
    if (best_.size() == 0 || losses.mean() < best_.mean()) best_ = losses;
    const Eigen::ArrayXd excess = losses - best_;
    const double variance = (excess - excess.mean()).square().mean();
    const double error = std::sqrt(variance / static_cast<double>(excess.size()));
    return excess.mean() <= std::min(error / 2, 0.03);
  }

 private:
  Eigen::ArrayXd best_;
};

}  // namespace possibility::detail
