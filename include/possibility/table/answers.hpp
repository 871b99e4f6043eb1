#pragma once

// From parsed rows to answers: the estimator's, corrected for cells that it cannot judge.

#include <possibility/table/encoder.hpp>
#include <possibility/table/estimator.hpp>

namespace possibility::table {

struct EncodedRows {
  RowMatrix<double> inputs;
  std::vector<std::optional<UnfamiliarCell>> unfamiliar;
};

inline EncodedRows encode_rows(const Encoder& encoder, const Block& block,
                               const Positions& positions, const RowIndices& rows) {
  const auto width = static_cast<Index>(encoder.schema().inputs());
  EncodedRows encoded{RowMatrix<double>(std::ssize(rows), width), {}};
  for (Index i = 0; i < encoded.inputs.rows(); ++i) {
    encoded.unfamiliar.push_back(
        encoder.encode(block, positions, rows[i], encoded.inputs.row(i).data()));
  }
  return encoded;
}

/// Gives an answer the doubt of knowing nothing about its row. A class's epistemic uncertainty
/// becomes 1. A number's gains the target's whole variance, and its interval widens as it would for
/// an independent normal error of that size.
inline void abstain_in_ignorance(const Schema& schema, TableAnswer& answer) {
  answer.abstain = true;
  if (schema.classifies()) {
    answer.epistemic = 1;
    return;
  }
  constexpr double normal_quantile = 1.96;  // for a 95% interval
  const double deviation = schema.target_deviation, reach = normal_quantile * deviation;
  answer.epistemic = std::hypot(answer.epistemic, deviation);
  answer.lower = answer.value - std::hypot(answer.value - answer.lower, reach);
  answer.upper = answer.value + std::hypot(answer.upper - answer.value, reach);
}

/// The estimator cannot notice every unfamiliar cell, since an input that never varied in training
/// has no effect on it. So those cells decide here whether the row abstains.
inline std::vector<TableAnswer> answer_rows(const Schema& schema, const Estimator& estimator,
                                            const EncodedRows& rows) {
  std::vector<TableAnswer> answers = estimator.predict(rows.inputs);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    TableAnswer& answer = answers[i];
    const std::optional<UnfamiliarCell>& cell = rows.unfamiliar[i];
    if (schema.classifies()) answer.label = schema.classes.at(answer.class_index);
    if (cell && cell->forces_abstention()) abstain_in_ignorance(schema, answer);
    if (answer.abstain) answer.reason = cell ? cell->text(schema) : "unlike the training rows";
  }
  return answers;
}

}  // namespace possibility::table
