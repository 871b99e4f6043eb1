#pragma once

// From the options that `ClassifierOptions` and `RegressorOptions` share to a run of the trainer.

#include <possibility/nn/trainer.hpp>

namespace possibility::detail {

template <class Options>
void check_fit_options(const char* where, const Options& options) {
  check_at_least(where, "epochs", options.epochs.value_or(1), 1);
  check_at_least(where, "batch_size", options.batch_size, 1);
  check_between(where, "validation_fraction", options.validation_fraction, 0.0, 0.5);
  check_below_one(where, "coverage", options.coverage);
  check_below_one(where, "false_alarm_rate", options.false_alarm_rate);
}

/// Unless the options give the epochs, a run has as many as make `steps`, within these bounds.
struct Budget {
  Index steps;
  Index least_epochs;
  Index most_epochs;
};

template <class Options>
nn::TrainOptions adamw_run(const Options& options, Index rows, const Budget& budget,
                           nn::Schedule schedule, double clip_norm) {
  const Index epochs = budget.steps / simd::divide_up(rows, options.batch_size);
  return {.epochs =
              options.epochs.value_or(std::clamp(epochs, budget.least_epochs, budget.most_epochs)),
          .batch_size = options.batch_size,
          .optimiser = nn::AdamW{.learning_rate = options.learning_rate,
                                 .weight_decay = options.weight_decay},
          .schedule = schedule,
          .clip_norm = clip_norm,
          .seed = nn::derive_seed(options.seed, 2)};
}

}  // namespace possibility::detail
