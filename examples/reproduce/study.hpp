#pragma once

// The runner that the paper's experiments share. An experiment says what to train and what to
// measure; the runner owns the data, seeds, checkpoints, progress, averages and output.

#include "../cli/findings.hpp"
#include "decisions.hpp"
#include "protocol.hpp"
#include "saved_work.hpp"
#include "statistic.hpp"

namespace experiments {

struct StudyOptions {
  std::string set = "mnist";
  std::vector<std::string> methods{"dappr"};
  DataFolder data{};
  cli::Destination destination{"results"};
  std::optional<int> epochs{};  ///< by default, each recipe's own
  int seeds = 5;
  int members = 10;
  double imbalance = 1;
  bool quick = false;
  std::vector<std::string> ood{};
  std::filesystem::path corrupted{};
  std::vector<int> held_out_classes{};  ///< left out of training, and scored as unknown
};

/// One row of results: a method with its settings, run once for each seed.
struct Variant {
  std::string label;
  Method method;
  Recipe recipe;
  Json settings = Json::object();  ///< what sets it apart, for the JSON
  Index training_rows = 0;  ///< 0 for all; a variant that wants more than there are is left out
};

class Study;

/// One variant, trained with one seed and ready to be measured.
struct TrainedRun {
  const Study& study;
  const Variant& variant;
  const ImageClassifier& classifier;
  const Partition& data;
  std::uint64_t seed;
  Json& details;  ///< for what is not averaged over the seeds
};

struct Experiment {
  std::string name;
  std::string title;
  std::function<std::vector<Variant>(const Study&)> variants;
  /// Numbers, which may be nested.
  std::function<Json(const TrainedRun&)> measure;
  /// Rows in the shape of the results, each with a "label".
  std::function<Json(const Study&)> published = [](const Study&) { return Json::array(); };
  std::function<std::vector<report::Plot>(const Json& results)> plots = [](const Json&) {
    return std::vector<report::Plot>{};
  };
  int decimals = 2;
  Index extra_epochs = 0;  ///< the training that `measure` does, for the estimate of the time
};

class Study {
 public:
  const StudyOptions options;
  const Protocol& protocol = protocols().at(options.set);
  Images training = long_tailed(classes(Part::training, true));
  const Images test = scored(classes(Part::test, true));
  const std::vector<std::pair<std::string, Images>> unknown = unknown_sets();

  explicit Study(StudyOptions given) : options(std::move(given)) {}

  [[nodiscard]] Variant variant(const std::string& name) const {
    const Method& method = methods().at(name);
    if (method.inference == Method::Inference::projected)
      return {name, method, protocol.fast_recipe(protocol.layers, options.epochs)};
    return {name, method, protocol.recipe(method, options.epochs.value_or(100))};
  }

  [[nodiscard]] std::vector<Variant> chosen_variants() const {
    std::vector<Variant> variants;
    for (const std::string& name : options.methods) variants.push_back(variant(name));
    return variants;
  }

  /// The images of a test set that this run scores.
  [[nodiscard]] Images scored(Images images) const {
    // A quick run scores far fewer images than it trains on, but enough for a stable figure.
    constexpr Index least = 1000, trained_per_scored = 200;
    const Index count = options.quick ? std::max(least, protocol.quick_samples / trained_per_scored)
                                      : images.size();
    return sample(std::move(images), count);
  }

  /// Accuracy, confidence and OOD detection: the columns of the paper's tables. Under `decisions`
  /// come those that bear on thresholds.
  static Json standard_figures(const TrainedRun& run) {
    const Eigen::VectorXi& labels = run.study.test.labels;
    const ps::Scores<float> known = run.classifier.scores(run.study.test);
    Json figures{{"accuracy", accuracy(known, labels)},
                 {"confidence_aupr", confidence_aupr(known, labels)}};
    Json decisions = decision_figures(known, labels, run.details);
    for (const auto& [name, set] : run.study.unknown) {
      const Detection detection(known.epistemic, run.classifier.scores(set).epistemic);
      figures["ood_aupr"][name] = detection.aupr();
      decisions["fpr_at_95"][name] = detection.fpr_at_95();
      decisions["fpr_at_95_known_positive"][name] = detection.fpr_at_95_known_positive();
    }
    figures["decisions"] = decisions;
    return figures;
  }

 private:
  [[nodiscard]] Images classes(Part part, bool known) const {
    Images images = options.data.labelled(protocol.folder, part);
    if (options.held_out_classes.empty()) return images;
    images = with_classes(images, options.held_out_classes, !known);
    if (images.size() > 0) return images;
    throw cli::UsageError(
        "--held-out", known ? "it leaves no class to learn" : "no test image is of these classes");
  }

  /// Class j of K keeps the fraction imbalance^(j / (K - 1)) of its images.
  [[nodiscard]] Images long_tailed(Images images) const {
    if (options.imbalance == 1) return images;
    const int last = std::max(1, images.labels.maxCoeff());
    std::vector<Index> left, rows;
    for (int j = 0; j <= last; ++j) {
      const auto count = static_cast<double>((images.labels.array() == j).count());
      left.push_back(
          static_cast<Index>(count * std::pow(options.imbalance, static_cast<double>(j) / last)));
    }
    for (Index i = 0; i < images.size(); ++i) {
      if (left[images.labels[i]]-- > 0) rows.push_back(i);
    }
    return subset(images, rows);
  }

  [[nodiscard]] std::vector<std::pair<std::string, Images>> unknown_sets() const {
    std::vector<std::pair<std::string, Images>> sets;
    if (!options.held_out_classes.empty())
      sets.emplace_back("held_out", scored(classes(Part::test, false)));
    const auto has = [&](const std::string& name) {
      return std::any_of(sets.begin(), sets.end(),
                         [&](const auto& set) { return set.first == name; });
    };
    for (const std::string& given : options.ood) {
      const std::size_t equals = given.find('=');
      const std::string name = given.substr(0, equals);
      const bool is_text = Json(name).dump(-1, ' ', false, Json::error_handler_t::ignore) ==
                           Json(name).dump(-1, ' ', false, Json::error_handler_t::replace);
      if (equals == std::string::npos || name.empty() || has(name) || !is_text) {
        throw cli::UsageError("--ood", "'" + given + "' is not NAME=FILE with a name of its own");
      }
      sets.emplace_back(name, scored(read_images(given.substr(equals + 1), test.shape)));
    }
    for (auto set = protocol.unknown.rbegin(); set != protocol.unknown.rend(); ++set) {
      try {
        if (!has(set->first))
          sets.emplace(sets.begin(), set->first,
                       scored(options.data.unlabelled(set->second, Part::test)));
      } catch (const MissingData& missing) {
        std::cerr << "No OOD score for " << set->first << ": " << missing.what() << '\n';
      }
    }
    return sets;
  }
};

/// Runs an experiment and publishes its results.
void run_study(const Experiment& experiment, const StudyOptions& options);

/// Adds an experiment as a command with the flags that all share, and returns it for more.
cli::Command add_study(cli::Command reproduce, const Experiment& experiment,
                       const std::shared_ptr<StudyOptions>& options);

inline void add_set_option(cli::Command command, StudyOptions& options) {
  command.option("--set", options.set, "The data set, with its network and settings")
      .one_of(cli::names_in(protocols()));
}

inline void add_method_option(cli::Command command, StudyOptions& options) {
  command.option("--method", options.methods, "One or several")
      .comma_separated()
      .one_of(cli::names_in(methods()));
  command.option("--members", options.members, "Networks in an ensemble").at_least_one();
}

}  // namespace experiments
