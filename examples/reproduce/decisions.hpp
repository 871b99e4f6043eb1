#pragma once

// How well a classifier's probabilities serve for thresholds: figures, and plots of them.

#include <possibility/loss/scores.hpp>
#include <possibility/metrics/calibration.hpp>
#include <possibility/metrics/risk.hpp>

#include "../report/plot.hpp"
#include "saved_work.hpp"

namespace experiments {

/// Also puts in `details` the curves that `add_decision_plots` draws.
inline Json decision_figures(const possibility::Scores<float>& scores,
                             const Eigen::VectorXi& labels, Json& details) {
  namespace ps = possibility;
  for (const ps::ReliabilityBin& bin : ps::reliability(scores.probabilities, labels)) {
    details["reliability"]["x"].push_back(bin.confidence);
    details["reliability"]["y"].push_back(bin.accuracy);
  }
  const auto curve =
      ps::risk_coverage(scores.aleatoric, scores.predicted.array() != labels.array());
  double shown = 0;
  for (const ps::RiskPoint& point : curve) {
    if (point.coverage < std::min(1.0, shown + 0.01)) continue;
    shown = point.coverage;
    details["risk"]["x"].push_back(point.coverage);
    details["risk"]["y"].push_back(100 * point.risk);
  }
  return {{"nll", ps::log_loss(scores.probabilities, labels)},
          {"brier", ps::brier_score(scores.probabilities, labels)},
          {"calibration_error", 100 * ps::calibration_error(scores.probabilities, labels)},
          {"risk_area", 100 * ps::risk_area(curve)}};
}

inline void add_decision_plots(const Json& results, std::vector<report::Plot>& plots) {
  const auto share = [](const char* label) {
    return report::Axis{.label = label, .lower = 0, .upper = 1};
  };
  report::Plot reliability("Reliability, seed 0", share("confidence"), share("accuracy"));
  report::Plot risk("Risk against coverage, seed 0", share("share answered"),
                    {.label = "errors among them, percent"});
  reliability.line({0, 1}, {0, 1}, {"calibrated", report::Colour::black, true});
  bool any = false;
  for (const Json& result : results) {
    const Json& run = result["runs"][0];
    if (!run.contains("risk")) continue;
    const report::Style style{result["label"].get<std::string>()};
    reliability.line(run["reliability"]["x"], run["reliability"]["y"], style);
    risk.line(run["risk"]["x"], run["risk"]["y"], style);
    any = true;
  }
  if (any) plots.insert(plots.end(), {reliability, risk});
}

}  // namespace experiments
