// A radar at the origin follows a turning vehicle by its range and bearing. The vehicle crosses
// the line where the bearing wraps from pi to -pi, and one reading has no range.

#include <possibility/filter/gate.hpp>
#include <possibility/filter/kalman.hpp>
#include <possibility/filter/nonlinear.hpp>

#include <iostream>

namespace ps = possibility;

int main() {
  // The state is x, y, speed and heading.
  const auto drive = [](const auto& s) {
    using std::cos, std::sin;
    return std::array{s[0] + s[2] * cos(s[3]), s[1] + s[2] * sin(s[3]), s[2], s[3] + 0.02};
  };
  const auto range_and_bearing = [](const auto& s) {
    using std::atan2, std::hypot;
    return std::array{hypot(s[0], s[1]), atan2(s[1], s[0])};
  };
  const Eigen::Matrix4d wander = Eigen::Vector4d(0, 0, 1e-4, 1e-5).asDiagonal();
  const Eigen::Matrix2d noise = Eigen::Vector2d(0.25, 1e-4).asDiagonal();
  const ps::NonlinearMotion motion(drive, wander);
  const auto radar = ps::NonlinearGaussian(range_and_bearing, noise).with_angle(1);

  // A precision of 0 leaves the position unknown, and its mean is only where the search starts.
  const Eigen::Matrix4d precision = Eigen::Vector4d(0, 0, 1, 10).asDiagonal();
  ps::KalmanFilter filter(ps::MultivariateNormal(Eigen::Vector4d(-10, 10, 2, -1.5), precision));

  Eigen::Vector4d truth(-100, 40, 2.5, -1.8);
  bool all_used = true;
  for (int t = 0; t < 40; ++t) {
    truth = Eigen::Vector4d(drive(truth).data());
    const auto [range, bearing] = range_and_bearing(truth);
    Eigen::Vector2d reading(range + 0.5 * std::sin(7 * t), bearing + 0.01 * std::cos(3 * t));
    if (t == 10) reading[0] = std::nan("");

    filter.predict(motion);
    const auto correction = filter.update(radar, reading, ps::Gate(0.001));
    all_used = all_used && correction.accepted && correction.converged;
  }
  std::cout << "truth " << truth.transpose() << "\nstate " << filter.state().mean().transpose()
            << '\n';
  return all_used && filter.state()(truth) > ps::level_for_confidence(0.95, 4) ? 0 : 1;
}
