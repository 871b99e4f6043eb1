#pragma once

// A stream as named columns and rows of data, a block at a time.

#include "layout.hpp"
#include "text.hpp"

#include <boost/algorithm/string/split.hpp>

#include <ostream>
#include <utility>

namespace cli::table {

inline std::vector<std::string> split_at_commas(const std::string& list) {
  std::vector<std::string> parts;
  return boost::split(parts, list, [](char c) { return c == ','; });
}

/// Any line that is not taken as data is either blank or reported to `notes`. Throws `Error`.
class Reader {
 public:
  Reader(std::istream& bytes, std::string file, ReadOptions options, const Expected& expected,
         std::ostream& notes)
      : file_(std::move(file)),
        options_(std::move(options)),
        notes_(notes),
        text_(bytes, file_, options_.encoding) {
    std::string opening = read_opening();
    layout_ = find_layout(opening, options_, expected);
    records_.emplace(file_, layout_.separator, std::move(opening),
                     [this](std::string& text) { return text_.more(text); });
    const Record* first = next_filled();
    if (first == nullptr) throw Error(file_, "the file is empty");
    if (first->line < layout_.first_line) {
      note(join("skipped what stands above line ", layout_.first_line, ", starting with ",
                cite(first_text(*first))));
    }
    while (first != nullptr && first->line < layout_.first_line) first = next_filled();
    if (first == nullptr) throw Error(file_, "the file is empty");
    first_ = *first;
    has_header_ = options_.header ? *options_.header : is_header(expected.header_optional);
    if (!has_header_) ahead_ = first_;
    for (std::size_t k = 0; k < first_.size(); ++k) {
      names_.push_back(has_header_ ? std::string(first_[k]) : std::to_string(k + 1));
      positions_.emplace(name_key(names_.back()), k);
    }
    blanks_ = skipped_blanks_ = 0;
  }

  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] const ReadOptions& options() const { return options_; }
  [[nodiscard]] char separator() const { return layout_.separator; }
  [[nodiscard]] MissingRule missing_rule() const {
    return {options_.missing, options_.not_missing, layout_.quoting};
  }
  [[nodiscard]] bool has_header() const { return has_header_; }
  [[nodiscard]] bool unterminated() const { return records_->unterminated(); }
  /// Without a header they are "1", "2" and so on. With one, some may be empty.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// How many columns there are up to the last that the first row fills.
  [[nodiscard]] std::size_t extent() const { return first_.extent(); }

  [[nodiscard]] std::string at_header() const { return at_line(file_, first_.line); }
  [[nodiscard]] std::string at(const Record& row, std::size_t column) const {
    const bool named = has_header_ && !names_[column].empty();
    return join(at_line(file_, row.line), ", column ", column + 1,
                named ? " (" + printable(names_[column]) + ')' : "");
  }
  void note(const std::string& text) const { note(file_, text); }
  void note(const std::string& where, const std::string& text) const {
    notes_ << where << ": " << text << '\n';
  }

  /// The column of exactly this name, or else of this name in another case or spacing.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const {
    std::vector<std::size_t> exact, alike;
    const auto [begin, end] = positions_.equal_range(name_key(name));
    for (auto entry = begin; entry != end; ++entry) {
      (names_[entry->second] == trimmed(name) ? exact : alike).push_back(entry->second);
    }
    const std::vector<std::size_t>& found = exact.empty() ? alike : exact;
    if (found.size() > 1) {
      throw Error(at_header(), "columns ", found[0] + 1, " and ", found[1] + 1, " are both named ",
                  cite(name), "; rename one");
    }
    return found.empty() ? std::nullopt : std::optional(found[0]);
  }

  [[nodiscard]] std::size_t require(std::string_view name) const {
    if (const auto column = find(name)) return *column;
    throw Error(at_header(), "there is no column ", cite(name), " among ", cite_some(names_),
                has_header_ ? " (for a file with no header, pass --no-header)" : "");
  }

  /// The columns that a flag lists. An entry that is no column's name may be several, with commas.
  [[nodiscard]] std::vector<std::size_t> require_all(const std::vector<std::string>& list) const {
    std::vector<std::size_t> columns;
    for (const std::string& entry : list) {
      const std::vector<std::string> parts =
          find(entry) ? std::vector{entry} : split_at_commas(entry);
      for (const std::string& part : parts) columns.push_back(require(part));
    }
    return columns;
  }

  /// The next rows, up to a few megabytes of them; none at the end.
  std::vector<Record> block(std::size_t most_rows = 4096) {
    std::vector<Record> rows;
    for (std::size_t bytes = 0; rows.size() < most_rows && bytes < (4 << 20);) {
      if (!append_row(rows)) break;
      bytes += rows.back().footprint();
    }
    return rows;
  }

  std::vector<Record> rest(std::size_t most_bytes = limits::table_bytes) {
    std::vector<Record> rows;
    for (std::size_t bytes = 0; append_row(rows);) {
      if ((bytes += rows.back().footprint()) <= most_bytes) continue;
      throw Error(at_line(file_, rows.back().line), "the table passes the limit of ",
                  most_bytes >> 20, " MiB in memory; use a sample of its rows");
    }
    return rows;
  }

 private:
  std::string read_opening() {
    std::string opening;
    std::ptrdiff_t lines = 0;
    for (std::size_t seen = 0; text_.more(opening); seen = opening.size()) {
      const std::string_view piece = std::string_view(opening).substr(seen);
      lines += std::count(piece.begin(), piece.end(), '\n');
      // Wide rows need only a few of them to show their layout.
      const std::size_t enough = opening.size() < (1 << 20) ? 2 * limits::opening_rows : 10;
      if (static_cast<std::size_t>(lines) > enough || opening.size() > limits::row_bytes) break;
    }
    return opening;
  }

  static std::string_view first_text(const Record& record) {
    std::size_t k = 0;
    while (k < record.size() && record[k].empty()) ++k;
    return record[k];
  }

  [[nodiscard]] bool is_header(bool optional) const {
    const std::size_t numbers = count_cells(first_, looks_numeric);
    if (layout_.recognised || 2 * numbers < filled_cells(first_)) return true;
    // pandas names the columns of an array 0, 1, 2 and so on.
    bool counts = numbers > 1;
    for (std::size_t k = 0; counts && k < numbers; ++k) {
      counts = first_[first_.size() - numbers + k] == std::to_string(k);
    }
    if (counts && numbers < first_.size()) return true;
    if (optional && !counts) return false;
    throw Error(at_header(), optional ? "this could be a header or data" : "expected a header",
                ", as it holds numbers; pass --no-header if it is data, or --header if these are "
                "the columns' names");
  }

  /// In a table of one column, `""` is a row with a missing cell.
  const Record* next_filled() {
    while (const Record* record = records_->next()) {
      if (!record->blank() || (names_.size() == 1 && record->size() == 1)) {
        skipped_blanks_ = blanks_;
        return record;
      }
      ++blanks_;
    }
    return nullptr;
  }

  bool append_row(std::vector<Record>& rows) {
    while (true) {
      const Record* next = ahead_ ? &*ahead_ : next_filled();
      if (next == nullptr) {
        if (skipped_blanks_ > 0) note("skipped " + counted(skipped_blanks_, "blank row"));
        skipped_blanks_ = 0;
        return false;
      }
      Record row = *next;
      ahead_.reset();
      if (!repeats_header(row)) {
        check_size(row);
        rows.push_back(std::move(row));
        return true;
      }
      if (!std::exchange(header_repeated_, true))
        note(at_line(file_, row.line), "skipped this and any later repeat of the header");
    }
  }

  [[nodiscard]] bool repeats_header(const Record& row) const {
    return has_header_ && row.size() > 1 && row.bytes == first_.bytes && row.ends == first_.ends;
  }

  /// Empty cells at the end may be left out or added only if most rows do so: in one row alone,
  /// they may be the sign of cells that have shifted.
  void check_size(const Record& row) const {
    const std::size_t size = row.size(), width = names_.size();
    if (size == width) return;
    if (size == layout_.row_size && size >= first_.extent() && row.extent() <= width) return;
    const char* advice =
        size == width + 1 && size == layout_.row_size && has_header_
            ? " (if the first cells are the rows' names, the header needs one more)"
            : " (a cell that holds the separator needs quotes)";
    throw Error(at_line(file_, row.line), "there are ", size, " cells; expected ", width,
                ", as on line ", first_.line, size > width ? advice : "");
  }

  std::string file_;
  ReadOptions options_;
  std::ostream& notes_;
  Text text_;
  Layout layout_;
  std::optional<Records> records_;
  Record first_;
  std::optional<Record> ahead_;
  std::vector<std::string> names_;
  std::multimap<std::string, std::size_t> positions_;
  std::size_t blanks_ = 0;
  std::size_t skipped_blanks_ = 0;  ///< those with data below them
  bool has_header_ = true;
  bool header_repeated_ = false;
};

}  // namespace cli::table
