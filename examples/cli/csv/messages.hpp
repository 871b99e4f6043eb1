#pragma once

// The library's names for tables, which the reader and the commands use throughout.

#include <possibility/table/error.hpp>

namespace cli {

using possibility::TableError;
using namespace possibility::table;

inline std::string at_line(const std::string& file, std::size_t line) {
  return join(file, ": line ", line);
}

}  // namespace cli
