#pragma once

// Every number that a model gives for some rows, for comparison with those that a release stored.

#include <possibility/models/file.hpp>

namespace testing {

using NamedValues = std::map<std::string, std::vector<double>>;

template <class Matrix>
std::vector<double> row_by_row(const Matrix& matrix) {
  const possibility::RowMatrix<double> values = matrix.matrix().template cast<double>();
  return {values.data(), values.data() + values.size()};
}

inline NamedValues all_answers(const possibility::Classifier& model,
                               const possibility::RowMatrix<double>& rows) {
  const possibility::Classification c = model.predict(rows);
  return {{"predicted", row_by_row(c.predicted)}, {"probabilities", row_by_row(c.probabilities)},
          {"plausible", row_by_row(c.plausible)}, {"evidence", row_by_row(c.evidence)},
          {"aleatoric", row_by_row(c.aleatoric)}, {"epistemic", row_by_row(c.epistemic)},
          {"novelty", row_by_row(c.novelty)},     {"abstain", row_by_row(c.abstain)}};
}

inline NamedValues all_answers(const possibility::Regressor& model,
                               const possibility::RowMatrix<double>& rows) {
  possibility::Regressor::Workspace workspace;
  const possibility::Estimates& e = model.predict(rows, workspace);
  return {{"mean", row_by_row(e.mean)},
          {"lower", row_by_row(e.lower)},
          {"upper", row_by_row(e.upper)},
          {"aleatoric_variance", row_by_row(e.aleatoric_variance)},
          {"epistemic_variance", row_by_row(e.epistemic_variance)},
          {"novelty", row_by_row(e.novelty)},
          {"abstain", row_by_row(e.abstain)}};
}

}  // namespace testing
