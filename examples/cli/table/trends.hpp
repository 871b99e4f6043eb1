#pragma once

// New rows nearly always come after the training period, so a model that takes the date as an input
// doubts them all. That is right only if the date matters, which a second set of fits finds out.

#include <possibility/models/selection.hpp>

#include "quality.hpp"

namespace cli::table {

/// A date, or a Unix time: whole numbers over 1e8 that mostly rise and never fall.
inline bool runs_with_time(const TrainingTable& table, std::size_t k) {
  const Column& column = table.outline.columns[k];
  if (!column.is_quantity() || column.constant) return false;
  if (column.kind == Kind::date) return column.unit != clock_unit;
  const std::vector<double>& values = table.block.values[k];
  if (table.chosen[k] || values.front() < 1e8) return false;
  std::size_t rises = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (!(values[i] >= values[i - 1]) || values[i] != std::floor(values[i])) return false;
    rises += values[i] > values[i - 1] ? 1 : 0;
  }
  return 2 * rises > values.size();
}

/// The table's outline with the trend of each such column left out. Nothing if it has none of them,
/// or no other column to learn from.
inline std::optional<Schema> without_trends(const TrainingTable& table) {
  Schema outline = table.outline;
  bool some = false, others = false;
  for (std::size_t k = 0; k < outline.columns.size(); ++k) {
    Column& column = outline.columns[k];
    column.trend = !runs_with_time(table, k);
    some |= !column.trend;
    others |= column.trend && column.is_read() && !column.constant;
  }
  return some && others ? std::optional(outline) : std::nullopt;
}

/// Whether `one` has less squared error than `other` on the same rows, by 1.5 standard errors and
/// by 2%: two fits to the same inputs differ by about that much.
inline bool clearly_better(const Trial& one, const Trial& other) {
  const Eigen::ArrayXd errors = other.squared_errors(), gains = errors - one.squared_errors();
  const double error = possibility::detail::standard_error(gains);
  return gains.mean() > std::max(1.5 * error, 0.02 * errors.mean());
}

}  // namespace cli::table
