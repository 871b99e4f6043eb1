#pragma once

// Whole columns as numbers or dates. A cell such as 1.234 or 01/02/2024 has two readings, and it is
// the rest of its column, or of its file, that settles which.

#include "dates.hpp"
#include "reader.hpp"

namespace cli::table {

/// Rows, and for each column that has been parsed its values, with NaN for the missing.
struct Block {
  std::vector<Record> rows;
  std::vector<std::vector<double>> values{};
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
  bool required = false;         ///< a missing cell is an error
  bool logit = false;            ///< -inf is a value
  const char* more_advice = "";  ///< for a cell that is no value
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
      const std::optional<Convention> asked = quantity.date ? options.date_order : options.decimal;
      columns_.push_back({quantity, {}});
      if (asked) settle(columns_.back(), *asked, 0);
    }
  }

  /// A column keeps its convention from block to block. Of several bad cells, the first in the
  /// file is reported.
  Block parse(std::vector<Record> rows) {
    Block block{std::move(rows)};
    block.values.resize(reader_.names().size());
    for (Parsed& column : columns_) {
      for (std::size_t i = 0; !column.convention && i < block.rows.size(); ++i) {
        const Readings cell = read(column, block.rows[i]);
        if (cell.allows(0) == cell.allows(1)) continue;
        settle(column, cell.allows(0) ? 0 : 1, block.rows[i].line);
      }
      block.values[column.quantity.position].reserve(block.rows.size());
    }
    for (const Record& row : block.rows) {
      for (Parsed& column : columns_) {
        block.values[column.quantity.position].push_back(value(column, row));
      }
    }
    return block;
  }

  [[nodiscard]] Notation notation() const {
    return {reader_.separator(), shared_convention(false), shared_convention(true)};
  }

 private:
  struct Parsed {
    Quantity quantity;
    std::optional<Convention> convention;
    std::size_t settled_on = 0;  ///< a line, or 0 for a flag
  };

  static Readings read(const Parsed& column, const Record& row) {
    const std::string_view cell = row[column.quantity.position];
    if (column.quantity.logit && is_among(cell, {"-inf", "-Inf", "-INF", "-Infinity"})) {
      constexpr double infinity = std::numeric_limits<double>::infinity();
      return {{-infinity, -infinity}};
    }
    if (!column.quantity.date) return read_number(cell);
    return column.quantity.unit == clock_unit ? read_clock(cell) : read_date(cell);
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

  double value(Parsed& column, const Record& row) {
    const Quantity& quantity = column.quantity;
    const std::string_view text = row[quantity.position];
    if (!quantity.required && is_gap(text, reader_.options().missing)) return no_value;
    const auto refuse = [&](const auto&... cause) {
      return Error(reader_.at(row, quantity.position), cite(text), cause...);
    };
    const Readings cell = read(column, row);
    if (!cell.valid()) {
      const char* moment =
          quantity.unit == clock_unit ? "a time such as 14:30" : "a date such as 2024-01-31";
      throw refuse(" is not ", quantity.date ? moment : "a finite number", advice_,
                   quantity.more_advice);
    }
    if (!suits(cell, quantity.unit)) {
      const auto unit = [](std::string_view name) {
        return name.empty() ? "no unit" : "the unit " + cite(name);
      };
      throw refuse(" has ", unit(cell.unit), ", but ", trained_ ? "in training " : "",
                   "the column has ", unit(quantity.unit), advice_, quantity.more_advice);
    }
    if (cell.value[0] == cell.value[1]) return cell.value[0];
    if (!column.convention) settle(column, presume(quantity, row), row.line);
    if (cell.allows(*column.convention)) return cell.value[*column.convention];
    throw refuse(" has ", described(quantity.date, 1 - *column.convention), ", but ",
                 column.settled_on > 0 ? join("line ", column.settled_on, " was read with ")
                                       : "the flag asks for ",
                 described(quantity.date, *column.convention));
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
};

}  // namespace cli::table
