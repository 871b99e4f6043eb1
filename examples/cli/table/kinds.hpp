#pragma once

// What kind of thing a column holds, judged from all of its cells.

#include "encoding.hpp"

namespace cli::table {

/// A column with up to this many different values may be a list of choices, in which a number and
/// a word can stand side by side.
inline constexpr std::size_t few_values = 12;

/// What a column's cells look like.
struct Census {
  std::vector<Level> levels;
  std::size_t present = 0;  ///< cells that are not missing
  std::size_t filled = 0;   ///< and not gaps either, were it a column of numbers or dates
  std::size_t numbers = 0;
  std::size_t dates = 0;
  std::size_t times = 0;  ///< of day, with no date
  std::string unit;
  const Record* stray = nullptr;  ///< the first row with something other than a number
  bool counts_rows = true;        ///< 0, 1, 2, ... or 1, 2, 3, ...

  Census(const Block& block, std::size_t position)
      : levels(count_levels(block, all_rows(block), position)) {
    for (const Level& level : levels) present += level.count;
    find_unit();
    double previous = 0;
    for (const Record& row : block.rows) {
      const std::string_view cell = row[position];
      if (block.missing.is_gap(cell)) continue;
      const Readings number = read_number(cell);
      const bool is_number = number.valid() && (suits(number, unit) || is_currency(number.unit));
      numbers += is_number ? 1 : 0;
      dates += read_date(cell).valid() ? 1 : 0;
      times += read_clock(cell).valid() ? 1 : 0;
      if (!is_number && stray == nullptr) stray = &row;
      counts_rows &= number.either() == previous + 1 || (filled == 0 && number.either() == 0);
      previous = number.either();
      ++filled;
    }
    counts_rows &= filled == block.rows.size();
  }

  /// Among many different values, a few others are mistakes, to be reported and not learned.
  [[nodiscard]] bool mostly(std::size_t count) const {
    if (count == 0) return false;
    const std::size_t others = filled - count;
    return others == 0 ||
           (levels.size() > few_values && others <= std::max<std::size_t>(2, filled / 10));
  }

  /// Eight digits are a date only if every cell is one.
  [[nodiscard]] Kind kind() const {
    if (reads_as_words()) return Kind::category;
    if (mostly(dates) && dates >= numbers) return Kind::date;
    return mostly(numbers) ? Kind::number : Kind::category;
  }

  [[nodiscard]] bool mostly_distinct() const { return 2 * levels.size() > present; }

  /// More numbers than not, and some text.
  [[nodiscard]] bool mixed() const { return 2 * numbers > filled && stray != nullptr; }

  [[nodiscard]] std::string mixture(std::size_t position) const {
    return join("numbers mixed with text, such as ", cite((*stray)[position]), " on line ",
                stray->line);
  }

  /// Among many values, a commonest one such as -999 is likely a code for none.
  [[nodiscard]] std::string placeholder_remark() const {
    const Level& level = levels.front();
    if (levels.size() <= few_values || level.count < 3 ||
        !is_among(level.key, {"-99", "-999", "-9999", "999", "9999"}))
      return "";
    return "if " + level.spelling + " means no value, pass --missing with it";
  }

 private:
  /// Such as "1 or more" and "Unknown", or "2 bed flat" and "3 bed house".
  [[nodiscard]] bool reads_as_words() const {
    const bool phrase = unit.find(' ') != std::string::npos && numbers > dates;
    if (levels.size() > few_values) return phrase && numbers < filled;
    return phrase || std::any_of(levels.begin(), levels.end(),
                                 [](const Level& level) { return may_be_answer(level.spelling); });
  }

  /// The commonest, or a currency that only some cells carry.
  void find_unit() {
    std::map<std::string_view, std::size_t> counts;
    for (const Level& level : levels) {
      const Readings number = read_number(level.spelling);
      if (number.valid() && (number.either() != 0 || !number.unit.empty())) {
        counts[number.unit] += level.count;
      }
    }
    std::pair<bool, std::size_t> best{};
    for (const auto& [name, count] : counts) {
      const std::pair merit(is_currency(name), count);
      if (merit <= best) continue;
      best = merit;
      unit = name;
    }
  }
};

struct Verdict {
  Kind kind;
  std::string reason{};  ///< where it is not plain from the kind
  bool counter = false;  ///< it is ignored only because it counts the rows
  bool clock = false;    ///< its dates are times of day
};

inline Verdict judge_column(std::string_view name, std::size_t position, const Census& census) {
  if (census.present == 0) return {Kind::ignored, "it has no values"};
  if (name.empty()) return {Kind::ignored, "it has no name"};
  if (census.times == census.filled && census.levels.size() > few_values)
    return {.kind = Kind::date, .clock = true};
  const Kind kind = census.kind();
  const bool code = kind == Kind::number && names_a_code(name);
  if (kind == Kind::number && !code && census.counts_rows) {
    return {Kind::ignored, "it counts the rows (--number keeps it)", true};
  }
  if (kind == Kind::number && !code && last_word(name) == "date") {
    return {kind, "if these are a spreadsheet's dates, save them as dates"};
  }
  if (kind != Kind::category && !code) return {kind, census.placeholder_remark()};
  std::string remark = code ? "by its name a code (--number overrides that)" : "";
  if (census.mixed()) remark = census.mixture(position) + " (--missing sets it aside)";
  if (census.levels.size() == 1 || !census.mostly_distinct()) return {Kind::category, remark};
  return {Kind::ignored, join(remark.empty() ? "an identifier or free text" : remark, ", with ",
                              census.levels.size(), " different values")};
}

/// Whether numbers in a target are labels: two values of any kind, up to five whole numbers, or up
/// to ten that start from -1, 0 or 1.
inline bool numbers_are_labels(const Census& census) {
  const std::size_t count = census.levels.size();
  if (count <= 2) return true;
  if (count > 10 || census.mostly_distinct() || !census.unit.empty()) return false;
  double lowest = std::numeric_limits<double>::infinity();
  for (const Level& level : census.levels) {
    const double value = read_number(level.spelling).either();
    if (std::isnan(value)) continue;
    if (value != std::floor(value)) return false;
    lowest = std::min(lowest, value);
  }
  return count <= 5 || std::abs(lowest) <= 1;
}

}  // namespace cli::table
