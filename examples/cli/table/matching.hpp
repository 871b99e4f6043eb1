#pragma once

// A new file's columns, matched to those that a model was trained on.

#include "encoding.hpp"

namespace cli::table {

inline Expected expected_header(const Schema& schema) {
  Expected expected;
  for (const Column& column : schema.columns) {
    if (column.is_read()) expected.names.push_back(column.name);
  }
  expected.one_column_enough = expected.names.size() == 1 && schema.notation.separator != ' ';
  return expected;
}

/// A file with no header has the training file's columns in their order, with or without the
/// target.
inline Positions match_in_order(const Schema& schema, const Reader& reader) {
  const std::size_t all = schema.columns.size(), given = reader.names().size();
  if (given != all && given + 1 != all) {
    throw Error(reader.at_header(), "there are ", given, " cells; expected the ", all,
                " columns of training in their order, with or without the target");
  }
  Positions positions;
  std::size_t next = 0;
  for (const Column& column : schema.columns) {
    const bool absent = column.kind == Kind::target && given < all;
    positions.push_back(absent ? std::nullopt : std::optional(next++));
  }
  return positions;
}

/// Only the columns that give inputs must be there.
inline Positions match_columns(const Schema& schema, const Reader& reader) {
  if (!reader.has_header() || !schema.header) return match_in_order(schema, reader);
  Positions positions;
  std::map<std::size_t, std::string_view> taken;
  for (const Column& column : schema.columns) {
    auto& position = positions.emplace_back();
    if (!column.is_read()) continue;
    position = column.constant ? reader.find(column.name) : reader.require(column.name);
    if (!position || taken.emplace(*position, column.name).second) continue;
    throw Error(reader.at_header(), "column ", *position + 1, " could be ", cite(taken[*position]),
                " or ", cite(column.name), "; expected a column for each");
  }
  return positions;
}

inline ValueParser parser_for(const Schema& schema, const Reader& reader,
                              const Positions& positions) {
  std::vector<Quantity> quantities;
  for (std::size_t k = 0; k < positions.size(); ++k) {
    const Column& column = schema.columns[k];
    if (!positions[k] || !column.is_quantity()) continue;
    quantities.push_back({*positions[k], column.kind == Kind::date, column.unit});
    if (column.kind != Kind::date) continue;
    quantities.back().years = {static_cast<int>(calendar_day(column.lowest).year()),
                               static_cast<int>(calendar_day(column.highest).year())};
  }
  return {reader, quantities, "; correct it, or pass --missing with its text", schema.notation};
}

}  // namespace cli::table
