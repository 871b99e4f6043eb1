#pragma once

// The ways of writing a date or a time, in the notation of strptime and `date::from_stream`.

#include <possibility/table/numbers.hpp>

#include <unordered_map>
#include <vector>

namespace possibility::table {

inline bool is_likely_year(int year) { return year >= 1900 && year <= 2099; }

struct DateFormat {
  /// Here %d and %m take one digit or two, %2d and %2m two, %y two and %Y four. A ~ is any of
  /// `word_separators`.
  std::string pattern;
  enum Caveat {
    none,
    /// The month may come first instead, so a cell can have two readings.
    either_order,
    /// Such text is often a code, so it is a date only if `is_likely_year`.
    needs_likely_year,
  } caveat = none;

  [[nodiscard]] bool has(std::string_view field) const {
    return pattern.find(field) != std::string::npos;
  }
};

inline constexpr std::array word_separators{"", " ", ", ", ". ", ".", "-", "/"};

inline std::vector<DateFormat> date_formats() {
  using enum DateFormat::Caveat;
  return {
      {"%Y-%m-%d"},
      {"%Y/%m/%d"},
      {"%Y.%m.%d"},
      {"%Y. %m. %d"},
      {"%d/%m/%Y", either_order},
      {"%d/%m/%y", either_order},
      {"%d-%m-%Y", either_order},
      {"%d-%m-%y", either_order},
      // Nobody puts the month first between points, and 1.2.10 is more likely a version.
      {"%d.%m.%Y"},
      {"%d. %m. %Y"},
      {"%2d.%2m.%y"},
      {"%2d. %2m. %y"},
      {"%d~%b~%Y"},
      {"%d~%b~%y"},
      {"%b~%d~%Y"},
      {"%b~%d~%y"},
      {"%Y~%b~%d"},
      {"%Y%2m%2d", needs_likely_year},
      // A month stands for its first day.
      {"%Y-%2m", needs_likely_year},
      {"%m/%Y", needs_likely_year},
      {"%b~%Y", needs_likely_year},
  };
}

/// The width lets seconds have a fraction. AM and PM are not read with %p, which the date library
/// may leave to the standard library, where it can misread PM.
inline constexpr std::array time_formats{"%H:%M:%15S", "%H:%M"};
/// ISO 8601's basic format, which only follows a T.
inline constexpr std::array basic_time_formats{"%2H%2M%15S"};
inline constexpr std::array utc_offset_formats{"%z", "%Ez"};

/// Text with 0 for each digit, and one a for each word: "00 a 0000" for "31 January 2024".
inline std::string shape_of(std::string_view text) {
  std::string shape;
  for (const char c : text) {
    if (!is_letter(c) || !shape.ends_with('a')) shape += is_digit(c) ? '0' : is_letter(c) ? 'a' : c;
  }
  return shape;
}

/// `date_formats`, by the shapes of the text that they accept. The date library takes any number of
/// digits for a field, so it is the shape that tells 2024 from 24, and it saves trying each format.
class DateFormatIndex {
 public:
  static constexpr std::size_t longest_shape = std::string_view("0000. 00. 00").size();

  /// Null if no format has that shape.
  static const DateFormat* find(std::string_view shape) {
    static const DateFormatIndex index;
    const auto found = index.formats_.find(std::string(shape));
    return found == index.formats_.end() ? nullptr : &found->second;
  }

 private:
  DateFormatIndex() {
    for (const DateFormat& format : date_formats()) add_with_separators(format);
  }

  void add_with_separators(const DateFormat& format) {
    const std::size_t gap = format.pattern.find('~');
    if (gap == std::string::npos) return add_shapes(format, format.pattern, "");
    for (const char* separator : word_separators) {
      DateFormat filled = format;
      filled.pattern.replace(gap, 1, separator);
      // Two numbers need something between them.
      if (!filled.has("%d%") || filled.has("%d%b")) add_with_separators(filled);
    }
  }

  /// Adds `shape` followed by each shape that the `rest` of the pattern can take.
  void add_shapes(const DateFormat& format, std::string_view rest, const std::string& shape) {
    if (rest.empty()) {
      formats_.emplace(shape, format);
    } else if (!take(rest, {"%d", "%m"}).empty()) {
      add_shapes(format, rest, shape + "0");
      add_shapes(format, rest, shape + "00");
    } else if (!take(rest, {"%2d", "%2m", "%y"}).empty()) {
      add_shapes(format, rest, shape + "00");
    } else if (!take(rest, {"%Y"}).empty()) {
      add_shapes(format, rest, shape + "0000");
    } else if (!take(rest, {"%b"}).empty()) {
      add_shapes(format, rest, shape + 'a');
    } else {
      add_shapes(format, rest.substr(1), shape + rest.front());
    }
  }

  std::unordered_map<std::string, DateFormat> formats_;
};

}  // namespace possibility::table
