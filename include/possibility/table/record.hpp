#pragma once

// One row of cells.

#include <possibility/table/words.hpp>

#include <cstdint>
#include <vector>

namespace possibility::table {

/// One row's cells, unquoted and trimmed, in a single buffer.
struct Record {
  std::size_t line = 0;  ///< its place in its source, from 1: a file's line, or the row's number
  std::string bytes{};
  std::vector<std::uint32_t> ends{};
  std::vector<bool> quoted{};  ///< up to the last cell that had quotes

  void append(std::string_view cell, bool had_quotes = false) {
    bytes += trimmed(cell);
    ends.push_back(static_cast<std::uint32_t>(bytes.size()));
    if (!had_quotes) return;
    quoted.resize(size());
    quoted.back() = true;
  }

  [[nodiscard]] std::size_t size() const { return ends.size(); }
  [[nodiscard]] bool blank() const { return bytes.empty(); }

  [[nodiscard]] bool is_quoted(std::size_t k) const { return k < quoted.size() && quoted[k]; }

  /// Cells past the last are empty.
  std::string_view operator[](std::size_t k) const {
    if (k >= size()) return {};
    const std::size_t start = k > 0 ? ends[k - 1] : 0;
    return {bytes.data() + start, ends[k] - start};
  }

  /// How many cells there are up to the last that is not empty.
  [[nodiscard]] std::size_t extent() const {
    return blank() ? 0 : std::find(ends.begin(), ends.end(), bytes.size()) - ends.begin() + 1;
  }

  /// The memory that it takes, in bytes, once a number has been parsed from each cell.
  [[nodiscard]] std::size_t footprint() const {
    constexpr std::size_t per_row = 100, per_cell = sizeof(std::uint32_t) + sizeof(double);
    return per_row + bytes.size() + per_cell * size();
  }
};

}  // namespace possibility::table
