#pragma once

// The weights of single steps are noisy, and their mean predicts better than any of them.

#include <possibility/nn/tensor.hpp>

namespace possibility::nn {

struct Averaging {
  double from = 0;  ///< the share of a run's steps that pass before it starts
  /// 1 gives the plain mean. Less gives a moving average, in which a step's weight falls by this
  /// factor with each later step.
  double decay = 1;
  Index windows = 1;  ///< it starts afresh for each of this many equal parts of the run

  void check() const {
    detail::check_below_one("Averaging", "from", from);
    detail::check_unit_interval("Averaging", "decay", decay);
    detail::check_at_least("Averaging", "windows", windows, 1);
  }

  /// For step `step`, counted from 1, of `steps`.
  [[nodiscard]] bool includes(Index step, Index steps) const {
    return static_cast<double>(step) > from * static_cast<double>(steps);
  }

  /// Windows are counted back from the end, so that the last one is whole.
  [[nodiscard]] bool ends_window(Index step, Index steps) const {
    return (steps - step) % simd::divide_up(steps, windows) == 0;
  }
};

template <KernelScalar T>
struct WeightAverage {
  Weights<T> mean{};  ///< of the statistics too; empty until the first `add`
  Index count = 0;    ///< after it is set to 0, the next `add` replaces the mean

  [[nodiscard]] bool empty() const { return mean.parameters.size() == 0; }

  /// A moving average starts as the plain mean, so that it is not drawn towards the first weights.
  void add(const Weights<T>& weights, double decay) {
    if (++count == 1) {
      mean = weights;
      return;
    }
    const T share = std::max(1 / static_cast<T>(count), static_cast<T>(1 - decay));
    mean.parameters += (weights.parameters - mean.parameters) * share;
    mean.statistics += (weights.statistics - mean.statistics) * share;
  }
};

}  // namespace possibility::nn
