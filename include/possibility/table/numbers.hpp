#pragma once

// A cell as a number.

#include <possibility/table/words.hpp>

#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <type_traits>

namespace possibility::table {

inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

/// Numbers and dates are each written in two ways, which one cell may not tell apart.
using Convention = std::size_t;
inline constexpr Convention decimal_point = 0, decimal_comma = 1, day_first = 0, month_first = 1;

/// What a cell means under each convention, or NaN where it breaks that one.
struct Readings {
  std::array<double, 2> value{no_value, no_value};
  std::string_view unit{};
  int year = -1;            ///< of a date, as it is written
  bool short_year = false;  ///< it has two digits

  [[nodiscard]] bool allows(Convention convention) const { return !std::isnan(value[convention]); }
  [[nodiscard]] bool valid() const { return allows(0) || allows(1); }
  [[nodiscard]] double either() const { return value[allows(0) ? 0 : 1]; }
};

/// Removes the first of `prefixes` that `text` starts with, and returns it.
inline std::string_view take(std::string_view& text,
                             std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return prefix;
  }
  return {};
}

inline std::string_view take_while(std::string_view& text, bool (*wanted)(char)) {
  const std::string_view run =
      text.substr(0, std::find_if_not(text.begin(), text.end(), wanted) - text.begin());
  text.remove_prefix(run.size());
  return run;
}

/// The whole of `text` as a program would write it; for a real type, that includes inf and nan.
template <class Number>
std::optional<Number> parse_plain(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (stop != end || text.empty()) return {};
  if constexpr (std::is_floating_point_v<Number>) {
    // from_chars gives no value for 1e-400, which rounds to 0, or for 1e400.
    if (error == std::errc::result_out_of_range)
      return std::strtod(std::string(text).c_str(), nullptr);
  }
  return error == std::errc{} ? std::optional(value) : std::nullopt;
}

inline std::string_view take_currency(std::string_view& text) {
  return take(text, {"$", "€", "£", "¥", "₹", "₩", "₽", "₺", "R$", "US$"});
}

inline bool is_currency(std::string_view unit) {
  return !take_currency(unit).empty() && unit.empty();
}

/// Whether a cell belongs in a column of `unit`. A currency sign is optional. Any other unit must
/// match, since 12 beside 12% or 1.2k could be on either scale; only 0 is the same on all of them.
inline bool matches_unit(const Readings& cell, std::string_view unit) {
  if (cell.unit == unit) return true;
  if (cell.unit.empty()) return is_currency(unit) || cell.either() == 0;
  return unit.empty() && is_currency(cell.unit);
}

/// Takes digits, their groups, a fraction and an exponent from the front of `text`. Groups have
/// three digits, or two before the last as in India, and never follow a leading 0.
inline double take_magnitude(std::string_view& text, Convention convention) {
  const std::string_view mark = convention == decimal_point ? "." : ",";
  const std::string_view other = convention == decimal_point ? "," : ".";
  std::string plain(take_while(text, is_digit));
  if (!plain.empty() && plain.size() <= 3 && plain.front() != '0') {
    std::string_view between;
    std::size_t last = 3;
    while (true) {
      std::string_view rest = text;
      const auto gap = take(rest, {other, " ", "\u00A0", "\u202F", "\u2009", "'", "’"});
      const auto group = take_while(rest, is_digit);
      if (gap.empty() || group.empty()) break;
      last = group.size();
      if ((last != 3 && (last != 2 || gap != ",")) || (!between.empty() && gap != between)) {
        return no_value;
      }
      between = gap;
      plain += group;
      text = rest;
    }
    if (last != 3) return no_value;
  }
  if (!take(text, {mark}).empty()) plain.append(".").append(take_while(text, is_digit));
  if (std::string_view rest = text; !take(rest, {"e", "E"}).empty()) {
    const std::string_view sign = take(rest, {"+", "-"}), power = take_while(rest, is_digit);
    if (!power.empty()) {
      plain.append("e").append(sign).append(power);
      text = rest;
    }
  }
  return parse_plain<double>(plain).value_or(no_value);
}

inline bool is_unit(std::string_view text) {
  const auto opens = [](char c) { return is_letter(c) || !is_ascii(c) || c == '%' || c == '$'; };
  const auto continues = [&](char c) {
    return opens(c) || c == ' ' || c == '/' || c == '2' || c == '3';
  };
  constexpr std::size_t longest = 12;  // Longer text after a number is a description.
  return text.size() <= longest && opens(text.front()) &&
         std::all_of(text.begin(), text.end(), continues);
}

/// Finite numbers such as -1.5e3, 1.234,5, $1,200, (45.00), 12% and 3 kg. A unit leaves the value
/// as it is written.
inline Readings read_number(std::string_view cell) {
  // Most cells are plain, and only three digits after a point could be thousands.
  if (const auto plain = parse_plain<double>(cell)) {
    if (!std::isfinite(*plain)) return {};
    const std::size_t point = cell.find('.');
    if (point == std::string_view::npos) return {{*plain, *plain}};
    if (point + 4 != cell.size()) return {{*plain, no_value}};
  }
  const bool bracketed = cell.starts_with('(') && cell.ends_with(')');
  if (bracketed) cell = cell.substr(1, cell.size() - 2);
  std::string_view sign = take(cell, {"-", "+", "−"});
  const std::string_view currency = take_currency(cell);
  if (!currency.empty()) cell = trimmed(cell);
  if (sign.empty()) sign = take(cell, {"-", "+", "−"});
  if (bracketed && !sign.empty()) return {};
  // A spreadsheet's accounting format writes 0 as a dash.
  if (cell.empty() && sign == "-" && !currency.empty()) return {{0, 0}, currency};
  const bool negative = bracketed || !(sign.empty() || sign == "+");

  Readings readings;
  for (const Convention convention : {decimal_point, decimal_comma}) {
    std::string_view rest = cell;
    const double magnitude = take_magnitude(rest, convention);
    rest = trimmed(rest);
    if (!std::isfinite(magnitude) || (!rest.empty() && (!currency.empty() || !is_unit(rest))))
      continue;
    readings.value[convention] = negative ? -magnitude : magnitude;
    readings.unit = currency.empty() ? rest : currency;
  }
  return readings;
}

}  // namespace possibility::table
