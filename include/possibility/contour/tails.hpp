#pragma once

// The distributions of the pivots: each tail is d -> log P{-log R >= d}, with R taken at the truth.

#include <possibility/contour/special.hpp>
#include <possibility/detail/root.hpp>
#include <possibility/domain.hpp>

#include <boost/math/quadrature/gauss_kronrod.hpp>

#include <optional>

namespace possibility::detail {

/// For a normal function with noise in `dimension` directions. If its variance is known, -2 log R
/// is chi-squared. If that was estimated, -2 log R / dimension follows Fisher's F, which in one
/// dimension is the square of Student's t.
struct NormalTail {
  Index dimension = 1;
  std::optional<Index> degrees_of_freedom{};

  double operator()(double depth) const {
    const double shape = from_count<double>(dimension) / 2;
    if (!degrees_of_freedom) return log_gamma_above(shape, depth);
    const double half_freedom = from_count<double>(*degrees_of_freedom) / 2;
    return log_beta_below(half_freedom, shape, log_quotient(half_freedom, depth));
  }
};

/// For R proportional to U^weight exp(-U), where U is gamma of that `shape` and rate 1. In terms of
/// s = log(U / weight), -log R is weight (exp(s) - 1 - s).
struct GammaTail {
  double weight;
  double shape = weight;

  [[nodiscard]] double depth_at(double s) const { return weight * (std::expm1(s) - s); }

  /// The s at which -log R is less than `depth`.
  [[nodiscard]] Interval<double> inside(double depth) const {
    const auto margin = [&](const double& s) { return depth - depth_at(s); };
    const double far = infinity<double>();
    return {last_inside<double>(margin, 0, -far), last_inside<double>(margin, 0, far)};
  }

  [[nodiscard]] double log_outside(const Interval<double>& s) const {
    return log_probability_sum(log_gamma_below(shape, weight * std::exp(s.lower)),
                               log_gamma_above(shape, weight * std::exp(s.upper)));
  }

  double operator()(double depth) const { return log_outside(inside(depth)); }
};

/// For the mean and the variance of `count` normal values together. -log R is the sum of two
/// independent parts: a `GammaTail`'s, from the scatter, and Z^2 / 2, from the mean. Where the
/// first is below the depth, the chance that the second makes up the rest is integrated over s.
struct MeanAndVarianceTail {
  double count;

  double operator()(double depth) const {
    const GammaTail scatter{count / 2, (count - 1) / 2};
    const Interval<double> range = scatter.inside(depth);
    const double radius = (range.upper - range.lower) / 2;
    // The sine takes away the square roots at both ends.
    const auto integrand = [&](double angle) {
      const double s = range.centre() + radius * std::sin(angle), part = scatter.depth_at(s);
      return std::exp(-part - s / 2) * std::erfc(std::sqrt(std::max(0.0, depth - part))) * radius *
             std::cos(angle);
    };
    constexpr unsigned points = 31, most_halvings = 6;
    constexpr double tolerance = 1e-11, quarter_turn = std::numbers::pi / 2;
    const double integral = boost::math::quadrature::gauss_kronrod<double, points>::integrate(
        integrand, -quarter_turn, quarter_turn, most_halvings, tolerance);
    const double density_at_0 = scatter.weight * boost::math::gamma_p_derivative(
                                                     scatter.shape, scatter.weight, OwnPrecision{});
    return log_probability_sum(scatter.log_outside(range), std::log(density_at_0 * integral));
  }
};

}  // namespace possibility::detail
