#pragma once

// The flags that the commands for tables share.

#include "csv/reader.hpp"
#include "flags.hpp"

namespace cli {

struct ResultOptions {
  std::string out;
  std::vector<std::string> keep;
  bool probabilities = false;
  bool exact_text = false;
};

/// The dialect, and the decimal mark.
void add_file_flags(Command command, ReadOptions& options);
/// Those, and the flags for cells other than numbers.
void add_table_flags(Command command, ReadOptions& options);
void add_result_flags(Command command, ResultOptions& options);

}  // namespace cli
