#pragma once

// The parametric probabilistic data association filter (PDAF), in plain Eigen.

#include "scenario.hpp"

#include <Eigen/LU>

#include <numbers>

namespace experiments::tracking {

/// After each scan, the mean and covariance of the exact posterior from a normal prior, under
/// Poisson clutter. That posterior has a Kalman update for each detection in the gate, weighted by
/// Pd N(z; forecast) / clutter, and the prior itself, weighted by 1 - Pd Pg.
struct AssociationFilter {
  /// Pg, the probability that the target's detection falls in the gate.
  static constexpr double gate_probability = 0.9999;

  Models models;
  Rates rates;
  Eigen::Vector4d mean = models.start;
  Eigen::Matrix4d covariance = models.start_covariance;

  void predict() {
    mean = models.motion * mean;
    covariance = models.motion * covariance * models.motion.transpose() + models.motion_noise;
  }

  void update(const Scan& scan) {
    const Position forecast = models.sensor * mean;
    const Eigen::Matrix2d spread =
        models.sensor * covariance * models.sensor.transpose() + models.sensor_noise;
    const Eigen::Matrix2d precision = spread.inverse();
    const double gate = -2 * std::log(1 - gate_probability);  // chi-squared, in two dimensions
    const double peak =
        rates.detection / rates.clutter / (2 * std::numbers::pi * std::sqrt(spread.determinant()));

    const double missed = 1 - rates.detection * gate_probability;
    double total = missed;
    Position first_moment = Position::Zero();
    Eigen::Matrix2d second_moment = Eigen::Matrix2d::Zero();
    for (const Position& detection : scan) {
      const Position innovation = detection - forecast;
      const double squared_distance = innovation.dot(precision * innovation);
      if (squared_distance > gate) continue;
      const double weight = peak * std::exp(-squared_distance / 2);
      total += weight;
      first_moment += weight * innovation;
      second_moment += weight * innovation * innovation.transpose();
    }

    const Position combined = first_moment / total;
    const Eigen::Matrix2d scatter = second_moment / total - combined * combined.transpose();
    const Eigen::Matrix<double, 4, 2> gain = covariance * models.sensor.transpose() * precision;
    mean += gain * combined;
    const Eigen::Matrix4d next =
        covariance + gain * (scatter - (1 - missed / total) * spread) * gain.transpose();
    covariance = (next + next.transpose()) / 2;
  }
};

}  // namespace experiments::tracking
