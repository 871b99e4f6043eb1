#pragma once

// A column's categories.

#include <possibility/table/block.hpp>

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
  std::unordered_map<std::string_view, std::size_t> counts, missing_words;
  for (const std::size_t i : rows) {
    const Status status = block.missing.status(block.rows[i], position);
    if (status != Status::missing)
      ++(status == Status::text ? counts : missing_words)[block.rows[i][position]];
  }
  std::vector<std::string_view> others;
  others.reserve(counts.size());
  for (const auto& [text, count] : counts) others.push_back(text);
  for (const auto& [word, count] : missing_words) {
    if (counts.contains(word) || is_code_among(word, others)) counts[word] += count;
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
    return rule.status(row, k) == MissingRule::Status::missing ||
           (is_missing_word(row[k]) && !words_.contains(category_key(row[k])));
  }

 private:
  std::set<std::string> words_;
};

}  // namespace possibility::table
