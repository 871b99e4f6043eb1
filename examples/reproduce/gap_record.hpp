#pragma once

#include <cmath>
#include <string>

namespace experiments {

/// The worst disagreement that one check of `verify` has seen.
struct GapRecord {
  std::string name;
  double bound;
  double worst = 0;
  int cases = 0;

  /// A NaN is a miss, and stays.
  void add(double gap) {
    ++cases;
    if (!std::isnan(worst) && !(gap <= worst)) worst = gap;
  }
  [[nodiscard]] bool holds() const { return cases > 0 && worst < bound; }
};

}  // namespace experiments
