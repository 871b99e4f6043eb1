// `possibility predict`: a stored model's answers for a table, a block of rows at a time.

#include "table/answers.hpp"
#include "table/flags.hpp"
#include "table/matching.hpp"
#include "table/streams.hpp"

namespace cli::table::predict {

struct Options {
  std::string model;
  std::string file;
  ResultOptions results;
  ReadOptions reading;
};

Schema load_schema(const std::string& path, const possibility::StoredModel& stored) {
  const SchemaLoader loader(path);
  Schema schema = loader.load(stored.notes);
  std::visit(
      [&](const auto& model) {
        const auto& network = model.fitted().network;
        const bool classifier = std::holds_alternative<possibility::Classifier>(stored.model);
        loader.check_network(schema, network.input().size(),
                             classifier ? network.output().size() : 0);
      },
      stored.model);
  return schema;
}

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
  return static_cast<int>(std::min(7 + offset, 17.0));
}

void write_answers(const Schema& schema, const Options& options, const Block& block,
                   const Answers& answers, Results& results) {
  const int digits = target_digits(schema);
  for (Index i = 0; i < std::ssize(answers.rows); ++i) {
    const Answer& answer = answers.rows[i];
    CsvWriter& csv = results.row(block.rows[i]);
    if (schema.classifies()) {
      const auto label = static_cast<Index>(answer.prediction);
      csv.text(schema.classes[label]).number(answers.probabilities(i, label));
    } else {
      csv.number(answer.prediction, digits);
      csv.number(answer.lower, digits).number(answer.upper, digits);
    }
    csv.number(answer.aleatoric).number(answer.epistemic).text(answer.abstain ? "1" : "0");
    if (answer.surprise) {
      csv.text(answer.surprise->text(schema));
    } else {
      csv.text(answer.abstain ? "unlike the training rows" : "");
    }
    for (Index k = 0; options.results.probabilities && k < answers.probabilities.cols(); ++k) {
      csv.number(answers.probabilities(i, k));
    }
    csv.end_row();
  }
  results.flush();
}

void run(Options options) {
  check_apart({options.model, options.file}, {options.results.file()});
  const possibility::StoredModel stored = possibility::load_model(options.model);
  const Schema schema = load_schema(options.model, stored);
  if (options.results.probabilities && !schema.classifies()) {
    throw Error("--probabilities", "this model predicts a number, and has no classes");
  }
  ReadOptions& reading = options.reading;
  reading.missing.insert(reading.missing.end(), schema.missing.begin(), schema.missing.end());
  if (!schema.header && !reading.header) reading.header = false;

  Input input(options.file);
  Reader reader(input.stream(), input.name(), reading, expected_header(schema), std::cerr);
  const Positions positions = match_columns(schema, reader);
  ValueParser parser = parser_for(schema, reader, positions);
  const Encoder encoder(schema, positions);
  Predictor predictor(schema, stored.model);
  Results results(options.results);
  results.keep(reader);
  results.header(header(schema, options.results.probabilities));

  const std::size_t step = std::min<std::size_t>(4096, (1 << 21) / schema.inputs());
  std::size_t rows = 0, abstained = 0;
  for (Block block; !(block = parser.parse_leniently(reader.block(step))).rows.empty();) {
    const Answers answers = predictor.answer(encode_rows(encoder, block, all_rows(block)));
    write_answers(schema, options, block, answers, results);
    rows += answers.rows.size();
    for (const Answer& answer : answers.rows) abstained += answer.abstain ? 1 : 0;
  }
  results.finish();
  if (rows == 0) reader.note("it has no rows below its header");
  if (abstained > 0) {
    reader.note(join("abstained on ", abstained, " of ", counted(rows, "row"),
                     "; the column 'reason' says why"));
  }
}

}  // namespace cli::table::predict

void cli::add_predict(CLI::App& program) {
  const auto options = std::make_shared<table::predict::Options>();
  CLI::App& command = *program.add_subcommand(
      "predict", "Predict for the rows of a table, with uncertainty, from a model that fit saved");
  command.add_option("model", options->model, "The model")->type_name("FILE")->required();
  command.add_option("table", options->file, "A CSV file, or - for standard input")
      ->type_name("FILE")
      ->required();
  table::add_result_flags(command, options->results);
  table::add_table_flags(command, options->reading);
  command.footer(
      "Examples:\n"
      "  possibility predict model.safetensors new.csv\n"
      "  zcat new.csv.gz | possibility predict model.safetensors - --keep id --out answers.csv");
  command.callback([options] { table::predict::run(*options); });
}
