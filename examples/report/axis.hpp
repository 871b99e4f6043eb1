#pragma once

#include "text.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

namespace report {

using Values = std::vector<double>;

struct Axis {
  std::string label{};
  bool log = false;
  std::optional<double> lower{};  ///< by default, a little below the data
  std::optional<double> upper{};  ///< by default, a little above the data
};

/// An axis fitted to its data and laid over the pixels from `start` to `end`.
class Scale {
 public:
  Scale(const Axis& axis, const Values& data, double start, double end)
      : log_(axis.log), start_(start), end_(end) {
    for (const double value : data) {
      if (!shows(value)) continue;
      low_ = std::min(low_, warp(value));
      high_ = std::max(high_, warp(value));
    }
    if (low_ > high_) low_ = high_ = 0;
    const double size = std::max(std::abs(low_), std::abs(high_));
    const double margin = high_ - low_ > 1e-9 * size ? (high_ - low_) / 25 : 0.5 + size / 100;
    low_ = axis.lower ? warp(*axis.lower) : low_ - margin;
    high_ = axis.upper ? warp(*axis.upper) : high_ + margin;
    if (!axis.upper && high_ <= low_) high_ = low_ + 1;
    if (!axis.lower && high_ <= low_) low_ = high_ - 1;
    if (!(low_ < high_ && std::isfinite(high_ - low_))) {
      throw std::invalid_argument("plot: the axis '" + axis.label +
                                  "' needs finite limits in order, positive on a log scale");
    }
  }

  [[nodiscard]] bool shows(double value) const { return std::isfinite(warp(value)); }

  /// To a tenth of a pixel, and never so far outside that a renderer overflows.
  [[nodiscard]] double pixel(double value) const {
    const double share = std::clamp((warp(value) - low_) / (high_ - low_), -1e3, 1e3);
    return std::round(10 * (start_ + share * (end_ - start_))) / 10;
  }

  /// A few round values in range: powers of ten on a wide log scale, else multiples of 1, 2 or 5.
  [[nodiscard]] Values ticks() const {
    if (!log_) return round_values(low_, high_, 0);
    if (std::floor(high_) - std::ceil(low_) < 1) {
      return round_values(std::pow(10, low_), std::pow(10, high_), 0);
    }
    Values powers = round_values(low_, high_, 1);
    for (double& power : powers) power = std::pow(10, power);
    return powers;
  }

 private:
  [[nodiscard]] double warp(double value) const { return log_ ? std::log10(value) : value; }

  static Values round_values(double low, double high, double least_step) {
    const double rough = (high - low) / 7, unit = std::pow(10, std::floor(std::log10(rough)));
    const double factor = rough <= unit ? 1 : rough <= 2 * unit ? 2 : rough <= 5 * unit ? 5 : 10;
    const double step = std::max(least_step, factor * unit), first = std::ceil(low / step - 1e-9);
    Values values;
    for (int i = 0; i <= 7 && first + i <= high / step + 1e-9; ++i) {
      values.push_back((first + i) * step);
    }
    return values;
  }

  bool log_;
  double start_;
  double end_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
};

}  // namespace report
