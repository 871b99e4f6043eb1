#pragma once

// What is wrong with a table, in words that are safe to print.

#include "../../report/text.hpp"

#include <algorithm>

namespace cli::table {

using report::join;

/// Messages read "file: line and column: what is there; expected the rule, or the fix".
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : std::runtime_error(message) {}
  template <class... Parts>
  Error(const std::string& where, const Parts&... cause)
      : std::runtime_error(join(where, ": ", cause...)) {}
};

inline std::string at_line(const std::string& file, std::size_t line) {
  return join(file, ": line ", line);
}

/// A user's UTF-8 text, cut to about 40 bytes, without the characters that a terminal obeys.
inline std::string printable(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 40);
  while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;
  std::string shown(text.substr(0, size));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return size < text.size() ? shown + "..." : shown;
}

inline std::string cite(std::string_view text) { return '\'' + printable(text) + '\''; }

/// The first few texts, cited.
template <class Texts>
std::string cite_some(const Texts& texts, std::size_t most = 12) {
  std::string list;
  for (std::size_t k = 0; k < std::min(most, texts.size()); ++k) {
    list += (k > 0 ? ", " : "") + cite(texts[k]);
  }
  return texts.size() > most ? join(list, " and ", texts.size() - most, " more") : list;
}

inline std::string counted(std::size_t count, std::string_view noun) {
  return join(count, ' ', noun, count == 1 ? "" : "s");
}

}  // namespace cli::table
