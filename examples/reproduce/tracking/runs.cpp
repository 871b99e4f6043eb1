#include <possibility/filter/tracker.hpp>

#include "association.hpp"

#include <random>

namespace experiments::tracking {

Run simulate(const Rates& rates, std::uint64_t seed) {
  const Models models;
  std::mt19937_64 random(seed);
  std::normal_distribution normal;
  const auto noise = [&] { return Position{normal(random), normal(random)}; };

  Run run;
  Eigen::Vector4d state = models.start;
  for (int k = 0; k < state.size(); ++k) state[k] += models.start_deviations[k] * normal(random);
  Position lower = state.head<2>(), upper = lower;
  for (int t = 0; t < Models::scans; ++t) {
    state = models.motion * state + models.push * noise();
    run.truth.emplace_back(state.head<2>());
    lower = lower.cwiseMin(run.truth.back());
    upper = upper.cwiseMax(run.truth.back());
  }

  // The clutter fills one box around the whole path, so that its edge tells a filter nothing.
  constexpr double margin = 200;
  std::uniform_real_distribution x(lower.x() - margin, upper.x() + margin);
  std::uniform_real_distribution y(lower.y() - margin, upper.y() + margin);
  std::poisson_distribution false_alarms(rates.clutter * (x.b() - x.a()) * (y.b() - y.a()));
  std::bernoulli_distribution detected(rates.detection);
  for (const Position& position : run.truth) {
    Scan& scan = run.scans.emplace_back(false_alarms(random));
    for (Position& detection : scan) detection = Position{x(random), y(random)};
    if (detected(random)) scan.emplace_back(position + Models::sensor_deviation * noise());
  }
  return run;
}

Path track_by_possibility(const Run& run, std::optional<int> most_terms) {
  const Models models;
  const auto motion = possibility::Linear(models.motion).with_noise(models.motion_noise);
  const possibility::LinearGaussian sensor(models.sensor, models.sensor_noise);
  possibility::TrackerOptions options;
  if (most_terms) options.pruning.most_terms = *most_terms;
  possibility::Tracker tracker(possibility::MultivariateNormal<double, 4>::from_covariance(
                                   models.start, models.start_covariance),
                               options);
  Path path;
  for (const Scan& scan : run.scans) {
    tracker.predict(motion);
    tracker.update(sensor, scan);
    path.emplace_back(tracker.mode().head<2>());
  }
  return path;
}

Path track_by_association(const Run& run, const Rates& told) {
  AssociationFilter filter{{}, told};
  Path path;
  for (const Scan& scan : run.scans) {
    filter.predict();
    filter.update(scan);
    path.emplace_back(filter.mean.head<2>());
  }
  return path;
}

}  // namespace experiments::tracking
