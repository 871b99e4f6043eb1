// The gap problem: a curve with no training data in its middle.

#include "figure.hpp"
#include "findings.hpp"
#include "regression.hpp"

namespace cli {
namespace gap {
namespace {

using Eigen::ArrayXd;
using report::Colour;
using Json = nlohmann::ordered_json;

struct Options {
  int seeds = 10;
  int epochs = 0;  ///< 0 leaves each method its own
  bool quick = false;
  Destination destination;
};

constexpr ps::Index points = 500;
constexpr double gap_end = 0.2, data_end = 1, test_end = 1.2, published_lambda = 0.01;

ArrayXd curve(const ArrayXd& x) { return (2 * std::numbers::pi * x).sin() + 0.3 * x; }
ArrayXd noise(const ArrayXd& x) { return 0.1 + 0.1 * x.abs(); }

struct Problem {
  ArrayXd x{points};
  ArrayXd y;
  ArrayXd test_x = ArrayXd::LinSpaced(points, -test_end, test_end);
  ArrayXd test_y;

  explicit Problem(int seed) {
    std::mt19937_64 random(seed);
    std::uniform_real_distribution<double> uniform(gap_end, data_end);
    std::normal_distribution<double> normal;
    const auto observe = [&](const ArrayXd& at) -> ArrayXd {
      return curve(at) +
             noise(at) * ArrayXd::NullaryExpr(points, [&] { return normal(random); }).eval();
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
  std::map<std::string, Figure> figures{};
  ps::Regressor first{};  ///< of seed 0, for the plots

  [[nodiscard]] bool is_main() const {
    return options.lambda.value_or(published_lambda) == published_lambda;
  }
  [[nodiscard]] std::string label() const {
    return options.lambda ? report::join(name, ", lambda ", *options.lambda) : name;
  }
};

std::vector<Method> all_methods() {
  std::vector<Method> methods{{"default regressor", {}}};
  for (const char* loss : {"evidential", "possibilistic"}) {
    for (const double lambda : {0.0, 0.001, published_lambda, 0.1}) {
      methods.push_back({loss,
                         {.loss = regression_losses().at(loss),
                          .lambda = lambda,
                          .hidden = {64, 64, 64},
                          .epochs = 500,
                          .batch_size = 32,
                          .learning_rate = 0.01,
                          .weight_decay = 0,
                          .schedule = ps::nn::Schedule::constant,
                          .clip_norm = 0,
                          .validation_fraction = 0}});
    }
  }
  return methods;
}

void score(const ps::Regressor& model, const Problem& problem, Method& method) {
  const ps::Predictions p = model.predict(problem.test_x);
  const ArrayXd distance = problem.test_x.abs();
  const ArrayXd square_error = (p.mean().array() - curve(problem.test_x)).square();
  const ArrayXd aleatoric = p.aleatoric_variance().array() / noise(problem.test_x).square();
  const ArrayXd epistemic = p.epistemic_variance();
  ArrayXd covered(points);
  for (ps::Index i = 0; i < points; ++i) {
    covered[i] = p(i).interval().contains(problem.test_y[i]) ? 1 : 0;
  }
  const auto add = [&](const std::string& name, double value) {
    method.figures[name].values.push_back(value);
  };
  const auto region = [&](const std::string& name, double from, double to) {
    const ArrayXd inside = (distance >= from && distance < to).cast<double>();
    const auto mean = [&](const ArrayXd& values) { return (inside * values).sum() / inside.sum(); };
    add("rmse_" + name, std::sqrt(mean(square_error)));
    add("aleatoric_over_true_" + name, mean(aleatoric));
    add("epistemic_variance_" + name, mean(epistemic));
    add("coverage_" + name, mean(covered));
    return mean(epistemic);
  };
  const double in_gap = region("gap", 0, gap_end), on_data = region("data", gap_end, data_end);
  region("beyond", data_end, 2 * test_end);
  add("epistemic_gap_over_data", in_gap / on_data);
}

void add_tables(const std::vector<Method>& methods, Findings& findings) {
  report::Table errors{
      {"method", "RMSE, data", "RMSE, gap", "RMSE, beyond", "coverage, data", "coverage, gap"}};
  report::Table variances{{"method", "aleatoric / true", "epistemic, data", "epistemic, gap",
                           "gap / data", "seeds with a rise"}};
  for (const Method& method : methods) {
    const auto text = [&](const char* name, int decimals) {
      return method.figures.at(name).text(decimals);
    };
    const auto median = [&](const char* name, bool with_range) {
      std::vector<double> v = method.figures.at(name).values;
      std::sort(v.begin(), v.end());
      const double middle = (v[v.size() / 2] + v[(v.size() - 1) / 2]) / 2;
      if (!with_range) return report::join(std::setprecision(2), middle);
      return report::join(fixed(middle, 2), " (", fixed(v.front(), 2), " to ", fixed(v.back(), 2),
                          ')');
    };
    const auto& ratios = method.figures.at("epistemic_gap_over_data").values;
    const auto rises = std::count_if(ratios.begin(), ratios.end(), [](double r) { return r > 1; });
    errors.push_back({method.label(), text("rmse_data", 3), text("rmse_gap", 2),
                      text("rmse_beyond", 2), text("coverage_data", 2), text("coverage_gap", 2)});
    variances.push_back(
        {method.label(), median("aleatoric_over_true_data", true),
         median("epistemic_variance_data", false), median("epistemic_variance_gap", false),
         median("epistemic_gap_over_data", true), report::join(rises, " of ", ratios.size())});
  }
  findings.table("Error",
                 "RMSE against the true curve, and the share of noisy test points inside the 95% "
                 "interval. Mean +- standard deviation over the seeds.",
                 errors);
  findings.table("Uncertainty",
                 "Variances, averaged over a region; the aleatoric one is taken where there are "
                 "data. Median and range over the seeds.",
                 variances);
}

void add_plots(const std::vector<Method>& methods, report::Page& page) {
  const Problem problem(0);
  const report::Values x = as_values(problem.test_x);
  const report::Axis input{.label = "x", .lower = -test_end, .upper = test_end};
  const report::Axis variance{.label = "variance", .log = true};
  const report::Style truth{"truth", Colour::black, true};
  std::vector<report::Plot> fits, histograms, sweep;
  for (const Method& method : methods) {
    const ps::Predictions p = method.first.predict(problem.test_x);
    std::vector<report::Plot>& plots = method.is_main() ? fits : sweep;
    plots
        .emplace_back(method.label(), input,
                      report::Axis{.label = "y", .lower = -2.5, .upper = 2.5})
        .points(as_values(problem.x), as_values(problem.y), {"training data", Colour::grey})
        .band(x, as_values(p.map([](const ps::Prediction& q) { return q.interval().lower; })),
              as_values(p.map([](const ps::Prediction& q) { return q.interval().upper; })),
              {"95% interval", Colour::blue})
        .line(x, as_values(p.mean()), {"mean", Colour::blue})
        .line(x, as_values(curve(problem.test_x)), truth);
    plots.emplace_back(method.label(), input, variance)
        .line(x, as_values(p.total_variance()), {"total", Colour::blue})
        .line(x, as_values(p.aleatoric_variance()), {"aleatoric", Colour::orange})
        .line(x, as_values(p.epistemic_variance()), {"epistemic", Colour::green})
        .line(x, as_values(noise(problem.test_x).square()), {"true noise", Colour::black, true});
  }
  std::mt19937_64 random(0);
  for (const double at : {-1.15, -0.6, 0.0, 0.6, 1.15}) {
    const ArrayXd one = ArrayXd::Constant(1, at);
    const double centre = curve(one)[0];
    report::Plot& plot = histograms.emplace_back(
        report::join("x = ", at),
        report::Axis{.label = "y", .lower = centre - 2, .upper = centre + 2},
        report::Axis{.label = "density"});
    for (const Method& method : methods) {
      if (!method.is_main()) continue;
      const ps::Prediction p = method.first.predict(one)(0);
      report::Values draws(4000);
      for (double& y : draws) y = p.sample(random);
      plot.histogram(draws, 60, {method.name});
    }
    const ArrayXd y = ArrayXd::LinSpaced(200, centre - 2, centre + 2);
    const auto real = ps::Prediction::normal(centre, noise(one).square()[0]);
    plot.line(as_values(y), as_values(y.unaryExpr([&](double v) { return real.density(v); })),
              truth);
  }
  page.heading("Predictions and their uncertainty, seed 0").plots(fits);
  page.heading("Samples of the predictive at five inputs").plots(histograms);
  page.heading("Other values of lambda").plots(sweep);
}

void reproduce(const Options& options) {
  Findings findings("gap", "The gap problem", options.destination);
  std::vector<Method> methods = all_methods();
  const ProgressMeter meter;
  for (int seed = 0; seed < options.seeds; ++seed) {
    const Problem problem(seed);
    for (Method& method : methods) {
      method.options.seed = seed;
      if (options.epochs > 0) method.options.epochs = options.epochs;
      ps::Regressor model(method.options);
      score(model.fit(problem.x, problem.y), problem, method);
      if (seed == 0) method.first = model;
    }
    meter.line(report::join("gap, seed ", seed), (seed + 1.0) / options.seeds);
  }

  findings.page().text(report::join(
      "y = sin(2 pi x) + 0.3 x, with noise of standard deviation 0.1 + 0.1 |x|. There are 500 "
      "training points where 0.2 < |x| < 1 (the data), and 500 test points that also cover |x| < "
      "0.2 (the gap) and 1 < |x| < 1.2 (beyond). Rows with a lambda use three hidden layers of 64, "
      "Adam at 0.01, batches of 32, no validation and ",
      options.epochs > 0 ? options.epochs : 500, " epochs. Seeds: ", options.seeds, '.'));
  add_tables(methods, findings);
  if (!options.destination.out.empty()) add_plots(methods, findings.page());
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
}  // namespace gap

void add_gap(CLI::App& reproduce) {
  const auto options = std::make_shared<gap::Options>();
  CLI::App& command =
      *reproduce.add_subcommand("gap", "Regression on a curve with a gap in its data");
  const CLI::Option* seeds =
      command.add_option("--seeds", options->seeds, "Runs of each method")->check(at_least_one());
  command.add_option("--epochs", options->epochs, "Epochs of each run, if not its method's own")
      ->check(at_least_one())
      ->default_str("");
  command.add_flag("--quick", options->quick, "Two seeds");
  options->destination.add_flags(command);
  command.footer("Example: possibility reproduce gap --quick --out results");
  command.callback([options, seeds] {
    if (options->quick && seeds->empty()) options->seeds = 2;
    gap::reproduce(*options);
  });
}

}  // namespace cli
