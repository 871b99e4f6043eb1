#pragma once

// Whole columns as numbers or dates. A cell such as 1.234 or 01/02/2024 has two readings, and it is
// the rest of its column, or of its file, that settles which.

#include <possibility/table/block.hpp>
#include <possibility/table/centuries.hpp>
#include <possibility/table/dates.hpp>
#include <possibility/table/schema.hpp>
#include <possibility/table/source.hpp>

#include <set>

namespace possibility::table {

/// A column to be parsed as numbers or dates.
struct ValueColumn {
  std::size_t position;
  bool date = false;
  std::string unit{};
  bool required = false;                                     ///< a missing cell is an error
  bool logit = false;                                        ///< -inf is a value
  double largest = std::numeric_limits<double>::infinity();  ///< in size
  std::optional<int> first_year{};                           ///< that two digits meant in training
  std::string more_advice{};                                 ///< for a cell that is no value
};

/// Ends the message for a cell that is no value.
inline std::string missing_advice(const Source& source) {
  return join("; correct it, or pass ", source.option("missing"), " with its text");
}

/// Parses blocks of rows from one source, which must outlive it.
class ValueParser {
 public:
  /// `advice` ends the message for a cell that is no value. `trained` settles what the file does
  /// not.
  ValueParser(const Source& source, const std::vector<ValueColumn>& quantities, std::string advice,
              std::optional<Notation> trained = {})
      : source_(source),
        advice_(std::move(advice)),
        trained_(std::move(trained)),
        missing_(source.missing_rule()) {
    if (trained_) {
      for (const std::string& word : trained_->missing) missing_.missing.push_back(word);
    }
    const CellFormat& format = source.format();
    for (const ValueColumn& quantity : quantities) {
      ColumnState& column = columns_.emplace_back(ColumnState{quantity});
      if (quantity.date && format.dates) settle(column, static_cast<Convention>(*format.dates), 0);
      if (!quantity.date && format.decimal)
        settle(column, static_cast<Convention>(*format.decimal), 0);
      column.first_year = format.years_from ? format.years_from : quantity.first_year;
    }
  }

  /// Throws if any cell is no value, and names the first hundred such cells.
  Block parse(std::vector<Record> rows) {
    constexpr std::size_t most_named = 100;
    std::string list;
    std::size_t count = 0;
    Block block =
        parse(std::move(rows), [&](Block& so_far, std::size_t row, const ValueColumn& column,
                                   const std::string& cause, bool advise) {
          if (++count > most_named) return;
          list += join(count > 1 ? "\n" : "", source_.at(so_far.rows[row], column.position), ": ",
                       cause, count == 1 && advise ? advice_ + column.more_advice : "");
        });
    if (count > most_named) list += join("\nand ", count - most_named, " more such cells");
    if (count > 0) throw TableError(list);
    return block;
  }

  /// Leaves such cells in `Block::unreadable`, and notes the first in each column.
  Block parse_leniently(std::vector<Record> rows) {
    return parse(std::move(rows), [&](Block& block, std::size_t row, const ValueColumn& column,
                                      const std::string& cause, bool advise) {
      block.unreadable[{row, column.position}] = cause;
      if (noted_columns_.insert(column.position).second)
        source_.note(source_.at(block.rows[row], column.position), cause + (advise ? advice_ : ""));
    });
  }

  [[nodiscard]] Notation notation() const {
    return {source_.separator().value_or(','), shared_convention(false), shared_convention(true),
            missing_.missing};
  }

  /// The earliest year that two digits mean in a column, unless its dates span over a century.
  [[nodiscard]] std::optional<int> first_year(std::size_t position) const {
    for (const ColumnState& column : columns_) {
      if (column.quantity.position == position) return column.first_year;
    }
    return {};
  }

 private:
  struct ColumnState {
    ValueColumn quantity;
    std::optional<Convention> convention{};
    std::size_t settled_on = 0;  ///< a row's `line`, or 0 for an option
    /// How many cells so far allow only the one convention, and only the other.
    std::array<std::size_t, 2> votes{};
    bool relied_on = false;  ///< the convention has decided between a cell's two readings
    std::optional<int> first_year{};

    /// Whether so many cells break its convention that they cannot be typing errors.
    [[nodiscard]] bool is_inconsistent() const {
      constexpr std::size_t cells_per_error = 10;
      return convention && settled_on > 0 &&
             cells_per_error * votes[1 - *convention] > votes[*convention];
    }
  };

  /// A cell's value, or else why it has none.
  struct Outcome {
    double value = no_value;
    std::string cause{};
    bool has_advice = false;  ///< the cause says what to do
  };

  /// A column keeps its convention from block to block.
  template <class OnBadCell>
  Block parse(std::vector<Record> rows, const OnBadCell& on_bad_cell) {
    Block block{std::move(rows), missing_};
    block.values.resize(source_.names().size());
    for (ColumnState& column : columns_) {
      if (column.quantity.date && !column.first_year && !trained_) find_century(column, block.rows);
      count_votes(column, block.rows);
      block.values[column.quantity.position].reserve(block.rows.size());
    }
    for (std::size_t i = 0; i < block.rows.size(); ++i) {
      for (ColumnState& column : columns_) {
        const std::string_view text = block.rows[i][column.quantity.position];
        const bool missing = !column.quantity.required && block.missing.is_missing_value(text);
        const Outcome outcome = missing ? Outcome{} : evaluate(column, block.rows[i]);
        block.values[column.quantity.position].push_back(outcome.value);
        if (!outcome.cause.empty())
          on_bad_cell(block, i, column.quantity, cite(text) + outcome.cause, !outcome.has_advice);
      }
    }
    return block;
  }

  static Readings read(const ColumnState& column, const Record& row) {
    const std::string_view cell = row[column.quantity.position];
    if (column.quantity.date) {
      if (column.quantity.unit == clock_unit) return read_clock(cell);
      return column.first_year ? read_date(cell, *column.first_year) : read_date(cell);
    }
    constexpr double impossible = -std::numeric_limits<double>::infinity();
    const Readings number = read_number(cell);
    if (number.valid() || !column.quantity.logit || parse_plain<double>(cell) != impossible)
      return number;
    return {{impossible, impossible}};
  }

  void find_century(ColumnState& column, const std::vector<Record>& rows) const {
    WrittenYears years;
    const Record* first_short = nullptr;
    for (const Record& row : rows) {
      const Readings date = read(column, row);
      years.add(date);
      if (date.valid() && date.short_year && first_short == nullptr) first_short = &row;
    }
    const std::optional<YearSpan> span = years.span();
    if (span) column.first_year = span->century_start();
    if (first_short == nullptr) return;
    const std::string where = source_.at(*first_short, column.quantity.position);
    if (!span) {
      throw TableError(where, "the years have two digits, and do not show where a century begins; ",
                       "pass the earliest year, such as ", source_.option("years_from", "1930"));
    }
    source_.note(where, join("read the years of two digits as ", span->first, " to ", span->last,
                             "; ", source_.option("years_from"), " decides"));
  }

  /// Only a number with a point or a comma, or a date that does not start with its year, can tell
  /// the conventions apart. Looking for those is quicker than parsing.
  static bool may_vote(const ValueColumn& column, std::string_view cell) {
    if (column.date) return take_while(cell, is_digit).size() <= 2;
    return cell.find('.') != cell.npos || cell.find(',') != cell.npos;
  }

  /// The first block with any votes settles the convention, by their majority.
  void count_votes(ColumnState& column, const std::vector<Record>& rows) {
    std::array<const Record*, 2> first{};
    for (const Record& row : rows) {
      if (!may_vote(column.quantity, row[column.quantity.position])) continue;
      const Readings cell = read(column, row);
      if (cell.allows(0) == cell.allows(1)) continue;
      const Convention convention = cell.allows(0) ? 0 : 1;
      ++column.votes[convention];
      if (first[convention] == nullptr) first[convention] = &row;
    }
    if (!column.convention && (first[0] != nullptr || first[1] != nullptr)) {
      const Convention commoner = column.votes[1] > column.votes[0] ? 1 : 0;
      settle(column, commoner, first[commoner]->line);
    }
    if (!column.relied_on || !column.is_inconsistent()) return;
    // Earlier blocks may have been misread. The column was consistent until now, so this block
    // holds a cell that breaks its convention.
    const Record& row = *first[1 - *column.convention];
    throw TableError(source_.at(row, column.quantity.position), cite(row[column.quantity.position]),
                     conflict_text(column), "; pass ", deciding_options(column.quantity.date));
  }

  [[nodiscard]] std::string conflict_text(const ColumnState& column) const {
    const bool date = column.quantity.date;
    return join(" has ", described(date, 1 - *column.convention), ", but ",
                column.settled_on > 0 ? source_.row_name(column.settled_on) + " was read with "
                                      : source_.option(date ? "dates" : "decimal") + " asks for ",
                described(date, *column.convention));
  }

  void settle(ColumnState& column, Convention convention, std::size_t line) {
    column.convention = convention;
    column.settled_on = line;
    used_[column.quantity.date][convention] = true;
  }

  static const char* described(bool date, Convention convention) {
    if (date) return convention == day_first ? "the day first" : "the month first";
    return convention == decimal_point ? "a decimal point" : "a decimal comma";
  }

  [[nodiscard]] std::string deciding_options(bool date) const {
    const char* member = date ? "dates" : "decimal";
    const auto& values = date ? date_order_names : decimal_names;
    return source_.option(member, values[0]) + " or " + source_.option(member, values[1]);
  }

  /// Nothing if the columns differ, or none has shown its convention.
  [[nodiscard]] std::optional<Convention> shared_convention(bool date) const {
    const std::array<bool, 2>& used = used_[date];
    return used[0] == used[1] ? std::nullopt : std::optional<Convention>(used[0] ? 0 : 1);
  }

  Outcome evaluate(ColumnState& column, const Record& row) {
    const ValueColumn& quantity = column.quantity;
    const auto refuse = [](const auto&... cause) { return Outcome{.cause = join(cause...)}; };
    const Readings cell = read(column, row);
    if (!cell.valid()) {
      const char* moment =
          quantity.unit == clock_unit ? "a time such as 14:30" : "a date such as 2024-01-31";
      return refuse(" is not ", quantity.date ? moment : "a finite number");
    }
    if (!matches_unit(cell, quantity.unit)) {
      const auto unit = [](std::string_view name) {
        return name.empty() ? "no unit" : "the unit " + cite(name);
      };
      return refuse(" has ", unit(cell.unit), ", but ", trained_ ? "in training " : "",
                    "the column has ", unit(quantity.unit));
    }
    if (std::abs(cell.either()) > quantity.largest)
      return refuse(" passes the limit of ", quantity.largest);
    if (cell.short_year && !column.first_year)
      return refuse(" has a year of two digits, and training spanned centuries (see ",
                    source_.option("years_from"), ')');
    if (cell.value[0] == cell.value[1]) return {cell.value[0]};
    if (!column.convention) {
      const std::optional<Convention> fallback = fallback_convention(quantity, row);
      if (!fallback) {
        return {
            .cause = join(" could have ", described(quantity.date, 0), " or ",
                          described(quantity.date, 1), "; pass ", deciding_options(quantity.date)),
            .has_advice = true};
      }
      settle(column, *fallback, row.line);
    }
    if (!cell.allows(*column.convention)) return refuse(conflict_text(column));
    if (cell.allows(1 - *column.convention)) {
      if (column.is_inconsistent()) return refuse(" has two readings, and its column uses both");
      column.relied_on = true;
    }
    return {cell.value[*column.convention]};
  }

  /// For a cell with two readings, in a column that does not tell them apart.
  std::optional<Convention> fallback_convention(const ValueColumn& quantity, const Record& row) {
    const bool date = quantity.date;
    const std::string_view text = row[quantity.position];
    const std::optional<char> separator = source_.separator();
    const bool commas = !date && separator.value_or(',') == ',';
    std::optional<Convention> convention = shared_convention(date);
    const char* reason = "as in the other columns";
    if (!convention && trained_ && (date || !separator || trained_->separator == *separator)) {
      convention = date ? trained_->date_order : trained_->decimal;
      reason = "as in training";
    }
    if (!convention && commas) {
      convention = decimal_point;
      reason = separator ? "as is usual between commas" : "as is usual";
    }
    if (!convention) return {};
    const bool ordinary =
        commas && *convention == decimal_point && text.find(',') == std::string_view::npos;
    if (!ordinary && !std::exchange(noted_[date], true)) {
      source_.note(source_.at(row, quantity.position),
                   join("read ", cite(text), " and its like with ", described(date, *convention),
                        ", ", reason, "; ", deciding_options(date), " decides"));
    }
    return convention;
  }

  const Source& source_;
  std::string advice_;
  std::optional<Notation> trained_;
  MissingRule missing_;
  std::vector<ColumnState> columns_;
  // Each for numbers and then for dates.
  std::array<std::array<bool, 2>, 2> used_{};
  std::array<bool, 2> noted_{};
  std::set<std::size_t> noted_columns_;
};

}  // namespace possibility::table
