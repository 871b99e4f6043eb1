#pragma once

// How a row's novelty weakens a head's possibility function. This is all that a fitted model needs;
// evidence.hpp defines the members that fit these types to data.

#include <possibility/dirichlet.hpp>
#include <possibility/projected/novelty.hpp>
#include <possibility/temper_mean.hpp>

namespace possibility {

class Prediction;

namespace detail {

inline double excess_over(double onset, double novelty) {
  check_between("projected evidence", "the novelty", novelty, 0.0, infinity<double>());
  return std::max(0.0, novelty - onset);
}

}  // namespace detail

struct ProjectedClassOptions {
  double ordinary = 0.95;  ///< the share of in-distribution rows that keep all their evidence
  double ridge = 1e-3;     ///< see `Novelty`
};

/// For a head that gives a Dirichlet function of the classes' probabilities.
struct ProjectedClasses {
  Novelty novelty;
  double onset;  ///< the novelty at which evidence starts to fade
  double decay;  ///< the further novelty that divides it by e

  /// `held_out` has the features of in-distribution rows that are not in the moments, and that the
  /// network was not trained on.
  template <class Features>
  static ProjectedClasses fit(const FeatureMoments& moments,
                              const Eigen::DenseBase<Features>& held_out,
                              const ProjectedClassOptions& options = {});

  /// Sets the onset and the decay from the novelties of such rows.
  inline void calibrate(const Eigen::VectorXf& scores,
                        double ordinary = ProjectedClassOptions{}.ordinary);

  /// 0 up to the onset. Beyond it, the log of the chance that an in-distribution row which passes
  /// the onset gets this far. It still ranks rows whose `weight` has underflowed.
  [[nodiscard]] double log_weight(double score) const {
    return 0 - detail::excess_over(onset, score) / decay;
  }
  [[nodiscard]] double weight(double score) const { return std::exp(log_weight(score)); }

  /// f to the power of the weight, for a row whose novelty is `score`. The mode stays.
  template <Real T, int Size>
  [[nodiscard]] Dirichlet<T, Size> temper(const Dirichlet<T, Size>& f, double score) const {
    return possibility::temper(f, static_cast<T>(weight(score)));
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
                           const ProjectedMeanOptions& options);

  /// What a row whose novelty is `score` adds to the variance of its mean.
  [[nodiscard]] double extra_variance(double score) const {
    return variance_per_novelty * detail::excess_over(onset, score);
  }

  /// The prediction with its mean tempered, so that its epistemic variance grows by that much. It
  /// is a template so that only its callers need prediction.hpp, and with it Boost.Math.
  template <std::same_as<Prediction> P>
  [[nodiscard]] P temper(const P& prediction, double score) const {
    return prediction.doubted(extra_variance(score));
  }

  /// The same for a function alone. As in `Prediction(f)`, its noise variance is its modal one.
  [[nodiscard]] NormalInverseGamma<double> temper(const NormalInverseGamma<double>& f,
                                                  double score) const {
    const double extra = extra_variance(score);
    if (f.nu() == 0 || f.alpha() == 0) return f;  // The mean's variance is infinite already.
    const double variance = f.variance_marginal().mode() / f.nu();
    return temper_mean(f, detail::weight_that_adds(extra, variance));
  }
};

}  // namespace possibility
