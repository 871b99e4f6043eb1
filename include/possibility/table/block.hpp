#pragma once

// Rows with the values that have been parsed from them.

#include <possibility/table/missing.hpp>

#include <map>
#include <numeric>

namespace possibility::table {

/// Rows, and for each column that has been parsed its values, with NaN for the missing.
struct Block {
  std::vector<Record> rows;
  MissingRule missing{};
  std::vector<std::vector<double>> values{};
  /// By row and column, why a cell is no value. Only a lenient parser leaves any, as NaN.
  std::map<std::pair<std::size_t, std::size_t>, std::string> unreadable{};
};

/// Indices of rows in a `Block`.
using RowIndices = std::vector<std::size_t>;

inline RowIndices all_rows(const Block& block) {
  RowIndices rows(block.rows.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace possibility::table
