#pragma once

// Which rows of a table `fit` keeps from training, to select and calibrate on.

#include <possibility/nn/random.hpp>

#include <initializer_list>

namespace possibility::detail {

/// `Options` is `ClassifierOptions` or `RegressorOptions`.
template <class Options>
void check_hold_out_options(const char* where, const Options& options) {
  check_between(where, "validation_fraction", options.validation_fraction, 0.0, 0.5);
  check_below_one(where, "coverage", options.coverage);
  check_below_one(where, "false_alarm_rate", options.false_alarm_rate);
}

/// How many rows a conformal quantile needs to be finite: coverage / (1 - coverage), rounded up.
inline Index rows_for_coverage(double coverage) {
  constexpr double rounding_error = 1e-9, more_than_any_table = 1e15;
  const double rows = std::ceil(coverage / (1 - coverage) - rounding_error);
  return static_cast<Index>(std::min(more_than_any_table, rows));
}

/// Holds out `fraction` of the rows. A positive fraction holds out at least one, and at least each
/// count in `needs` that is no more than a third of the rows.
inline nn::Split hold_out(Index rows, double fraction, std::initializer_list<Index> needs,
                          std::uint64_t seed) {
  double least = 1;
  for (const Index need : needs) {
    if (3 * need <= rows) least = std::max(least, static_cast<double>(need));
  }
  return nn::split(rows, fraction > 0 ? std::max(fraction, least / static_cast<double>(rows)) : 0,
                   seed);
}

/// The split, except that a class's last training row is never held out. Other rows take the place
/// of such rows, as far as there are any.
inline nn::Split with_every_class_in_training(const nn::Split& drawn,
                                              const Eigen::VectorXi& labels) {
  std::vector<Index> order = drawn.held_out;
  order.insert(order.end(), drawn.training.begin(), drawn.training.end());
  std::vector<Index> remaining(labels.maxCoeff() + 1);
  for (const int label : labels) ++remaining[label];
  nn::Split rows;
  for (const Index row : order) {
    const bool held = rows.held_out.size() < drawn.held_out.size() && remaining[labels[row]] > 1;
    if (held) --remaining[labels[row]];
    (held ? rows.held_out : rows.training).push_back(row);
  }
  return rows;
}

}  // namespace possibility::detail
