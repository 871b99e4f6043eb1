// Trains the same small ConvNet with cross-entropy and with DAPPr, on eight of ten classes, and
// asks each how unsure it is about the other two.

#include <possibility/io/file.hpp>

#include "../report/page.hpp"
#include "commands.hpp"
#include "protocol.hpp"

#include <nlohmann/json.hpp>

namespace experiments {
namespace {

constexpr int known_classes = 8;

struct DemoOptions {
  DataFolder data;
  bool generated = false;
  int epochs = 6;
  std::string out = "results";
  bool json = false;
};

struct DemoData {
  std::string description;
  Images training;
  Images test;
};

DemoData demo_data(const DemoOptions& options) {
  try {
    if (!options.generated) {
      return {"Fashion-MNIST, trained without bags and ankle boots",
              options.data.labelled("fashion-mnist", Part::training),
              options.data.labelled("fashion-mnist", Part::test)};
    }
  } catch (const MissingData& missing) {
    std::cerr << "Using generated images: " << missing.what() << '\n';
  }
  return {"Generated strokes, trained without two of the ten classes", draw_strokes(10000, 1),
          draw_strokes(2000, 2)};
}

report::Plot histograms(const std::string& method, const ps::Scores<float>& known,
                        const ps::Scores<float>& unknown) {
  const auto values = [](const ps::Scores<float>& scores) {
    return report::Values(scores.epistemic.begin(), scores.epistemic.end());
  };
  const bool dirichlet = known.alpha.size() > 0;
  report::Plot plot(
      method,
      {.label = dirichlet ? "epistemic uncertainty, K / α₀" : "entropy of the softmax",
       .lower = 0,
       .upper = dirichlet ? 1 : std::log(known_classes)},
      {.label = "density of test images"});
  return plot.histogram(values(known), 40, {.label = "classes it has seen"})
      .histogram(values(unknown), 40, {.label = "classes it has not"});
}

void demo(const DemoOptions& options) {
  const DemoData data = demo_data(options);
  const std::vector<int> left_out{known_classes, known_classes + 1};
  const Partition partition = hold_out(with_classes(data.training, left_out, false), 0.1, 0);
  const Images known = with_classes(data.test, left_out, false),
               unknown = with_classes(data.test, left_out, true);
  const Recipe recipe = demo_recipe(known_classes, options.epochs);
  std::filesystem::create_directories(options.out);

  std::vector<std::vector<std::string>> table{
      {"method", "accuracy", "confidence AUPR", "OOD AUPR"}};
  nlohmann::ordered_json results;
  std::string panels;
  cli::ProgressMeter meter;
  for (const std::string name : {"cross-entropy", "dappr"}) {
    const Method& method = methods().at(name);
    const JobProgress place{meter, name, static_cast<double>(results.size()) / 2, 0.5};
    const ImageClassifier classifier{method,
                                     {train_network(method, recipe, partition, 0, place).network}};
    const ps::Scores<float> seen = classifier.scores(known), unseen = classifier.scores(unknown);
    const std::array figures{accuracy(seen, known.labels), confidence_aupr(seen, known.labels),
                             ood_aupr(seen.epistemic, unseen.epistemic)};
    panels += report::join("<g transform='translate(", 520 * results.size(), ")'>",
                           histograms(name, seen, unseen).svg(), "</g>");
    table.push_back({name, report::fixed(figures[0], 2), report::fixed(figures[1], 2),
                     report::fixed(figures[2], 2)});
    results.push_back({{"method", name},
                       {"accuracy", figures[0]},
                       {"confidence_aupr", figures[1]},
                       {"ood_aupr", {{"held_out", figures[2]}}}});
  }
  const auto picture = std::filesystem::path(options.out) / "demo.svg";
  ps::io::write_file(picture, "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 1040 370'>" +
                                  panels + "</svg>\n");

  if (options.json) {
    std::cout << nlohmann::ordered_json{{"data", data.description}, {"results", results}}.dump(2)
              << '\n';
    return;
  }
  const auto seen = static_cast<double>(known.labels.size());
  std::cout << '\n' << data.description << "; in percent, higher is better\n";
  std::cout << '\n' << report::markdown(table);
  std::cout << "\nConfidence AUPR: are its surest answers the right ones?\n"
            << "OOD AUPR: is it less sure of the classes that it has not seen? Chance is "
            << report::fixed(100 * seen / static_cast<double>(data.test.labels.size()), 0) << ".\n"
            << "Open " << picture.string() << " to see the two uncertainties.\n";
}

}  // namespace

void add_demo(cli::Command program) {
  const auto options = std::make_shared<DemoOptions>();
  cli::Command command =
      program.subcommand("demo", "Cross-entropy and DAPPr on classes that they have not seen");
  add_data_options(command, options->data);
  command.flag("--generated", options->generated, "Use generated images, not Fashion-MNIST");
  command.option("--epochs", options->epochs, "Epochs of each method").at_least_one();
  command.option("--out", options->out, "Folder to write demo.svg to");
  command.flag("--json", options->json, "Print JSON");
  command.on_run([options] { demo(*options); });
}

}  // namespace experiments
