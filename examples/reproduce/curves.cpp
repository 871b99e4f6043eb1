// Regression on a curve that is tested where it has no training data: in a gap, and beyond the
// ends.

#include "../cli/findings.hpp"
#include "commands.hpp"
#include "regression.hpp"
#include "statistic.hpp"

namespace experiments {
namespace curves {
namespace {

using Eigen::ArrayXd;
using report::Colour;
using Json = nlohmann::ordered_json;

struct Options {
  int seeds = 10;
  int epochs = 0;  ///< 0 leaves each method its own
  std::vector<std::string> methods{"projected", "unprojected", "evidential", "possibilistic"};
  bool quick = false;
  cli::Destination destination;
};

constexpr ps::Index points = 500;
constexpr double published_lambda = 0.01;

/// Training inputs are uniform on gap_end < |x| < data_end, and test inputs even up to test_end.
struct Curve {
  const char* name;
  const char* title;
  const char* formula;
  ArrayXd (*mean)(const ArrayXd&);
  ArrayXd (*noise)(const ArrayXd&);  ///< the standard deviation
  double gap_end, data_end, test_end;
  double height;  ///< of the plots
  std::vector<double> lambdas;

  struct Region {
    std::string name;
    double from, to;
  };

  [[nodiscard]] std::vector<Region> regions() const {
    std::vector<Region> all{{"data", gap_end, data_end}, {"beyond", data_end, 2 * test_end}};
    if (gap_end > 0) all.insert(all.begin() + 1, {"gap", 0, gap_end});
    return all;
  }
};

const std::array<Curve, 2> all_curves{
    {{"gap",
      "Regression on a curve with a gap in its data",
      "y = sin(2 pi x) + 0.3 x, with noise of standard deviation 0.1 + 0.1 |x|",
      [](const ArrayXd& x) -> ArrayXd { return (2 * std::numbers::pi * x).sin() + 0.3 * x; },
      [](const ArrayXd& x) -> ArrayXd { return 0.1 + 0.1 * x.abs(); },
      0.2,
      1,
      1.2,
      2.5,
      {0.0, 0.001, published_lambda, 0.1}},
     {"cubic",
      "Regression on a cubic, beyond its data",
      "y = x^3, with noise of standard deviation 3",
      [](const ArrayXd& x) -> ArrayXd { return x.cube(); },
      [](const ArrayXd& x) -> ArrayXd { return ArrayXd::Constant(x.size(), 3); },
      0,
      4,
      7,
      400,
      {published_lambda}}}};

struct Problem {
  ArrayXd x{points};
  ArrayXd y;
  ArrayXd test_x;
  ArrayXd test_y;

  Problem(const Curve& curve, int seed)
      : test_x(ArrayXd::LinSpaced(points, -curve.test_end, curve.test_end)) {
    std::mt19937_64 random(seed);
    std::uniform_real_distribution<double> uniform(curve.gap_end, curve.data_end);
    std::normal_distribution<double> normal;
    const auto observe = [&](const ArrayXd& at) -> ArrayXd {
      return curve.mean(at) +
             curve.noise(at) * ArrayXd::NullaryExpr(points, [&] { return normal(random); }).eval();
    };
    for (ps::Index i = 0; i < points; ++i) x[i] = (i < points / 2 ? -1 : 1) * uniform(random);
    y = observe(x);
    test_y = observe(test_x);
  }
};

/// A way to train, and what it gave.
struct Method {
  std::string name;
  ps::RegressorOptions options;
  std::map<std::string, Statistic> figures{};
  ps::Regressor first{};  ///< of seed 0, for the plots

  [[nodiscard]] bool is_main() const {
    return options.lambda.value_or(published_lambda) == published_lambda;
  }
  [[nodiscard]] std::string label() const {
    return options.lambda ? report::join(name, ", lambda ", *options.lambda) : name;
  }
};

std::vector<Method> chosen_methods(const Curve& curve, const std::vector<std::string>& names) {
  std::vector<Method> methods;
  for (const std::string& name : names) {
    if (name.ends_with("projected")) {
      methods.push_back({name, {.projected = name == "projected"}});
      continue;
    }
    for (const double lambda : curve.lambdas) {
      methods.push_back({name,
                         {.loss = regression_methods().at(name).loss,
                          .lambda = lambda,
                          .hidden = {64, 64, 64},
                          .epochs = 500,
                          .batch_size = 32,
                          .learning_rate = 0.01,
                          .weight_decay = 0,
                          .schedule = ps::nn::Schedule::constant,
                          .clip_norm = 0,
                          .validation_fraction = 0,
                          .projected = false}});
    }
  }
  return methods;
}

void score(const ps::Regressor& model, const Curve& curve, const Problem& problem, Method& method) {
  const ps::Estimates e = estimates_of(model, problem.test_x);
  const ArrayXd distance = problem.test_x.abs(), truth = curve.mean(problem.test_x);
  const ArrayXd lower = e.lower.col(0), upper = e.upper.col(0);
  for (const Curve::Region& region : curve.regions()) {
    const ArrayXd inside = (distance >= region.from && distance < region.to).cast<double>();
    const auto add = [&](const std::string& name, const ArrayXd& values) -> double& {
      return method.figures[name + '_' + region.name].values.emplace_back((inside * values).sum() /
                                                                          inside.sum());
    };
    double& error = add("rmse", (e.mean.col(0).array() - truth).square());
    error = std::sqrt(error);
    add("aleatoric_over_true",
        e.aleatoric_variance.col(0).array() / curve.noise(problem.test_x).square());
    add("epistemic_variance", e.epistemic_variance.col(0));
    add("coverage", (lower <= problem.test_y && problem.test_y <= upper).cast<double>());
    add("curve_inside", (lower <= truth && truth <= upper).cast<double>());
    add("half_width", (upper - lower) / 2);
    add("abstained", e.abstain.cast<double>());
    if (region.name == "data") continue;
    method.figures["epistemic_" + region.name + "_over_data"].values.push_back(
        method.figures["epistemic_variance_" + region.name].values.back() /
        method.figures["epistemic_variance_data"].values.back());
  }
}

std::string median_and_range(std::vector<double> v) {
  std::sort(v.begin(), v.end());
  const double middle = (v[v.size() / 2] + v[(v.size() - 1) / 2]) / 2;
  return report::join(report::fixed(middle, 2), " (", report::fixed(v.front(), 2), " to ",
                      report::fixed(v.back(), 2), ')');
}

void add_tables(const Curve& curve, const std::vector<Method>& methods, cli::Findings& findings) {
  for (const Curve::Region& region : curve.regions()) {
    const bool data = region.name == "data";
    report::Table table{{"method", "RMSE", "coverage", "curve inside", "half-width", "abstained",
                         data ? "aleatoric / true" : "epistemic / on the data"}};
    for (const Method& method : methods) {
      auto& row = table.emplace_back(1, method.label());
      for (const std::string name :
           {"rmse_", "coverage_", "curve_inside_", "half_width_", "abstained_"})
        row.push_back(method.figures.at(name + region.name).text(name == "rmse_" ? 3 : 2));
      const std::string ratio =
          data ? "aleatoric_over_true_data" : "epistemic_" + region.name + "_over_data";
      row.push_back(median_and_range(method.figures.at(ratio).values));
    }
    findings.table(
        data                   ? "On the data"
        : region.name == "gap" ? "In the gap"
                               : "Beyond the data",
        "RMSE against the true curve, and the shares of noisy points and of the curve inside the "
        "95% "
        "interval, as the mean +- standard deviation over the seeds. The ratio of variances "
        "is the median and range.",
        table);
  }
}

void add_plots(const Curve& curve, const std::vector<Method>& methods, report::Page& page) {
  const Problem problem(curve, 0);
  const report::Values x = as_values(problem.test_x);
  const report::Axis input{.label = "x", .lower = -curve.test_end, .upper = curve.test_end};
  const report::Axis variance{.label = "variance", .log = true};
  const report::Style truth{"truth", Colour::black, true};
  std::vector<report::Plot> fits, histograms, sweep;
  for (const Method& method : methods) {
    const ps::Predictions p = predictions_of(method.first, problem.test_x);
    std::vector<report::Plot>& plots = method.is_main() ? fits : sweep;
    plots
        .emplace_back(method.label(), input,
                      report::Axis{.label = "y", .lower = -curve.height, .upper = curve.height})
        .points(as_values(problem.x), as_values(problem.y), {"training data", Colour::grey})
        .band(x, as_values(p.map([](const ps::Prediction& q) { return q.interval().lower; })),
              as_values(p.map([](const ps::Prediction& q) { return q.interval().upper; })),
              {"95% interval", Colour::blue})
        .line(x, as_values(p.mean()), {"mean", Colour::blue})
        .line(x, as_values(curve.mean(problem.test_x)), truth);
    plots.emplace_back(method.label(), input, variance)
        .line(x, as_values(p.total_variance()), {"total", Colour::blue})
        .line(x, as_values(p.aleatoric_variance()), {"aleatoric", Colour::orange})
        .line(x, as_values(p.epistemic_variance()), {"epistemic", Colour::green})
        .line(x, as_values(curve.noise(problem.test_x).square()),
              {"true noise", Colour::black, true});
  }
  std::mt19937_64 random(0);
  for (const double place : {-1.15, -0.6, 0.0, 0.6, 1.15}) {
    const double at = place * curve.data_end;
    const ArrayXd one = ArrayXd::Constant(1, at);
    const double centre = curve.mean(one)[0], reach = 12 * curve.noise(one)[0];
    report::Plot& plot = histograms.emplace_back(
        report::join("x = ", at),
        report::Axis{.label = "y", .lower = centre - reach, .upper = centre + reach},
        report::Axis{.label = "density"});
    for (const Method& method : methods) {
      if (!method.is_main()) continue;
      const ps::Prediction p = predictions_of(method.first, one)(0);
      report::Values draws(4000);
      for (double& y : draws) y = p.sample(random);
      plot.histogram(draws, 60, {method.name});
    }
    const ArrayXd y = ArrayXd::LinSpaced(200, centre - reach, centre + reach);
    const auto real = ps::Prediction::normal(centre, curve.noise(one).square()[0]);
    plot.line(as_values(y), as_values(y.unaryExpr([&](double v) { return real.density(v); })),
              truth);
  }
  page.heading("Predictions and their uncertainty, seed 0").plots(fits);
  page.heading("Samples of the predictive at five inputs").plots(histograms);
  if (!sweep.empty()) page.heading("Other values of lambda").plots(sweep);
}

void reproduce(const Curve& curve, const Options& options) {
  cli::Findings findings(curve.name, curve.title, options.destination);
  std::vector<Method> methods = chosen_methods(curve, options.methods);
  const cli::ProgressMeter meter;
  for (int seed = 0; seed < options.seeds; ++seed) {
    const Problem problem(curve, seed);
    for (Method& method : methods) {
      method.options.seed = seed;
      if (options.epochs > 0) method.options.epochs = options.epochs;
      const ps::Regressor model = trained_regressor(method.options, problem.x, problem.y);
      score(model, curve, problem, method);
      if (seed == 0) method.first = model;
    }
    meter.line(report::join(curve.name, ", seed ", seed), (seed + 1.0) / options.seeds);
  }

  findings.page().text(report::join(
      curve.formula, ". There are 500 training points where ", curve.gap_end, " < |x| < ",
      curve.data_end, ", and 500 test points where |x| < ", curve.test_end,
      ". The ready-made regressor is run with and without projection. Rows with a lambda use three "
      "hidden layers of 64, Adam at 0.01, batches of 32, no validation and ",
      options.epochs > 0 ? options.epochs : 500, " epochs. Seeds: ", options.seeds, '.'));
  add_tables(curve, methods, findings);
  if (!options.destination.out.empty()) add_plots(curve, methods, findings.page());
  Json results;
  for (const Method& method : methods) {
    Json result{{"method", method.name}};
    if (method.options.lambda) result["lambda"] = *method.options.lambda;
    for (const auto& [name, figure] : method.figures) result[name] = figure.mean();
    for (const auto& [name, figure] : method.figures) result["seeds"][name] = figure.values;
    results.push_back(result);
  }
  Json settings{{"seeds", options.seeds}};
  if (options.epochs > 0) settings["epochs"] = options.epochs;
  findings.publish({{"settings", settings}, {"seconds", meter.seconds()}, {"results", results}});
}

}  // namespace
}  // namespace curves

void add_curves(cli::Command reproduce) {
  for (const curves::Curve& curve : curves::all_curves) {
    const auto options = std::make_shared<curves::Options>();
    cli::Command command = reproduce.subcommand(curve.name, curve.title);
    command.option("--method", options->methods, "One or several")
        .comma_separated()
        .one_of(curves::Options{}.methods);
    const cli::Flag seeds =
        command.option("--seeds", options->seeds, "Runs of each method").at_least_one();
    command.option("--epochs", options->epochs, "Epochs of each run, if not its method's own")
        .at_least_one()
        .hide_default();
    command.flag("--quick", options->quick, "Two seeds");
    options->destination.add_flags(command);
    command.footer(
        report::join("Example: possibility reproduce ", curve.name, " --quick --out results"));
    command.on_run([&curve, options, seeds] {
      if (options->quick && !seeds.given()) options->seeds = 2;
      curves::reproduce(curve, *options);
    });
  }
}

}  // namespace experiments
