#pragma once

// The files of the UCI regression benchmark. NAME.csv has a header and then numbers, the target
// last. NAME.splits.txt has a line for each split, with its test rows counted from 0.

#include <possibility/io/file.hpp>
#include <possibility/table/values.hpp>

#include "../cli/csv/reader.hpp"
#include "../cli/input.hpp"

#include <set>

namespace experiments::uci {

namespace table = possibility::table;
using possibility::Index;
using possibility::io::FileError;

inline void warn_of_cut(const std::filesystem::path& path, std::size_t line) {
  std::cerr << path.string() << ": line " << line << " has no end, and may be cut short\n";
}

/// If `target` is given, the last column must have that name, whatever its case and punctuation.
inline Eigen::MatrixXd read_table(const std::filesystem::path& path,
                                  const std::string& target = "") {
  cli::Input input(path.string());
  cli::Reader reader(input.stream(), input.name(), {.dialect = {.header = true}}, {}, std::cerr);
  const auto names = std::span(reader.names()).first(reader.extent());
  if (names.size() < 2 || cli::looks_numeric(names.back())) {
    throw possibility::TableError(reader.at_header(),
                                  "expected a header that names the inputs and the target");
  }
  const auto letters = [](std::string name) {
    std::erase_if(name, [](char c) { return !table::is_letter(c) && !table::is_digit(c); });
    return table::folded(name);
  };
  if (!target.empty() && letters(names.back()) != letters(target)) {
    throw possibility::TableError(reader.at_header(), "the last column is ",
                                  table::cite(names.back()), "; expected the target, '", target,
                                  "'");
  }
  std::vector<table::ValueColumn> columns;
  for (std::size_t k = 0; k < names.size(); ++k) {
    columns.push_back({.position = k, .required = true});
  }
  const table::Block block = table::ValueParser(reader, columns, "").parse(reader.remaining_rows());
  if (reader.unterminated() && !block.rows.empty()) warn_of_cut(path, block.rows.back().line);
  Eigen::MatrixXd values(std::ssize(block.rows), std::ssize(columns));
  for (Index k = 0; k < values.cols(); ++k) {
    std::copy(block.values[k].begin(), block.values[k].end(), values.col(k).begin());
  }
  return values;
}

/// Each split's test rows in a table of `rows` rows. Splits are of one size, at most half of it.
inline std::vector<std::set<Index>> read_splits(const std::filesystem::path& path, Index rows) {
  std::vector<std::set<Index>> splits;
  cli::Input input(path.string());
  cli::Decoder text(input.stream(), input.name(), "UTF-8");
  // Text has no zero bytes, so each line is one cell.
  cli::RecordParser lines(input.name(), '\0', "",
                          [&](std::string& more) { return text.more(more); });
  while (const table::Record* line = lines.next()) {
    if (line->blank()) continue;
    if (lines.unterminated()) warn_of_cut(path, line->line);
    std::set<Index>& test = splits.emplace_back();
    std::istringstream words(line->bytes);
    for (std::string cell; words >> cell;) {
      const std::optional<Index> row = table::parse_plain<Index>(cell);
      if (!row || *row < 0 || *row >= rows) {
        throw FileError(path, "line ", line->line, ": ", table::cite(cell),
                        " is not one of the table's ", rows, " rows, counted from 0");
      }
      if (!test.insert(*row).second) {
        throw FileError(path, "line ", line->line, ": row ", *row, " is listed twice");
      }
    }
    if (test.size() != splits.front().size()) {
      throw FileError(path, "line ", line->line, ": there are ", test.size(),
                      " test rows; expected ", splits.front().size(), ", as in the first split");
    }
    if (2 * std::ssize(test) > rows || rows - std::ssize(test) < 10) {
      throw FileError(
          path, "line ", line->line, ": ", test.size(), " of ", rows,
          " rows are test rows; expected at most half, and 10 or more left to train on");
    }
  }
  if (splits.empty()) throw FileError(path, "the file is empty");
  return splits;
}

}  // namespace experiments::uci
