#include "reader.hpp"

#include <boost/algorithm/string/split.hpp>

#include <ostream>

namespace cli {
namespace {

std::string_view first_text(const Record& record) {
  std::size_t k = 0;
  while (k < record.size() && record[k].empty()) ++k;
  return record[k];
}

}  // namespace

std::vector<std::string> split_at_commas(const std::string& list) {
  std::vector<std::string> parts;
  return boost::split(parts, list, [](char c) { return c == ','; });
}

Reader::Reader(std::istream& bytes, const std::string& file, const ReadOptions& options,
               const ExpectedTable& expected, std::ostream& notes)
    : Source(file, options.format, [&notes](const std::string& text) { notes << text << '\n'; }),
      decoder_(bytes, file, options.dialect.encoding) {
  DialectOptions given = options.dialect;
  std::string opening = read_opening(given.first_line.value_or(1) - 1);
  given.encoding = decoder_.encoding();
  dialect_ = settle_dialect(file, opening, given, expected);
  parser_.emplace(file, dialect_.separator, std::move(opening),
                  [this](std::string& text) { return decoder_.more(text); });
  const Record* first = next_filled();
  if (first != nullptr && first->line < dialect_.first_line) {
    note(join("skipped what stands above line ", dialect_.first_line, ", starting with ",
              cite(first_text(*first))));
  }
  while (first != nullptr && first->line < dialect_.first_line) first = next_filled();
  if (first == nullptr) throw TableError(file, "the file is empty");
  if (given.show) note("read as " + dialect_.flags());
  first_ = *first;
  first_is_unread_ = !dialect_.header;
  set_columns(first_, dialect_.header);
  blanks_ = skipped_blanks_ = 0;
}

std::optional<Record> Reader::next_row() {
  if (std::exchange(first_is_unread_, false)) return first_;
  while (const Record* row = next_filled()) {
    if (!repeats_header(*row)) {
      check_size(*row);
      return *row;
    }
    if (!std::exchange(header_repeated_, true))
      note(at(*row), "skipped this and any later repeat of the header");
  }
  if (skipped_blanks_ > 0) note("skipped " + counted(skipped_blanks_, "blank row"));
  skipped_blanks_ = 0;
  return {};
}

std::string Reader::row_name(std::size_t line) const { return join("line ", line); }

std::string Reader::at_header() const { return at(first_); }

/// Each flag is named after the member that it sets.
std::string Reader::option_text(std::string_view member, std::string_view value) const {
  std::string flag = join("--", member);
  std::replace(flag.begin(), flag.end(), '_', '-');
  return value.empty() ? flag : join(flag, ' ', value);
}

std::string_view Reader::header_advice() const {
  return " (for a file with no header, pass --no-header)";
}

std::vector<std::string> Reader::listed_columns(const std::vector<std::string>& list) const {
  std::vector<std::string> columns;
  for (const std::string& entry : list) {
    const std::vector<std::string> parts =
        find(entry) ? std::vector{entry} : split_at_commas(entry);
    columns.insert(columns.end(), parts.begin(), parts.end());
  }
  return columns;
}

std::string Reader::read_opening(std::size_t lines_above) {
  // A row may span lines or be blank, hence twice as many. A few wide rows show the dialect too.
  constexpr std::size_t narrow_lines = 2 * opening_rows, wide_lines = 10, narrow_bytes = 1 << 20;
  std::string opening;
  std::size_t lines = 0;
  for (std::size_t seen = 0; decoder_.more(opening); seen = opening.size()) {
    const std::string_view piece = std::string_view(opening).substr(seen);
    lines += std::count(piece.begin(), piece.end(), '\n');
    const std::size_t enough = opening.size() < narrow_bytes ? narrow_lines : wide_lines;
    if (lines > lines_above + enough || opening.size() > limits::row_bytes) break;
  }
  return opening;
}

/// In a table of one column, `""` is a row with a missing cell.
const Record* Reader::next_filled() {
  while (const Record* record = parser_->next()) {
    if (!record->blank() || (names().size() == 1 && record->size() == 1)) {
      skipped_blanks_ = blanks_;
      return record;
    }
    ++blanks_;
  }
  return nullptr;
}

bool Reader::repeats_header(const Record& row) const {
  return has_header() && row.size() > 1 && row.bytes == first_.bytes && row.ends == first_.ends;
}

/// Empty cells at the end may be left out or added only as the dialect says. In one row alone, they
/// may be the sign of cells that have shifted.
void Reader::check_size(const Record& row) const {
  const std::size_t size = row.size(), width = names().size();
  if (size == width) return;
  if (size == dialect_.row_cells && size >= first_.extent() && row.extent() <= width) return;
  const char* advice = size == width + 1 && size == dialect_.row_cells && has_header()
                           ? " (if the first cells are the rows' names, the header needs one more)"
                           : " (a cell that holds the separator needs quotes)";
  throw TableError(at(row), "there are ", size, " cells; expected ", width, ", as on line ",
                   first_.line, size > width ? advice : "");
}

}  // namespace cli
