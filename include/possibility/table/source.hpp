#pragma once

// Where a table's rows come from, and what the user says about its cells.

#include <possibility/table/error.hpp>
#include <possibility/table/limits.hpp>
#include <possibility/table/missing.hpp>

#include <functional>
#include <map>
#include <optional>

namespace possibility {

// Each is in the order of the two readings of a cell; see `table::Convention`.
enum class DecimalMark { point, comma };
enum class DateOrder { day_first, month_first };

/// How a table writes its values. Whatever is left out is worked out from the cells.
struct CellFormat {
  std::optional<DecimalMark> decimal{};
  std::optional<DateOrder> dates{};
  std::vector<std::string> missing{};      ///< more words for a missing cell
  std::vector<std::string> not_missing{};  ///< words such as NA that are categories or classes
  std::optional<int> years_from{};         ///< the earliest year that two digits can mean

  /// The range of `years_from` in which every year of its century has four digits.
  static constexpr int least_years_from = 1000, most_years_from = 9900;
};

/// Receives each decision that the user should know of, as a line of text.
using OnNote = std::function<void(const std::string&)>;

namespace table {

/// Named columns and a stream of rows. To read another kind of table, derive from it, call
/// `set_columns`, and define `next_row`. The other virtual functions have defaults that suit cells
/// in memory.
class Source {
 public:
  virtual ~Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  /// Nothing after the last row.
  virtual std::optional<Record> next_row() = 0;

  /// What lay between the cells, if they were read from delimited text.
  [[nodiscard]] virtual std::optional<char> separator() const { return {}; }
  [[nodiscard]] virtual Quoting quoting() const { return Quoting::minimal; }

  /// How messages name the row with this `Record::line`, and the header.
  [[nodiscard]] virtual std::string row_name(std::size_t line) const { return join("row ", line); }
  [[nodiscard]] virtual std::string at_header() const { return name_; }
  /// How messages name a member of `CellFormat` or `TableFitOptions`, and perhaps a value for it.
  [[nodiscard]] virtual std::string option_text(std::string_view member,
                                                std::string_view value) const {
    return join('`', member, value.empty() ? "" : " = ", value, '`');
  }
  /// Ends the message for a column that the header lacks.
  [[nodiscard]] virtual std::string_view header_advice() const { return ""; }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const CellFormat& format() const { return format_; }
  [[nodiscard]] bool has_header() const { return has_header_; }
  /// Without a header they are "1", "2" and so on. With one, some may be empty.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] MissingRule missing_rule() const {
    return {format_.missing, format_.not_missing, quoting()};
  }

  [[nodiscard]] std::string option(std::string_view member, std::string_view value = "") const {
    return option_text(member, value);
  }
  [[nodiscard]] std::string at(const Record& row) const {
    return name_ + ": " + row_name(row.line);
  }
  [[nodiscard]] std::string at(const Record& row, std::size_t column) const {
    const bool named = has_header_ && !names_[column].empty();
    return join(at(row), ", column ", column + 1,
                named ? " (" + printable(names_[column]) + ')' : "");
  }
  void note(const std::string& text) const { note(name_, text); }
  void note(const std::string& where, const std::string& text) const {
    if (on_note_) on_note_(where + ": " + text);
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
      throw TableError(at_header(), "columns ", found[0] + 1, " and ", found[1] + 1,
                       " are both named ", cite(name), "; rename one");
    }
    return found.empty() ? std::nullopt : std::optional(found[0]);
  }

  [[nodiscard]] std::size_t require(std::string_view name) const {
    if (const auto column = find(name)) return *column;
    throw TableError(at_header(), "there is no column ", cite(name), " among ", cite_some(names_),
                     has_header_ ? header_advice() : "");
  }

  /// The next rows, up to `limits::block_bytes` of them; none at the end.
  std::vector<Record> next_block(std::size_t most_rows = limits::block_rows) {
    std::vector<Record> rows;
    for (std::size_t bytes = 0; rows.size() < most_rows && bytes < limits::block_bytes;) {
      std::optional<Record> row = next_row();
      if (!row) break;
      bytes += rows.emplace_back(std::move(*row)).footprint();
    }
    return rows;
  }

  std::vector<Record> remaining_rows(std::size_t most_bytes = limits::table_bytes) {
    std::vector<Record> rows;
    std::size_t bytes = 0;
    while (std::optional<Record> row = next_row()) {
      bytes += rows.emplace_back(std::move(*row)).footprint();
      if (bytes <= most_bytes) continue;
      throw TableError(at(rows.back()), "the table passes the limit of ", most_bytes >> 20,
                       " MiB in memory; use a sample of its rows");
    }
    return rows;
  }

 protected:
  /// Messages start with `name`.
  Source(std::string name, CellFormat format, OnNote on_note)
      : name_(std::move(name)), format_(std::move(format)), on_note_(std::move(on_note)) {
    const int year = format_.years_from.value_or(CellFormat::least_years_from);
    if (year >= CellFormat::least_years_from && year <= CellFormat::most_years_from) return;
    throw TableError(name_, "years_from is ", year, "; expected a year from ",
                     CellFormat::least_years_from, " to ", CellFormat::most_years_from);
  }

  /// Names the columns after the cells of `first`, or numbers them if that row is no header.
  void set_columns(const Record& first, bool is_header) {
    has_header_ = is_header;
    for (std::size_t k = 0; k < first.size(); ++k) {
      names_.push_back(is_header ? std::string(first[k]) : std::to_string(k + 1));
      positions_.emplace(name_key(names_.back()), k);
    }
  }

 private:
  std::string name_;
  CellFormat format_;
  OnNote on_note_;
  bool has_header_ = true;
  std::vector<std::string> names_;
  std::multimap<std::string, std::size_t> positions_;
};

}  // namespace table
}  // namespace possibility
