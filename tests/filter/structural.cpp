// Time series models with many states and one reading, which leave ignorance slowly.

#include <possibility/filter/smoother.hpp>

#include "filter/linear_models.hpp"

#include <numbers>

namespace {
namespace structural {

using namespace testing::linear;
using State = ps::MultivariateNormal<double>;

/// A level and its slope, with room for a seasonal part.
Model trend(Index size, double period, int steps) {
  Model model;
  model.f = model.q = MatrixXd::Zero(size, size);
  model.f.topLeftCorner(2, 2) = MatrixXd{{1, 1}, {0, 1}};
  model.q.diagonal().head(2) = VectorXd{{0.01, 1e-6}};
  model.h = MatrixXd::Identity(1, size);
  Generator generator(size);
  for (int t = 0; t < steps; ++t)
    model.readings.emplace_back(generator.noise(1).array() + 10 +
                                std::sin(2 * std::numbers::pi * t / period));
  return model;
}

/// From ignorance, the filter's last level and the smoother's first are those of a vague start.
void check_against_vague_start(const Model& model, double tolerance) {
  const Index size = model.f.rows();
  const auto motion = ps::Linear(model.f).with_noise(model.q);
  const ps::LinearGaussian sensor(model.h, 1);
  const auto run = [&](auto filter) {
    for (const VectorXd& y : model.readings) {
      filter.predict(motion);
      filter.update(sensor, y);
    }
    return filter;
  };
  const auto check_level = [&](const State& found, const State& expected) {
    const double variance = ps::marginal(expected, 0).variance();
    CHECK(std::abs(found.mean()[0] - expected.mean()[0]) < tolerance * std::sqrt(variance));
    CHECK(testing::relative_error(ps::marginal(found, 0).variance(), variance) < tolerance);
  };
  const auto vague = run(ps::KalmanSmoother(
      State::from_covariance(VectorXd::Zero(size), VectorXd::Constant(size, 1e10).asDiagonal())));
  check_level(run(ps::KalmanFilter(State::ignorance(size))).state(), vague.state());
  check_level(run(ps::KalmanSmoother(State::ignorance(size))).smooth()[0], vague.smooth()[0]);
}

TEST_CASE("filter and smoother: a long dummy seasonal, from ignorance") {
  constexpr int period = 28, size = period + 1;
  Model model = trend(size, period, 2 * period);
  model.f.row(2).tail(size - 2).setConstant(-1);
  model.f.diagonal(-1).tail(size - 3).setOnes();
  model.q(2, 2) = 0.01;
  model.h(0, 2) = 1;
  check_against_vague_start(model, 1e-7);
}

TEST_CASE("filter and smoother: slow harmonics, whose first readings are nearly collinear") {
  constexpr Index harmonics = 6;
  constexpr double year = 365.25;
  Model model = trend(2 * harmonics + 2, year, 450);
  for (Index k = 1; k <= harmonics; ++k) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(k) / year;
    model.f.block(2 * k, 2 * k, 2, 2) =
        MatrixXd{{std::cos(angle), std::sin(angle)}, {-std::sin(angle), std::cos(angle)}};
    model.q.diagonal().segment(2 * k, 2).setConstant(1e-4);
    model.h(0, 2 * k) = 1;
  }
  check_against_vague_start(model, 1e-3);
}

TEST_CASE("smoother: far back in a leading gap, a stable state is unknown") {
  const auto motion = ps::Linear(MatrixXd{{0.01}}).with_noise(MatrixXd{{1}});
  const ps::LinearGaussian sensor(MatrixXd{{1}}, 1);
  ps::KalmanSmoother smoother(State::ignorance(1));
  constexpr int gap = 200;
  for (int t = 0; t <= gap; ++t) {
    smoother.predict(motion);
    smoother.update(sensor, VectorXd{{t < gap ? testing::not_a_number : 3.0}});
  }
  const auto smoothed = smoother.smooth();
  CHECK(smoothed[0].is_ignorant());
  CHECK(testing::relative_error(smoothed[gap - 1].mean()[0], 300) < 1e-14);
  CHECK(testing::relative_error(smoothed[gap - 1].covariance()(0, 0), 2e4) < 1e-14);
}

}  // namespace structural
}  // namespace
