// The DAPPr paper's analyses that vary one setting: Figures 2 and 3, and Table 6.

#include "commands.hpp"
#include "study.hpp"

namespace experiments {
namespace {

/// One line for each method: the figure at `place` against the setting that `x` is labelled with.
report::Plot sweep_plot(const Json& results, const report::Axis& x,
                        const Json::json_pointer& place) {
  std::map<std::string, std::pair<report::Values, report::Values>> lines;
  for (const Json& result : results) {
    auto& [settings, figures] = lines[result["method"]];
    settings.push_back(result[x.label]);
    figures.push_back(result[place]);
  }
  report::Plot plot(place.back(), x, {.label = place.to_string().substr(1)});
  for (const auto& [method, line] : lines) plot.line(line.first, line.second, {method});
  return plot;
}

auto sweep_plots(const report::Axis& x) {
  return [x](const Json& results) {
    std::vector<report::Plot> plots;
    Json figures = results[0]["runs"][0]["figures"];
    figures.erase("decisions");
    const Json places = figures.flatten();
    for (const auto& place : places.items())
      plots.push_back(sweep_plot(results, x, Json::json_pointer(place.key())));
    return plots;
  };
}

std::vector<Variant> lambda_variants(const Study& study) {
  std::vector<Variant> variants;
  for (const double lambda : {0.0, 1e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.02}) {
    Variant& variant = variants.emplace_back(study.variant("dappr"));
    variant.label = report::join("lambda ", lambda);
    variant.settings["lambda"] = lambda;
    variant.recipe.lambda = ps::LambdaSchedule::constant(lambda);
  }
  return variants;
}

std::vector<Variant> size_variants(const Study& study) {
  std::vector<Variant> variants;
  for (const Variant& whole : study.chosen_variants()) {
    for (const Index rows : {500, 1000, 2000, 3000, 4000, 5000, 6000, 8000, 10000}) {
      variants.push_back({report::join(whole.label, ", ", rows, " images"),
                          whole.method,
                          whole.recipe,
                          {{"training_images", rows}},
                          rows});
    }
  }
  return variants;
}

Json size_figures(const TrainedRun& run) {
  const ps::Scores<float> scores = run.classifier.scores(run.study.test);
  const auto& projected = run.classifier.projected;
  const Eigen::VectorXf epistemic =
      projected ? projected(run.study.test).epistemic : scores.epistemic;
  return {{"accuracy", accuracy(scores, run.study.test.labels)},
          {"mean_epistemic", epistemic.cast<double>().mean()}};
}

std::vector<Variant> regulariser_variants(const Study& study) {
  const Variant dappr = study.variant("dappr"), edl = study.variant("edl");
  Recipe bare = dappr.recipe;
  bare.lambda = ps::LambdaSchedule::constant(0);
  return {{"DAPPr with no regulariser", dappr.method, bare},
          {"DAPPr with EDL's KL term", with_penalty_of(dappr.method, edl.method), dappr.recipe},
          {"DAPPr with R", dappr.method, dappr.recipe},
          {"EDL with R", with_penalty_of(edl.method, dappr.method), edl.recipe}};
}

Json published_regularisers(const Study& /*study*/) {
  Json rows;
  for (const auto& [name, value] : {std::pair{"DAPPr with no regulariser", 49.60},
                                    {"DAPPr with EDL's KL term", 49.84},
                                    {"DAPPr with R", 55.95},
                                    {"EDL with R", 0.78}}) {
    rows.push_back({{"label", std::string(name) + ", published for CUB-200"}, {"accuracy", value}});
  }
  return rows;
}

}  // namespace

void add_sweeps(cli::Command reproduce) {
  const auto add = [&](const Experiment& experiment) {
    const auto options = std::make_shared<StudyOptions>(StudyOptions{.methods = {"dappr", "edl"}});
    cli::Command command = add_study(reproduce, experiment, options);
    add_set_option(command, *options);
    if (experiment.name == "data-size") add_method_option(command, *options);
  };
  add({.name = "lambda",
       .title = "The weight of DAPPr's penalty (Figure 2)",
       .variants = lambda_variants,
       .measure = Study::standard_figures,
       .plots = sweep_plots({.label = "lambda"})});
  add({.name = "data-size",
       .title = "Epistemic uncertainty against the amount of data (Figure 3)",
       .variants = size_variants,
       .measure = size_figures,
       .plots = sweep_plots({.label = "training_images"}),
       .decimals = 3});
  add({.name = "regulariser",
       .title = "DAPPr's and EDL's penalties, swapped (Table 6)",
       .variants = regulariser_variants,
       .measure = Study::standard_figures,
       .published = published_regularisers});
}

}  // namespace experiments
