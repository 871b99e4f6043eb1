#pragma once

// Whole columns as numbers or dates. A cell such as 1.234 or 01/02/2024 has two readings, and it is
// the rest of its column, or of its file, that settles which.

#include "centuries.hpp"
#include "reader.hpp"

namespace cli::table {

/// Rows, and for each column that has been parsed its values, with NaN for the missing.
struct Block {
  std::vector<Record> rows;
  MissingRule missing{};
  std::vector<std::vector<double>> values{};
  /// By row and column, why a cell is no value. Only a lenient parser leaves any, as NaN.
  std::map<std::pair<std::size_t, std::size_t>, std::string> unreadable{};
};

/// How a file writes its values, as far as it has shown.
struct Notation {
  char separator = ',';
  std::optional<Convention> decimal{};
  std::optional<Convention> date_order{};
};

struct Quantity {
  std::size_t position;
  bool date = false;
  std::string unit{};
  bool required = false;                                     ///< a missing cell is an error
  bool logit = false;                                        ///< -inf is a value
  double largest = std::numeric_limits<double>::infinity();  ///< in size
  std::optional<YearSpan> years{};                           ///< of its dates in training
  const char* more_advice = "";                              ///< for a cell that is no value
};

class ValueParser {
 public:
  /// `advice` ends the message for a cell that is no value. `trained` settles what the file does
  /// not.
  ValueParser(const Reader& reader, const std::vector<Quantity>& quantities, std::string advice,
              std::optional<Notation> trained = {})
      : reader_(reader), advice_(std::move(advice)), trained_(trained) {
    const ReadOptions& options = reader.options();
    for (const Quantity& quantity : quantities) {
      Parsed& column = columns_.emplace_back(Parsed{quantity});
      const std::optional<Convention> asked = quantity.date ? options.date_order : options.decimal;
      if (asked) settle(column, *asked, 0);
      if (quantity.years) column.first_year = quantity.years->century_start();
      if (options.first_year) column.first_year = options.first_year;
    }
  }

  /// Throws if any cell is no value, and names all such cells, up to a screenful or two.
  Block parse(std::vector<Record> rows) {
    constexpr std::size_t most_named = 100;
    std::string list;
    std::size_t count = 0;
    Block block = parse(std::move(rows), [&](Block& so_far, std::size_t row, const Quantity& column,
                                             const std::string& cause) {
      if (++count > most_named) return;
      list += join(count > 1 ? "\n" : "", reader_.at(so_far.rows[row], column.position), ": ",
                   cause, count == 1 ? advice_ + column.more_advice : "");
    });
    if (count > most_named) list += join("\nand ", count - most_named, " more such cells");
    if (count > 0) throw Error(list);
    return block;
  }

  /// Leaves such cells in `Block::unreadable`, and notes the first in each column.
  Block parse_leniently(std::vector<Record> rows) {
    return parse(std::move(rows), [&](Block& block, std::size_t row, const Quantity& column,
                                      const std::string& cause) {
      block.unreadable[{row, column.position}] = cause;
      if (noted_columns_.insert(column.position).second)
        reader_.note(reader_.at(block.rows[row], column.position), cause + advice_);
    });
  }

  [[nodiscard]] Notation notation() const {
    return {reader_.separator(), shared_convention(false), shared_convention(true)};
  }

 private:
  struct Parsed {
    Quantity quantity;
    std::optional<Convention> convention{};
    std::size_t settled_on = 0;  ///< a line, or 0 for a flag
    /// How many cells so far allow only the one convention, and only the other.
    std::array<std::size_t, 2> votes{};
    bool relied_on = false;  ///< the convention has decided between a cell's two readings
    std::optional<int> first_year{};

    /// Too many cells break its convention to be slips, so it decides nothing.
    [[nodiscard]] bool divided() const {
      return convention && settled_on > 0 && 10 * votes[1 - *convention] > votes[*convention];
    }
  };

  /// A cell's value, or else why it has none.
  struct Outcome {
    double value = no_value;
    std::string cause{};
  };

  /// A column keeps its convention from block to block.
  template <class OnBadCell>
  Block parse(std::vector<Record> rows, const OnBadCell& on_bad_cell) {
    Block block{std::move(rows), reader_.missing_rule()};
    block.values.resize(reader_.names().size());
    for (Parsed& column : columns_) {
      if (column.quantity.date && !column.first_year && !trained_) find_century(column, block.rows);
      count_votes(column, block.rows);
      block.values[column.quantity.position].reserve(block.rows.size());
    }
    for (std::size_t i = 0; i < block.rows.size(); ++i) {
      for (Parsed& column : columns_) {
        const std::string_view text = block.rows[i][column.quantity.position];
        const bool gap = !column.quantity.required && block.missing.is_gap(text);
        const Outcome outcome = gap ? Outcome{} : evaluate(column, block.rows[i]);
        block.values[column.quantity.position].push_back(outcome.value);
        if (!outcome.cause.empty())
          on_bad_cell(block, i, column.quantity, cite(text) + outcome.cause);
      }
    }
    return block;
  }

  static Readings read(const Parsed& column, const Record& row) {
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

  void find_century(Parsed& column, const std::vector<Record>& rows) const {
    WrittenYears years;
    const Record* first_short = nullptr;
    for (const Record& row : rows) {
      const Readings date = read(column, row);
      years.add(date);
      if (date.valid() && date.short_year && first_short == nullptr) first_short = &row;
    }
    if (first_short == nullptr) return;
    const std::string where = reader_.at(*first_short, column.quantity.position);
    const std::optional<YearSpan> span = years.span();
    if (!span) {
      throw Error(where, "the years have two digits, and do not show where a century begins; ",
                  "pass the earliest year, such as --years-from 1930");
    }
    column.first_year = span->century_start();
    reader_.note(where, join("read the years of two digits as ", span->first, " to ", span->last,
                             "; --years-from decides"));
  }

  /// The first block with any votes settles the convention, by their majority.
  void count_votes(Parsed& column, const std::vector<Record>& rows) {
    std::array<const Record*, 2> first{};
    for (const Record& row : rows) {
      // Only these can tell the conventions apart, and looking for them is quicker than parsing.
      const std::string_view text = row[column.quantity.position];
      if (!column.quantity.date && text.find('.') == text.npos && text.find(',') == text.npos)
        continue;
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
    if (!column.relied_on || !column.divided()) return;
    // Rows that have been given out already may have been misread. The column was not divided
    // then, so this block holds a cell that breaks its convention.
    const Record& row = *first[1 - *column.convention];
    throw Error(reader_.at(row, column.quantity.position), cite(row[column.quantity.position]),
                breach(column), "; pass ", flags(column.quantity.date));
  }

  static std::string breach(const Parsed& column) {
    const bool date = column.quantity.date;
    return join(" has ", described(date, 1 - *column.convention), ", but ",
                column.settled_on > 0 ? join("line ", column.settled_on, " was read with ")
                                      : "the flag asks for ",
                described(date, *column.convention));
  }

  void settle(Parsed& column, Convention convention, std::size_t line) {
    column.convention = convention;
    column.settled_on = line;
    used_[column.quantity.date][convention] = true;
  }

  static const char* described(bool date, Convention convention) {
    if (date) return convention == day_first ? "the day first" : "the month first";
    return convention == decimal_point ? "a decimal point" : "a decimal comma";
  }

  static const char* flags(bool date) {
    return date ? "--dates day-first or --dates month-first" : "--decimal point or --decimal comma";
  }

  /// Nothing if the columns differ, or none has shown its convention.
  [[nodiscard]] std::optional<Convention> shared_convention(bool date) const {
    const std::array<bool, 2>& used = used_[date];
    return used[0] == used[1] ? std::nullopt : std::optional<Convention>(used[0] ? 0 : 1);
  }

  Outcome evaluate(Parsed& column, const Record& row) {
    const Quantity& quantity = column.quantity;
    const auto refuse = [](const auto&... cause) { return Outcome{.cause = join(cause...)}; };
    const Readings cell = read(column, row);
    if (!cell.valid()) {
      const char* moment =
          quantity.unit == clock_unit ? "a time such as 14:30" : "a date such as 2024-01-31";
      return refuse(" is not ", quantity.date ? moment : "a finite number");
    }
    if (!suits(cell, quantity.unit)) {
      const auto unit = [](std::string_view name) {
        return name.empty() ? "no unit" : "the unit " + cite(name);
      };
      return refuse(" has ", unit(cell.unit), ", but ", trained_ ? "in training " : "",
                    "the column has ", unit(quantity.unit));
    }
    if (std::abs(cell.either()) > quantity.largest)
      return refuse(" passes the limit of ", quantity.largest);
    if (cell.short_year && !column.first_year)
      return refuse(" has a year of two digits, and training spanned centuries (see --years-from)");
    if (cell.value[0] == cell.value[1]) return {cell.value[0]};
    if (!column.convention) settle(column, presume(quantity, row), row.line);
    if (!cell.allows(*column.convention)) return refuse(breach(column));
    if (cell.allows(1 - *column.convention)) {
      if (column.divided()) return refuse(" has two readings, and its column uses both");
      column.relied_on = true;
    }
    return {cell.value[*column.convention]};
  }

  /// For a cell with two readings, in a column that does not tell them apart.
  Convention presume(const Quantity& quantity, const Record& row) {
    const bool date = quantity.date;
    const std::string_view text = row[quantity.position];
    const std::string where = reader_.at(row, quantity.position);
    const bool commas = !date && reader_.separator() == ',';
    std::optional<Convention> convention = shared_convention(date);
    const char* reason = "as in the other columns";
    if (!convention && trained_ && (date || trained_->separator == reader_.separator())) {
      convention = date ? trained_->date_order : trained_->decimal;
      reason = "as in training";
    }
    if (!convention && commas) {
      convention = decimal_point;
      reason = "as is usual between commas";
    }
    if (!convention) {
      throw Error(where, cite(text), " could have ", described(date, 0), " or ", described(date, 1),
                  "; pass ", flags(date));
    }
    const bool ordinary =
        commas && *convention == decimal_point && text.find(',') == std::string_view::npos;
    if (!ordinary && !std::exchange(noted_[date], true)) {
      reader_.note(where,
                   join("read ", cite(text), " and its like with ", described(date, *convention),
                        ", ", reason, "; ", flags(date), " decides"));
    }
    return *convention;
  }

  const Reader& reader_;
  std::string advice_;
  std::optional<Notation> trained_;
  std::vector<Parsed> columns_;
  // Each for numbers and then for dates.
  std::array<std::array<bool, 2>, 2> used_{};
  std::array<bool, 2> noted_{};
  std::set<std::size_t> noted_columns_;
};

}  // namespace cli::table
