#pragma once

// A whole file, made ready to learn from.

#include "kinds.hpp"
#include "totals.hpp"

namespace cli::table {

enum class Task { classification, regression };

/// The user's say about the columns.
struct Choices {
  std::string target;
  std::optional<Task> task{};
  std::vector<std::string> ignore{};
  std::vector<std::string> categories{};
  std::vector<std::string> numbers{};
};

class TrainingTable {
 public:
  static constexpr std::size_t least_rows = 10;

  Schema outline;  ///< complete but for what `learn_encoding` adds
  Block block;     ///< the rows that have a target
  std::size_t target = 0;
  std::vector<double> answers;              ///< each row's target, or the index of its class
  std::vector<std::optional<Kind>> chosen;  ///< the kinds that flags gave
  std::vector<std::string> reasons;         ///< for each column's kind, where it needs one
  std::size_t unanswered = 0;               ///< rows left out

  TrainingTable(Reader& reader, const Choices& choices) : target(reader.require(choices.target)) {
    const std::vector<std::string>& names = reader.names();
    if (names.size() > limits::inputs) {
      throw Error(reader.at_header(), "there are ", names.size(), " columns; the limit is ",
                  limits::inputs);
    }
    for (const std::string& name : names) {
      if (!name.empty()) (void)reader.find(name);  // Refuses a name that is there twice.
      outline.columns.push_back({name});
    }
    chosen = chosen_kinds(reader, choices);
    outline.header = reader.has_header();
    outline.missing = reader.options().missing;
    reasons.resize(names.size());
    block = {reader.rest(), reader.missing_rule()};
    drop_totals(reader);

    std::vector<Quantity> quantities;
    decide_task(reader, choices.task, quantities);
    decide_kinds(reader, quantities);
    ValueParser parser(reader, quantities, "; correct it, or pass --missing with its text");
    block = parser.parse(std::move(block.rows));
    outline.notation = parser.notation();
    mark_constants(reader);
    if (!outline.classifies()) measure_target(reader);
  }

 private:
  [[nodiscard]] std::vector<std::optional<Kind>> chosen_kinds(const Reader& reader,
                                                              const Choices& choices) const {
    std::vector<std::optional<Kind>> kinds(reader.names().size());
    const auto choose = [&](const std::vector<std::string>& names, Kind kind) {
      for (const std::size_t k : reader.require_all(names)) {
        if (k == target || kinds[k].value_or(kind) != kind || reader.names()[k].empty()) {
          throw Error(reader.file(), "the flags give ", cite(reader.names()[k]), " two roles",
                      k == target ? "; --task sets the target's kind" : "");
        }
        kinds[k] = kind;
      }
    };
    choose(choices.ignore, Kind::ignored);
    choose(choices.categories, Kind::category);
    choose(choices.numbers, Kind::number);
    return kinds;
  }

  void drop_totals(const Reader& reader) {
    const std::vector<std::size_t> totals = find_totals(block.rows);
    for (const std::size_t row : totals)
      reader.note(at_line(reader.file(), block.rows[row].line), "skipped a row of totals");
    for (auto row = totals.rbegin(); row != totals.rend(); ++row)
      block.rows.erase(block.rows.begin() + static_cast<std::ptrdiff_t>(*row));
  }

  [[nodiscard]] Error bad_target(const Reader& reader, const std::string& cause) const {
    return {reader.file(), "the target ", cite(reader.names()[target]), ' ', cause};
  }

  void decide_task(const Reader& reader, std::optional<Task> task,
                   std::vector<Quantity>& quantities) {
    const Census census(block, target);
    const Kind kind = census.kind();
    if (!task && kind == Kind::date) {
      throw bad_target(reader, "holds dates; expected numbers, or classes with --task");
    }
    if (!task && kind == Kind::category && census.mixed()) {
      if (census.levels.size() > few_values) {
        throw bad_target(reader, "has " + census.mixture(target) +
                                     "; pass --missing with that text, or --task classification");
      }
      reasons[target] = census.mixture(target);
    }
    const bool classify =
        task ? *task == Task::classification : kind == Kind::category || numbers_are_labels(census);
    outline.columns[target].kind = Kind::target;
    if (!task && kind == Kind::number && census.levels.size() <= 30) {
      reasons[target] = join(census.levels.size(), " different numbers (--task ",
                             classify ? "regression" : "classification", " overrides that)");
    }
    MissingInColumn is_missing;
    for (const Level& level : census.levels) is_missing.add_level(level.spelling);
    drop_unanswered(reader, [&](const Record& row) {
      return classify ? is_missing(block.missing, row, target) : block.missing.is_gap(row[target]);
    });
    if (census.levels.size() < 2) throw bad_target(reader, "has only one value");
    if (!classify)
      return quantities.push_back(
          {.position = target, .unit = census.unit, .largest = limits::magnitude});

    if (census.levels.size() > limits::classes ||
        (census.mostly_distinct() && (!task || census.levels.front().count < 3))) {
      throw bad_target(
          reader, join("has ", census.levels.size(), " different values in ", census.present,
                       " rows", census.mixed() ? ", and " + census.mixture(target) : "",
                       "; expected numbers, or up to ", limits::classes, " classes that repeat"));
    }
    number_classes(reader, census.levels);
  }

  void drop_unanswered(const Reader& reader, const std::function<bool(const Record&)>& absent) {
    std::optional<Record> first;
    unanswered = std::erase_if(block.rows, [&](const Record& row) {
      const bool dropped = absent(row);
      if (dropped && !first) first = row;
      return dropped;
    });
    if (first) {
      const std::string_view cell = (*first)[target];
      reader.note(join("left out ", counted(unanswered, "row"),
                       " with no target, starting on line ", first->line,
                       is_missing_word(cell)
                           ? join(" (if ", cite(cell), " is a class, pass --not-missing with it)")
                           : ""));
    }
    if (block.rows.size() < least_rows) {
      throw Error(reader.file(), "it has ", counted(block.rows.size(), "row"),
                  " with a target; expected at least ", least_rows);
    }
  }

  /// Classes are ordered by value if they are numbers, and otherwise by name.
  void number_classes(const Reader& reader, std::vector<Level> levels) {
    std::sort(levels.begin(), levels.end(), [](const Level& a, const Level& b) {
      const auto value = [](const Level& level) {
        const Readings number = read_number(level.key);
        return number.valid() ? number.either() : std::numeric_limits<double>::infinity();
      };
      return std::pair(value(a), a.key) < std::pair(value(b), b.key);
    });
    std::unordered_map<std::string, double> indices;
    std::vector<std::string> rare;
    for (const Level& level : levels) {
      indices.emplace(level.key, static_cast<double>(outline.classes.size()));
      outline.classes.push_back(level.spelling);
      if (level.count < 5) rare.push_back(level.spelling);
    }
    for (const Record& row : block.rows) answers.push_back(indices.at(category_key(row[target])));
    note_spellings(reader, target, levels);
    if (!rare.empty()) {
      reader.note("these classes have under 5 rows, too few to learn well: " + cite_some(rare));
    }
  }

  static void note_spellings(const Reader& reader, std::size_t k,
                             const std::vector<Level>& levels) {
    for (const Level& level : levels) {
      if (!is_missing_word(level.spelling)) continue;
      reader.note(join("in ", cite(reader.names()[k]), ", ", cite(level.spelling),
                       " counts as a value; if it means none, pass --missing with it"));
    }
    for (const Level& level : levels) {
      if (level.variant.empty()) continue;
      return reader.note(join("in ", cite(reader.names()[k]), ", spellings such as ",
                              cite(level.spelling), " and ", cite(level.variant), " count as one"));
    }
  }

  void decide_kinds(const Reader& reader, std::vector<Quantity>& quantities) {
    std::optional<std::size_t> counter;
    for (std::size_t k = 0; k < chosen.size(); ++k) {
      if (k == target) continue;
      Column& column = outline.columns[k];
      const Census census(block, k);
      const Verdict verdict =
          chosen[k] ? Verdict{*chosen[k], "as asked"} : judge_column(column.name, k, census);
      column.kind = verdict.kind;
      reasons[k] = verdict.reason;
      if (verdict.counter) counter = k;
      if (column.kind == Kind::number) column.unit = census.unit;
      if (verdict.clock) column.unit = clock_unit;
      if (column.kind == Kind::category) note_spellings(reader, k, census.levels);
    }
    // With nothing else to go on, a count of the rows must be meant as an input, such as a day.
    if (counter && std::none_of(outline.columns.begin(), outline.columns.end(),
                                std::mem_fn(&Column::is_read))) {
      outline.columns[*counter].kind = Kind::number;
      reasons[*counter].clear();
    }
    for (std::size_t k = 0; k < chosen.size(); ++k) {
      const Column& column = outline.columns[k];
      if (!column.is_quantity()) continue;
      quantities.push_back({.position = k,
                            .date = column.kind == Kind::date,
                            .unit = column.unit,
                            .largest = limits::magnitude,
                            .more_advice = ", or --category or --ignore with its column"});
    }
  }

  void mark_constants(const Reader& reader) {
    Schema learned = learn_encoding(outline, block, all_rows(block));
    for (std::size_t k = 0; k < learned.columns.size(); ++k) {
      Column& column = learned.columns[k];
      const bool single = column.is_quantity() ? column.lowest == column.highest
                                               : column.levels.size() + column.rare.size() == 1;
      outline.columns[k].constant = column.constant = single && !column.had_missing;
    }
    const std::size_t inputs = learned.inputs();
    if (inputs == 0) {
      throw Error(reader.file(), "no column is left to learn from: besides the target, each is ",
                  "empty, constant, ignored or an identifier (--number or --category keeps one)");
    }
    if (inputs > limits::inputs || inputs * block.rows.size() > limits::encoded_values) {
      throw Error(reader.file(), "it makes ", block.rows.size(), " rows of ", inputs,
                  " inputs; the limits are ", limits::inputs, " inputs and ",
                  limits::encoded_values, " values, so --ignore some columns or use fewer rows");
    }
    if (schema_text(learned).size() > limits::schema_bytes - 1000) {
      throw Error(reader.file(), "its names and categories pass the limit of ",
                  limits::schema_bytes >> 20, " MiB; --ignore the columns of long texts");
    }
  }

  void measure_target(const Reader& reader) {
    answers = block.values[target];
    const auto count = static_cast<double>(answers.size());
    const double mean = std::accumulate(answers.begin(), answers.end(), 0.0) / count;
    double squares = 0;
    for (const double answer : answers) squares += (answer - mean) * (answer - mean);
    const auto [least, most] = std::minmax_element(answers.begin(), answers.end());
    if (*least == *most || squares / count == 0) throw bad_target(reader, "has only one value");
    outline.target_mean = mean;
    outline.target_deviation = std::sqrt(squares / count);
  }
};

}  // namespace cli::table
