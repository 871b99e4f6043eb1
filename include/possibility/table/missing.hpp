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

/// Whether a text is from 2 to `longest` letters, all in the case of `first_letter`, A or a.
inline bool is_short_word(std::string_view text, char first_letter, std::size_t longest) {
  const auto in_case = [=](char c) { return is_letter(c) && (c >= 'a') == (first_letter == 'a'); };
  return text.size() >= 2 && text.size() <= longest &&
         std::all_of(text.begin(), text.end(), in_case);
}

/// NA, NAN and na are also regions, countries, airports and languages. N/A and NULL are nothing
/// else.
inline bool may_be_code(std::string_view word) {
  return is_short_word(word, 'A', 3) || is_short_word(word, 'a', 2);
}

/// Whether such a word is one of a column's codes, as NA is beside EU and APAC. Most of the
/// `others` must be as short, and in its case. So are PASS and FAIL, so one must also be plainly a
/// code.
inline bool is_code_among(std::string_view word, std::span<const std::string_view> others) {
  constexpr std::size_t longest_code = 5;  // LATAM
  const bool capitals = word.front() < 'a';
  std::size_t alike = 0;
  bool plain_code = false;
  for (const std::string_view other : others) {
    if (!is_short_word(other, capitals ? 'A' : 'a', capitals ? longest_code : word.size()))
      continue;
    ++alike;
    plain_code |= other.size() == word.size()
                      ? !is_among(folded(other), {"no", "on", "ok", "up", "in", "go"})
                      : is_among(other, {"APAC", "EMEA", "LATAM"});
  }
  return plain_code && 2 * alike > others.size();
}

/// Which cells a file puts in quotes. R quotes all text, so it writes the text "NA" with quotes and
/// a missing value without.
enum class Quoting { minimal, text, all };

/// Decides which cells are missing, from a table's quoting and the user's options.
struct MissingRule {
  enum class Status {
    missing,
    text,
    quoted_code,  ///< text, unless the rest of its column is numbers
    bare_code,    ///< text only among other codes
  };

  std::vector<std::string> missing{};
  std::vector<std::string> not_missing{};
  Quoting quoting = Quoting::minimal;

  /// For a cell among categories or classes.
  [[nodiscard]] Status status(const Record& row, std::size_t k) const {
    const std::string_view cell = row[k];
    if (cell.empty() || lists(missing, cell)) return Status::missing;
    if (!is_missing_word(cell) || lists(not_missing, cell)) return Status::text;
    if (!may_be_code(cell) || is_bare_among_quoted(row, k)) return Status::missing;
    return row.is_quoted(k) && quoting != Quoting::all ? Status::quoted_code : Status::bare_code;
  }

  /// Whether the user has said what this cell means.
  [[nodiscard]] bool is_listed(std::string_view cell) const {
    return lists(missing, cell) || lists(not_missing, cell);
  }

  [[nodiscard]] bool is_bare_among_quoted(const Record& row, std::size_t k) const {
    return quoting != Quoting::minimal && !row.is_quoted(k);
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
