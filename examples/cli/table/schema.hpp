#pragma once

// All that a model must remember about its table, and the JSON that stores it in the model's file.
// Files of every version must go on loading: change what a field means only with a new version.

#include <possibility/io/json_limits.hpp>

#include "values.hpp"

#include <nlohmann/json.hpp>

namespace cli::table {

enum class Kind { number, date, category, ignored, target };
inline constexpr std::array<std::string_view, 5> kind_names{"number", "date", "category", "ignored",
                                                            "target"};

struct Column {
  std::string name;
  Kind kind = Kind::ignored;
  bool constant = false;     ///< it gives no input, but another value in it is a surprise
  bool had_missing = false;  ///< an input marks its missing cells

  // Numbers and dates.
  std::string unit{};
  double lowest = 0;
  double median = 0;
  double highest = 0;
  double log_scale = 0;           ///< if positive, asinh(value / log_scale) is an input too
  std::vector<double> periods{};  ///< in days; each gives a sine and a cosine
  bool trend = true;              ///< if not, only the periods depend on the value

  // Categories.
  std::vector<std::string> levels{};  ///< each has an input
  std::vector<std::string> rare{};    ///< these share one

  [[nodiscard]] bool is_quantity() const { return kind == Kind::number || kind == Kind::date; }
  [[nodiscard]] bool is_read() const { return is_quantity() || kind == Kind::category; }

  [[nodiscard]] std::size_t inputs() const {
    if (constant || !is_read()) return 0;
    const std::size_t own = is_quantity() ? 1 + (log_scale > 0 ? 1 : 0) + 2 * periods.size()
                                          : levels.size() + (rare.empty() ? 0 : 1);
    return own + (had_missing ? 1 : 0);
  }
};

struct Schema {
  std::vector<Column> columns;  ///< in the order of the training file
  bool header = true;
  Notation notation{};
  std::vector<std::string> missing{};
  std::vector<std::string> classes{};  ///< none for regression
  double target_mean = 0;
  double target_deviation = 0;

  [[nodiscard]] bool classifies() const { return !classes.empty(); }

  [[nodiscard]] std::size_t inputs() const {
    std::size_t count = 0;
    for (const Column& column : columns) count += column.inputs();
    return count;
  }
};

inline constexpr int schema_version = 1;
inline constexpr std::string_view schema_format = "possibility.table";
inline constexpr std::array<std::string_view, 2> decimal_names{"point", "comma"};
inline constexpr std::array<std::string_view, 2> date_order_names{"day-first", "month-first"};

using Json = nlohmann::ordered_json;

inline Json column_json(const Column& column) {
  Json json{{"name", column.name}, {"kind", kind_names[static_cast<std::size_t>(column.kind)]}};
  if (!column.is_read()) return json;
  json["constant"] = column.constant;
  json["had_missing"] = column.had_missing;
  if (column.kind == Kind::category) {
    json["levels"] = column.levels;
    json["rare_levels"] = column.rare;
    return json;
  }
  json["unit"] = column.unit;
  json["lowest"] = column.lowest;
  json["median"] = column.median;
  json["highest"] = column.highest;
  json["log_scale"] = column.log_scale;
  json["periods"] = column.periods;
  json["trend"] = column.trend;
  return json;
}

inline std::string schema_text(const Schema& schema) {
  const auto named = [](const auto& names, std::optional<Convention> convention) {
    return convention ? Json(names[*convention]) : Json();
  };
  Json json{{"format", schema_format}, {"version", schema_version}};
  json["file"] = {{"header", schema.header},
                  {"separator", std::string(1, schema.notation.separator)},
                  {"decimal", named(decimal_names, schema.notation.decimal)},
                  {"dates", named(date_order_names, schema.notation.date_order)},
                  {"missing", schema.missing}};
  json["target"] = schema.classifies()
                       ? Json{{"classes", schema.classes}}
                       : Json{{"mean", schema.target_mean}, {"deviation", schema.target_deviation}};
  for (const Column& column : schema.columns) json["columns"].push_back(column_json(column));
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Reads a schema, and throws `Error` for one that is damaged, newer or of another kind.
class SchemaLoader {
 public:
  explicit SchemaLoader(std::string file) : file_(std::move(file)) {}

  [[nodiscard]] Schema load(const std::string& text) const {
    check(text.size() <= limits::schema_bytes, "it passes the limit of size");
    check(possibility::io::json_excess(text, limits::schema_depth).empty(),
          "it passes the limit of nesting or of values");
    const Stored json = Stored::parse(text, nullptr, false);
    if (!json.contains("format") || json["format"] != schema_format) {
      throw Error(file_, "it describes no table; expected a model written by `possibility fit`");
    }
    try {
      const Stored& version = json.at("version");
      check(version.is_number_unsigned() && version > 0, "its version is not a count");
      if (version > schema_version) {
        throw Error(file_, "its table has the format version ", version,
                    "; this program reads up to ", schema_version, ", so upgrade it");
      }
      return read_schema(json);
    } catch (const Stored::exception& error) {
      throw damaged(error.what());
    }
  }

  /// A regressor has 0 classes.
  void check_network(const Schema& schema, std::size_t inputs, std::size_t classes) const {
    check(schema.inputs() == inputs && schema.classes.size() == classes,
          "it does not fit the network");
  }

 private:
  /// Sorted, since an ordered object takes quadratic time to parse.
  using Stored = nlohmann::json;

  [[nodiscard]] Error damaged(std::string_view cause) const {
    return {file_, "its description of the table is damaged: ", cause};
  }

  void check(bool holds, std::string_view cause) const {
    if (!holds) throw damaged(cause);
  }

  [[nodiscard]] std::size_t index_of(const Stored& name,
                                     std::span<const std::string_view> names) const {
    const std::string text = name;
    const auto found = std::find(names.begin(), names.end(), text);
    check(found != names.end(), cite(text) + " is unknown");
    return found - names.begin();
  }

  [[nodiscard]] Schema read_schema(const Stored& json) const {
    Schema schema;
    const Stored &file = json.at("file"), &target = json.at("target");
    file.at("header").get_to(schema.header);
    file.at("missing").get_to(schema.missing);
    const std::string separator = file.at("separator");
    check(separator.size() == 1, "the separator is not one character");
    schema.notation.separator = separator.front();
    if (!file.at("decimal").is_null()) {
      schema.notation.decimal = index_of(file["decimal"], decimal_names);
    }
    if (!file.at("dates").is_null()) {
      schema.notation.date_order = index_of(file["dates"], date_order_names);
    }
    if (target.contains("classes")) {
      target["classes"].get_to(schema.classes);
      check(schema.classes.size() >= 2, "there are fewer than two classes");
    } else {
      target.at("mean").get_to(schema.target_mean);
      target.at("deviation").get_to(schema.target_deviation);
      check(schema.target_deviation > 0, "the target's deviation is not positive");
    }
    std::set<std::string> names;
    std::size_t targets = 0;
    for (const Stored& entry : json.at("columns")) {
      const Column& column = schema.columns.emplace_back(read_column(entry));
      check(!column.is_read() || (!column.name.empty() && names.insert(column.name).second),
            "a column has no name of its own");
      targets += column.kind == Kind::target ? 1 : 0;
    }
    check(targets == 1, "there is not exactly one target");
    check(schema.inputs() >= 1 && schema.inputs() <= limits::inputs,
          "there are no inputs, or more than the limit");
    return schema;
  }

  [[nodiscard]] Column read_column(const Stored& json) const {
    Column column{json.at("name"), static_cast<Kind>(index_of(json.at("kind"), kind_names))};
    if (!column.is_read()) return column;
    json.at("constant").get_to(column.constant);
    json.at("had_missing").get_to(column.had_missing);
    if (column.kind == Kind::category) {
      json.at("levels").get_to(column.levels);
      json.at("rare_levels").get_to(column.rare);
      return column;
    }
    json.at("unit").get_to(column.unit);
    json.at("lowest").get_to(column.lowest);
    json.at("median").get_to(column.median);
    json.at("highest").get_to(column.highest);
    json.at("log_scale").get_to(column.log_scale);
    json.at("periods").get_to(column.periods);
    column.trend = json.value("trend", true);
    check(column.lowest <= column.median && column.median <= column.highest &&
              column.log_scale >= 0 &&
              std::all_of(column.periods.begin(), column.periods.end(),
                          [](double period) { return period >= 1; }),
          "the figures of " + cite(column.name) + " are impossible");
    return column;
  }

  std::string file_;
};

}  // namespace cli::table
