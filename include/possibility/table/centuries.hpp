#pragma once

// Which hundred years a column's years of two digits lie in.

#include <possibility/table/calendar.hpp>
#include <possibility/table/numbers.hpp>

#include <set>
#include <utility>
#include <vector>

namespace possibility::table {

inline constexpr int years_before_middle = years_per_century / 2 - 1;

struct YearSpan {
  int first;
  int last;

  /// The first of the hundred years that have these in their middle. Nothing if they do not fit.
  [[nodiscard]] std::optional<int> century_start() const {
    if (last - first >= years_per_century) return {};
    return std::max(0, (first + last) / 2 - years_before_middle);
  }
};

/// The years that a column's dates are written with.
class WrittenYears {
 public:
  void add(const Readings& date) {
    if (!date.valid() || date.year < 0) return;
    ++count_;
    if (date.short_year) endings_.insert(date.year);
    // Other years, such as 9999 and the spreadsheets' day 0 in 1899 or 1900, stand for "no date".
    const bool real =
        date.year >= 1800 && date.year < 2200 && date.year != 1899 && date.year != 1900;
    if (real) full_.push_back(date.year);
  }

  /// The endings 00 to 99 form a circle, and the column's span is what lies outside its widest gap.
  /// Nothing if another gap is over half as wide. The span goes in the century that brings it
  /// nearest to the column's full years if a tenth of its dates have one, or else to
  /// `typical_year`. With no endings it is the span of the full years.
  [[nodiscard]] std::optional<YearSpan> span() {
    // The hundred years around this one hold most dates of birth, and most due dates.
    constexpr int typical_year = 1990;
    constexpr std::size_t dates_per_full_year = 10;
    std::sort(full_.begin(), full_.end());
    if (endings_.empty())
      return full_.empty() ? std::nullopt : std::optional(YearSpan{full_.front(), full_.back()});
    int widest = 0, next_widest = 0, first = 0, previous = *endings_.rbegin() - years_per_century;
    for (const int ending : endings_) {
      const int gap = ending - std::exchange(previous, ending);
      next_widest = std::max(next_widest, std::min(gap, widest));
      if (gap > widest) first = ending;
      widest = std::max(widest, gap);
    }
    if (2 * next_widest > widest) return {};
    const int length = years_per_century - widest,
              near = dates_per_full_year * full_.size() < count_ ? typical_year
                                                                 : full_[full_.size() / 2];
    first +=
        (near + years_before_middle - first - length / 2) / years_per_century * years_per_century;
    return YearSpan{first, first + length};
  }

 private:
  std::set<int> endings_;
  std::vector<int> full_;
  std::size_t count_ = 0;
};

}  // namespace possibility::table
