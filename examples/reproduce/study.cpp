#include "study.hpp"

#include <zlib.h>

namespace experiments {
namespace {

/// Trains and measures each variant with each seed, or finds that done already.
class Runner {
 public:
  Runner(const Experiment& experiment, const StudyOptions& options)
      : experiment_(experiment), study_(options), variants_(experiment.variants(study_)) {
    if (options.quick) study_.training = sample(study_.training, quick_images());
    const auto rows = [&](const Variant& variant) {
      return std::ssize(nn::split(study_.training.size(), variant.recipe.held_out, 0).training);
    };
    std::erase_if(variants_,
                  [&](const Variant& variant) { return variant.training_rows > rows(variant); });
    if (variants_.empty())
      throw std::runtime_error("there are too few training images for this experiment");
    for (Variant& variant : variants_) {
      if (variant.training_rows == 0) variant.training_rows = rows(variant);
      if (epochs(variant) != epochs(variants_.front()))
        variant.label += report::join(", ", epochs(variant), " epochs");
    }
  }

  [[nodiscard]] const Study& study() const { return study_; }

  /// Everything that decides the results. Data are known by a checksum, not by where they lie.
  [[nodiscard]] Json settings() const {
    const StudyOptions& o = study_.options;
    const auto checksum = [](const Images& images) {
      const auto* labels = reinterpret_cast<const Bytef*>(images.labels.data());
      const uLong pixels = crc32_z(0, images.pixels.data(), images.pixels.size());
      return images.labels.size() == 0
                 ? pixels
                 : crc32_z(pixels, labels, images.labels.size() * sizeof(int));
    };
    Json json{{"set", o.set},
              {"epochs", epochs(variants_.front())},
              {"seeds", o.seeds},
              {"members", o.members},
              {"imbalance", o.imbalance},
              {"quick", o.quick},
              {"training_images", study_.training.size()}};
    for (const Variant& variant : variants_) json["rows"].push_back(variant.label);
    json["data_crc32"] = {{"training", checksum(study_.training)}, {"test", checksum(study_.test)}};
    for (const auto& set : study_.unknown)
      json["data_crc32"]["ood"][set.first] = checksum(set.second);
    if (!o.corrupted.empty()) json["corrupted"] = o.corrupted.string();
    return json;
  }

  /// For each variant, the means over its seeds, their spread, and each seed's run.
  Json run(const SavedWork& saved) {
    std::map<std::string, std::optional<Json>> finished;
    for_each_run([&](const Variant& variant, int /*seed*/, const std::string& name) {
      finished[name] = saved.load(name);
      if (finished[name]) upgrade(*finished[name]);
      total_ += finished[name] ? 0 : samples(variant);
    });
    std::cerr << "Expected time: "
              << cli::duration_text(
                     total_ * seconds_per_sample(variants_.front().recipe.layers, study_.test))
              << ". If it is stopped, the same command continues it.\n";
    meter_ = {};
    std::map<const Variant*, Json> runs;
    for_each_run([&](const Variant& variant, int seed, const std::string& name) {
      if (!finished[name])
        saved.save(name, finished[name].emplace(run_one(variant, seed, name, saved)));
      runs[&variant].push_back(*finished[name]);
      for (Index member = 0; member < members(variant); ++member)
        remove(saved.checkpoint(report::join(name, '-', member)));
    });
    Json results;
    for (const Variant& variant : variants_) results.push_back(summarise(variant, runs[&variant]));
    return results;
  }

 private:
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    for (std::size_t i = 0; i < variants_.size(); ++i) {
      for (int seed = 0; seed < study_.options.seeds; ++seed)
        visit(variants_[i], seed, report::join(i, '-', seed));
    }
  }

  /// In a run that release 0.3.0 saved, `fpr_at_95` took known images as the positives.
  static void upgrade(Json& run) {
    if (!run.contains(Json::json_pointer("/figures/decisions/fpr_at_95"))) return;
    Json& decisions = run["figures"]["decisions"];
    if (decisions.contains("fpr_at_95_known_positive")) return;
    const Json rates = decisions["fpr_at_95"];
    decisions.erase("fpr_at_95");
    decisions["fpr_at_95_known_positive"] = rates;
  }

  static Index epochs(const Variant& variant) { return variant.recipe.training.epochs; }

  [[nodiscard]] Index members(const Variant& variant) const {
    return variant.method.inference == Method::Inference::ensemble ? study_.options.members : 1;
  }

  [[nodiscard]] double samples(const Variant& variant) const {
    return static_cast<double>(variant.training_rows *
                               (members(variant) * epochs(variant) + experiment_.extra_epochs));
  }

  /// The most training images that keep the whole experiment within the quick budget.
  [[nodiscard]] Index quick_images() const {
    const auto cost = [&](Index images) {
      double total = 0;
      for (Variant variant : variants_) {
        if (variant.training_rows == 0) variant.training_rows = images;
        if (variant.training_rows <= images) total += samples(variant) * study_.options.seeds;
      }
      return total;
    };
    constexpr Index step = 100;
    Index images = step;
    while (images < study_.training.size() &&
           cost(images + step) <= static_cast<double>(study_.protocol.quick_samples))
      images += step;
    return images;
  }

  Json run_one(const Variant& variant, int seed, const std::string& name, const SavedWork& saved) {
    const cli::ProgressMeter clock;
    Partition data = hold_out(study_.training, variant.recipe.held_out, seed);
    data.training = sample(std::move(data.training), variant.training_rows, seed);
    ImageClassifier classifier{variant.method};
    Json run{{"seed", seed}, {"figures", nullptr}};
    const double share = static_cast<double>(variant.training_rows * epochs(variant)) / total_;
    for (Index member = 0; member < members(variant); ++member) {
      const std::string label =
          report::join(variant.label, ", seed ", seed,
                       members(variant) > 1 ? report::join(", member ", member) : "");
      const JobProgress place{meter_, label, done_ / total_ + static_cast<double>(member) * share,
                              share};
      TrainedNetwork trained =
          train_network(variant.method, variant.recipe, data, member * study_.options.seeds + seed,
                        place, saved.checkpoint(report::join(name, '-', member)));
      classifier.networks.push_back(std::move(trained.network));
      for (const nn::EpochRecord& epoch : trained.history) {
        run["curves"][member]["loss"].push_back(epoch.loss);
        run["curves"][member]["validation_accuracy"].push_back(100 - epoch.validation);
      }
    }
    if (variant.method.inference == Method::Inference::projected)
      classifier.projected = project(classifier.networks.front(), data);
    Json details = Json::object();
    run["figures"] = experiment_.measure(
        {study_, variant, classifier, data, static_cast<std::uint64_t>(seed), details});
    run.update(details);
    run["seconds"] = clock.seconds();
    done_ += samples(variant);
    return run;
  }

  static Json summarise(const Variant& variant, const Json& runs) {
    Json result{{"method", variant.method.name}, {"label", variant.label}},
        spread = runs[0].at("figures");
    result.update(variant.settings);
    result.update(spread);  // Gives both the figures' shape.
    const Json places = runs[0].at("figures").flatten();
    for (const auto& place : places.items()) {
      const Json::json_pointer pointer(place.key());
      Statistic figure;
      for (const Json& run : runs) figure.values.push_back(run.at("figures").at(pointer));
      result[pointer] = figure.mean();
      spread[pointer] = figure.deviation();
    }
    if (runs.size() > 1) result["deviation"] = spread;
    result["runs"] = runs;
    return result;
  }

  const Experiment& experiment_;
  Study study_;
  std::vector<Variant> variants_;
  cli::ProgressMeter meter_;
  double total_ = 0;  ///< the samples that this call will train on
  double done_ = 0;
};

/// Our rows and then the published ones, with a column for each number in `figures`.
report::Table tabulate(const Json& results, const Json& published, const Json& figures,
                       int decimals) {
  const Json places = figures.flatten();
  report::Table table{{"method"}};
  for (const auto& place : places.items()) {
    Json::json_pointer pointer(place.key());
    std::string heading;
    for (; !pointer.empty() && pointer.to_string() != "/decisions"; pointer.pop_back())
      heading.insert(0, pointer.back() + (heading.empty() ? "" : " "));
    table[0].push_back(heading);
  }
  for (const Json* rows : {&results, &published}) {
    for (const Json& row : *rows) {
      table.push_back({row["label"].get<std::string>()});
      for (const auto& place : places.items()) {
        const Json::json_pointer mean(place.key()), deviation("/deviation" + place.key());
        table.back().push_back(
            (row.contains(mean) ? report::fixed(row[mean], decimals) : "") +
            (row.contains(deviation) ? " +- " + report::fixed(row[deviation], decimals) : ""));
      }
    }
  }
  return table;
}

report::Plot learning_curves(const Json& results) {
  report::Plot plot("Validation accuracy, seed 0", {.label = "epoch"}, {.label = "percent"});
  for (const Json& result : results) {
    const report::Values accuracy = result["runs"][0]["curves"][0]["validation_accuracy"];
    report::Values epochs(accuracy.size());
    std::iota(epochs.begin(), epochs.end(), 1);
    plot.line(epochs, accuracy, {result["label"].get<std::string>()});
  }
  return plot;
}

}  // namespace

void run_study(const Experiment& experiment, const StudyOptions& options) {
  Runner runner(experiment, options);
  cli::Findings findings(experiment.name, experiment.title, options.destination);
  const Json settings = runner.settings();
  SavedWork saved(
      std::filesystem::path(options.destination.out) / (experiment.name + ".unfinished"), settings);
  const Json results = runner.run(saved), published = experiment.published(runner.study());
  Json figures = results[0]["runs"][0]["figures"];
  const Json decisions = figures.value("decisions", Json());
  figures.erase("decisions");
  findings.table(
      "Results",
      report::join("Set: ", options.set, options.quick ? ", a small sample of it" : "",
                   "; epochs: ", settings["epochs"], "; seeds: ", options.seeds,
                   ". Mean +- standard deviation; accuracy and AUPR in percent.",
                   published.empty()
                       ? ""
                       : " Published rows are cited, not run, and had the paper's full budget."),
      tabulate(results, published, figures, experiment.decimals));
  if (!decisions.is_null()) {
    findings.table(
        "Decisions",
        "Lower is better, and all but nll and brier are in percent. As in OpenOOD, fpr_at_95 takes "
        "unknown images as the positives: it is the share of known ones that are flagged where 95% "
        "of unknown ones are. With known images as the positives, it is the share of unknown ones "
        "that pass where 95% of known ones do.",
        tabulate(results, Json::array(), {{"decisions", decisions}}, 3));
  }
  std::vector<report::Plot> plots = experiment.plots(results);
  add_decision_plots(results, plots);
  plots.push_back(learning_curves(results));
  findings.page().plots(plots);
  findings.publish({{"settings", settings}, {"results", results}, {"published", published}});
  if (std::cout.flush()) saved.discard();
}

cli::Command add_study(cli::Command reproduce, const Experiment& experiment,
                       const std::shared_ptr<StudyOptions>& options) {
  cli::Command command = reproduce.subcommand(experiment.name, experiment.title);
  add_data_options(command, options->data);
  command
      .option("--epochs", options->epochs,
              "Epochs of each run, if not its recipe's own: the paper's is 100")
      .at_least_one();
  const cli::Flag seeds =
      command.option("--seeds", options->seeds, "Runs of each row").at_least_one();
  command.flag("--quick", options->quick, "About a minute: a sample of the data, 6 epochs, 1 seed");
  command.option("--ood", options->ood, "Another set of unknown images, as IDX or .npy")
      .value_name("NAME=FILE");
  options->destination.add_flags(command);
  command.on_run([experiment, options, seeds] {
    if (options->quick && !options->epochs) options->epochs = 6;
    if (options->quick && !seeds.given()) options->seeds = 1;
    run_study(experiment, *options);
  });
  return command;
}

}  // namespace experiments
