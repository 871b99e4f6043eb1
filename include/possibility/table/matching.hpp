#pragma once

// A new table's columns, matched to those that a model was trained on.

#include <possibility/table/encoder.hpp>
#include <possibility/table/values.hpp>

namespace possibility::table {

/// A table with no header has the training table's columns in their order, with or without the
/// target.
inline Positions match_in_order(const Schema& schema, const Source& source) {
  const std::size_t all = schema.columns.size(), given = source.names().size();
  if (given != all && given + 1 != all) {
    throw TableError(source.at_header(), "there are ", given, " cells; expected the ", all,
                     " columns of training in their order, with or without the target");
  }
  Positions positions;
  std::size_t next = 0;
  for (const Column& column : schema.columns) {
    const bool absent = column.kind == ColumnKind::target && given < all;
    positions.push_back(absent ? std::nullopt : std::optional(next++));
  }
  return positions;
}

/// Only the columns that give inputs must be there.
inline Positions match_columns(const Schema& schema, const Source& source) {
  if (!source.has_header() || !schema.header) return match_in_order(schema, source);
  Positions positions;
  std::map<std::size_t, std::string_view> taken;
  for (const Column& column : schema.columns) {
    auto& position = positions.emplace_back();
    if (!column.is_used()) continue;
    position = column.constant ? source.find(column.name) : source.require(column.name);
    if (!position || taken.emplace(*position, column.name).second) continue;
    throw TableError(source.at_header(), "column ", *position + 1, " could be ",
                     cite(taken[*position]), " or ", cite(column.name),
                     "; expected a column for each");
  }
  return positions;
}

inline ValueParser parser_for(const Schema& schema, const Source& source,
                              const Positions& positions) {
  std::vector<ValueColumn> quantities;
  for (std::size_t k = 0; k < positions.size(); ++k) {
    const Column& column = schema.columns[k];
    if (!positions[k] || !column.is_quantity()) continue;
    quantities.push_back({.position = *positions[k],
                          .date = column.kind == ColumnKind::date,
                          .unit = column.unit,
                          .first_year = column.first_year});
  }
  return {source, quantities, missing_advice(source), schema.notation};
}

}  // namespace possibility::table
