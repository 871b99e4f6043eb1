// `possibility fit`: from a table to a measured, stored model.

#include "table/flags.hpp"
#include "table/streams.hpp"
#include "table/summary.hpp"

namespace cli::table::fit {

inline constexpr std::array<std::string_view, 2> task_names{"classification", "regression"};

struct Options {
  std::string file;
  std::string out;
  std::string report;
  Choices choices;
  ReadOptions reading;
  std::optional<Index> epochs;
  std::uint64_t seed = 0;
  bool json = false;
};

struct Fitted {
  Schema schema;
  Model model;
  std::size_t rows;
};

/// Measures a model for each fold, and makes the one to keep.
class Fitter {
 public:
  Trial trial;
  Trial baseline;

  Fitter(const Options& options, const TrainingTable& table)
      : options_(options), table_(table), folds_(make_folds(table, options.seed)) {
    for (const Fold& fold : folds_)
      baseline.add(baseline_answers(table, fold), table, fold.held_out);
  }

  Fitted fit() {
    const std::optional<Schema> timeless = without_trends(table_);
    const bool refit = table_.answers.size() < large_table;
    fits_ = folds_.size() * (timeless ? 2 : 1) + (refit ? 1 : 0);
    const Schema* outline = &table_.outline;
    Fitted fitted = measure(*outline, trial);
    if (timeless) {
      Trial other;
      Fitted simpler = measure(*timeless, other);
      if (!clearly_better(trial, other)) {
        outline = &*timeless;
        fitted = std::move(simpler);
        trial = std::move(other);
      }
    }
    if (refit) fitted = fit_rows(*outline, all_rows(table_.block));
    meter_.line("Trained " + counted(fits_, "model"), 1);
    return fitted;
  }

 private:
  /// Returns the last fold's model.
  Fitted measure(const Schema& outline, Trial& results) {
    Fitted fitted{};
    for (const Fold& fold : folds_) {
      fitted = fit_rows(outline, fold.training);
      const Encoded rows = encode_rows(Encoder(fitted.schema), table_.block, fold.held_out);
      results.add(Predictor(fitted.schema, fitted.model).answer(rows), table_, fold.held_out);
    }
    return fitted;
  }

  /// Both the encoding and the network learn from `rows` alone.
  Fitted fit_rows(const Schema& outline, const Selection& rows) {
    const std::size_t done = started_++;
    const std::string stage = join("Training model ", started_, " of ", fits_);
    const auto on_step = [this, done, stage](const possibility::nn::Progress& progress) {
      const double part = static_cast<double>(progress.step) / static_cast<double>(progress.steps);
      meter_.update(stage, (static_cast<double>(done) + part) / static_cast<double>(fits_));
    };
    const Schema schema = learn_encoding(outline, table_.block, rows);
    const Matrix inputs = encode_rows(Encoder(schema), table_.block, rows).inputs;
    Eigen::VectorXd targets(inputs.rows());
    for (Index i = 0; i < targets.size(); ++i) targets[i] = table_.answers[rows[i]];
    if (schema.classifies()) {
      possibility::Classifier model(
          {.epochs = options_.epochs, .seed = options_.seed, .on_step = on_step});
      model.fit(inputs, Eigen::VectorXi(targets.cast<int>()));
      return {schema, std::move(model), rows.size()};
    }
    possibility::Regressor model(
        {.epochs = options_.epochs, .seed = options_.seed, .on_step = on_step});
    model.fit(inputs, targets);
    return {schema, std::move(model), rows.size()};
  }

  const Options& options_;
  const TrainingTable& table_;
  std::vector<Fold> folds_;
  ProgressMeter meter_;
  std::size_t fits_ = 0;
  std::size_t started_ = 0;
};

void run(const Options& options) {
  check_apart({options.file}, {options.out, options.report});
  // A path that cannot be written is found before the work is done.
  for (const std::string& path : {options.out, options.report}) {
    if (path == "-")
      throw Error(path, "standard output is for the summary; expected a file's name");
    if (!path.empty()) (void)possibility::io::AtomicFile(path);
  }
  Input input(options.file);
  Reader reader(input.stream(), input.name(), options.reading, {{options.choices.target}},
                std::cerr);
  const TrainingTable table(reader, options.choices);

  Fitter fitter(options, table);
  const Fitted fitted = fitter.fit();
  const Trial& trial = fitter.trial;
  const Schema& schema = fitted.schema;
  std::visit(
      [&](const auto& model) { possibility::save_model(options.out, model, schema_text(schema)); },
      fitted.model);

  Findings findings("fit", "Predicting " + printable(schema.columns[table.target].name),
                    {.out = "", .json = options.json});
  Json json{{"task", task_names[schema.classifies() ? 0 : 1]},
            {"target", schema.columns[table.target].name},
            {"rows", table.answers.size()},
            {"rows_in_model", fitted.rows}};
  json["columns"] = describe_columns(findings, table, schema);
  json["held_out"] = describe_quality(findings, table, fitted.rows, trial, fitter.baseline);
  if (schema.classifies()) json["held_out"]["classes"] = describe_classes(findings, schema, trial);
  findings.publish(json);
  if (options.report.empty()) return;
  findings.page().plots({schema.classifies() ? reliability_plot(trial) : agreement_plot(trial)});
  possibility::io::write_file(options.report, findings.page().html());
}

}  // namespace cli::table::fit

void cli::add_fit(CLI::App& program) {
  const auto options = std::make_shared<table::fit::Options>();
  table::Choices& choices = options->choices;
  CLI::App& command =
      *program.add_subcommand("fit", "Learn to predict one column of a table from the others");
  command.add_option("table", options->file, "A CSV file, or - for standard input")
      ->type_name("FILE")
      ->required();
  command.add_option("--target", choices.target, "The column to predict")
      ->type_name("COLUMN")
      ->required();
  command.add_option("--out", options->out, "Where to save the model")
      ->type_name("FILE")
      ->required()
      ->check([](const std::string& path) { return path.empty() ? "expected a file's name" : ""; });
  command.add_option("--report", options->report, "Also write an HTML report")->type_name("FILE");
  command.add_flag("--json", options->json, "Print JSON");
  table::add_choice(
      command, "--task", table::fit::task_names,
      [&](std::size_t k) { choices.task = static_cast<table::Task>(k); },
      "By default it follows from the target's values");
  table::add_list(command, "--ignore", choices.ignore, "COLUMN", "Leave a column out");
  table::add_list(command, "--category", choices.categories, "COLUMN",
                  "Use a column as categories");
  table::add_list(command, "--number", choices.numbers, "COLUMN", "Use a column as numbers");
  command.add_option("--epochs", options->epochs, "By default it follows from the table's size")
      ->check(at_least_one());
  command.add_option("--seed", options->seed, "For the weights and the choice of held-out rows");
  table::add_table_flags(command, options->reading);
  command.footer(
      "Examples:\n"
      "  possibility fit houses.csv --target price --out model.safetensors --report report.html\n"
      "  possibility fit iris.data --no-header --target 5 --out iris.safetensors\n"
      "  possibility fit survey.csv --target stars --task regression --out stars.safetensors");
  command.callback([options] { table::fit::run(*options); });
}
