#pragma once

// Projected evidence: a head's possibility function, weakened where its features are unlike those
// of the training rows. This header fits the types of tempering.hpp, and so includes the whole
// folder. docs/projected.md has the derivation.

#include <possibility/metrics/conformal.hpp>
#include <possibility/projected/tempering.hpp>
#include <possibility/projected/whitening.hpp>

#include <numbers>

namespace possibility {
namespace detail {

/// The conformal quantile of some novelties, or the largest where they are too few for it.
inline double finite_quantile(const Eigen::VectorXf& novelty, double share) {
  return std::min<double>(conformal_quantile(novelty, share), novelty.maxCoeff());
}

/// The scale of an exponential tail of the held-out novelties `scores`: the largest of an estimate
/// and two lower bounds.
inline double tail_decay(const Eigen::VectorXf& scores, double onset) {
  // The tail's mass halves from the 80th percentile to the 90th, and no outlier moves those.
  const double halving = finite_quantile(scores, 0.9) - finite_quantile(scores, 0.8);
  // Few rows cannot show that a tail is steep. The bound is half the onset for up to 25 rows, and
  // falls towards a tenth of it.
  constexpr double largest_share = 0.5, least_share = 0.1, few_rows = 10;
  const double share =
      std::min(largest_share, least_share + few_rows / static_cast<double>(scores.size()));
  // Normal features have a chi-squared novelty, whose tail falls as exp(-d / 2).
  constexpr double chi_squared_decay = 2;
  return std::max({halving / std::numbers::ln2, onset * share, chi_squared_decay});
}

}  // namespace detail

inline void ProjectedClasses::calibrate(const Eigen::VectorXf& scores, double ordinary) {
  detail::check_at_least("ProjectedClasses", "the number of held-out rows", scores.size(), 1);
  detail::check_below_one("ProjectedClasses", "ordinary", ordinary);
  onset = std::max(0.0, detail::finite_quantile(scores, ordinary));
  // With fewer rows than the quantile needs, their largest novelty can understate it by orders of
  // magnitude, so it is multiplied by the square of (rows needed / rows given).
  const double shortfall = ordinary / (1 - ordinary) / static_cast<double>(scores.size());
  if (shortfall > 1) onset *= shortfall * shortfall;
  decay = detail::tail_decay(scores, onset);
}

template <class Features>
ProjectedClasses ProjectedClasses::fit(const FeatureMoments& moments,
                                       const Eigen::DenseBase<Features>& held_out,
                                       const ProjectedClassOptions& options) {
  ProjectedClasses projected{{moments, options.ridge}, 0, 0};
  projected.calibrate(projected.novelty(held_out), options.ordinary);
  return projected;
}

template <class Features>
ProjectedMean ProjectedMean::fit(const FeatureMoments& moments,
                                 const Eigen::DenseBase<Features>& held_out,
                                 const ProjectedMeanOptions& options) {
  constexpr const char* name = "ProjectedMean";
  detail::check_positive(name, "noise_variance", options.noise_variance);
  detail::check_positive(name, "target_variance", options.target_variance);
  detail::check_positive(name, "prior", options.prior);
  detail::check_unit_interval(name, "ordinary", options.ordinary);
  const RowMatrix<double> means = moments.means();
  detail::check_size(name, "the list of classes that have rows", means.rows(), 1);
  const double per_row = options.noise_variance / moments.rows();
  // For each feature. These bounds keep the sum within the range that `Novelty` accepts.
  constexpr double least_ridge = 1e-11, largest_ridge = 1e6;
  const double ridge =
      std::clamp(per_row / (options.prior * options.target_variance), least_ridge, largest_ridge);
  Novelty fitted(moments, ridge * static_cast<double>(means.cols()));
  const double quantile =
      held_out.rows() == 0 ? 0 : detail::finite_quantile(fitted(held_out), options.ordinary);
  return {std::move(fitted), std::max(0.0, quantile), per_row};
}

}  // namespace possibility
