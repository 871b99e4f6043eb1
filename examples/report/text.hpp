#pragma once

// What plots and pages share: escaping, and numbers as text.

#include <iomanip>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace report {

/// `text` as it must be written in HTML or SVG, between tags or in a quoted attribute. Control
/// characters, which XML forbids, become spaces.
inline std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
      escaped += "&#" + std::to_string(c) + ';';
    } else {
      escaped += static_cast<unsigned char>(c) < ' ' && c != '\n' ? ' ' : c;
    }
  }
  return escaped;
}

/// The parts one after another, with a decimal point whatever the global locale is.
template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

inline std::string fixed(double value, int decimals) {
  return join(std::fixed, std::setprecision(decimals), value);
}

}  // namespace report
