#pragma once

// The flags that the table commands share.

#include "../commands.hpp"
#include "schema.hpp"
#include "streams.hpp"

#include <boost/algorithm/string/join.hpp>

namespace cli::table {

/// A flag that takes one value each time, so that it cannot swallow a file's name.
inline CLI::Option* add_list(CLI::App& command, const std::string& flag,
                             std::vector<std::string>& values, const std::string& what,
                             const std::string& help) {
  CLI::Option* option = command.add_option(flag, values, help + "; may be repeated");
  return option->allow_extra_args(false)->type_name(what)->default_str("");
}

/// A flag whose value is one of `names`; `chosen` gets its index.
template <class Chosen>
CLI::Option* add_choice(CLI::App& command, const std::string& flag,
                        std::span<const std::string_view> names, const Chosen& chosen,
                        const std::string& help) {
  const auto set = [=](const std::string& name) {
    chosen(static_cast<std::size_t>(std::find(names.begin(), names.end(), name) - names.begin()));
  };
  const std::vector<std::string> all(names.begin(), names.end());
  return command.add_option_function<std::string>(flag, set, help)
      ->check(CLI::IsMember(all).description(""))
      ->type_name(boost::join(all, "|"));
}

inline constexpr const char* reading_group = "Reading the file";

inline void add_file_flags(CLI::App& command, ReadOptions& options) {
  CLI::Option* no_header = command.add_flag_callback(
      "--no-header", [&] { options.header = false; },
      "The first row is data; the columns are called 1, 2, 3, ...");
  CLI::Option* header = command.add_flag_callback(
      "--header", [&] { options.header = true; }, "The columns are named, although with numbers");
  no_header->group(reading_group);
  header->group(reading_group)->excludes(no_header);
  static constexpr std::array<std::string_view, 5> separators{"comma", "semicolon", "tab", "bar",
                                                              "space"};
  add_choice(
      command, "--separator", separators, [&](std::size_t k) { options.separator = ",;\t| "[k]; },
      "What lies between cells")
      ->group(reading_group);
  command
      .add_option("--encoding", options.encoding,
                  "Such as windows-1252; a byte-order mark overrides it")
      ->group(reading_group);
  add_choice(
      command, "--decimal", decimal_names, [&](Convention mark) { options.decimal = mark; },
      "Whether 1.234 is about one, or over a thousand")
      ->group(reading_group);
}

/// Those, and the flags for cells other than numbers.
inline void add_table_flags(CLI::App& command, ReadOptions& options) {
  add_file_flags(command, options);
  add_choice(
      command, "--dates", date_order_names, [&](Convention order) { options.date_order = order; },
      "Whether 01/02/2024 is in February or in January")
      ->group(reading_group);
  add_list(command, "--missing", options.missing, "TEXT", "A cell that means no value, like NA")
      ->group(reading_group);
  add_list(command, "--not-missing", options.not_missing, "TEXT",
           "A word like NA that is a category or a class")
      ->group(reading_group);
  command
      .add_option("--years-from", options.first_year,
                  "The earliest year that two digits can mean, such as 1930")
      ->type_name("YEAR")
      ->check(CLI::Range(1000, 9900).description(""))
      ->group(reading_group);
}

inline void add_result_flags(CLI::App& command, ResultOptions& options) {
  command.add_option("--out", options.out, "Write the CSV here, not to standard output")
      ->type_name("FILE");
  add_list(command, "--keep", options.keep, "COLUMN",
           "Copy a column, such as an identifier, to the output");
  command.add_flag("--probabilities", options.probabilities,
                   "Add a column for each class's probability");
  command.add_flag("--exact-text", options.exact_text,
                   "For programs, not spreadsheets: add no apostrophe to text such as =A1 or +ve");
}

}  // namespace cli::table
