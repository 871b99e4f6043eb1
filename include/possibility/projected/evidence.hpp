#pragma once

// Projected evidence: a head's possibility function, weakened where its features are unlike those
// of the training rows. docs/projected.md has the derivation.

#include <possibility/dirichlet.hpp>
#include <possibility/metrics/conformal.hpp>
#include <possibility/nig.hpp>
#include <possibility/projected/novelty.hpp>

#include <numbers>

namespace possibility {
namespace detail {

/// The conformal quantile of the held-out novelties, or the largest where they are too few for it.
inline double onset_of(const Eigen::VectorXf& novelty, double ordinary) {
  return std::min<double>(conformal_quantile(novelty, ordinary), novelty.maxCoeff());
}

inline double excess_over(double onset, double novelty) {
  check_between("projected evidence", "the novelty", novelty, 0.0, infinity<double>());
  return std::max(0.0, novelty - onset);
}

}  // namespace detail

struct ProjectedClassOptions {
  double ordinary = 0.95;  ///< the share of in-distribution rows that keep all their evidence
  double ridge = 1e-3;     ///< see `Novelty`
};

struct ProjectedClasses {
  Novelty novelty;
  double onset;  ///< the novelty at which evidence starts to fade
  double decay;  ///< the further novelty that divides it by e

  /// `held_out` has the features of in-distribution rows that are not in the moments, and that the
  /// network was not trained on.
  template <class Features>
  static ProjectedClasses fit(const FeatureMoments& moments,
                              const Eigen::DenseBase<Features>& held_out,
                              const ProjectedClassOptions& options = {}) {
    ProjectedClasses projected{{moments, options.ridge}, 0, 0};
    projected.calibrate(projected.novelty(held_out), options.ordinary);
    return projected;
  }

  /// Sets the onset and the decay from the novelties of such rows.
  void calibrate(const Eigen::VectorXf& scores,
                 double ordinary = ProjectedClassOptions{}.ordinary) {
    detail::check_at_least("ProjectedClasses", "the number of held-out rows", scores.size(), 1);
    detail::check_below_one("ProjectedClasses", "ordinary", ordinary);
    onset = std::max(0.0, detail::onset_of(scores, ordinary));
    // The largest of too few rows can understate what is ordinary by orders of magnitude.
    const double shortfall = ordinary / (1 - ordinary) / static_cast<double>(scores.size());
    if (shortfall > 1) onset *= shortfall * shortfall;
    // An exponential tail halves from one of these to the other, and no outlier moves them. It is
    // no steeper than that of normal features, a chi-squared whose decay tends to 2.
    const double halving = detail::onset_of(scores, 0.9) - detail::onset_of(scores, 0.8);
    // Nor is it steep where few rows have shown it.
    const double unseen = onset * std::min(0.5, 0.1 + 10 / static_cast<double>(scores.size()));
    decay = std::max({halving / std::numbers::ln2, unseen, 2.0});
  }

  /// 0 up to the onset. Beyond it, the log of the chance that an in-distribution row which passes
  /// the onset gets this far. It still ranks rows whose `weight` has underflowed.
  [[nodiscard]] double log_weight(double score) const {
    return 0 - detail::excess_over(onset, score) / decay;
  }
  [[nodiscard]] double weight(double score) const { return std::exp(log_weight(score)); }

  /// f to the power of the weight, for a row whose novelty is `score`. The mode stays.
  template <Real T, int Size>
  [[nodiscard]] Dirichlet<T, Size> temper(const Dirichlet<T, Size>& f, double score) const {
    return f.power(static_cast<T>(weight(score)));
  }
};

struct ProjectedMeanOptions {
  double noise_variance;   ///< of the target around the model's mean, averaged over the rows
  double target_variance;  ///< of the target itself
  double ordinary = 0.95;  ///< the share of in-distribution rows that keep all their evidence
  double prior = 100;      ///< the variance of the mean before any data, in target variances
};

/// For a mean that is linear in the features. The weights' relative likelihood is a normal
/// possibility function, whose image at h has the variance noise (1 + novelty(h)) / rows.
struct ProjectedMean {
  Novelty novelty;
  double onset;  ///< the novelty up to which the head's own doubt is taken to cover this
  double variance_per_novelty;

  /// `held_out` is as for `ProjectedClasses`. If it has no rows, the onset is 0.
  template <class Features>
  static ProjectedMean fit(const FeatureMoments& moments,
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
    const double ridge = per_row / (options.prior * options.target_variance);
    Novelty novelty(moments, std::clamp(ridge, 1e-11, 1e6) * static_cast<double>(means.cols()));
    const double onset =
        held_out.rows() == 0 ? 0 : detail::onset_of(novelty(held_out), options.ordinary);
    return {std::move(novelty), std::max(0.0, onset), per_row};
  }

  /// What a row whose novelty is `score` adds to the variance of its mean.
  [[nodiscard]] double extra_variance(double score) const {
    return variance_per_novelty * detail::excess_over(onset, score);
  }

  /// f with the part about its mean tempered, so that this variance is added at the modal noise.
  [[nodiscard]] NormalInverseGamma<double> temper(const NormalInverseGamma<double>& f,
                                                  double score) const {
    const double extra = extra_variance(score);
    if (extra == 0 || f.nu() == 0 || f.alpha() == 0) return f;
    return {f.gamma(), 1 / (1 / f.nu() + extra / f.mode()[1]), f.alpha(), f.beta()};
  }
};

}  // namespace possibility
