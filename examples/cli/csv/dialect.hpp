#pragma once

// How a file lays out its table. It is settled once, from the user's flags and the file's opening
// rows, and every row is then held to it.

#include <possibility/table/missing.hpp>

#include "messages.hpp"

#include <optional>

namespace cli {

/// The dialect is judged from this many rows, so the header must be among them.
inline constexpr std::size_t opening_rows = 200;

inline constexpr std::string_view named_separators = ",;\t| ";
inline constexpr std::array<std::string_view, 5> separator_names{"comma", "semicolon", "tab", "bar",
                                                                 "space"};
/// In the order of `Quoting`.
inline constexpr std::array<std::string_view, 3> quoting_names{"minimal", "text", "all"};

struct Dialect {
  std::string encoding;
  char separator = ',';
  bool header = true;
  std::size_t first_line = 1;  ///< of the header, or of the data if there is none
  Quoting quoting = Quoting::minimal;
  /// The cells in most rows. Some programs end each row with a separator, but not the header.
  std::size_t row_cells = 0;

  /// The flags that ask for this dialect, as a shell would take them.
  [[nodiscard]] std::string flags() const;
};

/// The parts of a dialect that the user has given.
struct DialectOptions {
  std::string encoding = "UTF-8";
  std::optional<char> separator{};
  std::optional<bool> header{};
  std::optional<int> first_line{};
  std::optional<Quoting> quoting{};
  std::optional<int> row_cells{};
  bool show = false;  ///< whether the reader notes the dialect that it settles on
};

/// What a command knows about the table that it will meet.
struct ExpectedTable {
  std::vector<std::string> names{};  ///< in the header
  bool header_optional = false;      ///< a first row of numbers is data
  bool one_column_enough = false;
};

bool looks_numeric(std::string_view cell);

/// Whether a character can separate cells: any of ASCII but a quote or the end of a line.
bool can_separate(char c);

/// `opening` is the start of the file's text, in the encoding of `options`. The lines that are not
/// part of the table by the user's or the file's own word are emptied in it.
Dialect settle_dialect(const std::string& file, std::string& opening, const DialectOptions& options,
                       const ExpectedTable& expected);

}  // namespace cli
