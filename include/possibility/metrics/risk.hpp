#pragma once

// What abstaining gains: the mean loss of the rows that are answered, against their share.

#include <possibility/detail/check.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace possibility {

struct RiskPoint {
  double threshold;  ///< rows with at most this uncertainty are answered
  double coverage;   ///< their share of all rows
  double risk;       ///< their mean loss
};

/// A point for each distinct uncertainty, lowest first. A row's loss may be 1 for a wrong class, or
/// a squared error.
template <class Uncertainty, class Losses>
std::vector<RiskPoint> risk_coverage(const Eigen::DenseBase<Uncertainty>& uncertainty,
                                     const Eigen::DenseBase<Losses>& losses) {
  constexpr const char* where = "risk_coverage";
  const Index count = uncertainty.size();
  detail::check_at_least(where, "the number of rows", count, 1);
  detail::check_size(where, "losses", losses.size(), count);
  std::vector<std::pair<double, double>> rows(count);
  for (Index i = 0; i < count; ++i) {
    rows[i] = {static_cast<double>(uncertainty[i]), static_cast<double>(losses[i])};
    if (std::isnan(rows[i].first))
      detail::bad_value(where, "uncertainty[", i, "] is nan; expected a number");
    detail::check_finite(where, "a loss", rows[i].second);
  }
  std::sort(rows.begin(), rows.end());
  std::vector<RiskPoint> curve;
  double total = 0;
  for (Index i = 0; i < count; ++i) {
    total += rows[i].second;
    if (i + 1 < count && rows[i + 1].first == rows[i].first) continue;
    const auto answered = static_cast<double>(i + 1);
    curve.push_back({rows[i].first, answered / static_cast<double>(count), total / answered});
  }
  return curve;
}

/// The area under the curve's steps (AURC); lower is better.
inline double risk_area(const std::vector<RiskPoint>& curve) {
  double area = 0, covered = 0;
  for (const RiskPoint& point : curve) {
    area += point.risk * (point.coverage - covered);
    covered = point.coverage;
  }
  return area;
}

}  // namespace possibility
