#pragma once

// Rows of totals near the end of a table. They are known by their numbers: "Total" and "sum" may be
// categories, and a real total may be labelled in any language or not at all.

#include <possibility/table/numbers.hpp>
#include <possibility/table/record.hpp>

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
  /// also roughly the sum so far, so the loose tolerance applies only far above the largest term.
  [[nodiscard]] bool has_sum(double cell) const {
    constexpr int least_terms = 5;
    constexpr double exact = 1e-9, rounded = 2e-3, far_above = 3;
    const double tolerance = std::abs(cell) > far_above * largest_ ? rounded : exact;
    return terms_ >= least_terms && std::abs(cell) > largest_ && near(sum_, cell, tolerance);
  }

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

/// Whether a row has a blank or a text that no row above has in that column.
inline bool has_label(const Record& row, std::span<const Record> above) {
  for (std::size_t k = 0; k < row.size(); ++k) {
    const auto same = [&](const Record& other) { return other[k] == row[k]; };
    if (!read_number(row[k]).valid() && std::none_of(above.begin(), above.end(), same)) return true;
  }
  return false;
}

/// Which of the last five rows summarise the others. Such a row holds a column's sum, and its sums,
/// its means and a label outnumber its other numbers. Below one, a row of means alone counts too.
inline std::vector<std::size_t> find_totals(std::span<const Record> rows) {
  constexpr std::size_t searched = 5;
  std::vector<std::array<RunningSum, 2>> columns;
  std::vector<std::size_t> totals;
  const auto summarises = [&](std::size_t i) {
    std::size_t sums = 0, means = 0, others = 0;
    for (std::size_t k = 0; k < rows[i].size(); ++k) {
      const Readings cell = read_number(rows[i][k]);
      const auto has = [&](auto test) {
        return (columns[k][0].*test)(cell.value[0]) || (columns[k][1].*test)(cell.value[1]);
      };
      if (cell.valid())
        ++(has(&RunningSum::has_sum) ? sums : has(&RunningSum::has_mean) ? means : others);
    }
    if (sums == 0 && (totals.empty() || means == 0 || others > 0)) return false;
    return sums + means + (has_label(rows[i], rows.first(i)) ? 1 : 0) > others;
  };
  for (std::size_t i = 0; i < rows.size(); ++i) {
    columns.resize(std::max(columns.size(), rows[i].size()));
    if (i + searched >= rows.size() && summarises(i)) {
      totals.push_back(i);
      continue;
    }
    for (std::size_t k = 0; k < rows[i].size(); ++k) {
      const Readings cell = read_number(rows[i][k]);
      for (const Convention convention : {decimal_point, decimal_comma})
        columns[k][convention].add(cell.value[convention]);
    }
  }
  return totals;
}

}  // namespace possibility::table
