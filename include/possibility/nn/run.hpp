#pragma once

// What a training run is given, reports and remembers.

#include <possibility/nn/augmentation.hpp>
#include <possibility/nn/averaging.hpp>
#include <possibility/nn/network.hpp>
#include <possibility/nn/optimiser.hpp>

#include <functional>

namespace possibility::nn {

struct TrainOptions {
  Index epochs = 10;
  Index batch_size = 64;
  Optimiser optimiser = Adam{};
  Schedule schedule = Schedule::constant;
  Index decay_epochs = 0;  ///< if positive, also divide the learning rate by 10 this often
  double clip_norm = 0;    ///< if positive, a longer gradient is scaled down to this length
  Index patience = 0;      ///< if positive, stop after this many epochs with no better validation
  Augmentation augmentation{};
  std::uint64_t seed = 0;  ///< of shuffling, dropout and augmentation
  /// Asked once for each tensor: whether it is frozen, or has a rate or a decay of its own.
  std::function<TensorOptions(const TensorInfo&)> tensors{};
  /// If given, it is the average of the weights that is validated, and that the run ends on.
  std::optional<Averaging> averaging{};
};

struct EpochRecord {
  double loss;        ///< the mean over the training rows
  double validation;  ///< NaN without `validate`
};

struct FitResult {
  std::vector<EpochRecord> history;
  Index best_epoch;  ///< an index into `history`, or -1
};

struct Progress {
  Index epoch;  ///< from 0
  Index step;   ///< steps done, over all epochs
  Index steps;  ///< steps in the whole run
  double loss;  ///< the mean so far in this epoch
};

template <KernelScalar T>
struct Callbacks {
  /// After each epoch, a score on held-out rows; lower is better. The run ends on the weights
  /// that scored best, the latest of them in a tie.
  std::function<double(const Network<T>&)> validate{};
  std::function<void(const Progress&)> on_step{};
  /// After each epoch and its validation: the place to save a checkpoint. Returning false pauses
  /// the run, and another call of `fit` continues it.
  std::function<bool(const EpochRecord&)> on_epoch{};
  /// With `averaging`, at the end of each window and before `on_step`: the network with its mean
  /// weights.
  std::function<void(const Network<T>&)> on_average{};
};

/// All that a run needs, beside the network's weights, to continue to the same bits.
template <KernelScalar T>
struct TrainState {
  OptimiserState<T> optimiser{};
  std::vector<EpochRecord> history{};
  Weights<T> best{};
  Index best_epoch = -1;  ///< an index into `history`
  WeightAverage<T> average{};
};

/// Thrown when a run's numbers stop being finite. The network then holds its best weights, or
/// without validation those of its last whole epoch. After `Trainer::step` it is as it was.
class Diverged : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace possibility::nn
