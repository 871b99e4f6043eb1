#pragma once

// The files of the UCI regression benchmark. NAME.csv has a header and then numbers, the target
// last. NAME.splits.txt has a line for each split, with its test rows counted from 0.

#include <possibility/io/file.hpp>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/tokenizer.hpp>

#include <charconv>
#include <fstream>
#include <iostream>
#include <optional>
#include <set>
#include <vector>

namespace cli::uci {

using possibility::Index;
using possibility::io::FileError;

struct Line {
  Index number;  ///< from 1
  std::vector<std::string> cells;
};

/// The lines of a file that are not blank, cut at any of `separators` outside quotes.
inline std::vector<Line> read_lines(const std::filesystem::path& path, const char* separators) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw FileError::from_errno(path);
  const boost::escaped_list_separator<char> rule("", separators, "\"");
  std::vector<Line> lines;
  std::string text;
  for (Index number = 1; std::getline(file, text); ++number) {
    if (number == 1 && text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    if (text.find('\0') != std::string::npos) {
      throw FileError(path, "line ", number, ": there is a zero byte; expected UTF-8 text");
    }
    Line line{number, {}};
    for (const std::string& cell : boost::tokenizer(text, rule)) {
      line.cells.push_back(boost::trim_copy(cell));
    }
    if (std::count(line.cells.begin(), line.cells.end(), "") == std::ssize(line.cells)) continue;
    if (file.eof()) {
      std::cerr << path.string() << ": line " << number << " has no end, and may be cut short\n";
    }
    lines.push_back(std::move(line));
  }
  if (file.bad()) throw FileError::from_errno(path);
  if (lines.empty()) throw FileError(path, "the file is empty");
  return lines;
}

template <class Number>
std::optional<Number> parse(const std::string& cell) {
  Number value{};
  const char* end = cell.data() + cell.size();
  const auto [stop, error] = std::from_chars(cell.data(), end, value);
  if (error != std::errc{} || stop != end || !std::isfinite(value)) return {};
  return value;
}

/// Cells lie between commas, semicolons or tabs. If `target` is given, the last column must have
/// that name, whatever its case and punctuation.
inline Eigen::MatrixXd read_table(const std::filesystem::path& path,
                                  const std::string& target = "") {
  const std::vector<Line> lines = read_lines(path, ",;\t");
  const Line& header = lines.front();
  const Index columns = std::ssize(header.cells);
  if (columns < 2 || parse<double>(header.cells.back())) {
    throw FileError(path, "line ", header.number,
                    ": expected a header that names the inputs and the target, between commas");
  }
  const auto letters = [](std::string name) {
    std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
    return boost::to_lower_copy(name);
  };
  if (!target.empty() && letters(header.cells.back()) != letters(target)) {
    throw FileError(path, "line ", header.number, ": the last column is '",
                    header.cells.back().substr(0, 40), "'; expected the target, '", target, "'");
  }
  Eigen::MatrixXd table(std::ssize(lines) - 1, columns);
  for (Index row = 0; row < table.rows(); ++row) {
    const Line& line = lines[row + 1];
    if (std::ssize(line.cells) != columns) {
      throw FileError(path, "line ", line.number, ": there are ", line.cells.size(),
                      " cells; expected ", columns, ", as in the header");
    }
    for (Index k = 0; k < columns; ++k) {
      const std::optional<double> value = parse<double>(line.cells[k]);
      if (!value) {
        throw FileError(path, "line ", line.number, ": column ", k + 1, " is '",
                        line.cells[k].substr(0, 40), "'; expected a finite number such as -1.5e3");
      }
      table(row, k) = *value;
    }
  }
  return table;
}

/// Each split's test rows in a table of `rows` rows. Splits are of one size, at most half of it.
inline std::vector<std::set<Index>> read_splits(const std::filesystem::path& path, Index rows) {
  std::vector<std::set<Index>> splits;
  for (const Line& line : read_lines(path, " \t")) {
    std::set<Index>& test = splits.emplace_back();
    for (const std::string& cell : line.cells) {
      if (cell.empty()) continue;
      const std::optional<Index> row = parse<Index>(cell);
      if (!row || *row < 0 || *row >= rows) {
        throw FileError(path, "line ", line.number, ": '", cell.substr(0, 40),
                        "' is not one of the table's ", rows, " rows, counted from 0");
      }
      if (!test.insert(*row).second) {
        throw FileError(path, "line ", line.number, ": row ", *row, " is listed twice");
      }
    }
    if (test.size() != splits.front().size()) {
      throw FileError(path, "line ", line.number, ": there are ", test.size(),
                      " test rows; expected ", splits.front().size(), ", as in the first split");
    }
    if (2 * std::ssize(test) > rows || rows - std::ssize(test) < 10) {
      throw FileError(
          path, "line ", line.number, ": ", test.size(), " of ", rows,
          " rows are test rows; expected at most half, and 10 or more left to train on");
    }
  }
  return splits;
}

}  // namespace cli::uci
