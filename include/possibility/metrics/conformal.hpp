#pragma once

// Thresholds with finite-sample guarantees. Each holds, on average over the calibration rows, for a
// new row that is exchangeable with them; they must not have been trained on.

#include <possibility/detail/check.hpp>
#include <possibility/domain.hpp>
#include <possibility/metrics/calibration.hpp>

#include <algorithm>

namespace possibility {

/// The ceil((n + 1) coverage)-th smallest of n scores: a new score is at most this with probability
/// `coverage` or more. Infinite if n < coverage / (1 - coverage), which is too few to promise that.
template <class Scores>
double conformal_quantile(const Eigen::DenseBase<Scores>& scores, double coverage) {
  constexpr const char* where = "conformal_quantile";
  detail::check_unit_interval(where, "coverage", coverage);
  Eigen::VectorXd values = scores.derived().template cast<double>();
  for (Index i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i]))
      detail::bad_value(where, "scores[", i, "] is nan; expected a number");
  }
  // A product such as 20 * 0.95 is a whole number but for rounding.
  const double product = static_cast<double>(values.size() + 1) * coverage;
  const auto rank = static_cast<Index>(std::ceil(product * (1 - 4 * detail::epsilon<double>())));
  if (rank > values.size()) return detail::infinity<double>();
  if (rank == 0) return -detail::infinity<double>();
  std::nth_element(values.data(), values.data() + rank - 1, values.data() + values.size());
  return values[rank - 1];
}

/// Abstain where the uncertainty is above this, and ordinary inputs are refused at no more than
/// `false_alarm_rate`. It needs in-distribution rows alone; with too few, it is infinite.
template <class Scores>
double abstention_threshold(const Eigen::DenseBase<Scores>& uncertainty, double false_alarm_rate) {
  detail::check_unit_interval("abstention_threshold", "false_alarm_rate", false_alarm_rate);
  return conformal_quantile(uncertainty, 1 - false_alarm_rate);
}

/// Sets of classes that hold the true one with probability `coverage` or more.
struct ConformalSets {
  double least_probability = -detail::infinity<double>();

  template <class Probabilities, class Labels>
  static ConformalSets fit(const Eigen::DenseBase<Probabilities>& probabilities,
                           const Eigen::DenseBase<Labels>& labels, double coverage = 0.95) {
    Eigen::VectorXd scores(labels.size());
    detail::for_each_labelled("ConformalSets", probabilities, labels,
                              [&](Index i, const auto& p, Index label) { scores[i] = -p[label]; });
    return {-conformal_quantile(scores, coverage)};
  }

  [[nodiscard]] bool includes(double probability) const {
    return !(probability < least_probability);
  }

  /// N x K: whether each class is in each row's set. A set may be empty.
  template <class Probabilities>
  [[nodiscard]] RowMatrix<bool> operator()(
      const Eigen::DenseBase<Probabilities>& probabilities) const {
    return probabilities.derived().unaryExpr([this](auto p) { return includes(p); }).matrix();
  }
};

/// Intervals mean +- factor * scale that hold the target with probability `coverage` or more. The
/// scale is any positive guess at the error's size, such as a standard deviation, or 1.
struct ConformalIntervals {
  double factor = detail::infinity<double>();

  template <class Means, class Scales, class Targets>
  static ConformalIntervals fit(const Eigen::DenseBase<Means>& means,
                                const Eigen::DenseBase<Scales>& scales,
                                const Eigen::DenseBase<Targets>& targets, double coverage = 0.95) {
    const Eigen::VectorXd m = means.derived().template cast<double>(),
                          s = scales.derived().template cast<double>(),
                          y = targets.derived().template cast<double>();
    detail::check_size(name, "scales", s.size(), m.size());
    detail::check_size(name, "targets", y.size(), m.size());
    detail::check_each_finite(name, "means", m);
    detail::check_each_finite(name, "targets", y);
    for (const double scale : s) detail::check_positive(name, "a scale", scale);
    return {std::max(0.0, conformal_quantile((y - m).cwiseAbs().cwiseQuotient(s), coverage))};
  }

  [[nodiscard]] Interval<double> operator()(double mean, double scale) const {
    detail::check_finite(name, "the mean", mean);
    detail::check_positive(name, "the scale", scale);
    return {mean - factor * scale, mean + factor * scale};
  }

 private:
  static constexpr const char* name = "ConformalIntervals";
};

}  // namespace possibility
