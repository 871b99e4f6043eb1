#pragma once

// Which cells have no value. A word such as NA usually says so, but it is also North America.

#include <possibility/table/record.hpp>

#include <span>

namespace possibility::table {

/// What programs write for no value.
inline bool is_missing_word(std::string_view cell) {
  if (cell.empty() || (is_digit(cell.front()) && !cell.starts_with("1.#"))) return false;
  // C's printf gives a NaN its sign.
  const std::string_view bare = cell.substr(cell.front() == '-' || cell.front() == '+' ? 1 : 0);
  return is_among(bare, {"NaN", "nan", "NAN", "nan(ind)", "1.#IND", "1.#QNAN"}) ||
         is_among(cell, {"?", "NA", "na", "N/A", "n/a", "NaT", "NULL", "null", "<NA>", "\\N",
                         "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"});
}

/// A word that means no value among many different numbers, but is one of the choices among a few.
inline bool is_vague_word(std::string_view cell) {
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

/// Which cells a file puts in quotes. R quotes all text, so it writes the text "NA" with quotes and
/// a missing value without.
enum class Quoting { minimal, text, all };

/// Decides which cells are missing, from a table's quoting and the user's options.
struct MissingRule {
  enum class Status { missing, text, depends_on_column };

  std::vector<std::string> missing{};
  std::vector<std::string> not_missing{};
  Quoting quoting = Quoting::minimal;

  /// For a cell among categories or classes.
  [[nodiscard]] Status status(const Record& row, std::size_t k) const {
    const std::string_view cell = row[k];
    if (cell.empty() || lists(missing, cell)) return Status::missing;
    if (!is_missing_word(cell) || lists(not_missing, cell)) return Status::text;
    if (row.is_quoted(k)) return quoting == Quoting::all ? Status::depends_on_column : Status::text;
    return quoting != Quoting::minimal ? Status::missing : Status::depends_on_column;
  }

  /// For a cell among numbers or dates, where no word can be a value.
  [[nodiscard]] bool is_missing_value(std::string_view cell) const {
    if (cell.empty() || lists(missing, cell)) return true;
    if (is_digit(cell.back())) return false;
    return is_missing_word(cell) || is_vague_word(cell) ||
           is_among(cell, {"None", "none", "-", "--", "–", "—", "."});
  }

 private:
  static bool lists(const std::vector<std::string>& list, std::string_view cell) {
    return std::find(list.begin(), list.end(), cell) != list.end();
  }
};

}  // namespace possibility::table
