#pragma once

#include "support/reference.hpp"
#include "support/testing.hpp"

#include <array>

namespace testing::coverage {

/// Counts how often a contour's value at the truth falls below each of a few levels.
class Misses {
 public:
  void add(double value_at_truth) {
    ++runs_;
    for (std::size_t i = 0; i < levels.size(); ++i) misses_[i] += value_at_truth < levels[i];
  }

  /// Each share of misses is at most its level, and at least `tightness` times that, to within
  /// four standard errors.
  void check(double tightness = 1) const {
    for (std::size_t i = 0; i < levels.size(); ++i) {
      const double level = levels[i], error = 4 * std::sqrt(level * (1 - level) / runs_);
      CAPTURE(level);
      CHECK(misses_[i] / runs_ <= level + error);
      CHECK(misses_[i] / runs_ >= tightness * level - error);
    }
  }

 private:
  static constexpr std::array levels{0.05, 0.2, 0.5};
  std::array<double, levels.size()> misses_{};
  double runs_ = 0;
};

template <class Distribution>
std::vector<double> draw(Index count, Distribution distribution, std::mt19937_64& random) {
  std::vector<double> values(count);
  for (double& value : values) value = distribution(random);
  return values;
}

inline double binomial_probability(Index k, Index n, double p) {
  double probability = 1;
  for (Index i = 0; i < k; ++i) probability *= p * double(n - i) / double(i + 1);
  return probability * std::pow(1 - p, n - k);
}

}  // namespace testing::coverage
