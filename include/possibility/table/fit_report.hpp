#pragma once

// What fitting a table decided and measured.

#include <possibility/table/quality.hpp>

namespace possibility {

struct ColumnSummary {
  std::size_t missing = 0;   ///< cells with no value
  std::string remark{};      ///< why it has its kind, where that is not plain, or a warning
  bool tracks_time = false;  ///< it holds dates or Unix times, so its trend was in question
};

struct TableFitReport {
  std::size_t target = 0;         ///< its index among the schema's columns
  std::size_t rows = 0;           ///< that have a target
  std::size_t rows_in_model = 0;  ///< that the model learned from
  std::size_t models_trained = 0;
  std::vector<ColumnSummary> columns{};  ///< in the order of the schema's
  HeldOutAnswers held_out{};
  TableQuality quality{};   ///< of `held_out`
  TableQuality baseline{};  ///< on the same rows, of answers that ignore the inputs
};

}  // namespace possibility
