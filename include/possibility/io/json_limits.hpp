#pragma once

#include <string>
#include <string_view>

namespace possibility::io {

/// Enough for 100,000 tensors.
inline constexpr int max_json_values = 1 << 20;

/// Which limit JSON text passes, or "" if it may be parsed. The parser's own callback could tell,
/// but makes its time quadratic in the number of objects.
inline std::string json_excess(std::string_view text, int max_depth) {
  int depth = 0, values = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); i += quoted && text[i] == '\\' ? 2 : 1) {
    const char c = text[i];
    quoted = quoted != (c == '"');
    if (quoted) continue;
    const bool opens = c == '[' || c == '{';
    depth += static_cast<int>(opens) - static_cast<int>(c == ']' || c == '}');
    if (depth > max_depth) return "nests deeper than " + std::to_string(max_depth) + " levels";
    if ((opens || c == ',') && ++values > max_json_values)
      return "passes the limit of " + std::to_string(max_json_values) + " values";
  }
  return "";
}

}  // namespace possibility::io
