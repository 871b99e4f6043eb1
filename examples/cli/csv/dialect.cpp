#include <possibility/table/numbers.hpp>

#include "dialect.hpp"
#include "record_parser.hpp"

#include <map>
#include <set>
#include <tuple>

namespace cli {

bool can_separate(char c) { return is_ascii(c) && c != '"' && c != '\n' && c != '\r'; }

bool looks_numeric(std::string_view cell) {
  const Readings number = read_number(cell);
  return (number.valid() && matches_unit(number, "")) || parse_plain<double>(cell);
}

namespace {

/// How well a separator explains the opening rows. The fields are compared in their order.
struct Score {
  std::size_t names =
      0;                ///< 2 for each expected name in the header, and 1 for one that is a number
  bool splits = false;  ///< the header has several cells
  std::size_t agreeing_rows = 0;

  bool operator==(const Score&) const = default;
  bool operator>(const Score& other) const {
    return std::tie(names, splits, agreeing_rows) >
           std::tie(other.names, other.splits, other.agreeing_rows);
  }
  [[nodiscard]] bool finds_names() const { return names >= 2; }
};

/// The opening rows as one separator reads them, from the header down.
struct Candidate {
  char separator;
  std::vector<Record> rows{};
  Score score{};
};

template <class Wanted>
std::size_t count_cells(const Record& record, const Wanted& wanted) {
  std::size_t count = 0;
  for (std::size_t k = 0; k < record.size(); ++k) count += wanted(record[k]) ? 1 : 0;
  return count;
}

std::size_t filled_cells(const Record& record) {
  return count_cells(record, [](std::string_view cell) { return !cell.empty(); });
}

/// The commonest `measure` of the records, and the largest in a tie.
template <class Measure>
std::size_t commonest(std::span<const Record> records, const Measure& measure) {
  std::map<std::size_t, std::size_t> counts;
  std::pair<std::size_t, std::size_t> best{};
  for (const Record& record : records) {
    const std::size_t value = std::invoke(measure, record);
    best = std::max(best, {++counts[value], value});
  }
  return best.second;
}

/// The first rows that are not blank, as far as they can be read with this separator.
std::vector<Record> read_opening_rows(const std::string& opening, char separator) {
  std::vector<Record> rows;
  RecordParser records("", separator, opening);
  try {
    while (const Record* record = rows.size() < opening_rows ? records.next() : nullptr) {
      if (!record->blank()) rows.push_back(*record);
    }
  } catch (const TableError&) {
    // A wrong separator breaks the quoting. With the right one, the reader meets this again.
  }
  return rows;
}

/// The header is the row with the most of the names in `keys`, and among equals the first that
/// does not look like a title. Rows of data hold numbers too, so a name that is a number counts
/// half, and only in the first row. Only the first `header_rows` rows are considered.
Candidate try_separator(const std::string& opening, char separator,
                        const std::set<std::string>& keys, std::size_t header_rows) {
  std::vector<Record> rows = read_opening_rows(opening, separator);
  if (rows.empty()) return {.separator = separator};
  const std::size_t width = commonest(rows, &Record::extent);
  std::size_t first = 0;
  std::pair<std::size_t, bool> best{};
  for (std::size_t i = 0; i < std::min(header_rows, rows.size()); ++i) {
    const Record& row = rows[i];
    std::set<std::string> found;
    std::size_t names = 0;
    for (std::size_t k = 0; !keys.empty() && k < row.size(); ++k) {
      const std::string key = name_key(row[k]);
      if (!keys.contains(key) || !found.insert(key).second) continue;
      names += !looks_numeric(key) ? 2 : i == 0 ? 1 : 0;
    }
    const std::size_t filled = filled_cells(row);
    const bool wide = 2 * filled > width && row.size() >= width;
    const std::pair rank(names, wide || count_cells(row, looks_numeric) == filled);
    if (rank <= best) continue;
    best = rank;
    first = i;
  }
  const std::span<const Record> below = std::span(rows).subspan(first + 1);
  const bool split = rows[first].size() > 1;
  std::size_t agreeing = 0;
  for (const Record& row : below) {
    agreeing += (row.size() == rows[first].size() ? 1 : 0) + ((row.size() > 1) == split ? 1 : 0);
  }
  rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(first));
  return {separator, std::move(rows), {best.first, split, agreeing}};
}

/// Blanks a first line such as `sep=;`, which Excel reads and writes, and returns its separator.
std::optional<char> take_declared_separator(std::string& opening) {
  std::string_view line = std::string_view(opening).substr(0, opening.find('\n'));
  const std::size_t size = line.size();
  if (take(line, {"sep=", "\"sep=", "SEP="}).empty() || line.empty()) return {};
  const char separator = line.front();
  if (!can_separate(separator) ||
      line.find_first_not_of(std::string{separator, '"', ' '}) != std::string_view::npos) {
    return {};
  }
  opening.erase(0, size);
  return separator;
}

void empty_lines_before(const std::string& file, std::string& opening, int first_line) {
  std::size_t start = 0;
  for (int line = 1; line < first_line; ++line) {
    const std::size_t end = opening.find('\n', start);
    if (end == std::string::npos)
      throw TableError(file, "--first-line is ", first_line,
                       ", but there is no such line near its start");
    start = end + 1;
  }
  opening.replace(0, start, first_line - 1, '\n');
}

Candidate choose_separator(const std::string& opening, std::optional<char> given,
                           std::size_t header_rows, const ExpectedTable& expected) {
  std::set<std::string> keys;
  for (const std::string& name : expected.names) keys.insert(name_key(name));
  const auto attempt = [&](char separator) {
    return try_separator(opening, separator, keys, header_rows);
  };
  if (given) return attempt(*given);
  Candidate best = attempt(',');
  for (const char separator : {'|', ';', '\t'}) {
    if (opening.find(separator) == std::string::npos && separator != ';') continue;
    // Commas lose a tie, since they may be decimal. Semicolons also stand for a single column.
    const Candidate other = attempt(separator);
    if (other.score > best.score || (other.score == best.score && best.score.splits)) best = other;
  }
  // Spaces are common inside cells, so they count only where nothing else gives the columns.
  if ((best.score.splits && best.score.finds_names()) || expected.one_column_enough) return best;
  const Candidate spaced = attempt(' ');
  const bool tidier =
      spaced.score.finds_names() && spaced.score.agreeing_rows > best.score.agreeing_rows;
  const bool found = spaced.score.splits && (tidier || !best.score.splits);
  return found && spaced.score > best.score ? spaced : best;
}

/// Throws where the first row holds numbers, and nothing else says what it is.
bool has_header(const std::string& file, const Candidate& table, bool optional) {
  const Record& first = table.rows.front();
  const std::size_t numbers = count_cells(first, looks_numeric);
  if (table.score.finds_names() || 2 * numbers < filled_cells(first)) return true;
  // pandas names the columns of an array 0, 1, 2 and so on.
  bool counts = numbers > 1;
  for (std::size_t k = 0; counts && k < numbers; ++k) {
    counts = first[first.size() - numbers + k] == std::to_string(k);
  }
  if (counts && numbers < first.size()) return true;
  if (optional && !counts) return false;
  throw TableError(
      at_line(file, first.line), optional ? "this could be a header or data" : "expected a header",
      ", as it holds numbers; pass --no-header if it is data, or --header if these are "
      "the columns' names");
}

Quoting quoting_of(const Record& first, std::span<const Record> below) {
  bool names_quoted = true, some_quoted = false, some_bare = false, mixed = false;
  std::map<std::size_t, bool> column_is_quoted;  // By its first value.
  for (std::size_t k = 0; k < first.size(); ++k)
    names_quoted &= first.is_quoted(k) || first[k].empty();
  for (const Record& row : below) {
    for (std::size_t k = 0; k < row.size(); ++k) {
      if (row[k].empty()) continue;
      const bool quoted = row.is_quoted(k);
      (quoted ? some_quoted : some_bare) = true;
      if (!possibility::table::is_missing_word(row[k]))
        mixed |= column_is_quoted.emplace(k, quoted).first->second != quoted;
    }
  }
  if (some_quoted && !some_bare) return Quoting::all;
  return some_quoted && names_quoted && !mixed ? Quoting::text : Quoting::minimal;
}

}  // namespace

Dialect settle_dialect(const std::string& file, std::string& opening, const DialectOptions& options,
                       const ExpectedTable& expected) {
  const std::optional<char> declared = take_declared_separator(opening);
  if (options.first_line) empty_lines_before(file, opening, *options.first_line);
  const std::size_t header_rows = !options.header.value_or(true) ? 0
                                  : options.first_line           ? 1
                                                                 : opening_rows;
  const Candidate table = choose_separator(
      opening, options.separator ? options.separator : declared, header_rows, expected);
  Dialect dialect{options.encoding, table.separator};
  // The file is empty or its first row is broken, and the reader says which.
  if (table.rows.empty()) return dialect;
  const Record& first = table.rows.front();
  const std::span<const Record> below = std::span(table.rows).subspan(1);
  dialect.header =
      options.header ? *options.header : has_header(file, table, expected.header_optional);
  dialect.first_line = first.line;
  dialect.quoting = options.quoting.value_or(quoting_of(first, below));
  dialect.row_cells =
      options.row_cells.value_or(below.empty() ? first.size() : commonest(below, &Record::size));
  return dialect;
}

std::string Dialect::flags() const {
  const std::size_t known = named_separators.find(separator);
  const char quote = separator == '\'' ? '"' : '\'';
  return join("--encoding ", encoding, " --separator ",
              known != std::string_view::npos ? std::string(separator_names[known])
                                              : join(quote, separator, quote),
              header ? " --header" : " --no-header", " --first-line ", first_line, " --quoting ",
              quoting_names[static_cast<std::size_t>(quoting)], " --row-cells ", row_cells);
}

}  // namespace cli
