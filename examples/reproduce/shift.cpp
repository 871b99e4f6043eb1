// Table 4 of the DAPPr paper: can aleatoric uncertainty tell clean images from corrupted ones?

#include "commands.hpp"
#include "corruptions.hpp"
#include "study.hpp"

#include <set>

namespace experiments {
namespace {

/// Calls `visit(severity, images)` for each corruption at each severity.
template <class Visit>
void for_each_corrupted(const Study& study, const Visit& visit) {
  const std::filesystem::path& folder = study.options.corrupted;
  if (folder.empty()) {
    for (const Corruption kind : all_corruptions) {
      for (int severity = 1; severity <= severities; ++severity)
        visit(severity, corrupt(study.test, kind, severity));
    }
    return;
  }
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (name.ends_with(".npy") && name != "labels.npy" && !name.starts_with('.'))
      files.insert(entry.path());
  }
  if (files.empty()) throw ps::io::FileError(folder, "it holds no .npy file of corrupted images");
  for (const std::filesystem::path& file : files) {
    const Images all = read_images(file, study.test.shape);
    const Index rows = all.size() / severities;
    if (all.size() % severities != 0)
      throw ps::io::FileError(file, "it holds ", all.size(),
                              " images; expected five severities of equal size");
    for (int severity = 1; severity <= severities; ++severity) {
      visit(severity,
            study.scored({all.shape, all.pixels.middleRows((severity - 1) * rows, rows)}));
    }
  }
}

std::vector<Variant> shift_variants(const Study& study) {
  // A bad file should be found before the training, not after it.
  if (!study.options.corrupted.empty())
    for_each_corrupted(study, [](int /*severity*/, const Images& /*images*/) {});
  std::vector<Variant> variants = study.chosen_variants();
  for (Variant& variant : variants)
    variant.label +=
        study.options.corrupted.empty() ? ", generated corruptions" : ", corruptions from files";
  return variants;
}

std::string severity_name(int severity) { return report::join("severity_", severity); }

Json shift_figures(const TrainedRun& run) {
  const Eigen::VectorXf clean = run.classifier.scores(run.study.test).aleatoric;
  std::map<int, Statistic> by_severity;
  for_each_corrupted(run.study, [&](int severity, const Images& images) {
    by_severity[severity].values.push_back(
        ood_aupr(clean, run.classifier.scores(images).aleatoric));
  });
  Json figures;
  for (const auto& [severity, figure] : by_severity)
    figures["aupr"][severity_name(severity)] = figure.mean();
  return figures;
}

Json published_shift(const Study& /*study*/) {
  Json rows;
  for (const auto& [name, values] :
       {std::pair{"DAPPr", std::array{58.81, 65.20, 69.83, 74.29, 79.73}},
        {"EDL", {54.76, 59.01, 62.46, 65.87, 70.21}}}) {
    Json row{{"label", std::string(name) + ", published for CIFAR-10-C"}};
    for (int severity = 1; severity <= severities; ++severity)
      row["aupr"][severity_name(severity)] = values[severity - 1];
    rows.push_back(row);
  }
  return rows;
}

std::vector<report::Plot> shift_plots(const Json& results) {
  report::Plot plot("Clean against corrupted images", {.label = "severity"}, {.label = "AUPR"});
  for (const Json& result : results) {
    plot.line({1, 2, 3, 4, 5}, report::Values(result["aupr"].begin(), result["aupr"].end()),
              {result["label"].get<std::string>()});
  }
  return {plot};
}

}  // namespace

void add_shift(cli::Command reproduce) {
  const auto options = std::make_shared<StudyOptions>(StudyOptions{.methods = {"dappr", "edl"}});
  cli::Command command = add_study(reproduce,
                                   {"shift", "Detecting corrupted images (Table 4)", shift_variants,
                                    shift_figures, published_shift, shift_plots},
                                   options);
  add_set_option(command, *options);
  add_method_option(command, *options);
  command.option("--corrupted", options->corrupted, "Folder of .npy files laid out as CIFAR-10-C's")
      .existing_folder();
}

}  // namespace experiments
