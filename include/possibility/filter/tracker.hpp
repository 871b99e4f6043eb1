#pragma once

// One target among false alarms, seen by a sensor that sometimes misses it.

#include <possibility/filter/mixture.hpp>
#include <possibility/linear_gaussian.hpp>

namespace possibility {

struct TrackerOptions {
  /// The possibility that a scan holds no detection of the target. A detection explains a scan
  /// better than a miss does if it is within sqrt(-2 log miss) standard deviations of the forecast.
  double miss = 0.01;
  PruningOptions pruning{};
  /// For `merge`, after each scan.
  double merge_tolerance = 0.05;
  /// Takes the place of `pruning.most_terms` while some history cannot yet say where to look, as in
  /// the first scans from ignorance. Until then a detection anywhere fits, and histories tie.
  Index most_starting_terms = 3000;
};

/// What one scan did to a `Tracker`.
template <Real T>
struct ScanSummary {
  /// The detection that the most possible history takes for the target's, if it takes any.
  std::optional<Index> detection;
  /// The log of the possibility of the scan, from log `miss` to 0.
  T log_normaliser;
  /// At most how far pruning and merging moved the function from this scan's exact posterior.
  T error;
};

/// The possibility function of a target's state, with a term for each history of detections that is
/// still worth keeping. At most one detection of a scan is the target's, and nothing is assumed
/// about the number or the places of the others. So the likelihood of a state x is
///
///     max(miss, max_z g(z | x)),
///
/// where g is the sensor's normal likelihood, scaled to a peak of 1, and z ranges over the scan.
template <Real T, int Size = Eigen::Dynamic>
class Tracker {
 public:
  using State = MultivariateNormal<T, Size>;
  using Mixture = NormalMixture<T, Size>;

  explicit Tracker(const State& start, const TrackerOptions& options = {})
      : Tracker(Mixture(start), options) {}

  explicit Tracker(Mixture start, const TrackerOptions& options = {})
      : function_(std::move(start)), options_(options) {
    detail::check_unit_interval(name, "miss", options.miss);
    detail::check_below_one(name, "merge_tolerance", options.merge_tolerance);
    options.pruning.check(name);
    detail::check_at_least(name, "most_starting_terms", options.most_starting_terms, 1);
  }

  [[nodiscard]] const Mixture& function() const { return function_; }
  /// The most possible state.
  [[nodiscard]] typename State::Point mode() const { return function_.mode(); }

  void predict(const Linear<T, Size, Size>& motion) { function_ = image(function_, motion); }

  /// Bayes' rule for a container of `detections`, which may be empty. Throws, and changes nothing,
  /// if `miss` is 0 and no detection is possible.
  template <int Rows, class Scan = std::initializer_list<Vector<T, Rows>>>
  ScanSummary<T> update(const LinearGaussian<T, Rows, Size>& sensor, const Scan& detections) {
    const std::vector<Vector<T, Rows>> scan = checked<Rows>(detections, sensor.matrix().rows());
    auto [histories, log_normaliser, starting] = extended(sensor, scan);
    PruningOptions pruning = options_.pruning;
    if (starting) pruning.most_terms = std::max(pruning.most_terms, options_.most_starting_terms);
    const T pruned = detail::keep_heaviest(histories, pruning);

    typename Mixture::Terms terms;
    terms.reserve(histories.size());
    for (const auto& [prior, detection, log_weight] : histories) {
      terms.push_back(
          {detection ? possibility::update(*prior, sensor, scan[*detection]).function : *prior,
           log_weight});
    }
    Reduced<Mixture> merged = merge(Mixture(std::move(terms)), T(options_.merge_tolerance));
    function_ = std::move(merged.function);
    // Under a maximum, the errors of the two steps do not add up.
    return {histories.front().detection, log_normaliser, std::max(pruned, merged.error())};
  }

 private:
  static constexpr const char* name = "Tracker";

  /// A term of the prior, and what it takes from the scan.
  struct History {
    const State* prior;
    std::optional<Index> detection;
    T log_weight;
  };

  struct Extension {
    std::vector<History> histories;
    T log_normaliser;  ///< of the weight that they have been divided by
    bool starting;     ///< some term's forecast is unknown in some direction
  };

  template <int Rows, class Scan>
  static std::vector<Vector<T, Rows>> checked(const Scan& detections, Index size) {
    std::vector<Vector<T, Rows>> scan;
    for (const auto& detection : detections) {
      detail::check_size(name, "a detection", detection.size(), size);
      detail::check_each_finite(name, "detection", scan.emplace_back(detection));
    }
    return scan;
  }

  /// Each term with a miss and with each detection. A detection's weight is its possibility under
  /// the term's forecast, so only the histories that survive pruning need an update.
  template <int Rows>
  [[nodiscard]] Extension extended(const LinearGaussian<T, Rows, Size>& sensor,
                                   const std::vector<Vector<T, Rows>>& scan) const {
    const auto reading = Linear<T, Rows, Size>(sensor.matrix()).with_noise(sensor.covariance());
    std::vector<History> histories;
    histories.reserve(function_.terms().size() * (1 + scan.size()));
    T greatest = -detail::infinity<T>();
    bool starting = false;
    const auto add = [&](const History& history) {
      if (!detail::is_finite(history.log_weight)) return;
      histories.push_back(history);
      greatest = std::max(greatest, history.log_weight);
    };
    for (const auto& [prior, log_weight] : function_.terms()) {
      const MultivariateNormal<T, Rows> forecast = image(prior, reading);
      starting = starting || forecast.rank() < forecast.size();
      for (Index k = 0; k < std::ssize(scan); ++k) {
        add({&prior, k, log_weight + forecast.log(scan[k])});
      }
      add({&prior, std::nullopt, log_weight + T(std::log(options_.miss))});
    }
    if (histories.empty()) detail::total_conflict(name);
    for (History& history : histories) history.log_weight -= greatest;
    return {std::move(histories), greatest, starting};
  }

  Mixture function_;
  TrackerOptions options_;
};

}  // namespace possibility
