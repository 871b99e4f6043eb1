// Tables 1 to 3 of the DAPPr paper, with Figure 4's histograms.

#include "commands.hpp"
#include "study.hpp"

namespace experiments {
namespace {

/// Each row is accuracy, confidence and then the OOD sets, as far as the paper's figures are known.
Json published_rows(const Study& study) {
  using Rows = std::vector<std::pair<const char*, std::vector<double>>>;
  static const std::map<std::pair<std::string, double>, Rows> tables{
      {{"mnist", 1},
       {{"DAPPr", {99.26, 99.99, 98.81, 99.55}},
        {"MC Dropout", {99.26, 99.98, 94.00, 96.56}},
        {"DUQ", {98.65, 99.97, 98.52, 97.92}},
        {"KL-PN", {99.01, 99.92, 93.39, 98.16}},
        {"RKL-PN", {99.21, 99.67, 53.76, 72.18}},
        {"PostNet", {99.34, 99.98, 94.59, 97.24}},
        {"EDL", {98.22, 99.99, 96.31, 98.08}},
        {"I-EDL", {99.21, 99.98, 98.33, 98.86}},
        {"R-EDL", {99.33, 99.99, 98.69, 99.29}},
        {"F-EDL", {99.30, 99.93, 98.74, 99.31}}}},
      {{"cifar10", 1},
       {{"DAPPr", {92.00, 99.23, 89.39}},
        {"EDL", {83.55, 97.86, 84.18}},
        {"R-EDL", {90.09, 98.98, 87.73}}}},
      {{"cifar10", 0.1},
       {{"DAPPr", {86.37, 97.69, 84.32}},
        {"EDL", {79.09, 95.36, 80.09}},
        {"R-EDL", {85.35, 94.35, 69.53}}}},
      {{"cifar10", 0.01},
       {{"DAPPr", {68.81, 87.01, 71.77}},
        {"EDL", {42.62, 82.63, 66.86}},
        {"R-EDL", {63.36, 78.34, 64.20}}}},
      {{"cifar100", 1}, {{"DAPPr", {70.85}}}}};
  Json rows = Json::array();
  const auto table = tables.find({study.options.set, study.options.imbalance});
  if (table == tables.end()) return rows;
  for (const auto& [name, values] : table->second) {
    Json row{{"label", std::string(name) + ", published"}, {"accuracy", values[0]}};
    if (values.size() > 1) row["confidence_aupr"] = values[1];
    for (std::size_t i = 2; i < values.size(); ++i)
      row["ood_aupr"][study.protocol.unknown[i - 2].first] = values[i];
    rows.push_back(row);
  }
  if (study.options.set == "mnist")
    rows[0]["deviation"] = {{"accuracy", 0.1}, {"ood_aupr", {{"kmnist", 0.2}, {"fashion", 0.1}}}};
  return rows;
}

/// A Dirichlet head's first seed also keeps a sample of its total evidence on each set.
Json measure_with_evidence(const TrainedRun& run) {
  const auto keep = [&](const std::string& name, const Images& images) {
    const Eigen::VectorXf totals =
        run.classifier.scores(sample(images, 1000)).alpha.rowwise().sum();
    for (const float total : totals)
      run.details["total_evidence"][name].push_back(std::round(total * 100.0) / 100);
  };
  if (run.seed == 0 && (run.variant.method.prior > 0 || run.classifier.projected)) {
    keep("in distribution", run.study.test);
    for (const auto& [name, images] : run.study.unknown) keep(name, images);
  }
  return Study::standard_figures(run);
}

std::vector<report::Plot> evidence_histograms(const Json& results) {
  std::vector<report::Plot> plots;
  for (const Json& result : results) {
    const Json sets = result["runs"][0].value("total_evidence", Json::object());
    if (sets.empty()) continue;
    double least = std::numeric_limits<double>::infinity(), most = 0;
    for (const Json& totals : sets) {
      for (const double total : totals)
        least = std::min(least, total), most = std::max(most, total);
    }
    report::Plot& plot =
        plots.emplace_back("Total evidence of " + result["label"].get<std::string>() + ", seed 0",
                           report::Axis{.label = "α₀, scaled to [0, 1]", .lower = 0, .upper = 1},
                           report::Axis{.label = "density"});
    for (const auto& set : sets.items()) {
      report::Values scaled;
      for (const double total : set.value()) scaled.push_back((total - least) / (most - least));
      plot.histogram(scaled, 40, {set.key()});
    }
  }
  return plots;
}

}  // namespace

void add_tables(cli::Command reproduce) {
  for (const auto& [set, title] : {std::pair{"mnist", "The ConvNet on MNIST (Table 1)"},
                                   {"cifar10", "VGG16 on CIFAR-10 (Tables 2 and 3)"},
                                   {"cifar100", "ResNet-18 on CIFAR-100 (Table 2)"}}) {
    const auto options = std::make_shared<StudyOptions>(StudyOptions{.set = set});
    cli::Command command = add_study(reproduce,
                                     {set, title, &Study::chosen_variants, measure_with_evidence,
                                      published_rows, evidence_histograms},
                                     options);
    add_method_option(command, *options);
    command
        .option("--imbalance", options->imbalance, "The last class's share of its training images")
        .between(1e-4, 1.0);
    command.footer(
        report::join("Example: possibility reproduce ", set, " --data data --epochs 10 --seeds 1"));
  }
}

}  // namespace experiments
