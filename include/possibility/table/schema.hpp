#pragma once

// All that a model must remember about its table.

#include <possibility/table/numbers.hpp>

#include <vector>

namespace possibility::table {

enum class ColumnKind { number, date, category, ignored, target };
inline constexpr std::array<std::string_view, 5> kind_names{"number", "date", "category", "ignored",
                                                            "target"};

struct Column {
  std::string name;
  ColumnKind kind = ColumnKind::ignored;
  bool constant = false;     ///< it gives no input, but another value makes the row abstain
  bool had_missing = false;  ///< an input marks its missing cells

  // Numbers and dates.
  std::string unit{};
  double lowest = 0;
  double median = 0;
  double highest = 0;
  double log_scale = 0;           ///< if positive, asinh(value / log_scale) is an input too
  std::vector<double> periods{};  ///< in days; each gives a sine and a cosine
  bool trend = true;              ///< if not, only the periods depend on the value
  std::optional<int>
      first_year{};  ///< the earliest that two digits mean; none if they are ambiguous

  // Categories.
  std::vector<std::string> levels{};  ///< each has an input
  std::vector<std::string> rare{};    ///< these share one

  [[nodiscard]] bool is_quantity() const {
    return kind == ColumnKind::number || kind == ColumnKind::date;
  }
  [[nodiscard]] bool is_used() const { return is_quantity() || kind == ColumnKind::category; }

  [[nodiscard]] std::size_t inputs() const {
    if (constant || !is_used()) return 0;
    const std::size_t own = is_quantity() ? 1 + (log_scale > 0 ? 1 : 0) + 2 * periods.size()
                                          : levels.size() + (rare.empty() ? 0 : 1);
    return own + (had_missing ? 1 : 0);
  }
};

/// How a table writes its values, as far as it has shown.
struct Notation {
  char separator = ',';
  std::optional<Convention> decimal{};
  std::optional<Convention> date_order{};
  std::vector<std::string> missing{};  ///< the user's own words for a missing cell
};

inline constexpr std::array<std::string_view, 2> decimal_names{"point", "comma"};
inline constexpr std::array<std::string_view, 2> date_order_names{"day-first", "month-first"};

struct Schema {
  std::vector<Column> columns;  ///< in the order of the training file
  bool header = true;
  Notation notation{};
  std::vector<std::string> classes{};  ///< none for regression
  double target_mean = 0;
  double target_deviation = 0;

  [[nodiscard]] bool classifies() const { return !classes.empty(); }

  [[nodiscard]] std::size_t inputs() const {
    std::size_t count = 0;
    for (const Column& column : columns) count += column.inputs();
    return count;
  }
};

}  // namespace possibility::table
