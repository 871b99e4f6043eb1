#pragma once

// How well answers match the truth on held-out rows.

#include <possibility/metrics/calibration.hpp>
#include <possibility/table/estimator.hpp>

namespace possibility {

struct ClassTally {
  std::size_t rows = 0;       ///< that are of this class
  std::size_t predicted = 0;  ///< that were predicted to be
  std::size_t right = 0;      ///< that are both
};

/// Measures on held-out rows. Shares are from 0 to 1, and the measures of the other task are NaN.
struct TableQuality {
  // Classification.
  double log_loss = table::no_value;
  double accuracy = table::no_value;
  double balanced_accuracy = table::no_value;  ///< the mean of the classes' accuracies
  double calibration_error = table::no_value;
  std::vector<ClassTally> classes{};

  // Regression.
  double rmse = table::no_value;
  double mae = table::no_value;
  double coverage = table::no_value;  ///< the share of targets inside their 95% intervals
  double interval_width = table::no_value;

  double abstained = 0;
};

/// Answers for rows that their model never saw, each with its truth.
struct HeldOutAnswers {
  std::vector<TableAnswer> answers;
  std::vector<double> truths;  ///< values, or the indices of classes

  /// A row for each answer and a column for each class.
  [[nodiscard]] RowMatrix<double> probabilities() const {
    RowMatrix<double> all(std::ssize(answers), classes());
    for (Index i = 0; i < all.rows(); ++i)
      std::copy_n(answers[i].probabilities.begin(), all.cols(), all.row(i).begin());
    return all;
  }

  [[nodiscard]] Eigen::VectorXi labels() const {
    return Eigen::Map<const Eigen::VectorXd>(truths.data(), std::ssize(truths)).cast<int>();
  }

  /// Each row's squared error, which for classes is its Brier score.
  [[nodiscard]] Eigen::ArrayXd squared_errors() const {
    const RowMatrix<double> p = probabilities();
    Eigen::ArrayXd errors(truths.size());
    for (Index i = 0; i < errors.size(); ++i) {
      errors[i] = classes() > 0
                      ? p.row(i).squaredNorm() - 2 * p(i, static_cast<Index>(truths[i])) + 1
                      : std::pow(answers[i].value - truths[i], 2);
    }
    return errors;
  }

  [[nodiscard]] TableQuality quality() const {
    TableQuality all = classes() > 0 ? classification_quality() : regression_quality();
    all.abstained = mean([](const TableAnswer& a, double) { return a.abstain; });
    return all;
  }

 private:
  [[nodiscard]] Index classes() const {
    return answers.empty() ? 0 : std::ssize(answers.front().probabilities);
  }

  template <class Score>
  [[nodiscard]] double mean(const Score& score) const {
    double total = 0;
    for (std::size_t i = 0; i < truths.size(); ++i) total += score(answers[i], truths[i]);
    return total / static_cast<double>(truths.size());
  }

  [[nodiscard]] TableQuality classification_quality() const {
    std::vector<ClassTally> tallies(classes());
    for (std::size_t i = 0; i < truths.size(); ++i) {
      ClassTally& own = tallies[static_cast<std::size_t>(truths[i])];
      ++own.rows;
      own.right += answers[i].class_index == truths[i] ? 1 : 0;
      ++tallies[answers[i].class_index].predicted;
    }
    double recalls = 0, classes_present = 0;
    for (const ClassTally& tally : tallies) {
      if (tally.rows == 0) continue;
      recalls += static_cast<double>(tally.right) / static_cast<double>(tally.rows);
      ++classes_present;
    }
    const RowMatrix<double> p = probabilities();
    return {.log_loss = log_loss(p, labels()),
            .accuracy = mean([](const TableAnswer& a, double y) { return a.class_index == y; }),
            .balanced_accuracy = recalls / classes_present,
            .calibration_error = calibration_error(p, labels()),
            .classes = std::move(tallies)};
  }

  [[nodiscard]] TableQuality regression_quality() const {
    const auto covers = [](const TableAnswer& a, double y) { return a.lower <= y && y <= a.upper; };
    return {.rmse = std::sqrt(squared_errors().mean()),
            .mae = mean([](const TableAnswer& a, double y) { return std::abs(a.value - y); }),
            .coverage = mean(covers),
            .interval_width = mean([](const TableAnswer& a, double) { return a.upper - a.lower; })};
  }
};

}  // namespace possibility
