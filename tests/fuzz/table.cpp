// libFuzzer's entry point for the table reader. The first byte chooses the options, and the rest is
// a file. It is read as a stored schema, and as a table to learn from and then to predict for.

#include <possibility/table/fitting.hpp>

#include "../../examples/cli/csv/reader.hpp"
#include "../../examples/cli/csv/writer.hpp"
#include "../../examples/cli/expected_table.hpp"

namespace {

using namespace cli;
using possibility::TableFitOptions, possibility::TableTask;

void require(bool holds) {
  if (!holds) std::abort();
}

/// As `predict` does. Returns whether every input was finite.
bool encode_file(const Schema& schema, const std::string& file, const ReadOptions& options) {
  std::istringstream bytes(file);
  std::ostringstream notes;
  Reader reader(bytes, "new", options, expected_table(schema), notes);
  const Positions positions = match_columns(schema, reader);
  ValueParser parser = parser_for(schema, reader, positions);
  const Encoder encoder(schema);
  std::vector<double> inputs(schema.inputs());
  CsvWriter csv;
  bool finite = true;
  for (Block block; !(block = parser.parse_leniently(reader.next_block(7))).rows.empty();) {
    for (std::size_t i = 0; i < block.rows.size(); ++i) {
      const auto cell = encoder.encode(block, positions, i, inputs.data());
      csv.text(block.rows[i][0]).text(cell ? cell->text(schema) : "").end_row();
      for (const double input : inputs) finite &= std::isfinite(input);
    }
  }
  return finite;
}

/// As `fit` does, with the first column as the target.
Schema learn_file(const std::string& file, const ReadOptions& options,
                  std::optional<TableTask> task) {
  std::istringstream bytes(file);
  std::ostringstream notes;
  Reader reader(bytes, "table", options, {{"y"}}, notes);
  const TrainingTable table(reader, {reader.names().front(), task});
  return learn_encoding(table.schema, table.block, all_rows(table.block));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string file(data + 1, data + size);
  ReadOptions options;
  if ((data[0] & 1) != 0) options.dialect.header = false;
  if ((data[0] & 2) != 0) options.dialect.encoding = "windows-1252";
  if ((data[0] & 4) != 0) {
    options.format.decimal = possibility::DecimalMark(data[0] >> 3 & 1);
    options.format.dates = possibility::DateOrder(data[0] >> 3 & 1);
  }
  const auto task = (data[0] & 16) != 0 ? std::optional(TableTask(data[0] >> 5 & 1)) : std::nullopt;

  try {
    encode_file(SchemaLoader("model").load(file), "a,b,c\n1.5,x,2024-01-31\n,,z\n", options);
  } catch (const TableError&) {
    // Refusing with a message is always allowed.
  }
  std::optional<Schema> schema;
  try {
    schema = learn_file(file, options, task);
  } catch (const TableError&) {
    return 0;
  }
  // What `fit` stores must load again.
  const std::string stored = schema_text(*schema);
  require(schema_text(SchemaLoader("model").load(stored)) == stored);
  try {
    require(encode_file(*schema, file, options));
  } catch (const TableError&) {
    // The rows that had no target were never parsed.
  }
  return 0;
}
