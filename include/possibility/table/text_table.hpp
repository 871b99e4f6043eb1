#pragma once

// A table whose cells are strings in memory.

#include <possibility/table/source.hpp>

namespace possibility {

/// Cells are UTF-8 text as a spreadsheet would show it, such as "1,250.50", "31 Jan 2024" or "NA".
struct TextTable {
  std::vector<std::string> columns;  ///< their names; none for a table with no header
  std::vector<std::vector<std::string>> rows{};
  CellFormat format{};
};

namespace table {

inline bool is_utf8(std::string_view text) {
  return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                            std::ssize(text), nullptr, 0, utf8proc_option_t{}) >= 0;
}

/// Reads a `TextTable`, which must outlive it. Its rows are counted from 1.
class TextTableSource : public Source {
 public:
  explicit TextTableSource(const TextTable& cells, OnNote on_note = {})
      : Source("table", cells.format, std::move(on_note)), rows_(cells.rows) {
    const bool named = !cells.columns.empty();
    if (!named && rows_.empty()) throw TableError(name(), "it has neither columns nor rows");
    set_columns(named ? record_of(cells.columns, 0) : record_of(rows_.front(), 1), named);
  }

  std::optional<Record> next_row() override {
    if (rows_read_ == rows_.size()) return {};
    const std::vector<std::string>& cells = rows_[rows_read_++];
    Record row = record_of(cells, rows_read_);
    if (row.size() == names().size()) return row;
    throw std::invalid_argument(
        join(at(row), ": there are ", row.size(), " cells; expected ", names().size()));
  }

 private:
  /// The header is row 0.
  [[nodiscard]] Record record_of(const std::vector<std::string>& cells, std::size_t number) const {
    Record row{number};
    const auto where = [&] {
      return join(name(), ": ", number > 0 ? Source::row_name(number) : "header", ", column ",
                  row.size() + 1);
    };
    for (const std::string& cell : cells) {
      if (row.bytes.size() + cell.size() > limits::row_bytes)
        throw TableError(where(), "the row passes the limit of ", limits::row_bytes >> 20, " MiB");
      if (!is_utf8(cell)) throw TableError(where(), "this is not UTF-8 text");
      row.append(cell);
    }
    return row;
  }

  const std::vector<std::vector<std::string>>& rows_;
  std::size_t rows_read_ = 0;
};

}  // namespace table

}  // namespace possibility
