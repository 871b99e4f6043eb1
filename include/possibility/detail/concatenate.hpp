#pragma once

#include <locale>
#include <sstream>
#include <string>

namespace possibility::detail {

/// The parts one after another, with a decimal point whatever the global locale is.
template <class... Parts>
[[gnu::cold]] std::string concatenate(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

}  // namespace possibility::detail
