#include <possibility/table/schema.hpp>

#include "table_flags.hpp"

namespace cli {
namespace {

using possibility::CellFormat;

constexpr const char* dialect_group = "The file's dialect";
constexpr const char* cell_group = "Reading the cells";

std::optional<char> separator_named(const std::string& name) {
  const auto* known = std::find(separator_names.begin(), separator_names.end(), name);
  if (known != separator_names.end()) return named_separators[known - separator_names.begin()];
  return name.size() == 1 && can_separate(name[0]) ? std::optional(name[0]) : std::nullopt;
}

void add_dialect_flags(Command command, DialectOptions& dialect) {
  command.flag("--show-dialect", dialect.show, "Note the dialect that is used, as the flags below")
      .group(dialect_group);
  command
      .option("--encoding", dialect.encoding,
              "Such as windows-1252; a byte-order mark overrides it")
      .group(dialect_group);
  command
      .on_value(
          "--separator",
          [&](const std::string& name) { dialect.separator = separator_named(name); },
          "What lies between cells")
      .check([](const std::string& name) {
        return separator_named(name)
                   ? ""
                   : "expected comma, semicolon, tab, bar, space or one ASCII character";
      })
      .value_name("comma|semicolon|tab|bar|space|CHARACTER")
      .group(dialect_group);
  const Flag no_header = command
                             .on_flag(
                                 "--no-header", [&] { dialect.header = false; },
                                 "The first row is data; the columns are called 1, 2, 3, ...")
                             .group(dialect_group);
  command
      .on_flag(
          "--header", [&] { dialect.header = true; },
          "The columns are named, although with numbers")
      .group(dialect_group)
      .excludes(no_header);
  command
      .option("--first-line", dialect.first_line,
              "The line of the header, or of the first row if there is none")
      .value_name("LINE")
      .at_least_one()
      .group(dialect_group);
  command
      .choice(
          "--quoting", quoting_names,
          [&](std::size_t k) { dialect.quoting = static_cast<Quoting>(k); },
          "Which cells have quotes; it decides whether NA is text")
      .group(dialect_group);
  command
      .option("--row-cells", dialect.row_cells,
              "The cells in a row, where rows add or omit empty ones at the end")
      .value_name("COUNT")
      .at_least_one()
      .group(dialect_group);
}

}  // namespace

void add_file_flags(Command command, ReadOptions& options) {
  add_dialect_flags(command, options.dialect);
  const auto set = [&](std::size_t k) {
    options.format.decimal = static_cast<possibility::DecimalMark>(k);
  };
  command.choice("--decimal", decimal_names, set, "Whether 1.234 is about one, or over a thousand")
      .group(cell_group);
}

void add_table_flags(Command command, ReadOptions& options) {
  add_file_flags(command, options);
  CellFormat& format = options.format;
  const auto set = [&](std::size_t k) { format.dates = static_cast<possibility::DateOrder>(k); };
  command
      .choice("--dates", date_order_names, set, "Whether 01/02/2024 is in February or in January")
      .group(cell_group);
  command.repeated("--missing", format.missing, "A cell that means no value, like NA")
      .value_name("TEXT")
      .group(cell_group);
  command
      .repeated("--not-missing", format.not_missing, "A word like NA that is a category or a class")
      .value_name("TEXT")
      .group(cell_group);
  command
      .option("--years-from", format.years_from,
              "The earliest year that two digits can mean, such as 1930")
      .value_name("YEAR")
      .between(CellFormat::least_years_from, CellFormat::most_years_from)
      .group(cell_group);
}

void add_result_flags(Command command, ResultOptions& options) {
  command.option("--out", options.out, "Write the CSV here, not to standard output")
      .value_name("FILE");
  command.repeated("--keep", options.keep, "Copy a column, such as an identifier, to the output")
      .value_name("COLUMN");
  command.flag("--probabilities", options.probabilities,
               "Add a column for each class's probability");
  command.flag("--exact-text", options.exact_text,
               "For programs, not spreadsheets: add no apostrophe to text such as =A1 or +ve");
}

}  // namespace cli
