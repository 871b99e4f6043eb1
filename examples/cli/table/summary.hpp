#pragma once

// What `fit` decided and measured, as tables, plots and JSON.

#include "../findings.hpp"
#include "trends.hpp"

namespace cli::table {

/// Four digits, but all of those before the point.
inline std::string short_number(double value) {
  const double size = std::abs(value);
  return size >= 1000 && size < 1e12 ? fixed(value, 0) : join(std::setprecision(4), value);
}

inline std::string percent_text(double share) { return fixed(100 * share, 1) + '%'; }

inline std::string_view role(const Column& column) {
  return column.constant ? "constant" : kind_names[static_cast<std::size_t>(column.kind)];
}

inline std::string contents(const Schema& schema, const Column& column) {
  if (column.kind == Kind::target) {
    return schema.classifies()
               ? join(schema.classes.size(), " classes: ", cite_some(schema.classes, 4))
               : join("mean ", short_number(schema.target_mean), ", deviation ",
                      short_number(schema.target_deviation));
  }
  if (column.kind == Kind::ignored) return "";
  if (column.kind == Kind::category) {
    if (column.constant) return "always " + cite_some(column.levels);
    const std::string rare = join(column.rare.size(), " rare, pooled");
    return cite_some(column.levels, 4) +
           (column.rare.empty() ? "" : (column.levels.empty() ? "" : "; ") + rare);
  }
  const auto moment = column.unit == clock_unit ? clock_text : date_text;
  const auto text = column.kind == Kind::date ? moment : short_number;
  const std::string range = column.constant ? "always " + text(column.lowest)
                                            : text(column.lowest) + " to " + text(column.highest);
  return column.unit.empty() ? range : range + ' ' + printable(column.unit);
}

inline std::size_t missing_cells(const TrainingTable& table, std::size_t k) {
  if (k == table.target) return table.unanswered;
  const Block& block = table.block;
  if (table.outline.columns[k].is_quantity()) {
    return std::count_if(block.values[k].begin(), block.values[k].end(),
                         [](double value) { return std::isnan(value); });
  }
  std::size_t missing = block.rows.size();
  for (const Level& level : count_levels(block, all_rows(block), k)) missing -= level.count;
  return missing;
}

inline Json describe_columns(Findings& findings, const TrainingTable& table, const Schema& schema) {
  report::Table rows{{"column", "used as", "missing", "details"}};
  Json json = Json::array();
  for (std::size_t k = 0; k < schema.columns.size(); ++k) {
    const Column& column = schema.columns[k];
    const std::size_t missing = missing_cells(table, k);
    if (column.name.empty() && missing == table.answers.size()) continue;
    std::string details = contents(schema, column);
    if (!details.empty() && !table.reasons[k].empty()) details += "; ";
    details += table.reasons[k];
    if (runs_with_time(table, k)) {
      const char* flat = column.periods.empty() ? "; no trend found, so not used"
                                                : "; no trend found, so only its cycles are used";
      details += column.trend ? "; later rows will be doubted (--ignore leaves it out)" : flat;
    }
    rows.push_back({column.name.empty() ? join("(column ", k + 1, ')') : printable(column.name),
                    std::string(role(column)), std::to_string(missing), details});
    json.push_back({{"name", column.name},
                    {"used_as", role(column)},
                    {"missing", missing},
                    {"details", details}});
  }
  findings.table(
      "Columns",
      join(schema.classifies() ? "Classification" : "Regression", " of ",
           cite(schema.columns[table.target].name), " from ", table.answers.size(), " rows."),
      rows);
  return json;
}

/// `trained` is the number of rows behind the saved model.
inline Json describe_quality(Findings& findings, const TrainingTable& table, std::size_t trained,
                             const Trial& model, const Trial& baseline) {
  const std::vector<Measure> ours = model.measures(), theirs = baseline.measures();
  report::Table rows{{"measure", "model", "baseline"}};
  Json json{{"rows", model.truths.size()}};
  for (std::size_t m = 0; m < ours.size(); ++m) {
    const auto text = ours[m].share ? percent_text : short_number;
    rows.push_back({ours[m].label, text(ours[m].value), text(theirs[m].value)});
    json["model"][ours[m].key] = ours[m].value;
    json["baseline"][ours[m].key] = theirs[m].value;
  }
  findings.table(
      "Quality",
      join("On ", model.truths.size(), " rows, each predicted by a model that never saw it.\n",
           "The baseline always gives ",
           table.outline.classifies() ? "the commonest class" : "the mean",
           ". The saved model learned from ",
           trained == table.answers.size() ? "all " : "the other ", trained, " rows.",
           ours[0].value < theirs[0].value ? "" : "\nThe model is no better than the baseline."),
      rows);
  return json;
}

inline Json describe_classes(Findings& findings, const Schema& schema, const Trial& model) {
  const auto ratio = [](std::size_t part, std::size_t whole) {
    return whole > 0 ? percent_text(static_cast<double>(part) / static_cast<double>(whole)) : "-";
  };
  report::Table rows{{"class", "rows", "found", "right when predicted"}};
  Json json = Json::array();
  const std::vector<ClassTally> tallies = model.tallies();
  for (std::size_t k = 0; k < tallies.size(); ++k) {
    const ClassTally& tally = tallies[k];
    rows.push_back({printable(schema.classes[k]), std::to_string(tally.rows),
                    ratio(tally.right, tally.rows), ratio(tally.right, tally.predicted)});
    json.push_back({{"name", schema.classes[k]},
                    {"rows", tally.rows},
                    {"predicted", tally.predicted},
                    {"right", tally.right}});
  }
  findings.table("Classes", "On the same held-out rows.", rows);
  return json;
}

inline report::Plot reliability_plot(const Trial& model) {
  report::Values said, seen;
  for (const auto& bin :
       possibility::reliability(model.answers.probabilities, model.labels(), 10)) {
    said.push_back(bin.confidence);
    seen.push_back(bin.accuracy);
  }
  report::Plot plot("Calibration", {"probability of the prediction", false, 0, 1.02},
                    {"share that is right", false, 0, 1.02});
  plot.line({0, 1}, {0, 1}, {"ideal", report::Colour::grey, true});
  return plot.points(said, seen, {"held-out rows, in bins"});
}

inline report::Plot agreement_plot(const Trial& model) {
  std::array<report::Values, 2> truths, predictions;
  for (std::size_t i = 0; i < model.truths.size(); i += 1 + model.truths.size() / 2000) {
    const Answer& answer = model.answers.rows[i];
    truths[answer.abstain].push_back(model.truths[i]);
    predictions[answer.abstain].push_back(answer.prediction);
  }
  const auto [least, most] = std::minmax_element(model.truths.begin(), model.truths.end());
  report::Plot plot("Held-out rows", {"true value"}, {"prediction"});
  plot.line({*least, *most}, {*least, *most}, {"ideal", report::Colour::grey, true});
  plot.points(truths[0], predictions[0], {"answered", report::Colour::blue});
  return plot.points(truths[1], predictions[1], {"abstained", report::Colour::orange});
}

}  // namespace cli::table
