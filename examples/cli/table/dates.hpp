#pragma once

// A cell as a date: days since 1970-01-01, with the time of day as the fraction.

#include "numbers.hpp"

#include <chrono>

namespace cli::table {

/// -1 for anything but one to four digits.
inline int small_number(std::string_view digits) {
  return digits.size() <= 4 ? parse_plain<int>(digits).value_or(-1) : -1;
}

/// From an English name or its first three letters or more; -1 for other words.
inline int month_number(std::string_view word) {
  static constexpr std::array<std::string_view, 12> names{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  const std::string key = folded(word);
  for (std::size_t k = 0; key.size() >= 3 && k < names.size(); ++k) {
    if (names[k].starts_with(key)) return static_cast<int>(k) + 1;
  }
  return -1;
}

/// A year of two digits is one of the hundred from `first_year`.
inline double day_number(std::string_view year_digits, int month, int day, int first_year) {
  int year = small_number(year_digits);
  if (year < 0 || year_digits.size() % 2 != 0) return no_value;
  if (month < 1 || month > 12 || day < 1 || day > 31) return no_value;
  if (year_digits.size() == 2) year = first_year + (year + 100 - first_year % 100) % 100;
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return no_value;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
}

/// HH:MM[:SS[.fff]] [AM|PM] [Z|UTC|GMT][+HH[:MM]] in days, moved to UTC if it has an offset.
inline double time_of_day(std::string_view text) {
  int hour = small_number(take_while(text, is_digit));
  if (take(text, {":"}).empty()) return no_value;
  const int minute = small_number(take_while(text, is_digit));
  double second = 0;
  if (!take(text, {":"}).empty()) {
    std::string digits(take_while(text, is_digit));
    if (!take(text, {".", ","}).empty()) digits.append(".").append(take_while(text, is_digit));
    second = parse_plain<double>(digits).value_or(no_value);
  }
  text = trimmed(text);
  if (const auto half = take(text, {"AM", "am", "PM", "pm"}); !half.empty()) {
    if (hour < 1 || hour > 12) return no_value;
    hour = hour % 12 + (half == "PM" || half == "pm" ? 12 : 0);
  }
  if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || second >= 61) return no_value;
  text = trimmed(text);
  take(text, {"Z", "UTC", "GMT"});
  int offset = 0;
  if (const auto sign = take(text, {"+", "-"}); !sign.empty()) {
    std::string digits(take_while(text, is_digit));
    if (digits.size() == 1) digits = '0' + digits;
    if (!take(text, {":"}).empty()) digits += take_while(text, is_digit);
    if (digits.size() == 2) digits += "00";
    const int clock = digits.size() == 4 ? small_number(digits) : -1;
    if (clock < 0) return no_value;
    offset = (clock / 100 * 60 + clock % 100) * (sign == "+" ? 1 : -1);
  }
  return text.empty() ? ((hour * 60 + minute - offset) * 60 + second) / 86400 : no_value;
}

/// What follows a date: nothing, or a time, which after a T may be HHMMSS.
inline double time_after_date(std::string_view text) {
  if (text.empty()) return 0;
  const std::string_view mark = take(text, {"T", ", ", " "});
  if (mark.empty()) return no_value;
  std::string_view rest = text;
  if (mark != "T" || take_while(rest, is_digit).size() != 6) return time_of_day(trimmed(text));
  return time_of_day(std::string(text).insert(4, ":").insert(2, ":"));
}

/// Without a leading "Wednesday," or "Wed".
inline std::string_view after_weekday(std::string_view cell) {
  std::string_view rest = cell;
  const std::string_view word = take_while(rest, is_letter);
  if (word.size() < 3 || take(rest, {", ", " "}).empty()) return cell;
  for (const std::string_view day :
       {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}) {
    if (day.starts_with(word)) return rest;
  }
  return cell;
}

/// The unit of a column of dates that has only the times.
inline constexpr std::string_view clock_unit = "time of day";

/// Not a score such as 2:1, nor a duration such as 24:30.
inline Readings read_clock(std::string_view cell) {
  const std::size_t colon = cell.find(':');
  if (colon == std::string_view::npos || colon + 2 >= cell.size() || !is_digit(cell[colon + 2]))
    return {};
  if (cell.starts_with("24:") && !cell.starts_with("24:00")) return {};
  const double time = time_of_day(cell), days = time - std::floor(time);
  return {{days, days}, clock_unit};
}

/// 2024-01-31, 2024/01/31, 20240131, 31.01.2024, 31/1/24, 1/31/2024, 31 Jan 2024 and January 31,
/// 2024, each with or without a weekday and a time; and the months 2024-01, 01/2024 and Jan 2024.
/// Until a column has shown its century, it has one in which 02/29/00 is a date.
inline Readings read_date(std::string_view cell, int first_year = 1950) {
  std::array<std::string_view, 3> field;
  std::array<std::string_view, 2> between;
  cell = after_weekday(cell);
  for (std::size_t k = 0; k < 3 && !cell.empty(); ++k) {
    if (k == 1 && field[0].size() == 8 && is_digit(field[0].front())) break;
    if (k > 0) between[k - 1] = take(cell, {"-", "/", ". ", ".", ", ", " "});
    field[k] = take_while(cell, !cell.empty() && is_digit(cell.front()) ? is_digit : is_letter);
    if (field[k].empty()) return {};
  }
  if (field[0].empty()) return {};
  const double time = time_after_date(cell);
  const auto either = [&](std::string_view year, int month, int day, bool swaps) {
    const double days = day_number(year, month, day, first_year) + time;
    return Readings{.value = {days, swaps ? day_number(year, day, month, first_year) + time : days},
                    .year = small_number(year),
                    .short_year = year.size() == 2};
  };
  const auto certain = [&](std::string_view year, int month, int day) {
    return either(year, month, day, false);
  };

  const int first = small_number(field[0]), second = small_number(field[1]);
  if (field[2].empty()) {
    // These could be codes, so the year must be a likely one.
    const bool year_last = field[1].size() == 4;
    const std::string_view digits = field[0], year = year_last ? field[1] : digits.substr(0, 4);
    if (small_number(year) < 1900 || small_number(year) > 2099) return {};
    if (year_last && is_letter(digits.front())) return certain(year, month_number(digits), 1);
    if (year_last) return between[0] == "/" ? certain(year, first, 1) : Readings{};
    if (digits.size() == 8 && field[1].empty()) {
      return certain(year, small_number(digits.substr(4, 2)), small_number(digits.substr(6)));
    }
    const bool monthly = digits.size() == 4 && between[0] == "-" && field[1].size() == 2;
    return monthly ? certain(year, second, 1) : Readings{};
  }
  if (is_letter(field[0].front())) return certain(field[2], month_number(field[0]), second);
  const bool named = is_letter(field[1].front());
  const int month = named ? month_number(field[1]) : second;
  if (!named &&
      (between[0] != between[1] || between[0].empty() || between[0] == " " || between[0] == ", ")) {
    return {};
  }
  if (field[0].size() == 4) return certain(field[0], month, small_number(field[2]));
  if (named) return certain(field[2], month, first);
  if (between[0].starts_with('.')) {
    // Nobody puts the month first between points, and 1.2.10 is more likely a version.
    const bool full = field[2].size() == 4 || field[0].size() + field[1].size() == 4;
    return full ? certain(field[2], second, first) : Readings{};
  }
  return either(field[2], second, first, true);
}

inline std::string two_digits(unsigned part) {
  return (part < 10 ? "0" : "") + std::to_string(part);
}

inline std::chrono::year_month_day calendar_day(double days) {
  constexpr double farthest =
      1e7;  // Within the calendar's range, and beyond any date that is read.
  const auto count = static_cast<int>(std::floor(std::clamp(days, -farthest, farthest)));
  return std::chrono::sys_days(std::chrono::days(count));
}

inline std::string date_text(double days) {
  const std::chrono::year_month_day date = calendar_day(days);
  return std::to_string(static_cast<int>(date.year())) + '-' +
         two_digits(static_cast<unsigned>(date.month())) + '-' +
         two_digits(static_cast<unsigned>(date.day()));
}

inline std::string clock_text(double days) {
  const auto minutes = static_cast<unsigned>(std::lround(days * 86400) / 60);
  return two_digits(minutes / 60) + ':' + two_digits(minutes % 60);
}

}  // namespace cli::table
