#include <possibility/filter/smoother.hpp>

#include "support/testing.hpp"

TEST_CASE("a filter of dynamic size takes models of fixed sizes, and a plain number") {
  const auto motion =
      ps::Linear(Eigen::Matrix2d{{1, 1}, {0, 1}}).with_offset(Eigen::Vector2d(1, 0));
  const ps::LinearGaussian sensor(Eigen::RowVector2d(1, 0), ps::Vector<double, 1>(1.0));
  ps::KalmanFilter filter(ps::MultivariateNormal<double>::ignorance(2));
  for (const double position : {3.0, 7.0, 11.0}) {
    filter.predict(motion);
    filter.update(sensor, position);
  }
  CHECK(testing::matrix_error(filter.state().mean(), Eigen::Vector2d(11, 3)) < 1e-14);
  ps::KalmanFilter larger(ps::MultivariateNormal<double>::ignorance(3));
  CHECK_ERROR(std::invalid_argument, "expected 3 x 3", larger.predict(motion));
  CHECK_ERROR(std::invalid_argument, "the state has 3", larger.update(sensor, 1.0));
}
