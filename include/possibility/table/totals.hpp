#pragma once

// Rows of totals and subtotals. They are known by their numbers: "Total" and "sum" may be
// categories, and a real total may be labelled in any language or not at all.

#include <possibility/table/numbers.hpp>
#include <possibility/table/record.hpp>

#include <optional>
#include <span>

namespace possibility::table {

/// The numbers of one column so far, under one convention.
class RunningSum {
 public:
  void add(double value) {
    if (std::isnan(value)) return;
    sum_ += value;
    largest_ = std::max(largest_, std::abs(value));
    ++count_;
    terms_ += value != 0 ? 1 : 0;
  }

  /// Cells that were rounded for display add up only roughly. But each term of a doubling series is
  /// also roughly the sum so far, so the loose tolerance applies only far above the largest term. A
  /// small whole number is no evidence, since counts meet their sum by chance.
  [[nodiscard]] bool has_sum(double cell) const {
    constexpr int least_terms = 5;
    constexpr double exact = 1e-9, rounded = 2e-3, far_above = 3, least_count = 20;
    if (terms_ < least_terms || (std::abs(cell) < least_count && cell == std::floor(cell)))
      return false;
    return near(sum_, cell, std::abs(cell) > far_above * largest_ ? rounded : exact);
  }

  /// Terms of both signs can have a sum that is an ordinary value too.
  [[nodiscard]] bool is_beyond_terms(double cell) const { return std::abs(cell) > largest_; }

  [[nodiscard]] bool has_mean(double cell) const {
    constexpr double tolerance = 0.02;  // A mean is often shown with only two digits.
    return near(sum_ / count_, cell, tolerance);
  }

 private:
  static bool near(double value, double cell, double tolerance) {
    return std::abs(value - cell) <= tolerance * std::abs(cell);
  }

  double sum_ = 0;
  double largest_ = 0;
  double count_ = 0;
  int terms_ = 0;  ///< those other than 0
};

/// How a row's numbers compare with some rows above it.
struct SummaryEvidence {
  std::size_t sums = 0;
  std::size_t means = 0;
  std::size_t others = 0;
  bool beyond_terms = false;  ///< one of the sums is

  [[nodiscard]] bool only_means() const { return means > 0 && sums + others == 0; }
};

/// A `RunningSum` for each column and convention.
class ColumnSums {
 public:
  void add(const std::vector<Readings>& row) {
    columns_.resize(std::max(columns_.size(), row.size()));
    for (std::size_t k = 0; k < row.size(); ++k) {
      for (const Convention convention : {decimal_point, decimal_comma})
        columns_[k][convention].add(row[k].value[convention]);
    }
  }

  [[nodiscard]] SummaryEvidence compare(const std::vector<Readings>& row) const {
    SummaryEvidence evidence;
    for (std::size_t k = 0; k < std::min(row.size(), columns_.size()); ++k) {
      if (!row[k].valid()) continue;
      bool sum = false, mean = false;
      for (const Convention convention : {decimal_point, decimal_comma}) {
        const RunningSum& column = columns_[k][convention];
        const double cell = row[k].value[convention];
        mean |= column.has_mean(cell);
        if (!column.has_sum(cell)) continue;
        sum = true;
        evidence.beyond_terms |= column.is_beyond_terms(cell);
      }
      ++(sum ? evidence.sums : mean ? evidence.means : evidence.others);
    }
    return evidence;
  }

 private:
  std::vector<std::array<RunningSum, 2>> columns_;
};

/// Whether a row has a cell that is no number, and that no row above has in that column.
inline bool has_label(const Record& row, std::span<const Record> above, bool blanks_only) {
  for (std::size_t k = 0; k < row.size(); ++k) {
    const auto same = [&](const Record& other) { return other[k] == row[k]; };
    const bool may_be_label = blanks_only ? row[k].empty() : !read_number(row[k]).valid();
    if (may_be_label && std::none_of(above.begin(), above.end(), same)) return true;
  }
  return false;
}

/// Which rows summarise others: all those above, or those since the last such row. One of its
/// numbers is a sum, and its sums, its means and a label outnumber its other numbers. A sum that
/// could be an ordinary value counts only in a row with a blank. A labelled row of means next to it
/// counts too.
inline std::vector<std::size_t> find_totals(std::span<const Record> rows) {
  std::vector<std::size_t> totals;
  ColumnSums all, section;
  std::optional<ColumnSums> before_means;  // `all` without the last row, if that may hold means.
  std::vector<Readings> cells;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    cells.clear();
    for (std::size_t k = 0; k < rows[i].size(); ++k) cells.push_back(read_number(rows[i][k]));
    const auto is_total = [&](const SummaryEvidence& e) {
      if (e.sums == 0 || e.sums + e.means < e.others) return false;
      if (!e.beyond_terms) return has_label(rows[i], rows.first(i), true);
      return e.sums + e.means > e.others || has_label(rows[i], rows.first(i), false);
    };
    const SummaryEvidence overall = all.compare(cells);
    const bool follows_total = !totals.empty() && totals.back() + 1 == i;
    const bool follows_means = before_means && is_total(before_means->compare(cells));
    before_means.reset();
    if (follows_means && has_label(rows[i - 1], rows.first(i - 1), false)) totals.push_back(i - 1);
    if (follows_means || is_total(overall) ||
        (!totals.empty() && is_total(section.compare(cells))) ||
        (follows_total && overall.only_means() && has_label(rows[i], rows.first(i), false))) {
      totals.push_back(i);
      section = {};
      continue;
    }
    if (overall.only_means()) before_means = all;
    all.add(cells);
    section.add(cells);
  }
  return totals;
}

}  // namespace possibility::table
