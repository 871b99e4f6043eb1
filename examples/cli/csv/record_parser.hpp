#pragma once

// Text to records, through libcsv.

#include <possibility/table/limits.hpp>
#include <possibility/table/record.hpp>

#include "messages.hpp"

#include <csv.h>

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace cli {

inline constexpr std::size_t most_row_cells = 500'000;

class RecordParser {
 public:
  /// Appends more text, with lines that end in '\n', or returns false at the end.
  using MoreText = std::function<bool(std::string&)>;

  /// Reads `opening`, and then whatever `more_text` gives.
  RecordParser(std::string file, char separator, std::string opening, MoreText more_text = {})
      : file_(std::move(file)), text_(std::move(opening)), more_text_(std::move(more_text)) {
    csv_init(&parser_, strict);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator));
    csv_set_blk_size(&parser_, slice);
  }
  ~RecordParser() { csv_free(&parser_); }
  RecordParser(const RecordParser&) = delete;
  RecordParser& operator=(const RecordParser&) = delete;

  /// The next record, which lasts until the next call, or null. An empty line has no cells.
  const Record* next() {
    record_.line = line_;
    record_.bytes.clear();
    record_.ends.clear();
    record_.quoted.clear();
    complete_ = false;
    for (std::size_t fed = 0; !complete_;) {
      if (used_ == text_.size()) {
        text_.clear();
        used_ = 0;
        if (more_text_ && more_text_(text_)) continue;
        return finish();
      }
      std::string_view piece = std::string_view(text_).substr(used_, slice);
      piece = piece.substr(0, std::min(piece.find('\n'), piece.size()) + 1);
      feed_cells(piece);
      used_ += piece.size();
      line_ += piece.ends_with('\n') ? 1 : 0;
      if ((fed += piece.size()) > limits::row_bytes) {
        throw TableError(place(record_.line), "the row passes the limit of ",
                         limits::row_bytes >> 20, " MiB; is a quote left open?");
      }
      if (record_.size() > most_row_cells) {
        throw TableError(at_line(file_, record_.line), "the row passes the limit of ",
                         most_row_cells, " cells");
      }
    }
    return &record_;
  }

  /// Whether the text stopped in the middle of a line.
  [[nodiscard]] bool unterminated() const { return unterminated_; }

 private:
  static constexpr std::size_t slice = 1 << 16;
  static constexpr unsigned char strict = CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL;

  static void on_cell(void* bytes, std::size_t size, void* self) {
    RecordParser& records = *static_cast<RecordParser*>(self);
    const bool quoted = std::exchange(records.quote_seen_, false);
    // A run of spaces is one separator.
    if (size == 0 && csv_get_delim(&records.parser_) == ' ') return;
    records.record_.append({static_cast<const char*>(bytes), size}, quoted);
  }
  static void on_end(int /*terminator*/, void* self) {
    static_cast<RecordParser*>(self)->complete_ = true;
  }

  /// libcsv does not say which cells had quotes, so each piece with one ends at a separator.
  void feed_cells(std::string_view line) {
    const auto separator = static_cast<char>(csv_get_delim(&parser_));
    for (std::size_t quote = 0; (quote = line.find('"')) != std::string_view::npos;) {
      const std::size_t end = std::min(line.find(separator, quote), line.size() - 1) + 1;
      feed(line.substr(0, quote));
      quote_seen_ = true;
      feed(line.substr(quote, end - quote));
      line.remove_prefix(end);
    }
    feed(line);
  }

  /// Strictly, because libcsv would otherwise join rows after a stray quote in a quoted cell. A
  /// quote inside an unquoted cell, as in `5" disk`, is harmless and let through.
  void feed(std::string_view piece) {
    while (!piece.empty()) {
      piece.remove_prefix(csv_parse(&parser_, piece.data(), piece.size(), on_cell, on_end, this));
      if (piece.empty()) return;
      if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
      if (parser_.quoted != 0) {
        throw TableError(place(record_.line), "text follows the closing quote",
                         line_ > record_.line ? join(", on line ", line_) : "",
                         "; expected a separator, or two quotes for one inside a cell");
      }
      csv_set_opts(&parser_, CSV_REPALL_NL);
      if (csv_parse(&parser_, piece.data(), 1, on_cell, on_end, this) != 1) throw std::bad_alloc();
      csv_set_opts(&parser_, strict);
      piece.remove_prefix(1);
    }
  }

  const Record* finish() {
    if (csv_fini(&parser_, on_cell, on_end, this) != 0) {
      throw TableError(place(record_.line), "a quote is never closed");
    }
    unterminated_ |= complete_;
    return complete_ ? &record_ : nullptr;
  }

  [[nodiscard]] std::string place(std::size_t line) const {
    return join(at_line(file_, line), ", column ", record_.size() + 1);
  }

  std::string file_;
  std::string text_;
  MoreText more_text_;
  csv_parser parser_{};
  Record record_;
  std::size_t used_ = 0;
  std::size_t line_ = 1;
  bool complete_ = false;
  bool quote_seen_ = false;  ///< since the last cell ended
  bool unterminated_ = false;
};

}  // namespace cli
