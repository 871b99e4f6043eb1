// One target on a line, among false alarms, and a sensor that misses it once. The tracker is told
// neither rate, nor where the target starts.

#include <possibility/filter/tracker.hpp>

#include <iostream>

namespace ps = possibility;

int main() {
  using Reading = ps::Vector<double, 1>;
  const std::vector<std::vector<Reading>> scans{{Reading(31.0), Reading(100.1)},
                                                {Reading(101.9), Reading(160.4), Reading(75.2)},
                                                {Reading(12.6), Reading(104.2)},
                                                {Reading(140.0)},
                                                {Reading(108.1), Reading(111.5), Reading(57.3)},
                                                {Reading(88.8), Reading(109.9)}};

  const auto motion = ps::Linear(Eigen::Matrix2d{{1, 1}, {0, 1}})  // position and velocity
                          .with_noise(Eigen::Matrix2d{{0, 0}, {0, 0.01}});
  const ps::LinearGaussian sensor(Eigen::RowVector2d(1, 0), Reading(0.04));

  ps::Tracker tracker(ps::MultivariateNormal<double, 2>::ignorance());
  for (const std::vector<Reading>& scan : scans) {
    tracker.predict(motion);
    const auto summary = tracker.update(sensor, scan);
    if (!summary.detection) std::cout << "the target seems to have been missed\n";
  }
  const Eigen::Vector2d state = tracker.mode();  // at 110.0, moving at 1.9

  std::cout << "position " << state[0] << ", velocity " << state[1] << '\n';
  return (state - Eigen::Vector2d(110, 2)).norm() < 0.2 ? 0 : 1;
}
