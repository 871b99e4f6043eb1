#pragma once

// When two spellings mean the same name or the same category.

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

namespace possibility::table {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
inline bool is_ascii(char c) { return (c & 0x80) == 0; }

inline bool is_among(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), text) != words.end();
}

/// Without the spaces, of any kind that spreadsheets write, at either end.
inline std::string_view trimmed(std::string_view text) {
  if (text.empty() || (text.front() > ' ' && text.back() > ' ' && is_ascii(text.front()) &&
                       is_ascii(text.back()))) {
    return text;
  }
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\n", "\u00A0", "\u202F", "\u3000", "\uFEFF"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

/// Lower case, with accents composed, and one space for each run of the characters in `spaces`.
inline std::string folded(std::string_view text, std::string_view spaces = " \t\n") {
  std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> mapped(nullptr, std::free);
  if (!std::all_of(text.begin(), text.end(), is_ascii)) {
    utf8proc_uint8_t* bytes = nullptr;
    const utf8proc_ssize_t size = utf8proc_map(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
        static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD));
    mapped.reset(bytes);
    if (size >= 0) text = {reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)};
  }
  std::string key;
  for (const char c : text) {
    if (is_letter(c)) {
      key += static_cast<char>(c | 0x20);
    } else if (spaces.find(c) == std::string_view::npos) {
      key += c;
    } else if (!key.ends_with(' ')) {
      key += ' ';
    }
  }
  return key;
}

/// The same for "Sale Date" and "sale_date".
inline std::string name_key(std::string_view name) { return folded(trimmed(name), " \t\n_"); }

inline std::string last_word(std::string_view name) {
  const std::string key = name_key(name);
  return key.substr(key.find_last_of(" .-") + 1);
}

/// Whether a column's name, such as "id", "store_id", "PassengerId" or "zip", says that its numbers
/// are identifiers and not amounts.
inline bool names_a_code(std::string_view name) {
  const bool camel = name.size() > 2 && (name.ends_with("Id") || name.ends_with("ID")) &&
                     name[name.size() - 3] >= 'a' && name[name.size() - 3] <= 'z';
  return camel || is_among(last_word(name), {"id", "zip", "zipcode", "postcode"}) ||
         is_among(name_key(name), {"index", "#", "unnamed: 0", "row", "zip code", "postal code"});
}

/// The same for "Yes" and "YES", and for the codes 7, 007 and 7.0. A lone letter keeps its case,
/// since codes such as a and A do differ.
inline std::string category_key(std::string_view cell) {
  if (cell.size() == 1) return std::string(cell);
  const std::size_t end = cell.find_first_not_of("0123456789", cell.starts_with('-') ? 1 : 0);
  const std::string_view rest = cell.substr(std::min(end, cell.size()));
  if (end == 0 || !is_among(rest, {"", ".0", ",0", ".00", ",00"})) return folded(cell);
  cell.remove_suffix(rest.size());
  while (cell.size() > 1 && cell.front() == '0') cell.remove_prefix(1);
  return std::string(cell);
}

}  // namespace possibility::table
