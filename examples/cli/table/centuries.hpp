#pragma once

// Which hundred years a column's years of two digits lie in.

#include "dates.hpp"

#include <set>
#include <utility>
#include <vector>

namespace cli::table {

struct YearSpan {
  int first;
  int last;

  /// The first of the hundred years that have these in their middle. Nothing if they do not fit.
  [[nodiscard]] std::optional<int> century_start() const {
    if (last - first >= 100) return {};
    return std::max(0, (first + last) / 2 - 49);
  }
};

/// The years that a column's dates are written with.
class WrittenYears {
 public:
  void add(const Readings& date) {
    if (!date.valid() || date.year < 0) return;
    // A year such as 9999 stands for "never", and says nothing of the others.
    const bool ordinary = date.year >= 1800 && date.year < 2200;
    if (date.short_year || ordinary) endings_.insert(date.year % 100);
    if (ordinary) full_.push_back(date.year);
  }

  /// The endings 00 to 99 form a circle, and the column's span is what lies outside its widest gap.
  /// Nothing if another gap is over half as wide. The span goes in the century that brings it
  /// nearest to the column's full years, or else to 1990.
  [[nodiscard]] std::optional<YearSpan> span() {
    int widest = 0, next_widest = 0, first = 0, previous = *endings_.rbegin() - 100;
    for (const int ending : endings_) {
      const int gap = ending - std::exchange(previous, ending);
      next_widest = std::max(next_widest, std::min(gap, widest));
      if (gap > widest) first = ending;
      widest = std::max(widest, gap);
    }
    if (2 * next_widest > widest) return {};
    std::sort(full_.begin(), full_.end());
    const int length = 100 - widest, near = full_.empty() ? 1990 : full_[full_.size() / 2];
    first += (near + 49 - first - length / 2) / 100 * 100;
    return YearSpan{first, first + length};
  }

 private:
  std::set<int> endings_;
  std::vector<int> full_;
};

}  // namespace cli::table
