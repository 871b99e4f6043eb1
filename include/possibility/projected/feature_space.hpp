#pragma once

#include <possibility/detail/check.hpp>

#include <algorithm>

namespace possibility {

/// The space in which rows of features h are compared.
enum class FeatureSpace {
  plain,  ///< h itself
  /// h / |h|, and then log |h|. A deep layer's length follows contrast more than content, and would
  /// otherwise let faint inputs pass as close to every class.
  polar,
};

namespace detail {

inline Index embedded_size(Index features, FeatureSpace space) {
  return features + (space == FeatureSpace::polar ? 1 : 0);
}

/// Writes row `row` of `features` to `point`, as `space` sees it.
template <class Features>
void embed(const char* where, const Features& features, Index row, FeatureSpace space,
           Eigen::Map<Eigen::RowVectorXd> point) {
  auto h = point.head(features.cols());
  h = features.row(row).template cast<double>();
  double length = h.norm();
  if (!is_finite(length)) {  // A feature is not finite, or only the squares overflowed.
    length = 0;
    for (Index k = 0; k < h.size(); ++k) {
      if (!is_finite(h[k]))
        bad_value(where, "row ", row, " has a feature that is not finite; expected finite values");
      length = std::min(std::hypot(length, h[k]), std::numeric_limits<double>::max());
    }
  }
  if (space == FeatureSpace::plain) return;
  constexpr double least_length = 1e-30;  // Gives a row of zeros a finite logarithm.
  length = std::max(length, least_length);
  h *= 1 / length;
  point[h.size()] = std::log(length);
}

}  // namespace detail

}  // namespace possibility
