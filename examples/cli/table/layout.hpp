#pragma once

// A file's separator, and the line where its table begins, from its opening rows.

#include "missing.hpp"
#include "numbers.hpp"

#include <map>
#include <set>
#include <tuple>

namespace cli::table {

/// What the user may say about a file. Whatever is left out is worked out from the file.
struct ReadOptions {
  std::string encoding = "UTF-8";
  std::optional<char> separator{};
  std::optional<bool> header{};
  std::optional<Convention> decimal{};
  std::optional<Convention> date_order{};
  std::vector<std::string> missing{};  ///< more words for a missing cell
  std::vector<std::string> not_missing{};
  std::optional<int> first_year{};  ///< the earliest that a year of two digits can mean
};

/// What a command knows about the table that it will meet.
struct Expected {
  std::vector<std::string> names{};  ///< in the header
  bool header_optional = false;      ///< a first row of numbers is data
  bool one_column_enough = false;
};

struct Layout {
  char separator = ',';
  std::size_t first_line = 0;  ///< of the header, or of the data if there is none
  std::size_t row_size = 0;    ///< the usual number of cells below that line
  bool recognised = false;     ///< that line holds expected names
  Quoting quoting{};
  /// Ranks separators: by the names found, by splitting the line at all, and by rows that agree.
  std::tuple<std::size_t, bool, std::size_t> merit{};
};

inline bool looks_numeric(std::string_view cell) {
  const Readings number = read_number(cell);
  return (number.valid() && suits(number, "")) || parse_plain<double>(cell);
}

template <class Wanted>
std::size_t count_cells(const Record& record, const Wanted& wanted) {
  std::size_t count = 0;
  for (std::size_t k = 0; k < record.size(); ++k) count += wanted(record[k]) ? 1 : 0;
  return count;
}

inline std::size_t filled_cells(const Record& record) {
  return count_cells(record, [](std::string_view cell) { return !cell.empty(); });
}

/// The commonest `measure` of the records, and the largest in a tie.
template <class Measure>
std::size_t usual(std::span<const Record> records, const Measure& measure) {
  std::map<std::size_t, std::size_t> counts;
  std::pair<std::size_t, std::size_t> best{};
  for (const Record& record : records) {
    const std::size_t value = std::invoke(measure, record);
    best = std::max(best, {++counts[value], value});
  }
  return best.second;
}

/// The first rows that are not blank, as far as they can be read with this separator.
inline std::vector<Record> opening_rows(const std::string& opening, char separator) {
  std::vector<Record> rows;
  Records records("", separator, opening);
  try {
    while (const Record* record = rows.size() < limits::opening_rows ? records.next() : nullptr) {
      if (!record->blank()) rows.push_back(*record);
    }
  } catch (const Error&) {
    // A wrong separator breaks the quoting. With the right one, the reader meets this again.
  }
  return rows;
}

/// The header is the row with the most of the names in `keys`, and among equals the first that
/// does not look like a title. Rows of data hold numbers too, so a name that is a number counts
/// half, and only in the first row.
inline Layout try_separator(const std::string& opening, char separator,
                            const std::set<std::string>& keys, bool titles) {
  const std::vector<Record> rows = opening_rows(opening, separator);
  if (rows.empty()) return {.separator = separator};
  const std::size_t width = usual(rows, &Record::extent);
  std::size_t first = 0;
  std::pair<std::size_t, bool> best{};
  for (std::size_t i = 0; titles && i < rows.size(); ++i) {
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
    const std::pair merit(names, wide || count_cells(row, looks_numeric) == filled);
    if (merit <= best) continue;
    best = merit;
    first = i;
  }
  const std::span<const Record> below = std::span(rows).subspan(first + 1);
  const bool split = rows[first].size() > 1;
  std::size_t agreeing = 0;
  for (const Record& row : below) {
    agreeing += (row.size() == rows[first].size() ? 1 : 0) + ((row.size() > 1) == split ? 1 : 0);
  }
  return {.separator = separator,
          .first_line = rows[first].line,
          .row_size = usual(below, &Record::size),
          .recognised = best.first >= 2,
          .quoting = Quoting::of(rows[first], below),
          .merit = {best.first, split, agreeing}};
}

/// Blanks a first line such as `sep=;`, which Excel reads and writes, and returns its separator.
inline std::optional<char> take_declared_separator(std::string& opening) {
  std::string_view line = std::string_view(opening).substr(0, opening.find('\n'));
  const std::size_t size = line.size();
  if (take(line, {"sep=", "\"sep=", "SEP="}).empty() || line.empty()) return {};
  const char separator = line.front();
  if (!is_ascii(separator) || separator == '"' ||
      line.find_first_not_of(std::string{separator, '"', ' '}) != std::string_view::npos) {
    return {};
  }
  opening.erase(0, size);
  return separator;
}

inline Layout find_layout(std::string& opening, const ReadOptions& options,
                          const Expected& expected) {
  std::set<std::string> keys;
  for (const std::string& name : expected.names) keys.insert(name_key(name));
  const auto attempt = [&](char separator) {
    return try_separator(opening, separator, keys, options.header.value_or(true));
  };
  const std::optional<char> declared = take_declared_separator(opening);
  if (options.separator) return attempt(*options.separator);
  if (declared) return attempt(*declared);
  Layout best = attempt(',');
  for (const char separator : {'|', ';', '\t'}) {
    if (opening.find(separator) == std::string::npos && separator != ';') continue;
    // Commas lose a tie, since they may be decimal. Semicolons also stand for a single column.
    const Layout other = attempt(separator);
    if (other.merit > best.merit || (other.merit == best.merit && std::get<1>(best.merit))) {
      best = other;
    }
  }
  // Spaces are common inside cells, so they count only where nothing else gives the columns.
  const bool split = std::get<1>(best.merit);
  if ((split && best.recognised) || expected.one_column_enough) return best;
  const Layout spaced = attempt(' ');
  const bool tidier = spaced.recognised && std::get<2>(spaced.merit) > std::get<2>(best.merit);
  const bool found = std::get<1>(spaced.merit) && (tidier || !split);
  return found && spaced.merit > best.merit ? spaced : best;
}

}  // namespace cli::table
