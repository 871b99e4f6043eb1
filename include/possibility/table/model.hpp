#pragma once

// Fits, saves, loads and predicts with a `TableModel`, from raw cells; see docs/tables.md. Needs
// the `possibility::table` component.

#include <possibility/models/classifier.hpp>
#include <possibility/models/regressor.hpp>
#include <possibility/table/fitting.hpp>
#include <possibility/table/serving.hpp>

namespace possibility {

namespace table {

/// Trains the ready-made classifier or regressor.
inline std::shared_ptr<const Estimator> train_network(const TrainingJob& job) {
  return job.classifies ? estimator_of(fit_network<Classifier, int>(job))
                        : estimator_of(fit_network<Regressor, double>(job));
}

}  // namespace table

inline TableFit TableModel::fit(const TextTable& cells, const TableFitOptions& options,
                                const OnNote& on_note) {
  table::TextTableSource source(cells, on_note);
  return table::fit(source, options, table::train_network);
}

}  // namespace possibility
