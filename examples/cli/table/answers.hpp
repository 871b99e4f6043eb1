#pragma once

// A model together with its schema: from rows of a table to answers.

#include <possibility/models/file.hpp>

#include "encoding.hpp"

namespace cli::table {

using possibility::Index;
using Matrix = possibility::RowMatrix<double>;
using Model = std::variant<possibility::Classifier, possibility::Regressor>;

struct Answer {
  double prediction = 0;  ///< a value, or the index of a class
  double lower = 0;
  double upper = 0;
  double aleatoric = 0;  ///< for regression, this and the next are standard deviations
  double epistemic = 0;
  bool abstain = false;
  std::optional<Surprise> surprise{};  ///< only if it abstains
};

struct Answers {
  std::vector<Answer> rows;
  Matrix probabilities{};  ///< a column for each class
};

struct Encoded {
  Matrix inputs;
  std::vector<std::optional<Surprise>> surprises;

  [[nodiscard]] bool grave(std::size_t row) const {
    return surprises[row] && surprises[row]->grave();
  }
};

inline Encoded encode_rows(const Encoder& encoder, const Block& block, const Selection& rows) {
  Encoded encoded{Matrix(std::ssize(rows), static_cast<Index>(encoder.inputs())), {}};
  for (Index i = 0; i < encoded.inputs.rows(); ++i) {
    encoded.surprises.push_back(encoder.encode(block, rows[i], encoded.inputs.row(i).data()));
  }
  return encoded;
}

/// A model cannot see every surprise: an input that never varied in training means nothing to it.
/// So a row with a grave one always abstains, and is given the doubt of knowing nothing about it.
class Predictor {
 public:
  Predictor(const Schema& schema, const Model& model) : schema_(schema), model_(model) {}

  Answers answer(const Encoded& rows) {
    Answers answers = std::visit([&](const auto& model) { return ask(model, rows); }, model_);
    for (std::size_t i = 0; i < answers.rows.size(); ++i) {
      answers.rows[i].abstain |= rows.grave(i);
      if (answers.rows[i].abstain) answers.rows[i].surprise = rows.surprises[i];
    }
    return answers;
  }

 private:
  /// No evidence is an epistemic uncertainty of 1.
  Answers ask(const possibility::Classifier& model, const Encoded& rows) {
    const possibility::Classification& result = model.predict(rows.inputs, classifying_);
    Answers answers{{}, result.probabilities.cast<double>()};
    for (Index i = 0; i < rows.inputs.rows(); ++i) {
      answers.rows.push_back({.prediction = static_cast<double>(result.predicted[i]),
                              .aleatoric = result.aleatoric[i],
                              .epistemic = rows.grave(i) ? 1.0 : result.epistemic[i],
                              .abstain = static_cast<bool>(result.abstain[i])});
    }
    return answers;
  }

  /// The target's whole variance joins the epistemic one, and the interval widens as it would for
  /// an independent normal error of that size.
  Answers ask(const possibility::Regressor& model, const Encoded& rows) {
    const possibility::Estimates& result = model.predict(rows.inputs, estimating_);
    Answers answers;
    for (Index i = 0; i < rows.inputs.rows(); ++i) {
      const double mean = result.mean(i, 0);
      Answer answer{mean,
                    result.lower(i, 0),
                    result.upper(i, 0),
                    std::sqrt(result.aleatoric_variance(i, 0)),
                    std::sqrt(result.epistemic_variance(i, 0)),
                    static_cast<bool>(result.abstain[i])};
      if (rows.grave(i)) {
        const double doubt = schema_.target_deviation;
        answer.epistemic = std::hypot(answer.epistemic, doubt);
        answer.lower = mean - std::hypot(mean - answer.lower, 1.96 * doubt);
        answer.upper = mean + std::hypot(answer.upper - mean, 1.96 * doubt);
      }
      answers.rows.push_back(answer);
    }
    return answers;
  }

  const Schema& schema_;
  const Model& model_;
  possibility::Classifier::Workspace classifying_;
  possibility::Regressor::Workspace estimating_;
};

}  // namespace cli::table
