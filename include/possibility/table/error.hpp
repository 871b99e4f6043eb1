#pragma once

// The error that a bad table gives, and the pieces that its messages are made of.

#include <possibility/detail/concatenate.hpp>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

namespace possibility::table {

template <class... Parts>
std::string join(const Parts&... parts) {
  return detail::concatenate(parts...);
}

/// A user's UTF-8 text, shortened for a message, with spaces in place of control characters.
inline std::string printable(std::string_view text) {
  constexpr std::size_t longest = 40;  // bytes, which leaves room on the line for the cause
  std::size_t size = std::min(text.size(), longest);
  while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;
  std::string shown(text.substr(0, size));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return size < text.size() ? shown + "..." : shown;
}

inline std::string cite(std::string_view text) { return '\'' + printable(text) + '\''; }

/// The first `most` texts in quotes, and a count of the rest.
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

}  // namespace possibility::table

namespace possibility {

/// Messages read "table: row and column: what is there; expected the rule, or the fix".
class TableError : public std::domain_error {
 public:
  explicit TableError(const std::string& message) : std::domain_error(message) {}
  template <class... Parts>
  TableError(const std::string& where, const Parts&... cause)
      : std::domain_error(table::join(where, ": ", cause...)) {}
};

}  // namespace possibility
