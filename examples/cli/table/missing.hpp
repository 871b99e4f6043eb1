#pragma once

// Which cells have no value. A word such as NA usually says so, but it is also North America.

#include "records.hpp"

#include <span>

namespace cli::table {

/// What programs write for no value.
inline bool is_missing_word(std::string_view cell) {
  if (cell.empty() || (is_digit(cell.front()) && !cell.starts_with("1.#"))) return false;
  // C's printf gives a NaN its sign.
  const std::string_view bare = cell.substr(cell.front() == '-' || cell.front() == '+' ? 1 : 0);
  return is_among(bare, {"NaN", "nan", "NAN", "nan(ind)", "1.#IND", "1.#QNAN"}) ||
         is_among(cell, {"?", "NA", "na", "N/A", "n/a", "NaT", "NULL", "null", "<NA>", "\\N",
                         "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"});
}

/// A gap among many different numbers, but an answer like any other among a few.
inline bool may_be_answer(std::string_view cell) {
  return is_among(cell, {"Unknown", "unknown", "Missing", "missing", "..", "..."});
}

/// Whether such a word is one of a column's codes, as NA is beside EU and APAC, or na beside eu and
/// us. It is if most of the column's `others` are codes of its kind, and they are not yes and no.
inline bool is_code_among(std::string_view word, std::span<const std::string_view> others) {
  const auto is_like = [](std::string_view text, char first_letter, std::size_t longest) {
    return text.size() >= 2 && text.size() <= longest &&
           std::all_of(text.begin(), text.end(),
                       [=](char c) { return c >= first_letter && c < first_letter + 26; });
  };
  constexpr std::size_t longest_code = 5;  // LATAM
  const bool capitals = is_like(word, 'A', 3);
  if (!capitals && !is_like(word, 'a', 2)) return false;
  std::size_t codes = 0;
  for (const std::string_view other : others) {
    if (is_among(folded(other), {"yes", "true", "false"})) return false;
    codes += (capitals ? is_like(other, 'A', longest_code) : is_like(other, 'a', 2)) ? 1 : 0;
  }
  return 2 * codes > others.size();
}

/// What a file's use of quotes says. R writes the text "NA" with them, and its missing value bare.
struct Quoting {
  bool on_all_text = false;   ///< so a bare word is no text
  bool on_all_cells = false;  ///< so a quoted one need not be text

  /// From the header, or the first row, and some rows below it.
  static Quoting of(const Record& header, std::span<const Record> rows) {
    bool names_quoted = true, some_quoted = false, some_bare = false;
    for (std::size_t k = 0; k < header.size(); ++k)
      names_quoted &= header.is_quoted(k) || header[k].empty();
    for (const Record& row : rows) {
      for (std::size_t k = 0; k < row.size(); ++k) {
        if (!row[k].empty()) (row.is_quoted(k) ? some_quoted : some_bare) = true;
      }
    }
    return {names_quoted && some_quoted, !some_bare};
  }
};

/// What one file and the user's flags say about its cells.
struct MissingRule {
  enum class Verdict { missing, text, left_to_column };

  std::vector<std::string> missing{};
  std::vector<std::string> not_missing{};
  Quoting quoting{};

  /// For a cell among categories or classes.
  [[nodiscard]] Verdict judge(const Record& row, std::size_t k) const {
    const std::string_view cell = row[k];
    if (cell.empty() || lists(missing, cell)) return Verdict::missing;
    if (!is_missing_word(cell) || lists(not_missing, cell)) return Verdict::text;
    if (row.is_quoted(k)) return quoting.on_all_cells ? Verdict::left_to_column : Verdict::text;
    return quoting.on_all_text ? Verdict::missing : Verdict::left_to_column;
  }

  /// For a cell among numbers or dates, where no word can be a value.
  [[nodiscard]] bool is_gap(std::string_view cell) const {
    if (cell.empty() || lists(missing, cell)) return true;
    if (is_digit(cell.back())) return false;
    return is_missing_word(cell) || may_be_answer(cell) ||
           is_among(cell, {"None", "none", "-", "--", "–", "—", "."});
  }

 private:
  static bool lists(const std::vector<std::string>& list, std::string_view cell) {
    return std::find(list.begin(), list.end(), cell) != list.end();
  }
};

}  // namespace cli::table
