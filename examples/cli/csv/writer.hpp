#pragma once

// Rows as CSV that is safe to open in a spreadsheet.

#include <possibility/table/numbers.hpp>

#include "messages.hpp"

#include <csv.h>

#include <utility>

namespace cli {

/// A spreadsheet runs a cell that starts with = + - or @, also in their full-width forms, unless it
/// is a number or only signs. It may strip spaces and quotes first.
inline bool is_formula(std::string_view text) {
  take_while(text, [](char c) { return c == ' ' || c == '"'; });
  std::string_view rest = text;
  if (take(rest, {"=", "+", "-", "@", "＝", "＋", "－", "＠"}).empty()) return false;
  const Readings number = read_number(text);
  if (number.valid() && (matches_unit(number, "") || number.unit == "%")) return false;
  return text.find_first_not_of("+-") != std::string_view::npos;
}

/// With an apostrophe, the spreadsheets' own mark for text, before whatever would run. One that
/// splits at semicolons or tabs does not see our quotes, so a cell may also start after those.
inline std::string with_formulas_escaped(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find_first_of(";\t\n\r"));
    if (is_formula(part)) safe += '\'';
    const std::string_view with_separator = text.substr(0, part.size() + 1);
    safe += with_separator;
    text.remove_prefix(with_separator.size());
  }
  return safe;
}

class CsvWriter {
 public:
  /// Formulas in text are escaped, unless it is wanted `exact`.
  explicit CsvWriter(bool exact = false) : exact_(exact) {}

  /// The first text that was changed, or none.
  [[nodiscard]] const std::string& first_escaped() const { return first_escaped_; }

  CsvWriter& text(std::string_view cell) {
    const std::string safe = exact_ ? std::string() : with_formulas_escaped(cell);
    if (safe.size() > cell.size()) {
      if (first_escaped_.empty()) first_escaped_ = cell;
      cell = safe;
    }
    if (cell.find_first_of(",;\t\n\r\"") == std::string_view::npos) return raw(cell);
    std::string quoted(2 * cell.size() + 2, ' ');
    quoted.resize(csv_write(quoted.data(), quoted.size(), cell.data(), cell.size()));
    return raw(quoted);
  }

  CsvWriter& number(double value, int digits = 6) {
    std::array<char, 32> buffer{};
    const char* end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), value,
                                    std::chars_format::general, digits)
                          .ptr;
    return raw({buffer.data(), static_cast<std::size_t>(end - buffer.data())});
  }

  void end_row() {
    bytes_ += '\n';
    row_begun_ = false;
  }

  /// What has been written since the last call.
  std::string take() { return std::exchange(bytes_, {}); }

 private:
  CsvWriter& raw(std::string_view cell) {
    if (std::exchange(row_begun_, true)) bytes_ += ',';
    bytes_ += cell;
    return *this;
  }

  bool exact_;
  std::string first_escaped_;
  std::string bytes_;
  bool row_begun_ = false;
};

}  // namespace cli
