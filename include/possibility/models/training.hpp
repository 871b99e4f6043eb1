#pragma once

// What the first stage of fitting, training, has in common for classifiers and regressors.

#include <possibility/nn/trainer.hpp>

namespace possibility {

/// Unless the options give the epochs, a run has as many as make `steps`, within these bounds. A
/// fixed number of steps takes about the same time for any table. The lower bound makes sure that
/// each row of a large one is seen often, and the upper one spares a tiny one needless passes.
struct TrainingBudget {
  Index steps;
  Index least_epochs;
  Index most_epochs;

  [[nodiscard]] Index epochs(Index rows, Index batch_size) const {
    detail::check_at_least("TrainingBudget", "the number of rows", rows, 1);
    detail::check_at_least("TrainingBudget", "batch_size", batch_size, 1);
    return std::clamp(steps / simd::divide_up(rows, batch_size), least_epochs, most_epochs);
  }
};

/// Is shown a run's candidates in order: the network as it starts, and then with its mean weights
/// over each hundredth of the run. The reference is valid only during the call.
using OnCandidate = std::function<void(const nn::Network<float>&)>;

namespace detail {

/// Each use of a model's seed draws from a generator of its own. The numbers are fixed, since the
/// results for a given seed depend on them.
enum class SeedUse { split = 0, initial_weights = 1, training = 2, folds = 3, dither = 4 };

inline std::uint64_t seed_for(SeedUse use, std::uint64_t seed) {
  return nn::derive_seed(seed, static_cast<std::uint64_t>(use));
}

/// `Options` is `ClassifierOptions` or `RegressorOptions`, here and below.
template <class Options>
void check_training_options(const char* where, const Options& options) {
  check_at_least(where, "epochs", options.epochs.value_or(1), 1);
  check_at_least(where, "batch_size", options.batch_size, 1);
}

template <class Options>
nn::TrainOptions adamw_run(const Options& options, Index rows, const TrainingBudget& budget,
                           nn::Schedule schedule, double clip_norm) {
  return {.epochs = options.epochs.value_or(budget.epochs(rows, options.batch_size)),
          .batch_size = options.batch_size,
          .optimiser = nn::AdamW{.learning_rate = options.learning_rate,
                                 .weight_decay = options.weight_decay},
          .schedule = schedule,
          .clip_norm = clip_norm,
          .seed = seed_for(SeedUse::training, options.seed)};
}

/// Either callback may be empty.
template <class Inputs, class Targets, class Loss>
void run_trainer(nn::Network<float>& network, const Eigen::DenseBase<Inputs>& inputs,
                 const Eigen::DenseBase<Targets>& targets, const Loss& loss, nn::TrainOptions run,
                 const OnCandidate& on_candidate,
                 const std::function<void(const nn::Progress&)>& on_step) {
  // Enough to find where overfitting starts, and few enough that scoring them costs little.
  constexpr Index candidates = 100;
  if (on_candidate) {
    on_candidate(network);
    run.averaging = nn::Averaging{.windows = candidates};
  }
  nn::Trainer<float>(network, run)
      .fit(inputs, targets, loss, {.on_step = on_step, .on_average = std::cref(on_candidate)});
}

}  // namespace detail
}  // namespace possibility
