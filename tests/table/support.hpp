#pragma once

#include <possibility/table/fitting.hpp>

#include "../../examples/cli/csv/reader.hpp"
#include "../../examples/cli/csv/writer.hpp"
#include "../../examples/cli/expected_table.hpp"
#include "support/testing.hpp"

using namespace cli;
using possibility::TableFitOptions, possibility::TableTask;
using Cells = std::vector<std::vector<std::string>>;

/// A reader on a string, and what it notes.
struct Opened {
  std::istringstream bytes;
  std::ostringstream notes;
  Reader reader;

  explicit Opened(const std::string& text, const ReadOptions& options = {},
                  const ExpectedTable& expected = {})
      : bytes(text), reader(bytes, "t.csv", options, expected, notes) {}

  /// The names, and then the rows.
  Cells cells() {
    Cells all{reader.names()};
    for (const Record& row : reader.remaining_rows()) {
      all.emplace_back();
      for (std::size_t k = 0; k < reader.names().size(); ++k) all.back().emplace_back(row[k]);
    }
    return all;
  }

  [[nodiscard]] bool noted(const std::string& text) const {
    return notes.str().find(text) != std::string::npos;
  }
};

inline std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

/// `header`, and a line for each i from 0.
template <class Row>
std::string generated(const std::string& header, int rows, const Row& row) {
  std::string text = header + '\n';
  for (int i = 0; i < rows; ++i) text += row(i) + '\n';
  return text;
}
