#pragma once

// Days since 1970-01-01, as a calendar and a clock show them.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <string>

namespace possibility::table {

inline constexpr double seconds_per_day = 86400;
inline constexpr double days_per_year = 365.2425;  ///< on average, in the Gregorian calendar
inline constexpr int years_per_century = 100;

/// The unit of a column of dates that has only the times.
inline constexpr std::string_view clock_unit = "time of day";

inline std::string two_digits(unsigned part) {
  return (part < 10 ? "0" : "") + std::to_string(part);
}

inline std::chrono::year_month_day calendar_day(double days) {
  // This is within the calendar's range, and beyond any date that is read.
  constexpr double farthest = 1e7;
  const auto count = static_cast<int>(std::floor(std::clamp(days, -farthest, farthest)));
  return std::chrono::sys_days(std::chrono::days(count));
}

inline std::string date_text(double days) {
  const std::chrono::year_month_day day = calendar_day(days);
  return std::to_string(static_cast<int>(day.year())) + '-' +
         two_digits(static_cast<unsigned>(day.month())) + '-' +
         two_digits(static_cast<unsigned>(day.day()));
}

inline std::string clock_text(double days) {
  const auto minutes = static_cast<unsigned>(std::lround(days * seconds_per_day) / 60);
  return two_digits(minutes / 60) + ':' + two_digits(minutes % 60);
}

}  // namespace possibility::table
