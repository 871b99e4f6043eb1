// A possibilistic Kalman filter that starts knowing nothing, and sets aside a reading that
// conflicts with its track. A probabilistic filter would need a made-up initial covariance.

#include <possibility/filter/gate.hpp>
#include <possibility/linear.hpp>
#include <possibility/linear_gaussian.hpp>

#include <iostream>

namespace ps = possibility;

int main() {
  using Reading = ps::Vector<double, 1>;
  const auto motion = ps::Linear(Eigen::Matrix2d{{1, 1}, {0, 1}})  // position and velocity
                          .with_noise(Eigen::Matrix2d{{0, 0}, {0, 1e-4}});
  const ps::LinearGaussian sensor(Eigen::RowVector2d(1, 0), Reading(0.04));
  const ps::Gate gate(0.001);  // rejects one good reading in a thousand

  auto state = ps::MultivariateNormal<double, 2>::ignorance();
  int rejected = 0;
  for (const double position : {100.1, 101.9, 104.2, 105.9, 120.0, 110.1, 111.8}) {
    state = ps::image(state, motion);
    if (gate.accepts(sensor.innovation(state, Reading(position)))) {
      state = ps::update(state, sensor, Reading(position)).function;
    } else {
      ++rejected;
    }
    const auto velocity = ps::marginal(state, 1);  // ignorant until the second reading
    std::cout << "reading " << position << ": velocity " << velocity.mean() << " +- "
              << std::sqrt(velocity.variance()) << '\n';
  }

  // The readings are of 100 + 2 t, but for the fifth.
  return rejected == 1 && state(Eigen::Vector2d(112, 2)) > 0.5 ? 0 : 1;
}
