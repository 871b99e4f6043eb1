#pragma once

// A whole table, parsed and ready to learn from.

#include <possibility/table/encoding.hpp>
#include <possibility/table/fit_options.hpp>
#include <possibility/table/profile.hpp>
#include <possibility/table/schema_json.hpp>
#include <possibility/table/totals.hpp>
#include <possibility/table/values.hpp>

namespace possibility::table {

/// Decides the task and each column's kind, and parses the cells. Throws `TableError`.
class TrainingTable {
 public:
  Schema schema;  ///< complete but for what `learn_encoding` adds
  Block block;    ///< the rows that have a target
  std::size_t target = 0;
  std::vector<double> targets;                    ///< each row's target, or the index of its class
  std::vector<std::optional<ColumnKind>> chosen;  ///< the kinds that the options gave
  std::vector<std::string> remarks;               ///< for each column's kind, where it needs one
  std::size_t rows_without_target = 0;

  TrainingTable(Source& source, const TableFitOptions& options)
      : target(source.require(options.target)) {
    const std::vector<std::string>& names = source.names();
    if (names.size() > limits::inputs) {
      throw TableError(source.at_header(), "there are ", names.size(), " columns; the limit is ",
                       limits::inputs);
    }
    for (const std::string& name : names) {
      if (!name.empty()) (void)source.find(name);  // Refuses a name that is there twice.
      schema.columns.push_back({name});
    }
    chosen = chosen_kinds(source, options);
    schema.header = source.has_header();

    remarks.resize(names.size());
    block = {source.remaining_rows(), source.missing_rule()};
    drop_totals(source);

    std::vector<ValueColumn> quantities;
    decide_task(source, options.task, quantities);
    decide_kinds(source, quantities);
    ValueParser parser(source, quantities, missing_advice(source));
    block = parser.parse(std::move(block.rows));
    schema.notation = parser.notation();
    for (const ValueColumn& column : quantities) {
      if (column.date)
        schema.columns[column.position].first_year = parser.first_year(column.position);
    }
    mark_constants(source);
    if (!schema.classifies()) measure_target(source);
  }

 private:
  /// A target with up to this many different numbers could be meant as either task.
  static constexpr std::size_t most_plausible_classes = 30;
  /// Mostly different values are classes only on request, and if one of them has this many rows.
  static constexpr std::size_t least_repeats = 3;
  /// A class with fewer rows cannot be in every fold.
  static constexpr std::size_t least_class_rows = 5;
  /// Room for the fields of a stored schema that are filled in later, in bytes.
  static constexpr std::size_t schema_margin = 1000;

  [[nodiscard]] std::vector<std::optional<ColumnKind>> chosen_kinds(
      const Source& source, const TableFitOptions& options) const {
    std::vector<std::optional<ColumnKind>> kinds(source.names().size());
    const auto choose = [&](const std::vector<std::string>& names, ColumnKind kind) {
      for (const std::string& name : names) {
        const std::size_t k = source.require(name);
        if (k == target || kinds[k].value_or(kind) != kind || source.names()[k].empty()) {
          throw TableError(
              source.name(), "the options give ", cite(source.names()[k]), " two roles",
              k == target ? "; " + source.option("task") + " sets the target's kind" : "");
        }
        kinds[k] = kind;
      }
    };
    choose(options.ignore, ColumnKind::ignored);
    choose(options.category, ColumnKind::category);
    choose(options.number, ColumnKind::number);
    return kinds;
  }

  void drop_totals(const Source& source) {
    const std::vector<std::size_t> totals = find_totals(block.rows);
    for (const std::size_t row : totals)
      source.note(source.at(block.rows[row]), "skipped a row of totals");
    for (auto row = totals.rbegin(); row != totals.rend(); ++row)
      block.rows.erase(block.rows.begin() + static_cast<std::ptrdiff_t>(*row));
  }

  [[nodiscard]] TableError bad_target(const Source& source, const std::string& cause) const {
    return {source.name(), "the target ", cite(source.names()[target]), ' ', cause};
  }

  void decide_task(const Source& source, std::optional<TableTask> task,
                   std::vector<ValueColumn>& quantities) {
    const ColumnProfile profile(block, target);
    const ColumnKind kind = profile.kind();
    if (!task && kind == ColumnKind::date) {
      throw bad_target(source,
                       "holds dates; expected numbers, or classes with " + source.option("task"));
    }
    if (!task && kind == ColumnKind::category && profile.mixes_numbers_and_text()) {
      if (profile.levels.size() > few_values) {
        throw bad_target(source, "has " + profile.mixture_text(source, target) + "; pass " +
                                     source.option("missing") + " with that text, or " +
                                     source.option("task", "classification"));
      }
      remarks[target] = profile.mixture_text(source, target);
    }
    const bool classify = task ? *task == TableTask::classification
                               : kind == ColumnKind::category || numbers_are_labels(profile);
    schema.columns[target].kind = ColumnKind::target;
    if (!task && kind == ColumnKind::number && profile.levels.size() <= most_plausible_classes) {
      remarks[target] = join(profile.levels.size(), " different numbers (",
                             source.option("task", classify ? "regression" : "classification"),
                             " overrides that)");
    }
    MissingInColumn is_missing;
    for (const Level& level : profile.levels) is_missing.add_level(level.spelling);
    drop_rows_without_target(source, [&](const Record& row) {
      return classify ? is_missing(block.missing, row, target)
                      : block.missing.is_missing_value(row[target]);
    });
    if (profile.levels.size() < 2) throw bad_target(source, "has only one value");
    if (!classify)
      return quantities.push_back(
          {.position = target, .unit = profile.unit, .largest = limits::magnitude});

    if (profile.levels.size() > limits::classes ||
        (profile.mostly_distinct() && (!task || profile.levels.front().count < least_repeats))) {
      throw bad_target(
          source,
          join("has ", profile.levels.size(), " different values in ", profile.present, " rows",
               profile.mixes_numbers_and_text() ? ", and " + profile.mixture_text(source, target)
                                                : "",
               "; expected numbers, or up to ", limits::classes, " classes that repeat"));
    }
    number_classes(source, profile.levels);
  }

  void drop_rows_without_target(const Source& source,
                                const std::function<bool(const Record&)>& absent) {
    std::optional<Record> first;
    rows_without_target = std::erase_if(block.rows, [&](const Record& row) {
      const bool dropped = absent(row);
      if (dropped && !first) first = row;
      return dropped;
    });
    if (first) {
      const std::string_view cell = (*first)[target];
      source.note(join("left out ", counted(rows_without_target, "row"),
                       " with no target, starting on ", source.row_name(first->line),
                       is_missing_word(cell) ? join(" (if ", cite(cell), " is a class, pass ",
                                                    source.option("not_missing"), " with it)")
                                             : ""));
    }
    if (block.rows.size() < limits::least_rows) {
      throw TableError(source.name(), "it has ", counted(block.rows.size(), "row"),
                       " with a target; expected at least ", limits::least_rows);
    }
  }

  /// Classes are ordered by value if they are numbers, and otherwise by name.
  void number_classes(const Source& source, std::vector<Level> levels) {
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
      indices.emplace(level.key, static_cast<double>(schema.classes.size()));
      schema.classes.push_back(level.spelling);
      if (level.count < least_class_rows) rare.push_back(level.spelling);
    }
    for (const Record& row : block.rows) targets.push_back(indices.at(category_key(row[target])));
    note_spellings(source, target, levels);
    if (!rare.empty()) {
      source.note(join("these classes have under ", least_class_rows,
                       " rows, too few to learn well: ", cite_some(rare)));
    }
  }

  static void note_spellings(const Source& source, std::size_t k,
                             const std::vector<Level>& levels) {
    for (const Level& level : levels) {
      if (!is_missing_word(level.spelling)) continue;
      source.note(join("in ", cite(source.names()[k]), ", ", cite(level.spelling),
                       " counts as a value; if it means none, pass ", source.option("missing"),
                       " with it"));
    }
    for (const Level& level : levels) {
      if (level.variant.empty()) continue;
      return source.note(join("in ", cite(source.names()[k]), ", spellings such as ",
                              cite(level.spelling), " and ", cite(level.variant), " count as one"));
    }
  }

  void decide_kinds(const Source& source, std::vector<ValueColumn>& quantities) {
    std::optional<std::size_t> counter;
    for (std::size_t k = 0; k < chosen.size(); ++k) {
      if (k == target) continue;
      Column& column = schema.columns[k];
      const ColumnProfile profile(block, k);
      const ColumnDecision decision =
          chosen[k] ? ColumnDecision{*chosen[k], "as asked"} : decide_kind(source, k, profile);
      column.kind = decision.kind;
      remarks[k] = decision.remark;
      if (decision.counter) counter = k;
      if (column.kind == ColumnKind::number) column.unit = profile.unit;
      if (decision.clock) column.unit = clock_unit;
      if (column.kind == ColumnKind::category) note_spellings(source, k, profile.levels);
    }
    // With nothing else to go on, a count of the rows must be meant as an input, such as a day.
    if (counter &&
        std::none_of(schema.columns.begin(), schema.columns.end(), std::mem_fn(&Column::is_used))) {
      schema.columns[*counter].kind = ColumnKind::number;
      remarks[*counter].clear();
    }
    for (std::size_t k = 0; k < chosen.size(); ++k) {
      const Column& column = schema.columns[k];
      if (!column.is_quantity()) continue;
      quantities.push_back({.position = k,
                            .date = column.kind == ColumnKind::date,
                            .unit = column.unit,
                            .largest = limits::magnitude,
                            .more_advice = join(", or ", source.option("category"), " or ",
                                                source.option("ignore"), " with its column")});
    }
  }

  void mark_constants(const Source& source) {
    Schema learned = learn_encoding(schema, block, all_rows(block));
    for (std::size_t k = 0; k < learned.columns.size(); ++k) {
      Column& column = learned.columns[k];
      const bool single = column.is_quantity() ? column.lowest == column.highest
                                               : column.levels.size() + column.rare.size() == 1;
      schema.columns[k].constant = column.constant = single && !column.had_missing;
    }
    const std::size_t inputs = learned.inputs();
    if (inputs == 0) {
      throw TableError(source.name(),
                       "no column is left to learn from: besides the target, each is ",
                       "empty, constant, ignored or an identifier (", source.option("number"),
                       " or ", source.option("category"), " keeps one)");
    }
    if (inputs > limits::inputs || inputs * block.rows.size() > limits::encoded_values) {
      throw TableError(source.name(), "it makes ", block.rows.size(), " rows of ", inputs,
                       " inputs; the limits are ", limits::inputs, " inputs and ",
                       limits::encoded_values, " values, so ", source.option("ignore"),
                       " some columns or use fewer rows");
    }
    if (schema_text(learned).size() > limits::schema_bytes - schema_margin) {
      throw TableError(source.name(), "its names and categories pass the limit of ",
                       limits::schema_bytes >> 20, " MiB; ", source.option("ignore"),
                       " the columns of long texts");
    }
  }

  void measure_target(const Source& source) {
    targets = block.values[target];
    const auto count = static_cast<double>(targets.size());
    const double mean = std::accumulate(targets.begin(), targets.end(), 0.0) / count;
    double squares = 0;
    for (const double value : targets) squares += (value - mean) * (value - mean);
    const auto [least, most] = std::minmax_element(targets.begin(), targets.end());
    if (*least == *most || squares / count == 0) throw bad_target(source, "has only one value");
    schema.target_mean = mean;
    schema.target_deviation = std::sqrt(squares / count);
  }
};

}  // namespace possibility::table
