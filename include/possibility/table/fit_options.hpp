#pragma once

// What a user may say about fitting a table.

#include <possibility/core/matrix.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace possibility {

enum class TableTask { classification, regression };

/// Fitting trains several models, since it also measures the result on held-out rows.
struct TableProgress {
  std::size_t model;  ///< from 1
  std::size_t models;
  double done;  ///< the finished share of the whole fit
};

struct TableFitOptions {
  std::string target;                   ///< the column to predict
  std::optional<TableTask> task{};      ///< by default it follows from the target's values
  std::vector<std::string> ignore{};    ///< columns to leave out
  std::vector<std::string> category{};  ///< columns to use as categories
  std::vector<std::string> number{};    ///< columns to use as numbers
  std::optional<Index> epochs{};        ///< by default it follows from the table's size
  std::uint64_t seed = 0;               ///< for the weights and the choice of held-out rows
  std::function<void(const TableProgress&)> on_progress{};
};

}  // namespace possibility
