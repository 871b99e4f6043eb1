#pragma once

#include "../cli/console.hpp"

#include <cmath>
#include <numeric>
#include <vector>

namespace experiments {

/// One figure over the seeds or splits.
struct Statistic {
  std::vector<double> values;

  [[nodiscard]] double count() const { return static_cast<double>(values.size()); }
  [[nodiscard]] double mean() const {
    return std::accumulate(values.begin(), values.end(), 0.0) / count();
  }

  /// The sample standard deviation; NaN for a single value.
  [[nodiscard]] double deviation() const {
    double squares = 0;
    for (const double value : values) squares += std::pow(value - mean(), 2);
    return std::sqrt(squares / (count() - 1));
  }
  [[nodiscard]] double standard_error() const { return deviation() / std::sqrt(count()); }

  /// The mean, and with several values their standard deviation.
  [[nodiscard]] std::string text(int decimals = 2) const { return text(decimals, deviation()); }
  [[nodiscard]] std::string text(int decimals, double spread) const {
    return report::fixed(mean(), decimals) +
           (values.size() > 1 ? " +- " + report::fixed(spread, decimals) : "");
  }
};

}  // namespace experiments
