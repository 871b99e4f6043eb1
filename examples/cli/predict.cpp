// `possibility predict`: a stored model's answers for a table, a block of rows at a time.

#include <possibility/table/predictor.hpp>

#include "commands.hpp"
#include "expected_table.hpp"
#include "input.hpp"
#include "networks.hpp"
#include "results.hpp"

namespace cli::predict_command {

struct Options {
  std::string model;
  std::string file;
  ResultOptions results;
  ReadOptions reading;
};

std::vector<std::string> header(const Schema& schema, bool probabilities) {
  std::vector<std::string> names{"prediction", "lower",   "upper", "aleatoric",
                                 "epistemic",  "abstain", "reason"};
  if (!schema.classifies()) return names;
  names[1] = "probability";
  names.erase(names.begin() + 2);
  for (std::size_t k = 0; probabilities && k < schema.classes.size(); ++k) {
    names.push_back("probability_" + schema.classes[k]);
  }
  return names;
}

/// Enough to resolve a millionth of the target's spread, however large its offset.
int target_digits(const Schema& schema) {
  if (schema.classifies()) return 0;
  const double offset = std::log10(1 + std::abs(schema.target_mean) / schema.target_deviation);
  constexpr double least = 7, most = std::numeric_limits<double>::max_digits10;
  return static_cast<int>(std::min(least + offset, most));
}

void write_answers(const Schema& schema, const Options& options,
                   const possibility::TablePredictor::Answered& block, Results& results) {
  const int digits = target_digits(schema);
  for (std::size_t i = 0; i < block.rows.size(); ++i) {
    const possibility::TableAnswer& answer = block.answers[i];
    CsvWriter& csv = results.row(block.rows[i]);
    if (schema.classifies()) {
      csv.text(answer.label).number(answer.probability);
    } else {
      csv.number(answer.value, digits).number(answer.lower, digits).number(answer.upper, digits);
    }
    csv.number(answer.aleatoric).number(answer.epistemic);
    csv.text(answer.abstain ? "1" : "0").text(answer.reason);
    if (options.results.probabilities) {
      for (const double probability : answer.probabilities) csv.number(probability);
    }
    csv.end_row();
  }
  results.flush();
}

void run(Options options) {
  check_apart({options.model, options.file}, {output_file(options.results)});
  const possibility::TableModel model = load_table_model(options.model);
  const Schema& schema = model.schema();
  if (options.results.probabilities && !schema.classifies()) {
    throw TableError("--probabilities", "this model predicts a number, and has no classes");
  }
  std::optional<bool>& has_header = options.reading.dialect.header;
  if (!schema.header && !has_header) has_header = false;

  Input input(options.file);
  Reader reader(input.stream(), input.name(), options.reading, expected_table(schema), std::cerr);
  possibility::TablePredictor predictor(model, reader);
  Results results(options.results);
  results.keep(reader);
  results.header(header(schema, options.results.probabilities));

  std::size_t rows = 0, abstained = 0;
  while (const auto block = predictor.next_block()) {
    write_answers(schema, options, *block, results);
    rows += block->rows.size();
    for (const auto& answer : block->answers) abstained += answer.abstain ? 1 : 0;
  }
  results.finish();
  if (rows == 0) reader.note("it has no rows below its header");
  if (abstained > 0) {
    reader.note(join("abstained on ", abstained, " of ", counted(rows, "row"),
                     "; the column 'reason' says why"));
  }
}

}  // namespace cli::predict_command

void cli::add_predict(Command program) {
  const auto options = std::make_shared<predict_command::Options>();
  Command command = program.subcommand(
      "predict", "Predict for the rows of a table, with uncertainty, from a model that fit saved");
  command.option("model", options->model, "The model").value_name("FILE").required();
  command.option("table", options->file, "A CSV file, or - for standard input")
      .value_name("FILE")
      .required();
  add_result_flags(command, options->results);
  add_table_flags(command, options->reading);
  command.footer(
      "Examples:\n"
      "  possibility predict model.safetensors new.csv\n"
      "  zcat new.csv.gz | possibility predict model.safetensors - --keep id --out answers.csv");
  command.on_run([options] { predict_command::run(*options); });
}
