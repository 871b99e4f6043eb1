#pragma once

// A target of nearly constant velocity in the plane, whose position is scanned once a second.
// Lengths are in metres.

#include <possibility/core/matrix.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace experiments::tracking {

using Position = Eigen::Vector2d;
using Path = std::vector<Position>;
using Scan = std::vector<Position>;

/// What the sensor does, or what a filter is told that it does.
struct Rates {
  double clutter;    ///< the mean number of false alarms in a square metre of a scan
  double detection;  ///< the probability that a scan holds the target
};

/// The true models, which every filter is given. A state is (x, y, x', y').
struct Models {
  static constexpr int scans = 50;
  static constexpr double sensor_deviation = 5, acceleration_deviation = 1;
  static constexpr double speed = 10, start_speed_deviation = 2;

  Eigen::Matrix4d motion{{1, 0, 1, 0}, {0, 1, 0, 1}, {0, 0, 1, 0}, {0, 0, 0, 1}};
  /// The effect of an acceleration that lasts from one scan to the next.
  Eigen::Matrix<double, 4, 2> push =
      acceleration_deviation * Eigen::Matrix<double, 4, 2>{{0.5, 0}, {0, 0.5}, {1, 0}, {0, 1}};
  Eigen::Matrix4d motion_noise = push * push.transpose();
  Eigen::Matrix<double, 2, 4> sensor = Eigen::Matrix<double, 2, 4>::Identity();
  Eigen::Matrix2d sensor_noise = sensor_deviation * sensor_deviation * Eigen::Matrix2d::Identity();
  Eigen::Vector4d start{0, 0, speed, 0};
  Eigen::Vector4d start_deviations{sensor_deviation, sensor_deviation, start_speed_deviation,
                                   start_speed_deviation};
  Eigen::Matrix4d start_covariance = start_deviations.cwiseAbs2().asDiagonal();
};

struct Run {
  Path truth;
  std::vector<Scan> scans;
};

/// The true start is drawn from the one that the filters are given.
Run simulate(const Rates& rates, std::uint64_t seed);

/// The most possible position after each scan, by `possibility::Tracker` with its defaults, but for
/// `most_terms` if that is given.
Path track_by_possibility(const Run& run, std::optional<int> most_terms);

/// The mean position after each scan, by probabilistic data association.
Path track_by_association(const Run& run, const Rates& told);

}  // namespace experiments::tracking
