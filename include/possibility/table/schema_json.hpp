#pragma once

// The JSON that stores a schema in the notes of a model file; docs/tables.md has the layout. Files
// of every version must go on loading, so what a field means may change only with a new version.

#include <possibility/io/json_limits.hpp>
#include <possibility/table/error.hpp>
#include <possibility/table/limits.hpp>
#include <possibility/table/schema.hpp>

#include <nlohmann/json.hpp>

#include <set>
#include <span>

namespace possibility::table {

inline constexpr int schema_version = 1;
inline constexpr std::string_view schema_format = "possibility.table";

inline nlohmann::ordered_json column_json(const Column& column) {
  nlohmann::ordered_json json{{"name", column.name},
                              {"kind", kind_names[static_cast<std::size_t>(column.kind)]}};
  if (!column.is_used()) return json;
  json["constant"] = column.constant;
  json["had_missing"] = column.had_missing;
  if (column.kind == ColumnKind::category) {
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
  if (column.kind == ColumnKind::date)
    json["first_year"] = column.first_year ? nlohmann::ordered_json(*column.first_year) : nullptr;
  return json;
}

inline std::string schema_text(const Schema& schema) {
  const auto named = [](const auto& names, std::optional<Convention> convention) {
    return convention ? nlohmann::ordered_json(names[*convention]) : nlohmann::ordered_json();
  };
  nlohmann::ordered_json json{{"format", schema_format}, {"version", schema_version}};
  json["file"] = {{"header", schema.header},
                  {"separator", std::string(1, schema.notation.separator)},
                  {"decimal", named(decimal_names, schema.notation.decimal)},
                  {"dates", named(date_order_names, schema.notation.date_order)},
                  {"missing", schema.notation.missing}};
  json["target"] = schema.classifies()
                       ? nlohmann::ordered_json{{"classes", schema.classes}}
                       : nlohmann::ordered_json{{"mean", schema.target_mean},
                                                {"deviation", schema.target_deviation}};
  for (const Column& column : schema.columns) json["columns"].push_back(column_json(column));
  return json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

/// Brings a schema that an earlier release stored up to date. No other code knows of older forms.
inline void upgrade_schema(nlohmann::json& json) {
  // Before these were stored, every column used its trend, and two digits meant 1969 to 2068.
  for (nlohmann::json& column : json.at("columns")) {
    column.emplace("trend", true);
    column.emplace("first_year", 1969);
  }
}

/// Reads a schema, and throws `TableError` for one that is damaged, newer or of another kind.
class SchemaLoader {
 public:
  explicit SchemaLoader(std::string file) : file_(std::move(file)) {}

  [[nodiscard]] Schema load(const std::string& text) const {
    check(text.size() <= limits::schema_bytes, "it passes the limit of size");
    check(io::json_excess(text, limits::schema_depth).empty(),
          "it passes the limit of nesting or of values");
    // An ordered object would take quadratic time to parse.
    nlohmann::json json = nlohmann::json::parse(text, nullptr, false);
    if (!json.contains("format") || json["format"] != schema_format) {
      throw TableError(
          file_,
          "it describes no table; expected a model written by `possibility fit` or by TableModel");
    }
    try {
      const nlohmann::json& version = json.at("version");
      check(version.is_number_unsigned() && version > 0, "its version is not a count");
      if (version > schema_version) {
        throw TableError(file_, "its table has the format version ", version,
                         "; this release reads up to ", schema_version, ", so upgrade it");
      }
      upgrade_schema(json);
      return read_schema(json);
    } catch (const nlohmann::json::exception& error) {
      throw damaged(error.what());
    }
  }

  /// A regressor has 0 classes.
  void check_network(const Schema& schema, std::size_t inputs, std::size_t classes) const {
    check(schema.inputs() == inputs && schema.classes.size() == classes,
          "it does not fit the network");
  }

 private:
  [[nodiscard]] TableError damaged(std::string_view cause) const {
    return {file_, "its description of the table is damaged: ", cause};
  }

  void check(bool holds, std::string_view cause) const {
    if (!holds) throw damaged(cause);
  }

  [[nodiscard]] std::size_t index_of(const nlohmann::json& name,
                                     std::span<const std::string_view> names) const {
    const std::string text = name;
    const auto found = std::find(names.begin(), names.end(), text);
    check(found != names.end(), cite(text) + " is unknown");
    return found - names.begin();
  }

  [[nodiscard]] Schema read_schema(const nlohmann::json& json) const {
    Schema schema;
    const nlohmann::json &file = json.at("file"), &target = json.at("target");
    file.at("header").get_to(schema.header);
    file.at("missing").get_to(schema.notation.missing);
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
    for (const nlohmann::json& entry : json.at("columns")) {
      const Column& column = schema.columns.emplace_back(read_column(entry));
      check(!column.is_used() || (!column.name.empty() && names.insert(column.name).second),
            "a column has no name of its own");
      targets += column.kind == ColumnKind::target ? 1 : 0;
    }
    check(targets == 1, "there is not exactly one target");
    check(schema.inputs() >= 1 && schema.inputs() <= limits::inputs,
          "there are no inputs, or more than the limit");
    return schema;
  }

  [[nodiscard]] Column read_column(const nlohmann::json& json) const {
    Column column{json.at("name"), static_cast<ColumnKind>(index_of(json.at("kind"), kind_names))};
    if (!column.is_used()) return column;
    json.at("constant").get_to(column.constant);
    json.at("had_missing").get_to(column.had_missing);
    if (column.kind == ColumnKind::category) {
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
    json.at("trend").get_to(column.trend);
    if (const nlohmann::json& year = json.at("first_year"); !year.is_null()) {
      constexpr int last_start = 9900;
      check(year.is_number_integer() && year >= 0 && year <= last_start,
            "a first year is impossible");
      column.first_year = year.get<int>();
    }
    check(column.lowest <= column.median && column.median <= column.highest &&
              column.log_scale >= 0 &&
              std::all_of(column.periods.begin(), column.periods.end(),
                          [](double period) { return period >= 1; }),
          "the figures of " + cite(column.name) + " are impossible");
    return column;
  }

  std::string file_;
};

}  // namespace possibility::table
