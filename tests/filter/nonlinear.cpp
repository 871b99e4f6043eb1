// Nonlinear motion and sensors, on fixed sizes.

#include <possibility/filter/gate.hpp>
#include <possibility/filter/nonlinear.hpp>
#include <possibility/filter/smoother.hpp>

#include "support/testing.hpp"

namespace {
namespace nonlinear {

using Eigen::Matrix2d;
using Eigen::Vector2d;
using testing::matrix_error;
using testing::relative_error;
using State = ps::MultivariateNormal<double, 2>;
constexpr double pi = std::numbers::pi;

const auto polar = [](const auto& x) {
  using std::atan2, std::hypot;
  return std::array{hypot(x[0], x[1]), atan2(x[1], x[0])};
};

const Matrix2d radar_noise{{0.25, 0}, {0, 1e-4}};

State around(double x, double y, double variance) {
  return State::from_covariance(Vector2d(x, y), Matrix2d(Matrix2d{{1, 0.3}, {0.3, 1}} * variance));
}

TEST_CASE("nonlinear update: it finds the exact posterior's mode, from any side of the wrap") {
  const auto radar = ps::NonlinearGaussian(polar, radar_noise, {.tolerance = 1e-6}).with_angle(1);
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (int i = 0; i < 200; ++i) {
    const double bearing = i % 2 == 0 ? pi + uniform(random) / 10 : pi * uniform(random);
    const State prior = around(20 * std::cos(bearing), 20 * std::sin(bearing), 50);
    const Vector2d y(20 + 15 * uniform(random), std::remainder(bearing + uniform(random), 2 * pi));
    const auto log_posterior = [&](const Vector2d& x) {
      const double range = y[0] - x.norm();
      const double angle = std::remainder(y[1] - std::atan2(x[1], x[0]), 2 * pi);
      return prior.log(x) - (range * range / 0.25 + angle * angle / 1e-4) / 2;
    };
    const auto posterior = ps::update(prior, radar, y);
    REQUIRE(posterior.converged);
    const Vector2d mode = posterior.function.mean();
    CHECK(relative_error(posterior.log_agreement.value_or(1), log_posterior(mode), 1) < 1e-9);
    for (const int k : {0, 1}) {
      const Vector2d step = 1e-3 * posterior.function.covariance_root().col(k);
      const double up = log_posterior(mode + step), down = log_posterior(mode - step);
      CHECK(std::abs(up - down) < 1e-8);
      CHECK(relative_error(up + down - 2 * log_posterior(mode), -1e-6) < 0.1);
    }
  }
}

TEST_CASE("nonlinear update: one iteration is the extended filter, and says that it stopped") {
  const State prior = around(3, 4, 2);
  const Vector2d y(6, 1.1);
  const auto once =
      ps::update(prior, ps::NonlinearGaussian(polar, radar_noise, {.max_iterations = 1}), y);
  const Matrix2d h{{0.6, 0.8}, {-0.16, 0.12}};
  const Vector2d reading = y - Vector2d(5, std::atan2(4, 3)) + h * prior.mean();
  const auto extended = ps::update(prior, ps::LinearGaussian(h, radar_noise), reading);
  CHECK_FALSE(once.converged);
  CHECK(matrix_error(once.function.mean(), extended.function.mean()) < 1e-14);
  CHECK(matrix_error(once.function.covariance(), extended.function.covariance()) < 1e-14);
  CHECK(relative_error(once.log_normaliser, extended.log_normaliser) < 1e-14);
}

TEST_CASE("nonlinear update: from a guess, exactly, with an entry missing, and far from linear") {
  const auto radar = ps::NonlinearGaussian(polar, radar_noise).with_angle(1);
  const Vector2d y(5, std::atan2(4, -3)), truth(-3, 4);
  const State guess(Vector2d(1, 0), Matrix2d::Zero());
  CHECK(matrix_error(ps::update(guess, radar, y).function.mean(), truth) < 1e-6);

  const auto exact = ps::NonlinearGaussian(polar, Matrix2d(Matrix2d::Zero())).with_angle(1);
  const auto pinned = ps::update(around(-2, 5, 1), exact, y);
  CHECK((pinned.converged && pinned.function.covariance().isZero(0)));
  CHECK(matrix_error(pinned.function.mean(), truth) < 1e-12);

  ps::KalmanFilter filter(around(-6, 8, 1e4));
  const auto correction = filter.update(radar, Vector2d(5, testing::not_a_number));
  CHECK((correction.converged && correction.innovation.degrees_of_freedom == 1));
  CHECK(relative_error(filter.state().mean().norm(), 5) < 1e-3);

  // Undamped, Newton's method on an arctangent diverges from here.
  const ps::NonlinearGaussian saturating(
      [](const auto& x) {
        return std::array{atan(x[0]), x[1]};
      },
      radar_noise);
  const auto damped = ps::update(around(10, 0, 1e8), saturating, Vector2d(0, 0));
  CHECK((damped.converged && damped.function.mean().norm() < 1e-3));

  const ps::NonlinearGaussian root(
      [](const auto& x) {
        return std::array{sqrt(x[0]), x[1]};
      },
      radar_noise);
  CHECK_ERROR(std::domain_error, "the function's value[0]", ps::update(around(-1, 0, 1), root, y));
  CHECK_ERROR(std::domain_error, "y[0] is nan",
              ps::update(guess, radar, Vector2d(testing::not_a_number, 0)));
  CHECK_ERROR(std::domain_error, "the angle's index is 2", radar.with_angle(2));
}

TEST_CASE("nonlinear motion: the mean is mapped, and the spread follows the tangent") {
  const ps::NonlinearMotion motion(polar, radar_noise);
  const State f = around(3, 4, 2), moved = ps::image(f, motion);
  const Matrix2d j{{0.6, 0.8}, {-0.16, 0.12}};
  CHECK(matrix_error(moved.mean(), Vector2d(5, std::atan2(4, 3))) < 1e-15);
  CHECK(matrix_error(moved.covariance(),
                     Matrix2d(j * f.covariance() * j.transpose() + radar_noise)) < 1e-15);
  ps::KalmanSmoother smoother(f);
  smoother.predict(motion);
  CHECK(matrix_error(smoother.state().covariance(), moved.covariance()) < 1e-15);
}

TEST_CASE("filter: fixed sizes do not allocate, whatever is unknown, exact or missing") {
  ps::KalmanFilter filter(State::ignorance());
  const auto work = [&] {
    const Matrix2d singular{{1, 1}, {1, 1}}, shear{{1, 1}, {0, 1}};
    filter.predict(ps::Linear(shear).with_noise(singular));
    filter.update(ps::LinearGaussian(singular, radar_noise), Vector2d(7, 7));
    filter.update(ps::LinearGaussian(shear, singular), Vector2d(7, testing::not_a_number));
    filter.update(ps::LinearGaussian(shear, singular), Vector2d(8, 4));
    filter.predict(ps::NonlinearMotion(polar, radar_noise));
    filter.update(ps::NonlinearGaussian(polar, radar_noise), Vector2d(5, 0.2), ps::Gate(1e-6));
  };
  CHECK(testing::allocations_in(work) == 0);
  CHECK(filter.state().rank() == 2);
}

}  // namespace nonlinear
}  // namespace
