#pragma once

// A cell as a date: days since 1970-01-01, with the time of day as the fraction.

#include <possibility/table/calendar.hpp>
#include <possibility/table/date_formats.hpp>

// When seconds fail to parse, date 3.0.1 converts them before it discards them, and GCC warns.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <date/date.h>
#pragma GCC diagnostic pop

#include <chrono>
#include <istream>
#include <span>

namespace possibility::table {

/// Until a column has shown its century, it is read in one that makes 02/29/00 a date.
inline constexpr int provisional_first_year = 1950;

namespace date_parsing {

/// What the date library read, and the text after it.
struct Parsed {
  date::fields<std::chrono::duration<double>> fields{};
  std::chrono::minutes utc_offset{};
  std::string_view rest{};
};

/// The date library reads only from streams. This one reads a string in place, and is reused, since
/// making a stream takes longer than parsing a date.
class Scanner : private std::streambuf {
 public:
  Scanner() { stream_.imbue(std::locale::classic()); }

  std::optional<Parsed> scan(std::string_view text, const char* format) {
    char* begin = const_cast<char*>(text.data());  // An input buffer is never written to.
    setg(begin, begin, begin + text.size());
    stream_.clear();
    Parsed parsed;
    date::from_stream(stream_, format, parsed.fields, static_cast<std::string*>(nullptr),
                      &parsed.utc_offset);
    if (stream_.fail()) return {};
    parsed.rest = text.substr(gptr() - begin);
    return parsed;
  }

 private:
  std::istream stream_{this};
};

inline std::optional<Parsed> scan(std::string_view text, const char* format) {
  thread_local Scanner scanner;
  return scanner.scan(text, format);
}

/// How far a time is ahead of UTC, from the whole of what follows it: nothing, Z, +0530 or GMT+1.
inline std::optional<std::chrono::minutes> utc_offset(std::string_view text) {
  text = trimmed(text);
  take(text, {"Z", "UTC", "GMT"});
  if (text.empty()) return std::chrono::minutes(0);
  if (text.front() != '+' && text.front() != '-') return {};
  for (const char* format : utc_offset_formats) {
    const std::optional<Parsed> zone = scan(text, format);
    if (zone && zone->rest.empty()) return zone->utc_offset;
  }
  return {};
}

/// In days, moved to UTC if it has an offset. ISO 8601 allows 24:00, a leap second, and a comma
/// before the fraction of a second.
inline double time_of_day(std::string_view cell, std::span<const char* const> formats) {
  if (cell.empty() || !is_digit(cell.front())) return no_value;
  std::string text(cell);
  std::replace(text.begin(), text.end(), ',', '.');
  for (const char* format : formats) {
    const std::optional<Parsed> parsed = scan(text, format);
    if (!parsed) continue;
    using namespace std::chrono_literals;
    const auto& time = parsed->fields.tod;
    std::string_view rest = trimmed(parsed->rest);
    std::chrono::hours hour = time.hours();
    if (const std::string_view half = take(rest, {"AM", "am", "PM", "pm"}); !half.empty()) {
      if (hour < 1h || hour > 12h) return no_value;
      hour = date::make24(hour, half == "PM" || half == "pm");
    }
    const std::optional<std::chrono::minutes> offset = utc_offset(rest);
    if (!offset || hour > 24h || time.minutes() >= 60min || time.seconds() > 60s) return no_value;
    const std::chrono::duration<double> seconds =
        hour + time.minutes() - *offset + time.seconds() + time.subseconds();
    return seconds.count() / seconds_per_day;
  }
  return no_value;
}

/// What follows a date: nothing, or a time.
inline double time_after_date(std::string_view text) {
  if (text.empty()) return 0;
  const std::string_view mark = take(text, {"T", ", ", " "});
  if (mark.empty()) return no_value;
  std::string_view rest = text;
  const bool basic = mark == "T" && take_while(rest, is_digit).size() == sizeof "HHMMSS" - 1;
  return basic ? time_of_day(text, basic_time_formats) : time_of_day(trimmed(text), time_formats);
}

inline double days_since_1970(date::year_month_day day) {
  return day.ok() ? static_cast<double>(date::sys_days(day).time_since_epoch().count()) : no_value;
}

/// `text` is a date alone, with the shape of `format`.
inline Readings read_day(std::string_view text, const DateFormat& format, int first_year) {
  const std::optional<Parsed> parsed = scan(text, format.pattern.c_str());
  if (!parsed || !parsed->rest.empty()) return {};
  const date::year_month_day& fields = parsed->fields.ymd;
  Readings read{.year = static_cast<int>(fields.year()), .short_year = format.has("%y")};
  if (format.caveat == DateFormat::needs_likely_year && !is_likely_year(read.year)) return {};
  date::year year = fields.year();
  if (read.short_year) {
    read.year %= years_per_century;
    const int after_first = read.year + years_per_century - first_year % years_per_century;
    year = date::year(first_year + after_first % years_per_century);
  }
  const date::day day = format.has("d") ? fields.day() : date::day(1);
  read.value.fill(days_since_1970(year / fields.month() / day));
  if (format.caveat == DateFormat::either_order) {
    read.value[month_first] = days_since_1970(year / date::month(static_cast<unsigned>(day)) /
                                              date::day(static_cast<unsigned>(fields.month())));
  }
  return read;
}

/// The date is the longest start of the cell that has the shape of a format.
inline Readings read_date_and_time(std::string_view cell, int first_year) {
  const std::string shape = shape_of(cell);
  const DateFormat* format = nullptr;
  std::size_t size = std::min(shape.size(), DateFormatIndex::longest_shape);
  for (; size > 0; --size) {
    const bool inside_number = size < shape.size() && shape[size - 1] == '0' && shape[size] == '0';
    if (!inside_number) format = DateFormatIndex::find(std::string_view(shape).substr(0, size));
    if (format != nullptr) break;
  }
  if (format == nullptr) return {};
  // A word takes one character of the shape.
  std::string_view rest = cell;
  for (std::size_t k = 0; k < size; ++k) {
    if (take_while(rest, is_letter).empty()) rest.remove_prefix(1);
  }
  if (!format->has("d") && !rest.empty()) return {};
  Readings read = read_day(cell.substr(0, cell.size() - rest.size()), *format, first_year);
  const double time = time_after_date(rest);
  for (double& days : read.value) days += time;
  return read;
}

/// The date library knows names in full and by three letters, so "Sept", "Tues" and "Thurs" are
/// cut to three.
inline std::string with_standard_names(std::string_view cell) {
  std::string text;
  while (!cell.empty()) {
    const std::string_view word = take_while(cell, is_letter);
    const bool cut = word.size() > 3 && is_among(folded(word), {"sept", "tues", "thur", "thurs"});
    text += cut ? word.substr(0, 3) : word;
    text += take_while(cell, [](char c) { return !is_letter(c); });
  }
  return text;
}

}  // namespace date_parsing

/// A date in one of `date_formats`, with or without a weekday before it and a time after it. A year
/// of two digits is one of the hundred from `first_year`.
inline Readings read_date(std::string_view cell, int first_year = provisional_first_year) {
  if (cell.empty()) return {};
  const std::string text = date_parsing::with_standard_names(cell);
  const Readings date = date_parsing::read_date_and_time(text, first_year);
  if (date.valid() || !is_letter(text.front())) return date;
  auto weekday = date_parsing::scan(text, "%a");
  if (!weekday || take(weekday->rest, {", ", " "}).empty()) return {};
  return date_parsing::read_date_and_time(weekday->rest, first_year);
}

/// A time of day with no date. A score such as 2:1 is none, and nor is a duration such as 24:30.
inline Readings read_clock(std::string_view cell) {
  const std::size_t colon = cell.find(':');
  if (colon == std::string_view::npos || colon + 2 >= cell.size() || !is_digit(cell[colon + 2]))
    return {};
  if (cell.starts_with("24:") && !cell.starts_with("24:00")) return {};
  const double time = date_parsing::time_of_day(cell, time_formats), days = time - std::floor(time);
  return {{days, days}, clock_unit};
}

}  // namespace possibility::table
