#pragma once

// How well answers match the truth on held-out rows, beside a baseline that ignores the inputs.

#include <possibility/metrics/calibration.hpp>

#include "answers.hpp"
#include "folds.hpp"

namespace cli::table {

/// The classes' shares, or the mean and the middle 95%, of a fold's training rows.
inline Answers baseline_answers(const TrainingTable& table, const Fold& fold) {
  std::vector<double> known;
  for (const std::size_t row : fold.training) known.push_back(table.answers[row]);
  const auto count = static_cast<double>(known.size());
  Answer answer;
  Eigen::RowVectorXd shares = Eigen::RowVectorXd::Zero(std::ssize(table.outline.classes));
  if (table.outline.classifies()) {
    for (const double label : known) shares[static_cast<Index>(label)] += 1 / count;
    answer.prediction =
        static_cast<double>(std::max_element(shares.begin(), shares.end()) - shares.begin());
  } else {
    std::sort(known.begin(), known.end());
    answer.prediction = std::accumulate(known.begin(), known.end(), 0.0) / count;
    answer.lower = known[known.size() / 40];
    answer.upper = known[known.size() - 1 - known.size() / 40];
  }
  return {std::vector(fold.held_out.size(), answer),
          shares.replicate(std::ssize(fold.held_out), 1)};
}

struct Measure {
  const char* key;
  const char* label;
  double value;
  bool share = false;  ///< shown in percent
};

struct ClassTally {
  std::size_t rows = 0;
  std::size_t predicted = 0;
  std::size_t right = 0;
};

/// Answers from all the folds, each with its truth.
struct Trial {
  Answers answers;
  std::vector<double> truths;

  void add(const Answers& more, const TrainingTable& table, const Selection& rows) {
    answers.rows.insert(answers.rows.end(), more.rows.begin(), more.rows.end());
    for (const std::size_t row : rows) truths.push_back(table.answers[row]);
    if (!table.outline.classifies()) return;
    answers.probabilities.conservativeResize(std::ssize(truths), more.probabilities.cols());
    answers.probabilities.bottomRows(std::ssize(rows)) = more.probabilities;
  }

  [[nodiscard]] Eigen::VectorXi labels() const {
    return Eigen::Map<const Eigen::VectorXd>(truths.data(), std::ssize(truths)).cast<int>();
  }

  /// Of each row's prediction, or of its probabilities.
  [[nodiscard]] Eigen::ArrayXd squared_errors() const {
    Eigen::ArrayXd errors(truths.size());
    const Matrix& p = answers.probabilities;
    for (Index i = 0; i < errors.size(); ++i) {
      errors[i] = p.size() > 0
                      ? p.row(i).squaredNorm() - 2 * p(i, static_cast<Index>(truths[i])) + 1
                      : std::pow(answers.rows[i].prediction - truths[i], 2);
    }
    return errors;
  }

  [[nodiscard]] std::vector<ClassTally> tallies() const {
    std::vector<ClassTally> classes(answers.probabilities.cols());
    for (std::size_t i = 0; i < truths.size(); ++i) {
      ClassTally& own = classes[static_cast<std::size_t>(truths[i])];
      ++own.rows;
      own.right += answers.rows[i].prediction == truths[i] ? 1 : 0;
      ++classes[static_cast<std::size_t>(answers.rows[i].prediction)].predicted;
    }
    return classes;
  }

  /// The first is a loss, which decides whether a model beats the baseline.
  [[nodiscard]] std::vector<Measure> measures() const {
    std::vector<Measure> all = answers.probabilities.size() > 0 ? of_classes() : of_values();
    all.push_back(
        {"abstained", "abstained", mean([](const Answer& a, double) { return a.abstain; }), true});
    return all;
  }

 private:
  template <class Score>
  [[nodiscard]] double mean(const Score& score) const {
    double total = 0;
    for (std::size_t i = 0; i < truths.size(); ++i) total += score(answers.rows[i], truths[i]);
    return total / static_cast<double>(truths.size());
  }

  [[nodiscard]] std::vector<Measure> of_classes() const {
    double recalls = 0, classes = 0;
    for (const ClassTally& tally : tallies()) {
      if (tally.rows == 0) continue;
      recalls += static_cast<double>(tally.right) / static_cast<double>(tally.rows);
      ++classes;
    }
    const auto right = [](const Answer& a, double y) { return a.prediction == y; };
    return {{"log_loss", "log loss", possibility::log_loss(answers.probabilities, labels())},
            {"accuracy", "accuracy", mean(right), true},
            {"balanced_accuracy", "mean accuracy of a class", recalls / classes, true},
            {"calibration_error", "calibration error",
             possibility::calibration_error(answers.probabilities, labels()), true}};
  }

  [[nodiscard]] std::vector<Measure> of_values() const {
    const auto distance = [](const Answer& a, double y) { return std::abs(a.prediction - y); };
    const auto covers = [](const Answer& a, double y) { return a.lower <= y && y <= a.upper; };
    const auto width = [](const Answer& a, double) { return a.upper - a.lower; };
    return {{"rmse", "root mean square error", std::sqrt(squared_errors().mean())},
            {"mae", "mean absolute error", mean(distance)},
            {"coverage", "inside the 95% interval", mean(covers), true},
            {"interval_width", "mean width of the interval", mean(width)}};
  }
};

}  // namespace cli::table
