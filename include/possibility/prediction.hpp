#pragma once

// What a regression network says about one target. Needs the `possibility::special` component.

#include <possibility/detail/root.hpp>
#include <possibility/temper_mean.hpp>

#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include <numbers>
#include <random>

namespace possibility {

/// A NIG possibility function of a target's mean mu and variance s, together with the density
///
///     s ~ InverseGamma(a + 1, beta),   mu ~ N(gamma, s / nu),   y ~ N(mu, s)
///
/// from which its variances, intervals and samples come. The two share gamma, nu and beta, and y is
/// Student-t. Invariant: nu and a are positive, and the variances positive and finite.
class Prediction {
 public:
  /// The possibilistic reading: a = alpha, so that the mean of s is the mode of f.
  explicit Prediction(const NormalInverseGamma<double>& f) : Prediction(f, f.alpha()) {}

  /// The evidential reading: the density is the one given, which needs alpha > 1.
  explicit Prediction(const NigDensity<double>& density)
      : Prediction(NormalInverseGamma<double>::from_density(density), density.alpha - 1) {}

  /// The limit of endless evidence: y is normal, and the epistemic variance is lost in rounding.
  static Prediction normal(double mean, double variance) {
    constexpr double evidence = 0x1p60;
    detail::check_positive(name, "the variance", variance);
    return Prediction(NormalInverseGamma<double>(mean, evidence, evidence, evidence * variance));
  }

  [[nodiscard]] double mean() const { return f_.gamma(); }
  /// Of the noise: what more data would not remove.
  [[nodiscard]] double aleatoric_variance() const { return f_.beta() / shape_; }
  /// Of the mean.
  [[nodiscard]] double epistemic_variance() const { return aleatoric_variance() / f_.nu(); }
  /// Their sum, which is the variance of y.
  [[nodiscard]] double total_variance() const {
    return aleatoric_variance() + epistemic_variance();
  }

  [[nodiscard]] const NormalInverseGamma<double>& possibility_function() const { return f_; }

  /// y is `mean()` plus `student_scale()` times Student's t with these degrees of freedom.
  [[nodiscard]] double degrees_of_freedom() const { return 2 * (shape_ + 1); }
  [[nodiscard]] double student_scale() const {
    return std::sqrt(total_variance() * (shape_ / (shape_ + 1)));
  }

  [[nodiscard]] double density(double y) const { return std::exp(log_density(y)); }

  [[nodiscard]] double log_density(double y) const {
    return student_log_density(standardised(y)) - std::log(student_scale());
  }

  [[nodiscard]] double cdf(double y) const { return boost::math::cdf(student(), standardised(y)); }

  /// Infinite at 0 and 1.
  [[nodiscard]] double quantile(double probability) const {
    detail::check_unit_interval(name, "the probability", probability);
    return mean() + student_scale() * student_quantile(probability);
  }

  /// The central interval that holds y with probability `level`.
  [[nodiscard]] Interval<double> interval(double level = 0.95) const {
    detail::check_unit_interval(name, "the level", level);
    const double radius = -student_scale() * student_quantile((1 - level) / 2);
    return {mean() - radius, mean() + radius};
  }

  /// The continuous ranked probability score, the integral over x of (cdf(x) - [x >= y])^2. It is
  /// E|Y - y| - E|Y - Y'| / 2, in y's units; lower is better.
  [[nodiscard]] double crps(double y) const {
    detail::check_finite(name, "y", y);
    const double scale = student_scale(), dof = degrees_of_freedom(), t = standardised(y);
    const double distance =
        t * (2 * cdf(y) - 1) + 2 * scale * density(y) * (dof + t * t) / (dof - 1);
    const double normaliser = half_beta(dof / 2);
    return scale * (distance - 2 * std::sqrt(dof) / (dof - 1) * half_beta(dof - 0.5) / normaliser /
                                   normaliser);
  }

  /// A draw of (mu, s).
  template <std::uniform_random_bit_generator Random>
  [[nodiscard]] Eigen::Vector2d sample_parameters(Random& random) const {
    const double s = f_.beta() / std::gamma_distribution<double>(shape_ + 1)(random);
    return {std::normal_distribution<double>(mean(), std::sqrt(s / f_.nu()))(random), s};
  }

  /// A draw of y.
  template <std::uniform_random_bit_generator Random>
  [[nodiscard]] double sample(Random& random) const {
    const Eigen::Vector2d drawn = sample_parameters(random);
    return std::normal_distribution<double>(drawn[0], std::sqrt(drawn[1]))(random);
  }

  /// With the possibility function raised to the power `weight` > 0. The mean and the aleatoric
  /// variance stay; below 1, the epistemic variance grows by 1 / weight and the tails get heavier.
  [[nodiscard]] Prediction tempered(double weight) const {
    detail::check_positive(name, "the weight", weight);
    return {temper(f_, weight), shape_ * weight};
  }

  /// With the possibility function's mean tempered (`temper_mean`) by the weight that adds
  /// `variance` to the epistemic variance. The mean, the noise and the tails' shape stay.
  [[nodiscard]] Prediction doubted(double variance) const {
    detail::check_nonnegative(name, "the extra variance", variance);
    if (variance == 0) return *this;
    return {temper_mean(f_, detail::weight_that_adds(variance, epistemic_variance())), shape_};
  }

  /// The prediction of `factor` y + `offset`.
  [[nodiscard]] Prediction rescaled(double factor, double offset) const {
    return {{factor * mean() + offset, f_.nu(), f_.alpha(), factor * factor * f_.beta()}, shape_};
  }

 private:
  static constexpr const char* name = "Prediction";
  using Policy = boost::math::policies::policy<
      boost::math::policies::promote_double<false>,
      boost::math::policies::overflow_error<boost::math::policies::ignore_error>>;

  Prediction(const NormalInverseGamma<double>& f, double shape) : f_(f), shape_(shape) {
    detail::check_positive(name, "nu", f.nu());
    detail::check_positive(name, "alpha (less 1, for a density)", shape);
    detail::check_positive(name, "the total variance", total_variance());
  }

  /// The beta function B(a, 1/2), with no cancellation at large a.
  static double half_beta(double a) {
    return boost::math::tgamma_delta_ratio(a, 0.5, Policy{}) / std::numbers::inv_sqrtpi;
  }

  [[nodiscard]] boost::math::students_t_distribution<double, Policy> student() const {
    return {degrees_of_freedom()};
  }

  [[nodiscard]] double student_log_density(double t) const {
    const double dof = degrees_of_freedom();
    return Student<double>::from_density(0, 1, dof).log(t) -
           std::log(std::sqrt(dof) * half_beta(dof / 2));
  }

  /// Far in the tail, Boost's quantile underflows on the way, and is infinite or simply wrong.
  /// There t < -21, and P(T < t) = density(t) (1 / |t| + |t| / dof) 2F1(1/2, 1; dof/2 + 1;
  /// -dof/t^2) is solved on the log scale. Term k of the series is below (2k + 1) / t^2 times the
  /// one before.
  [[nodiscard]] double student_quantile(double probability) const {
    constexpr double far_tail = 1e-100, nearest_t = -21;
    constexpr int terms = 12;
    if (probability == 0 || probability >= far_tail)
      return boost::math::quantile(student(), probability);
    const double dof = degrees_of_freedom();
    const auto margin = [&](const double& t) {
      double series = 1;
      for (int k = terms - 1; k >= 0; --k)
        series = 1 - series * (2 * k + 1) / (t * t) * (dof / (dof + 2 + 2 * k));
      return student_log_density(t) + std::log((-1 / t - t / dof) * series) - std::log(probability);
    };
    return detail::last_inside<double>(margin, nearest_t, -detail::infinity<double>());
  }

  [[nodiscard]] double standardised(double y) const {
    detail::check_between(name, "y", y, -detail::infinity<double>(), detail::infinity<double>());
    return (y - mean()) / student_scale();
  }

  NormalInverseGamma<double> f_;
  double shape_;  ///< a
};

}  // namespace possibility
