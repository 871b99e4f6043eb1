#pragma once

// Rows as CSV that is safe to open in a spreadsheet.

#include "numbers.hpp"

#include <csv.h>

#include <utility>

namespace cli::table {

/// A spreadsheet runs a cell that starts with = + - or @, unless it is a number or only signs.
inline bool would_run(std::string_view text) {
  if (text.empty() || std::string_view("=+-@\t\r").find(text.front()) == std::string_view::npos) {
    return false;
  }
  const Readings number = read_number(text);
  if (number.valid() && (suits(number, "") || number.unit == "%")) return false;
  return text.find_first_not_of("+-") != std::string_view::npos;
}

class CsvWriter {
 public:
  /// Text that would run gets an apostrophe before it, the spreadsheets' own mark for text.
  CsvWriter& text(std::string_view cell) {
    const std::string guarded = would_run(cell) ? std::string("'").append(cell) : std::string();
    if (!guarded.empty()) cell = guarded;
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

  std::string bytes_;
  bool row_begun_ = false;
};

}  // namespace cli::table
