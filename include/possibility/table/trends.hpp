#pragma once

// New rows nearly always come after the training period, so a model that takes the date as an input
// doubts them all. That is right only if the date matters, which a second set of fits finds out.

#include <possibility/table/quality.hpp>
#include <possibility/table/training_table.hpp>

namespace possibility::table {

/// Whether a column holds dates, or Unix times: large whole numbers that mostly rise and never
/// fall.
inline bool tracks_time(const TrainingTable& table, std::size_t k) {
  const Column& column = table.schema.columns[k];
  if (!column.is_quantity() || column.constant) return false;
  if (column.kind == ColumnKind::date) return column.unit != clock_unit;
  const std::vector<double>& values = table.block.values[k];
  constexpr double earliest_unix_time = 1e8;  // in 1973
  if (table.chosen[k] || values.front() < earliest_unix_time) return false;
  std::size_t rises = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (!(values[i] >= values[i - 1]) || values[i] != std::floor(values[i])) return false;
    rises += values[i] > values[i - 1] ? 1 : 0;
  }
  return 2 * rises > values.size();
}

/// The table's schema with the trend of each such column left out. Nothing if it has none of them,
/// or no other column to learn from.
inline std::optional<Schema> without_trends(const TrainingTable& table) {
  Schema schema = table.schema;
  bool some = false, others = false;
  for (std::size_t k = 0; k < schema.columns.size(); ++k) {
    Column& column = schema.columns[k];
    column.trend = !tracks_time(table, k);
    some |= !column.trend;
    others |= column.trend && column.is_used() && !column.constant;
  }
  return some && others ? std::optional(schema) : std::nullopt;
}

/// Whether `one` has less squared error than `other` on the same rows, by 1.5 standard errors and
/// by 2%: two fits to the same inputs differ by about that much.
inline bool clearly_better(const HeldOutAnswers& one, const HeldOutAnswers& other) {
  const Eigen::ArrayXd errors = other.squared_errors(), gains = errors - one.squared_errors();
  constexpr double least_standard_errors = 1.5, least_share = 0.02;
  const double variance = (gains - gains.mean()).square().mean();
  const double standard_error = std::sqrt(variance / static_cast<double>(gains.size()));
  return gains.mean() >
         std::max(least_standard_errors * standard_error, least_share * errors.mean());
}

}  // namespace possibility::table
