// `possibility fit`: from a table to a measured, stored model.

#include <possibility/table/fitting.hpp>

#include "commands.hpp"
#include "console.hpp"
#include "fit_summary.hpp"
#include "input.hpp"
#include "networks.hpp"
#include "overwrite_guard.hpp"
#include "table_flags.hpp"

namespace cli::fit_command {

struct Options {
  std::string file;
  std::string out;
  std::string report;
  possibility::TableFitOptions fitting;
  ReadOptions reading;
  bool json = false;
};

void run(const Options& options) {
  check_apart({options.file}, {options.out, options.report});
  // A path that cannot be written is found before the work is done.
  for (const std::string& path : {options.out, options.report}) {
    if (path == "-")
      throw TableError(path, "standard output is for the summary; expected a file's name");
    if (!path.empty()) (void)possibility::io::AtomicFile(path);
  }
  possibility::TableFitOptions fitting = options.fitting;
  Input input(options.file);
  Reader reader(input.stream(), input.name(), options.reading, {{fitting.target}}, std::cerr);
  for (auto* list : {&fitting.ignore, &fitting.category, &fitting.number})
    *list = reader.listed_columns(*list);
  ProgressMeter meter;
  fitting.on_progress = [&meter](const possibility::TableProgress& progress) {
    if (meter.is_due())
      meter.update(join("Training model ", progress.model, " of ", progress.models), progress.done);
  };

  const possibility::TableFit result = fit(reader, fitting, train_table_network);
  meter.line("Trained " + counted(result.report.models_trained, "model"), 1);
  result.model.save(options.out);
  publish_fit(result.model.schema(), result.report, options.json, options.report);
}

}  // namespace cli::fit_command

void cli::add_fit(Command program) {
  const auto options = std::make_shared<fit_command::Options>();
  possibility::TableFitOptions& fitting = options->fitting;
  Command command =
      program.subcommand("fit", "Learn to predict one column of a table from the others");
  command.option("table", options->file, "A CSV file, or - for standard input")
      .value_name("FILE")
      .required();
  command.option("--target", fitting.target, "The column to predict")
      .value_name("COLUMN")
      .required();
  command.option("--out", options->out, "Where to save the model")
      .value_name("FILE")
      .required()
      .check([](const std::string& path) { return path.empty() ? "expected a file's name" : ""; });
  command.option("--report", options->report, "Also write an HTML report").value_name("FILE");
  command.flag("--json", options->json, "Print JSON");
  command.choice(
      "--task", task_names,
      [&](std::size_t k) { fitting.task = static_cast<possibility::TableTask>(k); },
      "By default it follows from the target's values");
  command.repeated("--ignore", fitting.ignore, "Leave a column out").value_name("COLUMN");
  command.repeated("--category", fitting.category, "Use a column as categories")
      .value_name("COLUMN");
  command.repeated("--number", fitting.number, "Use a column as numbers").value_name("COLUMN");
  command.option("--epochs", fitting.epochs, "By default it follows from the table's size")
      .at_least_one();
  command.option("--seed", fitting.seed, "For the weights and the choice of held-out rows");
  add_table_flags(command, options->reading);
  command.footer(
      "Examples:\n"
      "  possibility fit houses.csv --target price --out model.safetensors --report report.html\n"
      "  possibility fit iris.data --no-header --target 5 --out iris.safetensors\n"
      "  possibility fit survey.csv --target stars --task regression --out stars.safetensors");
  command.on_run([options] { fit_command::run(*options); });
}
