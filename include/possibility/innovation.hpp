#pragma once

#include <possibility/core/matrix.hpp>
#include <possibility/core/real.hpp>

namespace possibility {

/// How a reading differs from what a normal state predicts for it. A part of the reading about
/// which the state knew nothing cannot be a surprise, and nor can an exact repeat of what it knew
/// exactly, so neither is counted.
template <Real T>
struct Innovation {
  /// The squared Mahalanobis distance. It is infinite if exact knowledge is contradicted.
  T squared_distance{0};
  /// If the model is right, the squared distance is chi-squared with this many.
  Index degrees_of_freedom = 0;
  /// The log of the reading's predictive density, given the parts that are not counted. Its sum
  /// over a series is the criterion for choosing noise levels.
  T log_likelihood{0};
};

}  // namespace possibility
