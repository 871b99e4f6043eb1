#pragma once

// A row of totals near the end of a table, known by its numbers and not by its label.

#include "numbers.hpp"
#include "records.hpp"

namespace cli::table {

/// Whether a cell is the sum of ten or more values above it, to 0.2%, and over three times the
/// size of each.
inline bool sums_column(std::span<const Record> above, std::string_view cell, std::size_t k) {
  const Readings total = read_number(cell);
  const auto sums = [&](Convention convention) {
    const double wanted = total.value[convention];
    double sum = 0;
    std::size_t terms = 0;
    for (const Record& row : above) {
      const double value = read_number(row[k]).value[convention];
      if (3 * std::abs(value) >= std::abs(wanted)) return false;
      if (!(std::abs(value) > 0)) continue;
      sum += value;
      ++terms;
    }
    return terms >= 10 && std::abs(sum - wanted) <= 0.002 * std::abs(wanted);
  };
  return (total.allows(decimal_point) && sums(decimal_point)) ||
         (total.allows(decimal_comma) && sums(decimal_comma));
}

/// The first of the last five rows in which half of the numbers other than 0 are such sums.
inline std::optional<std::size_t> find_totals(std::span<const Record> rows) {
  for (std::size_t i = std::max<std::size_t>(rows.size(), 5) - 5; i < rows.size(); ++i) {
    std::size_t sums = 0, numbers = 0;
    for (std::size_t k = 0; k < rows[i].size(); ++k) {
      numbers += std::abs(read_number(rows[i][k]).either()) > 0 ? 1 : 0;
      sums += sums_column(rows.first(i), rows[i][k], k) ? 1 : 0;
    }
    if (sums > 0 && 2 * sums >= numbers) return i;
  }
  return {};
}

}  // namespace cli::table
