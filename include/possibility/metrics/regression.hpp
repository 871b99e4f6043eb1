#pragma once

// How good predictions of real targets are. Each metric is a mean over all N x D entries, in the
// targets' units. Needs the `possibility::special` component.

#include <possibility/loss/predictions.hpp>

namespace possibility {
namespace detail {

template <class Targets, class Score>
double mean_score(const char* where, const Predictions& predictions,
                  const Eigen::DenseBase<Targets>& targets, const Score& score) {
  const auto& y = targets.derived().eval();
  check_shape(where, "targets", y, predictions.rows(), predictions.cols());
  check_at_least(where, "the number of targets", y.size(), 1);
  check_each_finite(where, "targets", y);
  double total = 0;
  for (Index i = 0; i < y.rows(); ++i) {
    for (Index k = 0; k < y.cols(); ++k) total += std::invoke(score, predictions(i, k), y(i, k));
  }
  return total / static_cast<double>(y.size());
}

}  // namespace detail

/// The root of the mean squared error of the means.
template <class Targets>
double rmse(const Predictions& predictions, const Eigen::DenseBase<Targets>& targets) {
  const auto square = [](const Prediction& p, double y) { return (y - p.mean()) * (y - p.mean()); };
  return std::sqrt(detail::mean_score("rmse", predictions, targets, square));
}

template <class Targets>
double negative_log_likelihood(const Predictions& predictions,
                               const Eigen::DenseBase<Targets>& targets) {
  return -detail::mean_score("negative_log_likelihood", predictions, targets,
                             &Prediction::log_density);
}

/// The continuous ranked probability score: see `Prediction::crps`.
template <class Targets>
double crps(const Predictions& predictions, const Eigen::DenseBase<Targets>& targets) {
  return detail::mean_score("crps", predictions, targets, &Prediction::crps);
}

/// The share of targets inside their central intervals, ends included.
template <class Targets>
double interval_coverage(const Predictions& predictions, const Eigen::DenseBase<Targets>& targets,
                         double level = 0.95) {
  const auto covered = [level](const Prediction& p, double y) {
    return p.interval(level).contains(y) ? 1.0 : 0.0;
  };
  return detail::mean_score("interval_coverage", predictions, targets, covered);
}

inline double interval_width(const Predictions& predictions, double level = 0.95) {
  const auto width = [level](const Prediction& p, double /*y*/) {
    const Interval<double> interval = p.interval(level);
    return interval.upper - interval.lower;
  };
  return detail::mean_score("interval_width", predictions, predictions.mean(), width);
}

}  // namespace possibility
