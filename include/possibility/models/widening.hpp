#pragma once

// Making a regressor's intervals as wide as unseen rows show that they must be.

#include <possibility/metrics/conformal.hpp>
#include <possibility/prediction.hpp>

namespace possibility::detail {

/// The square of a prediction's Student scale, and the one that would just cover its target.
struct Miss {
  double claimed;
  double needed;

  Miss(const Prediction& p, double y, double coverage) : claimed(std::pow(p.student_scale(), 2)) {
    const double radius = p.rescaled(1, -p.mean()).interval(coverage).upper;
    needed = claimed * std::pow((y - p.mean()) / radius, 2);
  }
};

/// The squared scale becomes factor * itself + addend, by more epistemic variance.
struct Widening {
  double factor = 1;
  double addend = 0;

  /// The least factor that gives the coverage, or the least addend if its intervals are shorter:
  /// a few rows that are far too sure would otherwise inflate all the others.
  static Widening fit(const std::vector<Miss>& misses, double coverage) {
    Eigen::ArrayXd claimed(misses.size()), needed(misses.size());
    for (Index i = 0; i < claimed.size(); ++i) {
      claimed[i] = misses[i].claimed;
      needed[i] = misses[i].needed;
    }
    const double times = conformal_quantile(needed / claimed, coverage);
    if (!(times > 1 && is_finite(times))) return {};
    const double plus = std::max(0.0, conformal_quantile(needed - claimed, coverage));
    if ((claimed + plus).sqrt().sum() < (claimed * times).sqrt().sum()) return {1, plus};
    return {times, 0};
  }

  [[nodiscard]] Prediction operator()(const Prediction& p) const {
    return p.doubted(p.total_variance() * (factor - 1 + addend / std::pow(p.student_scale(), 2)));
  }
};

}  // namespace possibility::detail
