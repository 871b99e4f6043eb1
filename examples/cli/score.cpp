// `possibility score`: DAPPr's scores for logits from any runtime.

#include <possibility/io/npy.hpp>
#include <possibility/loss/scores.hpp>
#include <possibility/table/values.hpp>

#include "commands.hpp"
#include "input.hpp"
#include "results.hpp"

namespace cli::score_command {

using possibility::Index;
using Logits = possibility::RowMatrix<double>;

struct Options {
  std::string file;
  ResultOptions results;
  ReadOptions reading;
};

class Scorer {
 public:
  /// Classes have `names` if the file gave them.
  Scorer(const Options& options, Results& results, Index classes, std::vector<std::string> names)
      : options_(options), results_(results), names_(std::move(names)) {
    if (classes < 2 || static_cast<std::size_t>(classes) > most_row_cells) {
      throw TableError(options.file, "it has ", counted(classes, "column"),
                       " of logits; expected one for each class, from 2 to ", most_row_cells);
    }
    std::vector<std::string> header{"prediction", "probability", "aleatoric", "epistemic",
                                    "entropy"};
    if (!names_.empty()) header.insert(header.begin() + 1, "class");
    for (Index k = 0; options.results.probabilities && k < classes; ++k) {
      header.push_back("probability_" + (names_.empty() ? std::to_string(k) : names_[k]));
    }
    results.header(header);
  }

  /// `sources` are the rows that the logits were read from, if they were text.
  void write(const Logits& logits, const std::vector<Record>& sources) {
    if (!std::exchange(checked_, true)) check_not_probabilities(logits);
    const possibility::Scores<double> scores = possibility::dappr_scores(logits);
    const Record none;
    for (Index i = 0; i < logits.rows(); ++i) {
      const int best = scores.predicted[i];
      CsvWriter& csv = results_.row(sources.empty() ? none : sources[i]).number(best);
      if (!names_.empty()) csv.text(names_[best]);
      csv.number(scores.probabilities(i, best), digits).number(scores.aleatoric[i], digits);
      csv.number(scores.epistemic[i], digits).number(scores.entropy[i], digits);
      for (Index k = 0; options_.results.probabilities && k < logits.cols(); ++k) {
        csv.number(scores.probabilities(i, k), digits);
      }
      csv.end_row();
    }
    results_.flush();
  }

 private:
  static constexpr int digits = std::numeric_limits<float>::max_digits10;

  /// Whole numbers, as in a trial by hand, are let through.
  void check_not_probabilities(const Logits& rows) const {
    const auto z = rows.array();
    // Fewer rows could sum to 1 by chance, and rounded probabilities do so only roughly.
    constexpr Index least_rows = 3;
    constexpr double rounding = 0.02;
    if (rows.rows() < least_rows || z.minCoeff() < 0 || (z == z.floor()).all()) return;
    if (((z.rowwise().sum() - 1).abs() > rounding).any()) return;
    throw TableError(options_.file,
                     "its rows sum to 1, as probabilities do; expected the network's logits");
  }

  const Options& options_;
  Results& results_;
  std::vector<std::string> names_;
  bool checked_ = false;
};

/// A column of whole numbers that is named as a code or as the true class, or that varies from 0 up
/// among columns of fractions. Rounded logits are often whole too, so that takes ten rows.
std::optional<Index> column_of_codes(const Logits& rows, const std::vector<std::string>& names) {
  const auto z = rows.array();
  const Eigen::ArrayXd whole = (z == z.floor()).cast<double>().colwise().mean().transpose();
  const auto others = static_cast<double>((whole < 1).count());
  constexpr Index least_rows = 10;
  constexpr double most_whole_share = 0.2;
  const bool fractions =
      rows.rows() >= least_rows && (whole < 1).select(whole, 0).sum() < most_whole_share * others;
  for (Index k = 0; k < rows.cols(); ++k) {
    if (whole[k] < 1) continue;
    const std::string name = names.empty() ? "" : names[k];
    if (names_a_code(name) || is_among(name_key(name), {"label", "target"})) return k;
    if (fractions && z.col(k).minCoeff() >= 0 && (z.col(k) != z(0, k)).any()) return k;
  }
  return {};
}

void score_array(const Options& options, Results& results) {
  if (!options.results.keep.empty())
    throw TableError("--keep", "a .npy file has no columns to copy");
  const possibility::io::RealArray array = possibility::io::read_real_npy(options.file);
  if (array.shape.size() != 2) {
    throw TableError(options.file, "it has ", counted(array.shape.size(), "dimension"),
                     "; expected 2, a row for each sample and a column for each class");
  }
  const Logits& logits = array.values;
  for (Index i = 0; i < logits.size(); ++i) {
    if (logits.data()[i] < std::numeric_limits<double>::infinity()) continue;
    throw TableError(options.file, "the logit at [", i / logits.cols(), ", ", i % logits.cols(),
                     "] is ", logits.data()[i], "; expected a finite value or -inf");
  }
  Scorer scorer(options, results, logits.cols(), {});
  constexpr Index block_logits = 1 << 16;  // This bounds the memory that their scores take.
  const Index step = 1 + block_logits / logits.cols();
  for (Index first = 0; first < logits.rows(); first += step) {
    scorer.write(logits.middleRows(first, std::min(step, logits.rows() - first)), {});
  }
}

/// Every named column that is not copied is a class. Without a header, so is every column up to
/// the first row's last value.
void score_text(const Options& options, Results& results) {
  Input input(options.file);
  ExpectedTable expected{.names = options.results.keep, .header_optional = true};
  for (const std::string& list : options.results.keep) {
    for (const std::string& name : split_at_commas(list)) {
      if (!name.empty()) expected.names.push_back(name);
    }
  }
  Reader reader(input.stream(), input.name(), options.reading, expected, std::cerr);
  const std::vector<std::size_t>& kept = results.keep(reader);
  std::vector<ValueColumn> columns;
  std::vector<std::string> names;
  for (std::size_t k = 0; k < reader.extent(); ++k) {
    if (std::find(kept.begin(), kept.end(), k) != kept.end()) continue;
    const std::string& name = reader.names()[k];
    if (name.empty()) {
      reader.note(join("skipped column ", k + 1, ", which has no name"));
      continue;
    }
    columns.push_back({.position = reader.require(name), .required = true, .logit = true});
    if (reader.has_header()) names.push_back(name);
  }
  if (!names.empty()) {
    reader.note("the classes are " + cite_some(names) + "; --keep sets a column aside");
  }
  Scorer scorer(options, results, std::ssize(columns), names);
  ValueParser parser(reader, columns, "; expected a logit or -inf (--keep sets a column aside)");
  bool first = true;
  for (Block block; !(block = parser.parse(reader.next_block())).rows.empty(); first = false) {
    Logits logits(std::ssize(block.rows), std::ssize(columns));
    for (Index k = 0; k < logits.cols(); ++k) {
      const std::vector<double>& values = block.values[columns[k].position];
      std::copy(values.begin(), values.end(), logits.col(k).begin());
    }
    for (const Record& row : block.rows) {
      if (row.extent() <= reader.extent()) continue;
      throw TableError(reader.at(row, row.extent() - 1), "there is a value past the last class");
    }
    if (const std::optional<Index> k = first ? column_of_codes(logits, names) : std::nullopt) {
      throw TableError(
          reader.at(block.rows[0], columns[*k].position),
          "this column has only whole numbers, unlike logits; set it aside with --keep");
    }
    scorer.write(logits, block.rows);
  }
}

/// A pipe cannot be looked into and then opened again, so it goes by its name alone.
bool is_array(const std::string& file) {
  constexpr int first_npy_byte = 0x93;
  const std::string name = folded(file);
  return name.ends_with(".npy") || name.ends_with(".npy.gz") ||
         (std::filesystem::is_regular_file(file) && std::ifstream(file).peek() == first_npy_byte);
}

void run(const Options& options) {
  check_apart({options.file}, {output_file(options.results)});
  Results results(options.results);
  (is_array(options.file) ? score_array : score_text)(options, results);
  results.finish();
}

}  // namespace cli::score_command

void cli::add_score(Command program) {
  const auto options = std::make_shared<score_command::Options>();
  Command command =
      program.subcommand("score", "DAPPr's prediction and uncertainties for rows of logits");
  command
      .option("logits", options->file,
              "A row for each sample: .npy of floating-point numbers, or CSV; - for standard input")
      .value_name("FILE")
      .required();
  add_result_flags(command, options->results);
  add_file_flags(command, options->reading);
  command.footer(
      "Examples:\n"
      "  possibility score logits.npy\n"
      "  possibility score logits.csv --keep id --probabilities --out scores.csv");
  command.on_run([options] { score_command::run(*options); });
}
