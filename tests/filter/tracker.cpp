#include <possibility/filter/tracker.hpp>

#include "../../examples/reproduce/tracking/association.hpp"
#include "support/testing.hpp"

namespace tracker_tests {
namespace {

using Eigen::Matrix2d;
using Eigen::Vector2d;
using State = ps::MultivariateNormal<double, 2>;
using Reading = ps::Vector<double, 1>;
using Scan = std::vector<Reading>;

/// A position and a velocity on a line.
struct Line {
  Matrix2d transition{{1, 1}, {0, 1}}, noise{{0.02, 0.01}, {0.01, 0.02}};
  double variance = 0.25;
  ps::Linear<double, 2, 2> motion = ps::Linear(transition).with_noise(noise);
  ps::LinearGaussian<double, 1, 2> sensor{Eigen::RowVector2d(1, 0), Reading(variance)};
  State start = State::from_covariance(Vector2d(0, 1), Matrix2d(Matrix2d::Identity()));
};

struct History {
  Vector2d mean;
  Matrix2d covariance;
  double log_weight;
};

/// Every way to extend each history, by the textbook Kalman filter.
std::vector<History> extended(const std::vector<History>& histories, const Scan& scan,
                              double miss) {
  const Line line;
  std::vector<History> result;
  for (const History& history : histories) {
    const Vector2d mean = line.transition * history.mean;
    const Matrix2d p =
        line.transition * history.covariance * line.transition.transpose() + line.noise;
    result.push_back({mean, p, history.log_weight + std::log(miss)});
    const double spread = p(0, 0) + line.variance;
    for (const Reading& z : scan) {
      const double innovation = z[0] - mean[0];
      result.push_back({mean + p.col(0) * innovation / spread, p - p.col(0) * p.row(0) / spread,
                        history.log_weight - innovation * innovation / spread / 2});
    }
  }
  return result;
}

}  // namespace

TEST_CASE("the tracker is the maximum over all histories, to within the error that it reports") {
  constexpr double miss = 0.05;
  const Line line;
  const std::vector<Scan> scans{{Reading(1.2), Reading(-0.5)},
                                {},
                                {Reading(3.1), Reading(3.1), Reading(40)},
                                {Reading(3.8), Reading(4.1), Reading(-1)}};
  ps::Tracker exact(line.start, {miss, {.least_weight = 0, .most_terms = 1000}, 0});
  std::vector<History> histories{{line.start.mean(), line.start.covariance(), 0}};
  double log_normaliser = 0, greatest_error = 0;
  for (const Scan& scan : scans) {
    exact.predict(line.motion);
    ps::Tracker reduced(exact.function(), {miss, {.least_weight = 0.01, .most_terms = 4}, 0.1});
    const auto summary = exact.update(line.sensor, scan);
    const double error = reduced.update(line.sensor, scan).error;
    CHECK(summary.error == 0);
    CHECK(reduced.function().terms().size() <= 4);
    log_normaliser += summary.log_normaliser;
    greatest_error = std::max(greatest_error, error);

    histories = extended(histories, scan, miss);
    double worst = 0, worst_reduced = 0;
    for (int i = -8; i <= 24; ++i) {
      for (int j = -4; j <= 8; ++j) {
        const Vector2d x(i / 4.0, j / 4.0);
        double best = -testing::inf;
        for (const auto& [mean, covariance, log_weight] : histories) {
          best = std::max(best, log_weight - (x - mean).dot(covariance.inverse() * (x - mean)) / 2);
        }
        worst = std::max(worst, std::abs(exact.function().log(x) + log_normaliser - best));
        worst_reduced =
            std::max(worst_reduced, std::abs(reduced.function()(x) - exact.function()(x)));
      }
    }
    CHECK(worst < 1e-10);
    CHECK(worst_reduced <= error + 1e-12);
  }
  CHECK(greatest_error > 0.01);
}

TEST_CASE("the tracker finds a target from ignorance, and changes its mind about a false alarm") {
  const Line line;
  ps::Tracker tracker(State::ignorance());
  const auto step = [&](const Scan& scan) {
    tracker.predict(line.motion);
    return tracker.update(line.sensor, scan).detection;
  };
  const std::array clutter{-70.0, 55.0, -20.0, 90.0, -45.0, 31.0};
  for (int t = 0; t < 6; ++t) step({Reading(clutter[t]), Reading(100 + 2 * t)});
  CHECK(tracker.mode().isApprox(Vector2d(110, 2), 1e-6));

  CHECK(step({Reading(113.8)}) == 0);  // The target, at 112, was missed.
  CHECK(tracker.mode()[0] > 113);
  CHECK(step({Reading(117.5), Reading(114)}).has_value());
  CHECK(step({Reading(116)}) == 0);
  CHECK(step({Reading(0), Reading(118)}) == 1);
  CHECK(tracker.mode()[0] == doctest::Approx(118).epsilon(1e-3));
  CHECK_FALSE(step({Reading(500)}).has_value());
  CHECK_FALSE(step({}).has_value());
}

TEST_CASE("a tracker that is refused a scan stays as it was") {
  const Line line;
  ps::Tracker tracker(line.start, {.miss = 0});
  CHECK_ERROR(std::domain_error, "total conflict", tracker.update(line.sensor, Scan{}));
  CHECK_ERROR(std::domain_error, "detection[0] is nan",
              tracker.update(line.sensor, Scan{Reading(1), Reading(testing::not_a_number)}));
  CHECK(tracker.mode() == line.start.mean());
  CHECK_ERROR(std::domain_error, "miss is 2", ps::Tracker(line.start, {.miss = 2}));
}

TEST_CASE("the experiment's association filter has the moments of the exact posterior") {
  namespace tracking = experiments::tracking;
  tracking::AssociationFilter filter{{}, {.clutter = 2e-3, .detection = 0.7}};
  filter.predict();
  const tracking::Scan scan{{14, 3}, {2, -9}, {21, 0}, {900, 0}};

  // Bayes' rule by quadrature over the position, which is all that the likelihood depends on.
  const Vector2d forecast = filter.mean.head<2>();
  const Matrix2d precision = filter.covariance.topLeftCorner<2, 2>().inverse();
  const double variance = filter.models.sensor_noise(0, 0);
  double total = 0;
  Vector2d first = Vector2d::Zero();
  Matrix2d second = Matrix2d::Zero();
  for (int i = -16; i <= 16; ++i) {
    for (int j = -16; j <= 16; ++j) {
      const Vector2d offset(2.5 * i, 2.5 * j);
      double likelihood = 0.3;
      for (const Vector2d& z : scan) {
        likelihood += 0.7 / 2e-3 * std::exp(-(z - forecast - offset).squaredNorm() / variance / 2) /
                      (2 * std::numbers::pi * variance);
      }
      const double weight = likelihood * std::exp(-offset.dot(precision * offset) / 2);
      total += weight;
      first += weight * offset;
      second += weight * offset * offset.transpose();
    }
  }
  first /= total;
  filter.update(scan);
  CHECK(testing::matrix_error(Vector2d(filter.mean.head<2>() - forecast), first) < 1e-3);
  CHECK(testing::matrix_error(filter.covariance.topLeftCorner<2, 2>(),
                              Matrix2d(second / total - first * first.transpose())) < 1e-3);
}

TEST_CASE("Tracker: from ignorance, the defaults find a target among false alarms") {
  const Line line;
  std::mt19937_64 random(5);
  for (int run = 0; run < 3; ++run) {
    ps::Tracker tracker(State::ignorance());
    for (int time = 1; time <= 12; ++time) {
      Scan scan;
      for (int i = 0; i < 6; ++i)
        scan.emplace_back(testing::uniform_matrix<double>(1, 1, -1e5, 1e5, random));
      // The target comes last, so no tie favours it, and one of the first scans misses it.
      if (time != run + 1) scan.emplace_back(3.0 * time);
      tracker.predict(line.motion);
      tracker.update(line.sensor, scan);
    }
    CHECK(testing::matrix_error(tracker.mode(), Vector2d(36, 3)) < 1e-9);
    tracker.predict(line.motion);
    CHECK(tracker.update(line.sensor, {Reading(500), Reading(39)}).detection == 1);
    CHECK(tracker.function().terms().size() <= 30);
  }
}

}  // namespace tracker_tests
