#pragma once

// Every limit of size. Each is checked as the rows are read, so memory never runs far past it.

#include <cstddef>

namespace possibility::table::limits {

// Of the rows that are parsed and answered together.
inline constexpr std::size_t block_rows = 4096;
inline constexpr std::size_t block_bytes = std::size_t{4} << 20;   ///< by `Record::footprint`
inline constexpr std::size_t block_values = std::size_t{2} << 20;  ///< after encoding

// Of any row.
inline constexpr std::size_t row_bytes = std::size_t{16} << 20;

// Of a table that is held in memory, to fit a model.
inline constexpr std::size_t table_bytes = std::size_t{1} << 30;  ///< by `Record::footprint`
inline constexpr std::size_t inputs = 5'000;  ///< columns, before and after encoding
inline constexpr std::size_t encoded_values = 200'000'000;
/// Of a number. Squares of differences must stay finite, for the standardising and the variances.
inline constexpr double magnitude = 1e100;
inline constexpr std::size_t least_rows = 10;  ///< two for each fold
inline constexpr std::size_t classes = 1'000;
inline constexpr std::size_t schema_bytes = std::size_t{4} << 20;
inline constexpr int schema_depth = 8;

}  // namespace possibility::table::limits
