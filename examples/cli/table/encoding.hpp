#pragma once

// Rows as a model's inputs: what is learned about each column, and how a cell is then encoded.

#include "schema.hpp"

#include <numbers>
#include <numeric>
#include <unordered_map>

namespace cli::table {

/// Indices of rows in a `Block`.
using Selection = std::vector<std::size_t>;

inline Selection all_rows(const Block& block) {
  Selection rows(block.rows.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

struct Level {
  std::string key;
  std::string spelling;  ///< the commonest
  std::string variant;   ///< another, if there is one
  std::size_t count = 0;
};

/// The categories in a column, the commonest first.
inline std::vector<Level> count_levels(const Block& block, const Selection& rows,
                                       std::size_t position) {
  using Verdict = MissingRule::Verdict;
  std::unordered_map<std::string_view, std::size_t> counts, doubtful;
  for (const std::size_t i : rows) {
    const Verdict verdict = block.missing.judge(block.rows[i], position);
    if (verdict != Verdict::missing)
      ++(verdict == Verdict::text ? counts : doubtful)[block.rows[i][position]];
  }
  std::vector<std::string_view> others;
  others.reserve(counts.size());
  for (const auto& [text, count] : counts) others.push_back(text);
  for (const auto& [word, count] : doubtful) {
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
    return rule.judge(row, k) == MissingRule::Verdict::missing ||
           (is_missing_word(row[k]) && !words_.contains(category_key(row[k])));
  }

 private:
  std::set<std::string> words_;
};

/// The hundred commonest categories get an input each, if they have rows enough to learn from.
inline void learn_levels(Column& column, const std::vector<Level>& levels, std::size_t rows) {
  const std::size_t least = std::clamp<std::size_t>(rows / 100, 2, 5);
  std::size_t present = 0;
  for (const Level& level : levels) {
    const bool own = level.count >= least && column.levels.size() < 100;
    (own ? column.levels : column.rare).push_back(level.spelling);
    present += level.count;
  }
  column.had_missing = present < rows;
}

/// Sizes that span orders of magnitude show as a mean over twice their median. Standardised, most
/// of them would be nearly equal, so they also get a logarithm, which is linear among the smallest
/// tenth.
inline double log_scale_of(const std::vector<double>& values) {
  std::vector<double> sizes;
  for (const double value : values) {
    if (value != 0) sizes.push_back(std::abs(value));
  }
  if (sizes.size() < 20) return 0;
  std::sort(sizes.begin(), sizes.end());
  const double mean =
      std::accumulate(sizes.begin(), sizes.end(), 0.0) / static_cast<double>(sizes.size());
  return mean > 2 * sizes[sizes.size() / 2] ? sizes[sizes.size() / 10] : 0;
}

/// The year, week and day, where the sorted `days` go round at least once and fall at more than
/// one point of the cycle.
inline std::vector<double> periods_of(const std::vector<double>& days) {
  std::vector<double> periods;
  for (const double period : {365.2425, 7.0, 1.0}) {
    const auto off_beat = [&](double day) {
      return std::abs(std::remainder(day - days.front(), period)) > period / 100;
    };
    if (days.back() - days.front() >= 0.9 * period &&
        std::any_of(days.begin(), days.end(), off_beat)) {
      periods.push_back(period);
    }
  }
  return periods;
}

inline void learn_quantity(Column& column, const std::vector<double>& all, const Selection& rows) {
  std::vector<double> values;
  for (const std::size_t i : rows) {
    if (!std::isnan(all[i])) values.push_back(all[i]);
  }
  column.had_missing = values.size() < rows.size();
  if (values.empty()) return;
  std::sort(values.begin(), values.end());
  column.lowest = values.front();
  column.median = values[values.size() / 2];
  column.highest = values.back();
  if (column.kind == Kind::number) column.log_scale = log_scale_of(values);
  if (column.kind == Kind::date) column.periods = periods_of(values);
}

/// Fills in the columns of `schema`, which so far have only their kinds, from `rows` alone.
inline Schema learn_encoding(Schema schema, const Block& block, const Selection& rows) {
  for (std::size_t k = 0; k < schema.columns.size(); ++k) {
    Column& column = schema.columns[k];
    if (column.is_quantity()) learn_quantity(column, block.values[k], rows);
    if (column.kind == Kind::category) {
      learn_levels(column, count_levels(block, rows, k), rows.size());
    }
  }
  return schema;
}

/// A cell unlike any in training.
struct Surprise {
  enum class Cause { unseen, missing, far, outside, unreadable };
  std::size_t column;  ///< in the schema
  Cause cause;
  std::string detail{};  ///< what is wrong with an unreadable cell

  /// A value just outside the training range is for the model to judge.
  [[nodiscard]] bool grave() const { return cause != Cause::outside; }

  [[nodiscard]] std::string text(const Schema& schema) const {
    constexpr std::array words{" is a category never seen", " was never missing in training",
                               " is far out of range", " is out of range", ": "};
    return printable(schema.columns[column].name) + words[static_cast<std::size_t>(cause)] + detail;
  }
};

/// For each column of a schema, its place in a file, if it is to be read.
using Positions = std::vector<std::optional<std::size_t>>;

class Encoder {
 public:
  Encoder(const Schema& schema, Positions positions)
      : schema_(schema),
        positions_(std::move(positions)),
        missing_(schema.columns.size()),
        slots_(schema.columns.size()) {
    for (std::size_t k = 0; k < slots_.size(); ++k) {
      const Column& column = schema.columns[k];
      const auto add = [&](const std::string& level, std::size_t slot) {
        slots_[k].emplace(category_key(level), slot);
        missing_[k].add_level(level);
      };
      for (std::size_t slot = 0; slot < column.levels.size(); ++slot)
        add(column.levels[slot], slot);
      for (const std::string& level : column.rare) add(level, column.levels.size());
    }
  }

  /// For the training file itself.
  explicit Encoder(const Schema& schema) : Encoder(schema, in_order(schema)) {}

  [[nodiscard]] std::size_t inputs() const { return schema_.inputs(); }

  /// Writes `inputs()` finite numbers, and returns the row's first surprise, a grave one if any.
  std::optional<Surprise> encode(const Block& block, std::size_t row, double* inputs) const {
    std::optional<Surprise> first;
    const auto keep = [&](const Surprise& surprise) {
      if (!first || (!first->grave() && surprise.grave())) first = surprise;
    };
    for (std::size_t k = 0; k < positions_.size(); ++k) {
      const Column& column = schema_.columns[k];
      if (!positions_[k] || !column.is_read()) continue;
      const std::span<double> out(inputs, column.inputs());
      std::fill(out.begin(), out.end(), 0.0);
      const auto cause = column.is_quantity()
                             ? encode_value(column, block.values[*positions_[k]][row], out)
                             : encode_category(k, block.missing, block.rows[row], out);
      if (const auto bad = block.unreadable.find({row, *positions_[k]});
          bad != block.unreadable.end()) {
        keep({k, Surprise::Cause::unreadable, bad->second});
      } else if (cause) {
        keep({k, *cause});
      }
      inputs += out.size();
    }
    return first;
  }

 private:
  using Cause = std::optional<Surprise::Cause>;

  static Positions in_order(const Schema& schema) {
    Positions positions;
    for (std::size_t k = 0; k < schema.columns.size(); ++k) positions.emplace_back(k);
    return positions;
  }

  static Cause encode_missing(const Column& column, std::span<double> out) {
    if (column.constant) return {};
    if (!column.had_missing) return Surprise::Cause::missing;
    out.back() = 1;
    return {};
  }

  /// A value is far if it lies outside the training range by more than that range's width.
  static Cause encode_value(const Column& column, double value, std::span<double> out) {
    const bool missing = std::isnan(value);
    if (!out.empty()) {
      const double x = missing || !column.trend ? column.median : value;
      auto next = out.begin();
      *next++ = x;
      if (column.log_scale > 0) {
        *next++ = std::asinh(std::clamp(x / column.log_scale, -1e300, 1e300));
      }
      for (const double period : column.periods) {
        const double angle = 2 * std::numbers::pi * (std::fmod(value, period) / period);
        *next++ = missing ? 0 : std::sin(angle);
        *next++ = missing ? 0 : std::cos(angle);
      }
    }
    if (missing) return encode_missing(column, out);
    const double beyond = std::max(column.lowest - value, value - column.highest);
    if (beyond <= 1e-12 * std::abs(value)) return {};
    if (beyond > column.highest - column.lowest) return Surprise::Cause::far;
    return column.trend ? Cause(Surprise::Cause::outside) : std::nullopt;
  }

  /// A new category is most like the rare ones, if there were any, and otherwise like none.
  [[nodiscard]] Cause encode_category(std::size_t k, const MissingRule& rule, const Record& row,
                                      std::span<double> out) const {
    const Column& column = schema_.columns[k];
    if (missing_[k](rule, row, *positions_[k])) return encode_missing(column, out);
    const auto slot = slots_[k].find(category_key(row[*positions_[k]]));
    const bool seen = slot != slots_[k].end();
    if (!out.empty() && (seen || !column.rare.empty())) {
      out[seen ? slot->second : column.levels.size()] = 1;
    }
    return seen ? std::nullopt : Cause(Surprise::Cause::unseen);
  }

  const Schema& schema_;
  Positions positions_;
  std::vector<MissingInColumn> missing_;
  std::vector<std::unordered_map<std::string, std::size_t>> slots_;
};

}  // namespace cli::table
