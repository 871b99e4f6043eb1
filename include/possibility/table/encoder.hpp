#pragma once

// Turns a row's cells into a model's inputs, and finds the cells that training had nothing like.

#include <possibility/table/error.hpp>
#include <possibility/table/levels.hpp>
#include <possibility/table/schema.hpp>

#include <numbers>

namespace possibility::table {

/// A cell unlike any in training. `far` is a value that lies outside the training range by more
/// than the range's width, and `outside` one that lies nearer.
struct UnfamiliarCell {
  enum class Cause { unseen, missing, far, outside, unreadable };
  std::size_t column;  ///< in the schema
  Cause cause;
  std::string detail{};  ///< what is wrong with an unreadable cell

  /// A value just outside the training range is for the model to judge.
  [[nodiscard]] bool forces_abstention() const { return cause != Cause::outside; }

  [[nodiscard]] std::string text(const Schema& schema) const {
    constexpr std::array words{" is a category never seen", " was never missing in training",
                               " is far out of range", " is out of range", ": "};
    return printable(schema.columns[column].name) + words[static_cast<std::size_t>(cause)] + detail;
  }
};

/// For each column of a schema, its place in a source, if it is to be read.
using Positions = std::vector<std::optional<std::size_t>>;

/// The positions of the training table itself.
inline Positions training_positions(const Schema& schema) {
  Positions positions;
  for (std::size_t k = 0; k < schema.columns.size(); ++k) positions.emplace_back(k);
  return positions;
}

/// Immutable, so any number of threads may share one.
class Encoder {
 public:
  explicit Encoder(Schema schema)
      : schema_(std::move(schema)),
        missing_(schema_.columns.size()),
        slots_(schema_.columns.size()) {
    for (std::size_t k = 0; k < slots_.size(); ++k) {
      const Column& column = schema_.columns[k];
      const auto add = [&](const std::string& level, std::size_t slot) {
        slots_[k].emplace(category_key(level), slot);
        missing_[k].add_level(level);
      };
      for (std::size_t slot = 0; slot < column.levels.size(); ++slot)
        add(column.levels[slot], slot);
      for (const std::string& level : column.rare) add(level, column.levels.size());
    }
  }

  [[nodiscard]] const Schema& schema() const { return schema_; }

  /// Writes `schema().inputs()` finite numbers. Returns the row's first cell that forces it to
  /// abstain, or else its first unfamiliar one.
  std::optional<UnfamiliarCell> encode(const Block& block, const Positions& positions,
                                       std::size_t row, double* inputs) const {
    std::optional<UnfamiliarCell> first;
    const auto keep = [&](const UnfamiliarCell& cell) {
      if (!first || (!first->forces_abstention() && cell.forces_abstention())) first = cell;
    };
    for (std::size_t k = 0; k < positions.size(); ++k) {
      const Column& column = schema_.columns[k];
      if (!positions[k] || !column.is_used()) continue;
      const std::span<double> out(inputs, column.inputs());
      std::fill(out.begin(), out.end(), 0.0);
      const auto cause =
          column.is_quantity()
              ? encode_value(column, block.values[*positions[k]][row], out)
              : encode_category(k, block.missing, block.rows[row], *positions[k], out);
      if (const auto bad = block.unreadable.find({row, *positions[k]});
          bad != block.unreadable.end()) {
        keep({k, UnfamiliarCell::Cause::unreadable, bad->second});
      } else if (cause) {
        keep({k, *cause});
      }
      inputs += out.size();
    }
    return first;
  }

 private:
  using Cause = std::optional<UnfamiliarCell::Cause>;

  static Cause encode_missing(const Column& column, std::span<double> out) {
    if (column.constant) return {};
    if (!column.had_missing) return UnfamiliarCell::Cause::missing;
    out.back() = 1;
    return {};
  }

  static Cause encode_value(const Column& column, double value, std::span<double> out) {
    // The first keeps asinh finite. The second allows for the rounding of a stored bound.
    constexpr double largest_ratio = 1e300, rounding = 1e-12;
    const bool missing = std::isnan(value);
    if (!out.empty()) {
      const double x = missing || !column.trend ? column.median : value;
      auto next = out.begin();
      *next++ = x;
      if (column.log_scale > 0) {
        *next++ = std::asinh(std::clamp(x / column.log_scale, -largest_ratio, largest_ratio));
      }
      for (const double period : column.periods) {
        const double angle = 2 * std::numbers::pi * (std::fmod(value, period) / period);
        *next++ = missing ? 0 : std::sin(angle);
        *next++ = missing ? 0 : std::cos(angle);
      }
    }
    if (missing) return encode_missing(column, out);
    const double beyond = std::max(column.lowest - value, value - column.highest);
    if (beyond <= rounding * std::abs(value)) return {};
    if (beyond > column.highest - column.lowest) return UnfamiliarCell::Cause::far;
    return column.trend ? Cause(UnfamiliarCell::Cause::outside) : std::nullopt;
  }

  /// A new category is most like the rare ones, if there were any, and otherwise like none.
  [[nodiscard]] Cause encode_category(std::size_t k, const MissingRule& rule, const Record& row,
                                      std::size_t position, std::span<double> out) const {
    const Column& column = schema_.columns[k];
    if (missing_[k](rule, row, position)) return encode_missing(column, out);
    const auto slot = slots_[k].find(category_key(row[position]));
    const bool seen = slot != slots_[k].end();
    if (!out.empty() && (seen || !column.rare.empty())) {
      out[seen ? slot->second : column.levels.size()] = 1;
    }
    return seen ? std::nullopt : Cause(UnfamiliarCell::Cause::unseen);
  }

  Schema schema_;

  std::vector<MissingInColumn> missing_;
  std::vector<std::unordered_map<std::string, std::size_t>> slots_;
};

}  // namespace possibility::table
