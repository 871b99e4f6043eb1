#pragma once

// A column's categories.

#include <possibility/table/block.hpp>
#include <possibility/table/numbers.hpp>

#include <set>
#include <tuple>
#include <unordered_map>

namespace possibility::table {

struct Level {
  std::string key;
  std::string spelling;  ///< the commonest
  std::string variant;   ///< another, if there is one
  std::size_t count = 0;
};

/// The categories in a column, the commonest first.
inline std::vector<Level> count_levels(const Block& block, const RowIndices& rows,
                                       std::size_t position) {
  using Status = MissingRule::Status;
  std::unordered_map<std::string_view, std::size_t> counts;
  std::map<std::pair<std::string_view, Status>, std::size_t> codes;
  for (const std::size_t i : rows) {
    const std::string_view cell = block.rows[i][position];
    const Status status = block.missing.status(block.rows[i], position);
    if (status != Status::missing)
      ++(status == Status::text ? counts[cell] : codes[{cell, status}]);
  }
  std::vector<std::string_view> others;
  others.reserve(counts.size());
  for (const auto& [text, count] : counts) others.push_back(text);
  const auto is_number = [](std::string_view text) { return read_number(text).valid(); };
  for (const auto& [code, count] : codes) {
    const bool is_value = code.second == Status::quoted_code
                              ? !std::all_of(others.begin(), others.end(), is_number)
                              : is_code_among(code.first, others);
    if (is_value) counts[code.first] += count;
  }
  std::vector<Level> spellings, levels;
  spellings.reserve(counts.size());
  for (const auto& [text, count] : counts) {
    spellings.push_back({category_key(text), std::string(text), "", count});
  }
  std::sort(spellings.begin(), spellings.end(), [](const Level& a, const Level& b) {
    return std::tie(a.key, b.count, a.spelling) < std::tie(b.key, a.count, b.spelling);
  });
  for (Level& spelling : spellings) {
    if (levels.empty() || levels.back().key != spelling.key) {
      levels.push_back(std::move(spelling));
    } else {
      levels.back().count += spelling.count;
      levels.back().variant = spelling.spelling;
    }
  }
  std::stable_sort(levels.begin(), levels.end(),
                   [](const Level& a, const Level& b) { return a.count > b.count; });
  return levels;
}

/// Tells the missing cells of a column whose categories are known. A word for no value is missing
/// unless it is one of them.
class MissingInColumn {
 public:
  void add_level(std::string_view spelling) {
    if (is_missing_word(spelling)) words_.insert(category_key(spelling));
  }

  [[nodiscard]] bool operator()(const MissingRule& rule, const Record& row, std::size_t k) const {
    const std::string_view cell = row[k];
    if (!is_missing_word(cell) || rule.is_listed(cell))
      return rule.status(row, k) == MissingRule::Status::missing;
    return rule.is_bare_among_quoted(row, k) || !words_.contains(category_key(cell));
  }

 private:
  std::set<std::string> words_;
};

}  // namespace possibility::table
