#pragma once

// A CSV file as a source of rows.

#include <possibility/table/source.hpp>

#include "decoder.hpp"
#include "dialect.hpp"
#include "record_parser.hpp"

namespace cli {

struct ReadOptions {
  DialectOptions dialect{};
  possibility::CellFormat format{};
};

std::vector<std::string> split_at_commas(const std::string& list);

/// Settles on a dialect, and refuses a row that breaks it. Any line that is not taken as data is
/// blank, or is reported to `notes`. Both streams must outlive it. Throws `TableError`.
class Reader : public Source {
 public:
  Reader(std::istream& bytes, const std::string& file, const ReadOptions& options,
         const ExpectedTable& expected, std::ostream& notes);

  std::optional<Record> next_row() override;

  [[nodiscard]] std::optional<char> separator() const override { return dialect_.separator; }
  [[nodiscard]] Quoting quoting() const override { return dialect_.quoting; }
  [[nodiscard]] std::string row_name(std::size_t line) const override;
  [[nodiscard]] std::string at_header() const override;
  [[nodiscard]] std::string option_text(std::string_view member,
                                        std::string_view value) const override;
  [[nodiscard]] std::string_view header_advice() const override;

  [[nodiscard]] const Dialect& dialect() const { return dialect_; }
  /// Whether the text stopped in the middle of a line.
  [[nodiscard]] bool unterminated() const { return parser_->unterminated(); }
  /// How many columns there are up to the last that the first row fills.
  [[nodiscard]] std::size_t extent() const { return first_.extent(); }

  /// The columns that a flag lists. An entry that is no column's name may be several, with commas.
  [[nodiscard]] std::vector<std::string> listed_columns(const std::vector<std::string>& list) const;

 private:
  std::string read_opening(std::size_t lines_above);
  const Record* next_filled();
  [[nodiscard]] bool repeats_header(const Record& row) const;
  void check_size(const Record& row) const;

  Decoder decoder_;
  Dialect dialect_;
  std::optional<RecordParser> parser_;
  Record first_;
  bool first_is_unread_ = false;  ///< it is data, and `next_row` has yet to give it
  std::size_t blanks_ = 0;
  std::size_t skipped_blanks_ = 0;  ///< those with data below them
  bool header_repeated_ = false;
};

}  // namespace cli
