#pragma once

// What kind of thing a column holds, judged from all of its cells.

#include <possibility/table/dates.hpp>
#include <possibility/table/levels.hpp>
#include <possibility/table/schema.hpp>
#include <possibility/table/source.hpp>

namespace possibility::table {

/// A column with up to this many different values may be a list of choices, in which a number and
/// a word can stand side by side.
inline constexpr std::size_t few_values = 12;

/// What a column's cells look like.
struct ColumnProfile {
  std::vector<Level> levels;
  std::size_t present = 0;  ///< cells that are not missing
  std::size_t values = 0;   ///< cells that would not be missing in a column of numbers or dates
  std::size_t numbers = 0;
  std::size_t dates = 0;
  std::size_t times = 0;  ///< of day, with no date
  std::string unit;
  const Record* first_non_number = nullptr;  ///< the first row with something other than a number
  bool counts_rows = true;                   ///< 0, 1, 2, ... or 1, 2, 3, ...

  ColumnProfile(const Block& block, std::size_t position)
      : levels(count_levels(block, all_rows(block), position)) {
    for (const Level& level : levels) present += level.count;
    find_unit();
    double previous = 0;
    for (const Record& row : block.rows) {
      const std::string_view cell = row[position];
      if (block.missing.is_missing_value(cell)) continue;
      const Readings number = read_number(cell);
      const bool is_number =
          number.valid() && (matches_unit(number, unit) || is_currency(number.unit));
      numbers += is_number ? 1 : 0;
      dates += read_date(cell).valid() ? 1 : 0;
      times += read_clock(cell).valid() ? 1 : 0;
      if (!is_number && first_non_number == nullptr) first_non_number = &row;
      counts_rows &= number.either() == previous + 1 || (values == 0 && number.either() == 0);
      previous = number.either();
      ++values;
    }
    counts_rows &= values == block.rows.size();
  }

  /// Whether `count` cells of one type make it a column of that type. Among many different values,
  /// two other cells or a tenth of them count as mistakes, which are reported and not learned.
  [[nodiscard]] bool covers_column(std::size_t count) const {
    if (count == 0) return false;
    const std::size_t others = values - count;
    return others == 0 ||
           (levels.size() > few_values && others <= std::max<std::size_t>(2, values / 10));
  }

  /// Eight digits are a date only if every cell is one.
  [[nodiscard]] ColumnKind kind() const {
    if (reads_as_words()) return ColumnKind::category;
    if (covers_column(dates) && dates >= numbers) return ColumnKind::date;
    return covers_column(numbers) ? ColumnKind::number : ColumnKind::category;
  }

  [[nodiscard]] bool mostly_distinct() const { return 2 * levels.size() > present; }

  /// More numbers than not, and some text.
  [[nodiscard]] bool mixes_numbers_and_text() const {
    return 2 * numbers > values && first_non_number != nullptr;
  }

  [[nodiscard]] std::string mixture_text(const Source& source, std::size_t position) const {
    return join("numbers mixed with text, such as ", cite((*first_non_number)[position]), " on ",
                source.row_name(first_non_number->line));
  }

  /// Among many values, a commonest one such as -999 is likely a code for none.
  [[nodiscard]] std::string placeholder_remark(const Source& source) const {
    constexpr std::size_t least_repeats = 3;
    const Level& level = levels.front();
    if (levels.size() <= few_values || level.count < least_repeats ||
        !is_among(level.key, {"-99", "-999", "-9999", "999", "9999"}))
      return "";
    return join("if ", level.spelling, " means no value, pass ", source.option("missing"),
                " with it");
  }

 private:
  /// Whether the cells are phrases that happen to hold digits, such as "1 or more" and "Unknown",
  /// or "2 bed flat" and "3 bed house".
  [[nodiscard]] bool reads_as_words() const {
    const bool phrase = unit.find(' ') != std::string::npos && numbers > dates;
    if (levels.size() > few_values) return phrase && numbers < values;
    return phrase || std::any_of(levels.begin(), levels.end(),
                                 [](const Level& level) { return is_vague_word(level.spelling); });
  }

  /// The unit is the commonest, or a currency that only some cells carry.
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
      const std::pair rank(is_currency(name), count);
      if (rank <= best) continue;
      best = rank;
      unit = name;
    }
  }
};

struct ColumnDecision {
  ColumnKind kind;
  std::string remark{};  ///< where it is not plain from the kind
  bool counter = false;  ///< it is ignored only because it counts the rows
  bool clock = false;    ///< its dates are times of day
};

inline ColumnDecision decide_kind(const Source& source, std::size_t position,
                                  const ColumnProfile& profile) {
  const std::string& name = source.names()[position];
  if (profile.present == 0) return {ColumnKind::ignored, "it has no values"};
  if (name.empty()) return {ColumnKind::ignored, "it has no name"};
  if (profile.times == profile.values && profile.levels.size() > few_values)
    return {.kind = ColumnKind::date, .clock = true};
  const ColumnKind kind = profile.kind();
  const bool code = kind == ColumnKind::number && names_a_code(name);
  if (kind == ColumnKind::number && !code && profile.counts_rows) {
    return {ColumnKind::ignored, "it counts the rows (" + source.option("number") + " keeps it)",
            true};
  }
  if (kind == ColumnKind::number && !code && last_word(name) == "date") {
    return {kind, "if these are a spreadsheet's dates, save them as dates"};
  }
  if (kind != ColumnKind::category && !code) return {kind, profile.placeholder_remark(source)};
  std::string remark =
      code ? "by its name a code (" + source.option("number") + " overrides that)" : "";
  if (profile.mixes_numbers_and_text())
    remark = profile.mixture_text(source, position) + " (" + source.option("missing") +
             " sets it aside)";
  if (profile.levels.size() == 1 || !profile.mostly_distinct())
    return {ColumnKind::category, remark};
  return {ColumnKind::ignored, join(remark.empty() ? "an identifier or free text" : remark,
                                    ", with ", profile.levels.size(), " different values")};
}

/// Whether numbers in a target are labels: two values of any kind, up to five whole numbers, or up
/// to ten that start from -1, 0 or 1.
inline bool numbers_are_labels(const ColumnProfile& profile) {
  const std::size_t count = profile.levels.size();
  constexpr std::size_t most_codes = 5, most_numbered_classes = 10;
  if (count <= 2) return true;
  if (count > most_numbered_classes || profile.mostly_distinct() || !profile.unit.empty())
    return false;
  double lowest = std::numeric_limits<double>::infinity();
  for (const Level& level : profile.levels) {
    const double value = read_number(level.spelling).either();
    if (std::isnan(value)) continue;
    if (value != std::floor(value)) return false;
    lowest = std::min(lowest, value);
  }
  return count <= most_codes || std::abs(lowest) <= 1;
}

}  // namespace possibility::table
