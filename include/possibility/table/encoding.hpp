#pragma once

// Learns, from the training rows, how each column becomes inputs.

#include <possibility/table/calendar.hpp>
#include <possibility/table/levels.hpp>
#include <possibility/table/schema.hpp>

namespace possibility::table {

/// The commonest categories get an input each, if they have enough rows to learn from: a hundredth
/// of the table, but no fewer than 2 and no more than 5.
inline void learn_levels(Column& column, const std::vector<Level>& levels, std::size_t rows) {
  constexpr std::size_t most_levels = 100;
  const std::size_t least = std::clamp<std::size_t>(rows / 100, 2, 5);
  std::size_t present = 0;
  for (const Level& level : levels) {
    const bool own = level.count >= least && column.levels.size() < most_levels;
    (own ? column.levels : column.rare).push_back(level.spelling);
    present += level.count;
  }
  column.had_missing = present < rows;
}

/// Sizes that span orders of magnitude show as a mean over twice their median. Standardised, most
/// of them would be nearly equal, so they also get a logarithm, which is linear among the smallest
/// tenth.
inline double log_scale_of(const std::vector<double>& values) {
  std::vector<double> sizes;
  for (const double value : values) {
    if (value != 0) sizes.push_back(std::abs(value));
  }
  constexpr std::size_t least_to_judge_skew = 20;
  if (sizes.size() < least_to_judge_skew) return 0;
  std::sort(sizes.begin(), sizes.end());
  const double mean =
      std::accumulate(sizes.begin(), sizes.end(), 0.0) / static_cast<double>(sizes.size());
  return mean > 2 * sizes[sizes.size() / 2] ? sizes[sizes.size() / 10] : 0;
}

/// The year, week and day, where the sorted `days` go round at least once and fall at more than
/// one point of the cycle.
inline std::vector<double> periods_of(const std::vector<double>& days) {
  // Nearly a whole turn will do, and values within a hundredth of a turn have the same phase.
  constexpr double least_span = 0.9, phases_per_period = 100;
  std::vector<double> periods;
  for (const double period : {days_per_year, 7.0, 1.0}) {
    const auto differs_in_phase = [&](double day) {
      return std::abs(std::remainder(day - days.front(), period)) > period / phases_per_period;
    };
    if (days.back() - days.front() >= least_span * period &&
        std::any_of(days.begin(), days.end(), differs_in_phase)) {
      periods.push_back(period);
    }
  }
  return periods;
}

inline void learn_quantity(Column& column, const std::vector<double>& all, const RowIndices& rows) {
  std::vector<double> values;
  for (const std::size_t i : rows) {
    if (!std::isnan(all[i])) values.push_back(all[i]);
  }
  column.had_missing = values.size() < rows.size();
  if (values.empty()) return;
  std::sort(values.begin(), values.end());
  column.lowest = values.front();
  column.median = values[values.size() / 2];
  column.highest = values.back();
  if (column.kind == ColumnKind::number) column.log_scale = log_scale_of(values);
  if (column.kind == ColumnKind::date) column.periods = periods_of(values);
}

/// Fills in the columns of `schema`, which so far have only their kinds, from `rows` alone.
inline Schema learn_encoding(Schema schema, const Block& block, const RowIndices& rows) {
  for (std::size_t k = 0; k < schema.columns.size(); ++k) {
    Column& column = schema.columns[k];
    if (column.is_quantity()) learn_quantity(column, block.values[k], rows);
    if (column.kind == ColumnKind::category) {
      learn_levels(column, count_levels(block, rows, k), rows.size());
    }
  }
  return schema;
}

}  // namespace possibility::table
