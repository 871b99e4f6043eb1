#include <possibility/table/calendar.hpp>

#include "csv/messages.hpp"
#include "findings.hpp"
#include "fit_summary.hpp"

namespace cli {
namespace {

using possibility::ClassTally, possibility::HeldOutAnswers, possibility::TableFitReport,
    possibility::TableQuality;
using Json = nlohmann::ordered_json;

/// Four digits, but all of those before the point.
std::string short_number(double value) {
  const double size = std::abs(value);
  return size >= 1000 && size < 1e12 ? fixed(value, 0) : join(std::setprecision(4), value);
}

std::string percent_text(double share) { return fixed(100 * share, 1) + '%'; }

std::string_view role(const Column& column) {
  return column.constant ? "constant" : kind_names[static_cast<std::size_t>(column.kind)];
}

std::string contents(const Schema& schema, const Column& column) {
  if (column.kind == ColumnKind::target) {
    return schema.classifies()
               ? join(schema.classes.size(), " classes: ", cite_some(schema.classes, 4))
               : join("mean ", short_number(schema.target_mean), ", deviation ",
                      short_number(schema.target_deviation));
  }
  if (column.kind == ColumnKind::ignored) return "";
  if (column.kind == ColumnKind::category) {
    if (column.constant) return "always " + cite_some(column.levels);
    const std::string rare = join(column.rare.size(), " rare, pooled");
    return cite_some(column.levels, 4) +
           (column.rare.empty() ? "" : (column.levels.empty() ? "" : "; ") + rare);
  }
  const auto moment = column.unit == clock_unit ? clock_text : date_text;
  const auto text = column.kind == ColumnKind::date ? moment : short_number;
  const std::string range = column.constant ? "always " + text(column.lowest)
                                            : text(column.lowest) + " to " + text(column.highest);
  return column.unit.empty() ? range : range + ' ' + printable(column.unit);
}

Json describe_columns(Findings& findings, const Schema& schema, const TableFitReport& fit) {
  report::Table rows{{"column", "used as", "missing", "details"}};
  Json json = Json::array();
  for (std::size_t k = 0; k < schema.columns.size(); ++k) {
    const Column& column = schema.columns[k];
    const auto& [missing, remark, tracks_time] = fit.columns[k];
    if (column.name.empty() && missing == fit.rows) continue;
    std::string details = contents(schema, column);
    if (!details.empty() && !remark.empty()) details += "; ";
    details += remark;
    if (tracks_time) {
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
  findings.table("Columns",
                 join(schema.classifies() ? "Classification" : "Regression", " of ",
                      cite(schema.columns[fit.target].name), " from ", fit.rows, " rows."),
                 rows);
  return json;
}

struct Measure {
  const char* key;
  const char* label;
  double TableQuality::*value;
  bool share = false;  ///< shown in percent
};

/// The first is a loss, which decides whether a model beats the baseline.
std::vector<Measure> measures_of(const Schema& schema) {
  const Measure abstained{"abstained", "abstained", &TableQuality::abstained, true};
  if (schema.classifies()) {
    return {
        {"log_loss", "log loss", &TableQuality::log_loss},
        {"accuracy", "accuracy", &TableQuality::accuracy, true},
        {"balanced_accuracy", "mean accuracy of a class", &TableQuality::balanced_accuracy, true},
        {"calibration_error", "calibration error", &TableQuality::calibration_error, true},
        abstained};
  }
  return {{"rmse", "root mean square error", &TableQuality::rmse},
          {"mae", "mean absolute error", &TableQuality::mae},
          {"coverage", "inside the 95% interval", &TableQuality::coverage, true},
          {"interval_width", "mean width of the interval", &TableQuality::interval_width},
          abstained};
}

Json describe_quality(Findings& findings, const Schema& schema, const TableFitReport& fit) {
  const std::vector<Measure> measures = measures_of(schema);
  report::Table rows{{"measure", "model", "baseline"}};
  Json json{{"rows", fit.held_out.truths.size()}};
  for (const Measure& measure : measures) {
    const auto text = measure.share ? percent_text : short_number;
    const double model = fit.quality.*measure.value, baseline = fit.baseline.*measure.value;
    rows.push_back({measure.label, text(model), text(baseline)});
    json["model"][measure.key] = model;
    json["baseline"][measure.key] = baseline;
  }
  const auto loss = measures.front().value;
  findings.table(
      "Quality",
      join("On ", fit.held_out.truths.size(),
           " rows, each predicted by a model that never saw it.\n", "The baseline always gives ",
           schema.classifies() ? "the commonest class" : "the mean",
           ". The saved model learned from ", fit.rows_in_model == fit.rows ? "all " : "the other ",
           fit.rows_in_model, " rows.",
           fit.quality.*loss < fit.baseline.*loss ? ""
                                                  : "\nThe model is no better than the baseline."),
      rows);
  return json;
}

Json describe_classes(Findings& findings, const Schema& schema,
                      const std::vector<ClassTally>& tallies) {
  const auto ratio = [](std::size_t part, std::size_t whole) {
    return whole > 0 ? percent_text(static_cast<double>(part) / static_cast<double>(whole)) : "-";
  };
  report::Table rows{{"class", "rows", "found", "right when predicted"}};
  Json json = Json::array();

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

report::Plot reliability_plot(const HeldOutAnswers& model) {
  constexpr int bins = 10;
  constexpr double axis_end = 1.02;  // A point at 1 stays inside the frame.
  report::Values confidence, accuracy;
  for (const auto& bin : possibility::reliability(model.probabilities(), model.labels(), bins)) {
    confidence.push_back(bin.confidence);
    accuracy.push_back(bin.accuracy);
  }
  report::Plot plot("Calibration", {"probability of the prediction", false, 0, axis_end},
                    {"share that is right", false, 0, axis_end});
  plot.line({0, 1}, {0, 1}, {"ideal", report::Colour::grey, true});
  return plot.points(confidence, accuracy, {"held-out rows, in bins"});
}

report::Plot agreement_plot(const HeldOutAnswers& model) {
  constexpr std::size_t most_points = 2000;  // More would only make the page larger.
  std::array<report::Values, 2> truths, predictions;
  for (std::size_t i = 0; i < model.truths.size(); i += 1 + model.truths.size() / most_points) {
    const possibility::TableAnswer& answer = model.answers[i];
    truths[answer.abstain].push_back(model.truths[i]);
    predictions[answer.abstain].push_back(answer.value);
  }
  const auto [least, most] = std::minmax_element(model.truths.begin(), model.truths.end());
  report::Plot plot("Held-out rows", {"true value"}, {"prediction"});
  plot.line({*least, *most}, {*least, *most}, {"ideal", report::Colour::grey, true});
  plot.points(truths[0], predictions[0], {"answered", report::Colour::blue});
  return plot.points(truths[1], predictions[1], {"abstained", report::Colour::orange});
}

}  // namespace

void publish_fit(const Schema& schema, const TableFitReport& fit, bool as_json,
                 const std::string& html_path) {
  const std::string& target = schema.columns[fit.target].name;
  Findings findings("fit", "Predicting " + printable(target), {.out = "", .json = as_json});
  Json json{{"task", task_names[schema.classifies() ? 0 : 1]},
            {"target", target},
            {"rows", fit.rows},
            {"rows_in_model", fit.rows_in_model}};
  json["columns"] = describe_columns(findings, schema, fit);
  json["held_out"] = describe_quality(findings, schema, fit);
  if (schema.classifies())
    json["held_out"]["classes"] = describe_classes(findings, schema, fit.quality.classes);
  findings.publish(json);
  if (html_path.empty()) return;
  findings.page().plots({(schema.classifies() ? reliability_plot : agreement_plot)(fit.held_out)});
  possibility::io::write_file(html_path, findings.page().html());
}

}  // namespace cli
