// Table 1 of the DAPPr paper.

#include "classification.hpp"
#include "commands.hpp"
#include "figure.hpp"

#include <nlohmann/json.hpp>

namespace cli {
namespace {

struct MnistOptions {
  DataFolder data;
  std::vector<std::string> methods{"dappr"};
  int epochs = 100;
  int seeds = 5;
  std::vector<std::string> ood;
  std::string out;
  bool json = false;
};

using NamedImages = std::vector<std::pair<std::string, Images>>;

NamedImages unknown_sets(const MnistOptions& options) {
  NamedImages sets;
  const auto has = [&](const std::string& name) {
    return std::any_of(sets.begin(), sets.end(),
                       [&](const auto& set) { return set.first == name; });
  };
  for (const std::string& given : options.ood) {
    const std::size_t equals = given.find('=');
    const std::string name = given.substr(0, equals);
    if (equals == std::string::npos || name.empty() || has(name)) {
      throw CLI::ValidationError("--ood",
                                 "'" + given + "' is not NAME=IDX_FILE with a name of its own");
    }
    sets.emplace_back(name, read_images(given.substr(equals + 1)));
  }
  for (const auto& [name, folder] : {std::pair{"fashion", "fashion-mnist"}, {"kmnist", "kmnist"}}) {
    try {
      if (!has(name)) sets.emplace(sets.begin(), name, options.data.unlabelled(folder, "t10k"));
    } catch (const MissingData& missing) {
      std::cerr << "No OOD score for " << name << ": " << missing.what() << '\n';
    }
  }
  return sets;
}

void reproduce_mnist(const MnistOptions& options) {
  using Json = nlohmann::ordered_json;
  const Images training = options.data.labelled("mnist", "train"),
               test = options.data.labelled("mnist", "t10k");
  const NamedImages unknown = unknown_sets(options);
  if (!options.out.empty()) std::filesystem::create_directories(options.out);
  const Recipe recipe{
      nn::convnet(10),
      {.epochs = options.epochs, .batch_size = 64, .optimiser = nn::Adam{.learning_rate = 5e-4}},
      ps::LambdaSchedule::constant(1e-5)};

  std::vector<std::vector<std::string>> table{{"method", "accuracy", "confidence AUPR"}};
  for (const auto& set : unknown) table[0].push_back("OOD AUPR " + set.first);
  Json results = Json::array();
  ProgressMeter meter;
  for (const std::string& method : options.methods) {
    std::vector<Figure> figures(2 + unknown.size());
    const auto as_json = [&](const auto& pick) {
      Json json{{"method", method},
                {"accuracy", pick(figures[0])},
                {"confidence_aupr", pick(figures[1])},
                {"ood_aupr", Json::object()}};
      for (std::size_t i = 0; i < unknown.size(); ++i)
        json["ood_aupr"][unknown[i].first] = pick(figures[2 + i]);
      return json;
    };
    Json runs;
    for (int seed = 0; seed < options.seeds; ++seed) {
      const RunPlace place{meter, method + ", seed " + std::to_string(seed),
                           results.size() * options.seeds + seed,
                           options.methods.size() * options.seeds};
      const Classifier classifier = train_classifier(methods().at(method), recipe,
                                                     hold_out(training, 0.2, seed), seed, place);
      const ps::Scores<float> known = classifier.scores(test);
      figures[0].values.push_back(accuracy(known, test.labels));
      figures[1].values.push_back(confidence_aupr(known, test.labels));
      for (std::size_t i = 0; i < unknown.size(); ++i)
        figures[2 + i].values.push_back(ood_aupr(known, classifier.scores(unknown[i].second)));
      Json run = as_json([](const Figure& figure) { return figure.values.back(); });
      run["seed"] = seed;
      for (const nn::EpochRecord& epoch : classifier.history) {
        run["loss"].push_back(epoch.loss);
        run["validation_accuracy"].push_back(100 - epoch.validation);
      }
      runs.push_back(run);
    }
    results.push_back(as_json([](const Figure& figure) { return figure.mean(); }));
    results.back()["runs"] = runs;
    table.push_back({method});
    for (const Figure& figure : figures) table.back().push_back(figure.text());
  }

  const Json report{{"settings", {{"epochs", options.epochs}, {"seeds", options.seeds}}},
                    {"seconds", meter.seconds()},
                    {"results", results}};
  const std::string text = report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
  if (options.json) {
    std::cout << text;
  } else {
    const std::map<std::string, std::string> published{{"kmnist", "98.81 +- 0.2"},
                                                       {"fashion", "99.55 +- 0.1"}};
    table.push_back({"DAPPr paper (100 epochs)", "99.26 +- 0.1", "99.99"});
    for (const auto& set : unknown)
      table.back().push_back(published.contains(set.first) ? published.at(set.first) : "");
    std::cout << "MNIST; epochs: " << options.epochs << ", seeds: " << options.seeds
              << "; in percent\n";
    print_table(table);
  }
  if (!options.out.empty())
    ps::io::write_file(std::filesystem::path(options.out) / "mnist.json", text);
}

}  // namespace

void add_mnist(CLI::App& reproduce) {
  const auto options = std::make_shared<MnistOptions>();
  CLI::App& command =
      *reproduce.add_subcommand("mnist", "The DAPPr paper's ConvNet on MNIST (Table 1)");
  add_data_options(command, options->data);
  command.add_option("--method", options->methods, "One or several")
      ->delimiter(',')
      ->check(CLI::IsMember(methods()));
  command.add_option("--epochs", options->epochs, "Epochs of each run")->check(at_least_one());
  command.add_option("--seeds", options->seeds, "Runs of each method")->check(at_least_one());
  command.add_option("--ood", options->ood, "Another set of unknown 28 x 28 images")
      ->type_name("NAME=IDX_FILE");
  command.add_option("--out", options->out, "Folder to write mnist.json to");
  command.add_flag("--json", options->json, "Print JSON");
  command.footer(
      "Example: possibility reproduce mnist --data data --download --epochs 10 --seeds 1");
  command.callback([options] { reproduce_mnist(*options); });
}

}  // namespace cli
