// `reproduce tracking`: the possibilistic tracker against probabilistic data association.

#include "../../cli/findings.hpp"
#include "../commands.hpp"
#include "../statistic.hpp"
#include "scenario.hpp"

namespace experiments {
namespace tracking {
namespace {

using Json = nlohmann::ordered_json;
using report::Colour;

/// A track that ends further than this from the target is lost. Errors are capped at it, so that a
/// lost track counts in the mean without swamping it.
constexpr double lost_distance = 10 * Models::sensor_deviation;

struct Scene {
  const char* name;
  Rates rates;
};

constexpr std::array scenes{Scene{"Sparse clutter", {2e-5, 0.95}},
                            Scene{"Moderate clutter", {1e-4, 0.9}},
                            Scene{"Dense clutter", {4e-4, 0.8}}};

/// A filter, and its figures run by run.
struct Contender {
  std::string name;
  std::function<Path(const Run&)> track;
  std::optional<Colour> colour{};  ///< if it is plotted
  Statistic error{};               ///< the root mean square over the scans, in metres
  Statistic lost{};                ///< 100 or 0, so that the mean is in percent
  double seconds = 0;

  void score(const Run& run) {
    const cli::ProgressMeter clock;
    const Path path = track(run);
    seconds += clock.seconds();
    double squares = 0, distance = 0;
    for (std::size_t t = 0; t < path.size(); ++t) {
      distance = std::min(lost_distance, (path[t] - run.truth[t]).norm());
      squares += distance * distance;
    }
    error.values.push_back(std::sqrt(squares / Models::scans));
    lost.values.push_back(distance < lost_distance ? 0 : 100);
  }
};

/// The first is the one that the others are compared with.
std::vector<Contender> contenders(const Rates& truth) {
  const auto possibilistic = [](std::optional<int> most_terms) {
    return [=](const Run& run) { return track_by_possibility(run, most_terms); };
  };
  const auto told = [](double clutter, double detection) {
    return [=](const Run& run) { return track_by_association(run, {clutter, detection}); };
  };
  constexpr double factor = 10, too_high = 0.999, too_low = 0.5;
  const auto [clutter, detection] = truth;
  return {
      {"possibilistic", possibilistic(std::nullopt), Colour::blue},
      {"possibilistic, one term", possibilistic(1)},
      {"PDAF, true rates", told(clutter, detection), Colour::orange},
      {report::join("PDAF, clutter x ", factor), told(clutter * factor, detection), Colour::red},
      {report::join("PDAF, clutter / ", factor), told(clutter / factor, detection), Colour::green},
      {report::join("PDAF, detection ", too_high), told(clutter, too_high)},
      {report::join("PDAF, detection ", too_low), told(clutter, too_low)}};
}

Statistic paired_difference(Statistic a, const Statistic& b) {
  for (std::size_t i = 0; i < a.values.size(); ++i) a.values[i] -= b.values[i];
  return a;
}

/// Adds the scene's table to `findings`, and its rows to `results`.
void tabulate(const Scene& scene, const std::vector<Contender>& all, cli::Findings& findings,
              Json& results) {
  report::Table table{{"filter", "error", "difference", "lost", "difference", "us a scan"}};
  for (const Contender& one : all) {
    Json result{{"scene", scene.name}, {"method", one.name}};
    auto& row = table.emplace_back(1, one.name);
    const auto add = [&](const std::string& name, Statistic Contender::*figure, int decimals) {
      const Statistic difference = paired_difference(one.*figure, all.front().*figure);
      row.push_back(report::fixed((one.*figure).mean(), decimals));
      row.push_back(&one == &all.front() ? ""
                                         : difference.text(decimals, difference.standard_error()));
      result[name] = (one.*figure).mean();
      result[name + "_difference"] = {{"mean", difference.mean()},
                                      {"standard_error", difference.standard_error()}};
      result["seeds"][name] = (one.*figure).values;
    };
    add("error", &Contender::error, 2);
    add("lost", &Contender::lost, 1);
    row.push_back(report::fixed(1e6 * one.seconds / one.error.count() / Models::scans, 1));
    results.push_back(result);
  }
  findings.table(
      scene.name,
      report::join("False alarms in a square kilometre: ", scene.rates.clutter * 1e6,
                   "; detection rate: ", scene.rates.detection,
                   "; runs: ", all.front().error.count(),
                   ". The error is in metres, and lost tracks are in percent. A difference is from "
                   "the first row on the same runs, +- its standard error."),
      table);
}

report::Values coordinates(const Path& path, int k) {
  report::Values values;
  for (const Position& position : path) values.push_back(position[k]);
  return values;
}

report::Plot plot_tracks(const Scene& scene, const std::vector<Contender>& all) {
  const Run run = simulate(scene.rates, 0);
  Path nearby;
  for (std::size_t t = 0; t < run.scans.size(); ++t) {
    for (const Position& detection : run.scans[t]) {
      if ((detection - run.truth[t]).norm() < lost_distance) nearby.push_back(detection);
    }
  }
  report::Plot plot(report::join(scene.name, ", seed 0"), {.label = "x (m)"}, {.label = "y (m)"});
  plot.points(coordinates(nearby, 0), coordinates(nearby, 1),
              {report::join("detections within ", lost_distance, " m"), Colour::grey});
  for (auto one = all.rbegin(); one != all.rend(); ++one) {
    if (!one->colour) continue;
    const Path path = one->track(run);
    plot.line(coordinates(path, 0), coordinates(path, 1), {one->name, one->colour});
  }
  return plot.line(coordinates(run.truth, 0), coordinates(run.truth, 1),
                   {"target", Colour::black, true});
}

struct Options {
  int seeds = 1000;
  bool quick = false;
  cli::Destination destination{"results"};
};

constexpr const char* title = "One target in clutter, against probabilistic data association";

void reproduce(const Options& options) {
  cli::Findings findings("tracking", title, options.destination);
  findings.page().text(
      report::join("All filters get the same scans, start and models. The possibilistic tracker is "
                   "told no rates, "
                   "and the probabilistic data association filter (PDAF) is told true or wrong "
                   "ones. The error is "
                   "the root mean square distance from the target over ",
                   Models::scans, " scans, with each distance capped at ", lost_distance,
                   " m. A track that ends beyond that is lost."));
  const cli::ProgressMeter meter;
  Json results;
  std::vector<report::Plot> plots;
  for (const Scene& scene : scenes) {
    std::vector<Contender> all = contenders(scene.rates);
    for (int seed = 0; seed < options.seeds; ++seed) {
      const Run run = simulate(scene.rates, seed);
      for (Contender& one : all) one.score(run);
    }
    tabulate(scene, all, findings, results);
    plots.push_back(plot_tracks(scene, all));
    meter.line(scene.name, static_cast<double>(plots.size()) / scenes.size());
  }
  findings.page().heading("Tracks").plots(plots);
  findings.publish({{"settings", {{"seeds", options.seeds}}},
                    {"seconds", meter.seconds()},
                    {"results", results}});
}

}  // namespace
}  // namespace tracking

void add_tracking(cli::Command reproduce) {
  const auto options = std::make_shared<tracking::Options>();
  cli::Command command = reproduce.subcommand("tracking", tracking::title);
  const cli::Flag seeds =
      command.option("--seeds", options->seeds, "Runs of each scene").at_least_one();
  command.flag("--quick", options->quick, "50 runs");
  options->destination.add_flags(command);
  command.footer("Example: possibility reproduce tracking --quick --out results");
  command.on_run([options, seeds] {
    if (options->quick && !seeds.given()) options->seeds = 50;
    tracking::reproduce(*options);
  });
}

}  // namespace experiments
