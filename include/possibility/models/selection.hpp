#pragma once

// Choosing weights on held-out rows when there are only a few dozen of them.

#include <possibility/nn/trainer.hpp>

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

/// Of the values' mean.
inline double standard_error(const Eigen::ArrayXd& values) {
  const double variance = (values - values.mean()).square().mean();
  return std::sqrt(variance / static_cast<double>(values.size()));
}

/// Judges a run's candidates in order, by their losses on the same rows. The lowest mean alone
/// would often be an early candidate's luck, so a later one is also accepted if it is within half
/// a standard error of that, and within 0.03: an overfitted one's losses scatter widely.
class LatestNearBest {
 public:
  bool accepts(const Eigen::ArrayXd& losses) {
    if (!losses.allFinite()) return false;
    if (best_.size() == 0 || losses.mean() < best_.mean()) best_ = losses;
    const Eigen::ArrayXd excess = losses - best_;
    return excess.mean() <= std::min(standard_error(excess) / 2, 0.03);
  }

 private:
  Eigen::ArrayXd best_;
};

/// Holds out `fraction` of the rows, and more to meet each need that is at most a third of them. A
/// positive fraction holds out at least one.
inline nn::Split hold_out(Index rows, double fraction, std::initializer_list<Index> needs,
                          std::uint64_t seed) {
  double least = 1;
  for (const Index need : needs) {
    if (3 * need <= rows) least = std::max(least, static_cast<double>(need));
  }
  return nn::split(rows, fraction > 0 ? std::max(fraction, least / static_cast<double>(rows)) : 0,
                   seed);
}

/// How many rows a conformal quantile needs to be finite.
inline Index rows_for_coverage(double coverage) {
  return static_cast<Index>(std::min(1e15, std::ceil(coverage / (1 - coverage) - 1e-9)));
}

/// A callback for `Trainer::fit` that shows `consider` the network as it starts, and then with its
/// mean weights over each hundredth of the run.
inline std::function<void(const nn::Progress&)> offer_averages(
    const nn::Network<float>& network, std::function<void(const nn::Network<float>&)> consider) {
  consider(network);
  return [&network, consider = std::move(consider), candidate = network,
          average = WeightAverage()](const nn::Progress& progress) mutable {
    average.add(network.weights());
    if ((progress.steps - progress.step) % simd::divide_up(progress.steps, 100) != 0) return;
    candidate.set_weights(average.take());
    consider(candidate);
  };
}

}  // namespace possibility::detail
