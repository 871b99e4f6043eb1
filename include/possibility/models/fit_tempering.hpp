#pragma once

// Needs the `possibility::special` component.

#include <possibility/metrics/regression.hpp>

namespace possibility {

/// A network has more evidence for the rows that it was trained on than new rows bear out. This
/// finds the weight in (0, 1] for `Prediction::tempered` that suits held-out rows best, by steps
/// of a factor sqrt(2) down from 1.
template <class Targets>
double fit_tempering(const Predictions& held_out, const Eigen::DenseBase<Targets>& targets) {
  constexpr int max_steps = 24;  // Down to 1 / 4096.
  constexpr double least_gain =
      1e-12;  // Less is rounding, which is all that a Gaussian head shows.
  double best = 1, least = negative_log_likelihood(held_out, targets);
  for (int step = 1; step <= max_steps; ++step) {
    const double weight = std::exp2(-step / 2.0);
    const double score = negative_log_likelihood(held_out.tempered(weight), targets);
    if (!(score < least - least_gain)) break;
    best = weight;
    least = score;
  }
  return best;
}

}  // namespace possibility
